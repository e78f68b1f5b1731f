"""What one agent believed, against the truth, and where agents took their samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from eesim.analysis.numbers import counted
from eesim.analysis.one_run import OneRun
from eesim.analysis.sweeps import variant_title
from eesim.concepts.description import WorldInfo
from eesim.errors import InputError
from eesim.figures.style import GREY, Drawn, finish, label_grid, panels, text

_SNAPSHOTS = 6
_BACKGROUND: dict[str, Any] = {"s": 10, "cmap": "cividis", "alpha": 0.5, "linewidths": 0}


def draw_belief(run: OneRun, colour: str) -> Drawn:
    """Along the world's probe if it has an axis, and otherwise each state's belief by its truth."""
    snapshots = _snapshots(run)
    display = run.world.display
    axis = display.probe_axis
    figure, grid = panels(len(snapshots), 2, 1.9, sharex=True, sharey=True)
    # Differences leave the level open, so an offset from the truth would be no error.
    asked = run.asked
    level_free = len(asked) > 0 and asked[f"b_{run.world.feature_names[0]}"].notna().all()
    level_free = level_free and asked["terms"].isna().all()
    legend: dict[str, Artist] = {}
    for axes, (title, rows) in zip(grid, snapshots, strict=True):
        truth = rows["truth"]
        spread = rows["spread"]
        mean = rows["mean"]
        if level_free:
            mean = mean + (truth.mean() - mean.mean())
        if axis:
            x = rows[f"state_{axis}"]
            (legend["truth"],) = axes.plot(x, truth, color="black", linestyle=":")
            (legend["belief"],) = axes.plot(x, mean, color=colour)
            axes.fill_between(x, mean - spread, mean + spread, color=colour, alpha=0.2, linewidth=0)
        else:
            ends = [truth.min(), truth.max()]
            (legend["belief = truth"],) = axes.plot(ends, ends, color="black", linestyle=":")
            axes.vlines(truth, mean - spread, mean + spread, colour, alpha=0.15, rasterized=True)
            (legend["a state"],) = axes.plot(truth, mean, "o", color=colour, ms=2, rasterized=True)
        axes.set_title(title, size=9)
    if axis:
        label_grid(grid, 2, _feature(run.world, axis), display.utility)
        note = "The state's other features are as they were at each moment."
    else:
        label_grid(grid, 2, f"true {display.utility}", f"believed {display.utility}")
        note = ""
    if run.beliefs["spread"].notna().any():
        note += " Shading is the belief's own standard deviation."
    if level_free:
        note += " The belief is shifted to the truth's mean, because differences fix no level."
    return finish(figure, f"Belief and truth: {run.title}", note.strip(), legend)


def draw_error_map(run: OneRun) -> Drawn:
    """Wang, Wang and Powell's absolute class distribution error."""
    snapshots = _snapshots(run)
    x, y = _plane(run.world)
    figure, grid = panels(len(snapshots), 2, 2.0, sharex=True, sharey=True)
    errors = [(rows["mean"] - rows["truth"]).abs() for _, rows in snapshots]
    scale = Normalize(0, max(error.max() for error in errors) or 1)
    for axes, (title, rows), error in zip(grid, snapshots, errors, strict=True):
        places = rows[f"state_{x}"], rows[f"state_{y}"]
        dots = axes.scatter(*places, c=error, s=12, norm=scale, cmap="cividis", rasterized=True)
        axes.set_title(title, size=9)
    words = f"error in {run.world.display.utility}"
    figure.colorbar(dots, ax=grid, label=text(words, 50), location="bottom", aspect=40, pad=0.02)
    label_grid(grid, 2, _feature(run.world, x), _feature(run.world, y))
    note = "Each dot is a state, coloured by the gap between the belief and the truth."
    return finish(figure, f"Error of the belief: {run.title}", note)


def draw_samples(runs: Sequence[OneRun]) -> Drawn:
    """A panel for each run. They are of one replication, and so share their states."""
    first = runs[0]
    x, y = _plane(runs[0].world)
    columns = 3 if len(runs) > 4 else 2
    height = 3.8 if len(runs) == 1 else 5.2 / columns
    figure, grid = panels(len(runs), columns, height, sharex=True, sharey=True)
    known = next((run.beliefs for run in runs if len(run.beliefs)), None)
    legend: dict[str, Artist] = {}
    for axes, run in zip(grid, runs, strict=True):
        if known is not None:
            states = known[known["step"] == known["step"].min()]
            places = states[f"state_{x}"], states[f"state_{y}"]
            dots = axes.scatter(*places, c=states["truth"], rasterized=True, **_BACKGROUND)
        legend |= _visits(axes, run.asked, f"a_{x}", f"a_{y}")
        axes.set_title(text(run.agent, 54 // min(columns, len(runs)), 2), size=9)
    if known is not None:
        words = text(f"true {first.world.display.utility}", 50)
        figure.colorbar(dots, ax=grid, label=words, location="bottom", aspect=40, pad=0.02)
    label_grid(grid, columns, _feature(first.world, x), _feature(first.world, y))
    where = "" if first.variant == "default" else f"{variant_title(first.variant)}, "
    note = "A larger mark is a state that was asked about more often."
    return finish(
        figure, f"Where they sample: {where}replication {first.replication}", note, legend
    )


def _visits(axes: Axes, asked: pd.DataFrame, x: str, y: str) -> dict[str, Artist]:
    marks = {"asked": (asked, "o")}
    if len(asked) and asked["answer"].dropna().isin([0, 1]).all():
        marks = {
            "success": (asked[asked["answer"] == 1], "o"),
            "failure": (asked[asked["answer"] == 0], "s"),
            "no result": (asked[asked["answer"].isna()], "^"),
        }
    legend: dict[str, Artist] = {}
    for name, (rows, marker) in marks.items():
        counts = rows.groupby([x, y]).size().reset_index(name="times")
        if len(counts):
            shade = {"success": "black", "failure": "#D55E00", "no result": GREY}.get(name, "black")
            size = 30 * counts["times"] ** 0.7
            axes.scatter(counts[x], counts[y], size, "none", marker=marker, edgecolors=shade)
            (legend[name],) = axes.plot([], [], marker, color=shade, markerfacecolor="none")
    axes.margins(0.1)
    return legend


def _snapshots(run: OneRun) -> list[tuple[str, pd.DataFrame]]:
    """A few snapshots with their titles: more of the early ones, when most is learned."""
    if run.beliefs.empty:
        raise InputError(
            f"No belief was recorded for {run.title}. If the agent has one, replay the run."
        )
    steps = run.beliefs["step"].unique()
    places = np.linspace(0, 1, _SNAPSHOTS) ** 2 * (len(steps) - 1)
    snapshots = []
    for step in steps[np.unique(np.ceil(places - 1e-9).astype(int))]:
        rows = run.beliefs[run.beliefs["step"] == step]
        time_h = rows["time_h"].iloc[0]
        requested = run.queries["requested"][run.queries["answered_h"] <= time_h + 1e-9]
        answers = int(requested.sum())
        overrides = int((~requested).sum())
        heard = counted(answers, "answer")
        if overrides:
            heard += f" and {counted(overrides, 'override')}"
        when = f"step {step}" if run.world.display.counts_steps else f"hour {time_h:g}"
        snapshots.append((f"{when}, after {heard}", rows))
    return snapshots


def _plane(world: WorldInfo) -> tuple[str, str]:
    if world.display.plane is None:
        raise InputError("A map needs a world whose states have just two features.")
    return world.display.plane


def _feature(world: WorldInfo, name: str) -> str:
    feature = world.features[world.feature_names.index(name)]
    label = feature.label or name
    return f"{label} ({feature.unit})" if feature.unit else label
