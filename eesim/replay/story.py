"""A run's events, in words."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd

from eesim.analysis.one_run import OneRun, Window
from eesim.concepts.description import WorldInfo
from eesim.concepts.wording import quantity

Row = Mapping[Hashable, Any]


def tell(run: OneRun, events: pd.DataFrame, window: Window) -> Iterator[str]:
    """A line for each event in the window."""
    window.check(run.world.timing)
    events = events[window.holds(events["time_h"])]
    steps = _rows(run.steps, "step", events)
    queries = _rows(run.queries, "query_id", events)
    for event in events.to_dict("records"):
        step = steps.get(event["step"])  # a run that failed has none for its last
        match event["event"]:
            case "experienced":
                words = f"Step {event['step']} begins{_situation(run.world, step)}."
            case "acted":
                words = f"{_chooser(step, run.world)} chooses {event['action']}{_setpoints(step)}."
                words += _earnings(run.world, step)
            case name:
                words = _about_query(name, queries[event["query_id"]], run.world.shared_room)
        yield f"hour {event['time_h']:8.2f}  {words}"


def _rows(table: pd.DataFrame, key: str, events: pd.DataFrame) -> dict[int, Row]:
    return {row[key]: row for row in table[table[key].isin(events[key])].to_dict("records")}


def _situation(world: WorldInfo, step: Row | None) -> str:
    if step is None:
        return ""
    clocks = [step[c.name] for c in world.step_columns if c.type == "time"]
    when = "".join(f" on {clock:%a %d %b %Y, %H:%M}" for clock in clocks[:1] if pd.notna(clock))
    state = [
        quantity(column.words, step[column.name], column.unit)
        for column in world.step_columns
        if column.name in world.feature_names
    ]
    return f"{when}: {', '.join(state)}" if state else when


def _chooser(step: Row | None, world: WorldInfo) -> str:
    setting = "An occupant's setting" if world.shared_room else "The user's setting"
    return setting if step and step.get("overridden") is True else "The agent"


def _setpoints(step: Row | None) -> str:
    if step is None or pd.isna(step.get("heat_to_c")):
        return ""
    return f" (heat to {step['heat_to_c']:.1f} °C, cool to {step['cool_to_c']:.1f} °C)"


def _earnings(world: WorldInfo, step: Row | None) -> str:
    if step is None:
        return ""
    costs = {"action_cost": "action cost", "query_cost": "query cost", "override_cost": "override"}
    parts = [
        quantity(world.display.labels.get(name, words), step[name])
        for name, words in costs.items()
        if pd.notna(step.get(name)) and step[name]
    ]
    parts = [quantity("utility", step["utility"]), *parts] if parts else []
    drawn = {name for panel in world.display.timeline or () for name in panel}
    own = [
        quantity(column.words, step[column.name], "" if column.better else column.unit)
        for column in world.step_columns
        if column.name not in world.feature_names and pd.notna(step[column.name])
        if column.name in drawn or world.display.timeline is None
    ]
    reward = quantity("Reward", step["reward"])
    if parts:
        reward += f" ({', '.join(parts)})"
    return f" {'; '.join([reward, *own])}."


def _about_query(event: str, query: Row, shared_room: bool) -> str:
    name = f"query {query['query_id']}"
    person = query["occupant"] if shared_room else "The user"
    if event == "expired":
        return f"Unanswered, {name} expires."
    if event == "overrode":
        return (
            f"{person} overrides. It is recorded as {name}, "
            f'"{query["wording"]}", with the answer "{query["reply"]}".'
        )
    if event == "answered":
        minutes = 60 * (query["answered_h"] - query["asked_h"])
        said = f"{query['answer']:.4g}"
        truth = "The truth"
        if pd.notna(query["reply"]):
            said = f'"{query["reply"]}"'
            truth = "Before noise and cuts, its sum"
        delay = f" after {minutes:.0f} min" if minutes > 0 else ""
        if pd.isna(query["noise_sd"]):  # they answered by a rule of their own
            return f"{person} answers {name}{delay}: {said}."
        return f"{person} answers {name}{delay}: {said}. {truth} is {query['truth']:.4g}."
    expectations: list[str] = [] if pd.isna(query["evoi"]) else [f"to be worth {query['evoi']:.4g}"]
    if event == "declined":
        verb = "declines"
        charge = ""
        expectations.append(f"to cost {query['expected_cost']:.4g}")
    else:
        verb = "asks"
        charge = f" It costs {query['cost']:.4g}." if query["cost"] else ""
    expects = f" It expects it {' and '.join(expectations)}." if expectations else ""
    whom = f" for {person}" if shared_room else ""
    return f'The agent {verb} {name}{whom}: "{query["wording"]}"{expects}{charge}'
