"""One run over time: the world, the actions and the queries."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from eesim.analysis.measures import with_unit
from eesim.analysis.one_run import OneRun, Window
from eesim.concepts.description import Column
from eesim.figures.over_time import mark_changes
from eesim.figures.style import GREY, Drawn, finish, panels, text
from eesim.traces.schema import STEP

_MOST_VECTOR_STEPS = 3000
_MOST_NAMED_ACTIONS = 8


def draw_timeline(run: OneRun, window: Window, colour: str) -> Drawn:
    world = run.world
    window.check(world.timing)
    end_h = min(window.to_h, world.timing.start_h(int(run.steps["step"].max()) + 1))
    begun = run.steps[run.steps["time_h"] < end_h]
    steps = begun[begun["time_h"] + world.timing.step_h > window.from_h + 1e-9]
    edges = np.append(steps["time_h"], end_h)

    columns = {column.name: column for column in (*STEP, *world.step_columns)}
    own = [(column.name,) for column in world.step_columns if column.type == "float"]
    wanted = world.display.timeline or [*own, ("reward",), ("action",)]
    groups = [[columns[name] for name in each if steps[name].notna().any()] for each in wanted]
    groups = [group for group in groups if group]
    ratios = [1.7 if len(group) > 1 or group[0].name == "action" else 1 for group in groups] + [1.7]
    figure, grid = panels(
        len(ratios), 1, 0.95 * sum(ratios) / len(ratios), sharex=True, height_ratios=ratios
    )
    for axes, group in zip(grid, groups, strict=False):
        if group[0].name == "action":
            _actions(axes, steps["action"], edges, world.actions, colour)
        else:
            _values(axes, steps, edges, group, colour)
    _queries(grid[-1], run, Window(window.from_h, end_h), colour)

    legend: dict[str, Artist] = {}
    changes = steps["time_h"][steps[world.display.context or "step"].diff().abs() > 0]
    for axes in grid:
        legend |= mark_changes(axes, changes.tolist() if world.display.context else [])
        axes.set_rasterization_zorder(2.4 if len(steps) > _MOST_VECTOR_STEPS else None)
    pad = (end_h - window.from_h) / 100
    grid[-1].set_xlim(window.from_h - pad, end_h + pad)
    grid[-1].set_xlabel("time (h)")
    figure.align_ylabels(grid)
    note = f"Hours {window.from_h:g} to {end_h:g} of {world.timing.hours:g}. "
    return finish(figure, f"Timeline: {run.title}", note + "One value for each step.", legend)


def _values(
    axes: Axes, steps: pd.DataFrame, edges: np.ndarray, group: Sequence[Column], colour: str
) -> None:
    looks = [(GREY, "-"), (colour, "-"), ("black", ":"), (GREY, "--"), (colour, "-.")]
    legend: dict[str, Artist] = {}
    for i, column in enumerate(group, start=len(group) == 1):
        values = steps[column.name].to_numpy(float)
        shade, dash = looks[i % len(looks)]
        (legend[column.words],) = axes.step(
            edges, np.append(values, values[-1]), where="post", c=shade, ls=dash, linewidth=1.2
        )
    if len(group) == 1:
        axes.set_ylabel(text(with_unit(group[0]), 13, 4), size=9)
    else:
        axes.set_ylabel(
            text(", ".join(dict.fromkeys(c.unit or c.words for c in group)), 18), size=9
        )
        _legend_above(axes, legend)


def _actions(
    axes: Axes, taken: "pd.Series[str]", edges: np.ndarray, actions: Sequence[str], colour: str
) -> None:
    distinct = set(taken)
    used = [name for name in actions if name in distinct]
    places = taken.map({name: place for place, name in enumerate(used)}).to_numpy()
    axes.step(edges, np.append(places, places[-1]), where="post", color=colour, linewidth=1.2)
    named = range(0, len(used), -(-len(used) // _MOST_NAMED_ACTIONS))
    axes.set_yticks(named, [text(used[place], 14, 1) for place in named], size=9)
    axes.set_ylabel("action", size=9)


def _queries(axes: Axes, run: OneRun, window: Window, colour: str) -> None:
    """Each query has a line of its own, from the asking to the answer."""
    asked = run.asked.rename(columns={"query_id": "number"})
    until = asked["answered_h"].fillna(asked["asked_h"].where(asked["status"] == "expired"))
    asked = asked.assign(until=until.fillna(window.to_h))
    asked = asked[(asked["asked_h"] < window.to_h) & (asked["until"] >= window.from_h)]
    axes.set_ylabel("query_id", size=9)
    if asked.empty:
        axes.text(0.5, 0.5, "no queries", transform=axes.transAxes, ha="center", color="#444444")
        axes.set_yticks([])
        return
    axes.locator_params(axis="y", integer=True, min_n_ticks=1)

    legend: dict[str, Artist] = {}
    is_override = ~asked["requested"] & (asked["kind"] != "vote")
    overrides = asked[is_override]
    asked = asked[~is_override]
    if not asked.empty:
        (legend["asked"],) = axes.plot(asked["asked_h"], asked["number"], "|", color=GREY, ms=5)
    if not overrides.empty:
        places = overrides["asked_h"], overrides["number"]
        (legend["override"],) = axes.plot(*places, "^", color="black", ms=3.5)
    for status, rows in asked.groupby("status"):
        spans = rows["number"], rows["asked_h"], rows["until"]
        if status == "pending":
            legend["never answered"] = axes.hlines(*spans, GREY, ":", linewidth=0.8)
        elif status == "expired":
            (legend["later expired"],) = axes.plot(spans[1], spans[0], "x", color="black", ms=4)
        else:
            axes.hlines(*spans, colour, linewidth=1)
            (legend["answered"],) = axes.plot(spans[2], spans[0], "o", color=colour, ms=2.5)
    _legend_above(axes, legend)


def _legend_above(axes: Axes, legend: dict[str, Artist]) -> None:
    axes.legend(
        list(legend.values()),
        [text(name, 16, 1) for name in legend],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=4,
        fontsize=9,
        frameon=False,
        borderaxespad=0,
        borderpad=0.1,
        columnspacing=0.9,
        handlelength=1.3,
        handletextpad=0.4,
    )
