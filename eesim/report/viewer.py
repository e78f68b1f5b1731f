"""The runs that the report's viewer shows, as plain data. `viewer.js` draws them."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.study import Analysis
from eesim.analysis.sweeps import variant_title
from eesim.concepts.description import Column, WorldInfo
from eesim.figures.style import Palette
from eesim.report.figure_list import MOST_VARIANTS
from eesim.report.questions import reply_of
from eesim.traces.schema import STEP

_MOST_RUNS = 100
_MOST_AGENTS = 12
_MOST_STEPS = 3000
_MOST_NUMBERS = 500_000
_MOST_QUESTIONS = 6000
_QUESTIONS_OF_A_RUN = 300
_REPLICATIONS = 4
"""Of a variant, besides the one that is worst for its leader."""
_LONGEST_TEXT = 240
_DIGITS = 5


@dataclass(frozen=True)
class Viewer:
    replications: list[dict[str, Any]]
    scripts: list[str]

    @property
    def runs(self) -> int:
        return sum(len(each["runs"]) for each in self.replications)

    @property
    def script_sources(self) -> str:
        """For the page's security policy, so that nothing else in it could run."""
        digests = (hashlib.sha256(each.encode()).digest() for each in self.scripts)
        return " ".join(f"'sha256-{base64.b64encode(each).decode()}'" for each in digests)


def viewer_of(analysis: Analysis, palette: Palette) -> Viewer | None:
    """None if there are no steps to show."""
    from plotly.offline import get_plotlyjs

    if not analysis.stored.has("steps"):
        return None
    shown: list[dict[str, Any]] = []
    runs = numbers = questions = 0
    for paired_runs, replication, remark in _in_order_of_interest(analysis):
        each = _replication(analysis, paired_runs, replication, remark, palette)
        runs += len(each["runs"])
        numbers += sum(len(values) for run in each["runs"] for values in run["values"].values())
        questions += sum(len(run["questions"]) for run in each["runs"])
        if shown and (runs > _MOST_RUNS or numbers > _MOST_NUMBERS or questions > _MOST_QUESTIONS):
            break
        shown.append(each)
    if not shown:
        return None
    own = (files(__package__) / "viewer.js").read_text("utf-8")
    return Viewer(shown, [get_plotlyjs(), own])


def _in_order_of_interest(analysis: Analysis) -> Iterator[tuple[PairedRuns, int, str]]:
    """Each variant's first replication, then its leader's worst, and then the next ones."""
    variants = [each for each in analysis.by_variant.values() if each.agents][:MOST_VARIANTS]
    lists = []
    for each in variants:
        leader = each.contenders[0]
        first, *later = each.completed[leader].index[:_REPLICATIONS]
        remarks = dict.fromkeys([first, each.worst[leader], *later], "")
        if later:
            remarks[each.worst[leader]] = f", the worst for {leader}"
        lists.append([(each, int(number), remark) for number, remark in remarks.items()])
    for place in range(_REPLICATIONS + 1):
        yield from (each[place] for each in lists if place < len(each))


def _replication(
    analysis: Analysis, paired_runs: PairedRuns, replication: int, remark: str, palette: Palette
) -> dict[str, Any]:
    stored = analysis.stored
    world = paired_runs.info.world
    ranked = dict.fromkeys([*paired_runs.contenders, *paired_runs.ranks])
    agents = [a for a in ranked if replication in paired_runs.completed[a].index][:_MOST_AGENTS]
    wanted = {"replication": replication, "variant": paired_runs.variant, "agent": agents}
    steps = stored.read("steps", None, wanted, range(_MOST_STEPS))
    panels = _panels(world, steps)
    flags = [c for c in world.step_columns if c.type == "bool" and steps[c.name].any()]
    names = [column.name for columns in (*panels, flags) for column in columns]
    queries = None
    if stored.has("queries"):
        queries = stored.read("queries", None, wanted, range(_MOST_STEPS))
        queries = queries[queries["status"] != "declined"]

    runs = []
    for agent in agents:
        own = steps[steps["agent"] == agent]
        asked = [] if queries is None else queries[queries["agent"] == agent].to_dict("records")
        runs.append(
            {
                "agent": agent,
                "id": own["run_id"].iloc[0],
                "colour": palette.colour(agent),
                "values": {name: _rounded(own[name]) for name in names if own[name].notna().any()},
                "questions": [_question(row, world) for row in asked[:_QUESTIONS_OF_A_RUN]],
                "moreQuestions": max(0, len(asked) - _QUESTIONS_OF_A_RUN),
            }
        )
    count = min(world.timing.steps, _MOST_STEPS)
    where = "" if paired_runs.variant == "default" else f"{variant_title(paired_runs.variant)}: "
    return {
        "title": f"{where}replication {replication}{remark}",
        "unit": "step" if world.display.counts_steps else "hour",
        "step": _on_the_axis(world.timing.step_h, world),
        "end": _on_the_axis(world.timing.start_h(count), world),
        "isCut": count < world.timing.steps,
        "panels": [list(map(_described, panel)) for panel in panels],
        "flags": list(map(_described, flags)),
        "runs": runs,
    }


def _panels(world: WorldInfo, steps: pd.DataFrame) -> list[list[Column]]:
    """The timeline's. A further column, such as a setpoint, joins the panel that has its unit."""
    columns = {c.name: c for c in (*STEP, *world.step_columns) if steps[c.name].notna().any()}
    own = [c for c in world.step_columns if c.name in columns]
    usual = [*((c.name,) for c in own if c.type == "float"), ("reward",)]
    panels = [
        [columns[name] for name in names if name in columns and columns[name].type != "text"]
        for names in world.display.timeline or usual
    ]
    panels = [panel for panel in panels if panel] or [[columns["reward"]]]
    for column in own:
        if column.type == "float" and column.unit and not any(column in each for each in panels):
            next((each for each in panels if each[0].unit == column.unit), []).append(column)
    return panels


def _described(column: Column) -> dict[str, str]:
    return {"name": column.name, "words": column.words, "unit": column.unit}


def _rounded(values: "pd.Series[Any]") -> list[float | None]:
    numbers = values.astype(float).to_numpy()
    rounded = (float(f"{each:.{_DIGITS}g}") if np.isfinite(each) else None for each in numbers)
    return [int(each) if each is not None and each.is_integer() else each for each in rounded]


def _question(row: dict[Any, Any], world: WorldInfo) -> dict[str, Any]:
    """With the lines of its label. Results from before 0.3.0 have no words."""
    wording = row.get("wording")
    lines = [wording if isinstance(wording, str) else f"A query of the kind {row['kind']}."]
    is_override = not row["requested"] and row["kind"] != "vote"
    if is_override:
        lines = ["An override.", *(lines if isinstance(wording, str) else ())]
    elif not row["requested"]:
        lines = ["A vote, unasked."]
    if world.shared_room and pd.notna(row["occupant"]):
        lines.append(f"Person: {row['occupant']}")
    if not is_override or isinstance(wording, str):
        lines.append(f"Answer: {reply_of(row.get('reply'), row['answer'])}")
    if row["requested"] and pd.notna(row["answered_h"]):
        lines.append(f"Delay: {_duration(row['answered_h'] - row['asked_h'], world)}")
    for words, name in (("Claimed value", "evoi"), ("Cost", "cost")):
        if pd.notna(row[name]):
            lines.append(f"{words}: {row[name]:.4g}")
    return {
        "time": _on_the_axis(row["asked_h"], world),
        "kind": "override" if is_override else row["status"],
        "lines": [line[:_LONGEST_TEXT] for line in lines],
    }


def _on_the_axis(hours: float, world: WorldInfo) -> float:
    return hours / world.timing.step_h if world.display.counts_steps else hours


def _duration(hours: float, world: WorldInfo) -> str:
    if world.display.counts_steps:
        return f"{_on_the_axis(hours, world):.3g} steps"
    return f"{60 * hours:.3g} min" if hours < 2 else f"{hours:.3g} h"
