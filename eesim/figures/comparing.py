"""Figures of the runs' totals: differences, sweeps, and one measure against another."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eesim.analysis.findings import missing_values
from eesim.analysis.measures import with_unit
from eesim.analysis.naming import Naming
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.tables import comparison_name
from eesim.concepts.description import Column
from eesim.figures.over_time import averaging, titled
from eesim.figures.style import Drawn, Palette, finish, label_grid, panels, text

_MOST_DOTS = 200
"""For each agent."""
_ENDS = ("", "_low", "_high")


def draw_differences(
    differences: pd.DataFrame, measure: Column, title: str, palette: Palette, naming: Naming
) -> Drawn:
    """Each row takes the colour of the agent that sets it apart from the others."""
    side = (
        "baseline"
        if differences["agent"].nunique() < differences["baseline"].nunique()
        else "agent"
    )
    places = {name: place for place, name in enumerate(naming.ordered(differences[side]))}
    if naming.order:
        differences = differences.iloc[differences[side].map(places).argsort(kind="stable")]
    named = differences[["variant", "agent", "baseline_variant", "baseline"]].map(naming.of)
    labels = [text(comparison_name(row), 26, 4) for _, row in named.iterrows()]
    lines = max(len(label.splitlines()) for label in labels)
    figure, (axes,) = panels(height=0.9 + len(labels) * (0.14 + 0.16 * lines))
    for place, (_, row) in enumerate(differences.iterrows()):
        bar = _bars(*(row[f"difference{end}"] for end in _ENDS))
        axes.errorbar(row["difference"], place, xerr=bar, capsize=3, **palette.point(row[side]))
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    axes.set_xlabel(text(f"difference in {with_unit(measure)}", 34))
    note = averaging(differences["compared"], "bars")
    note += " They are paired, and not corrected for the number of comparisons."
    return finish(figure, title, note + _which_is_better(measure))


def draw_sweep(
    swept: pd.DataFrame, key: str, measure: Column, caveat: str, palette: Palette
) -> Drawn:
    """A panel for each combination of the other keys."""
    groups = dict(list(swept.groupby("held", sort=False)))
    numeric = pd.api.types.is_numeric_dtype(swept["swept"])
    columns = 2 if numeric else 1
    figure, grid = panels(len(groups), columns, 3.0 if len(groups) == 1 else 2.5, sharey=True)
    legend: dict[str, Artist] = {}
    for axes, (held, rows) in zip(grid, groups.items(), strict=True):
        draw = _lines if numeric else _categories
        legend |= draw(axes, rows, measure.name, palette)
        axes.set_title(text(str(held), 60 // min(columns, len(grid)), 5), size=9)
    label_grid(grid, columns, key, with_unit(measure))
    note = averaging(swept[f"{measure.name}_compared"], "bands" if numeric else "bars")
    title = f"{measure.words[:1].upper()}{measure.words[1:]} by {key}"
    return finish(figure, title, note + _which_is_better(measure) + caveat, legend)


def draw_against(
    paired_runs: PairedRuns, x: Column, y: Column, palette: Palette, with_runs: bool
) -> Drawn:
    """Each agent's mean of one measure against its mean of another."""
    figure, (axes,) = panels()
    legend: dict[str, Artist] = {}
    for agent in paired_runs.agents:
        look = palette.point(agent)
        if with_runs:
            dots = [paired_runs.values(agent, each.name).head(_MOST_DOTS) for each in (x, y)]
            axes.scatter(dots[0], dots[1], s=7, color=look["color"], alpha=0.3, linewidths=0)
        across, up = (paired_runs.estimate(agent, each.name) for each in (x, y))
        errors = _bars(up.mean, up.low, up.high), _bars(across.mean, across.low, across.high)
        bars = axes.errorbar([across.mean], [up.mean], *errors, capsize=3, linestyle="", **look)
        legend[agent] = bars.lines[0]
    label_grid([axes], 1, with_unit(x), with_unit(y))
    notes = [averaging(paired_runs.counts, "bars")]
    if with_runs:
        many = max(paired_runs.counts) > _MOST_DOTS
        first = f", of the first {_MOST_DOTS} replications" if many else ""
        notes.append(f"Faint dots are single runs{first}.")
    notes += [*missing_values(paired_runs, x.name), *missing_values(paired_runs, y.name)]
    title = titled(f"{y.words} against {x.words}", paired_runs)
    return finish(figure, title, " ".join(notes), legend)


def _lines(axes: Axes, swept: pd.DataFrame, name: str, palette: Palette) -> dict[str, Artist]:
    legend: dict[str, Artist] = {}
    for agent, rows in swept.sort_values("swept", kind="stable").groupby("agent", sort=False):
        look = palette.line(str(agent)) | palette.point(str(agent))
        (legend[str(agent)],) = axes.plot(rows["swept"], rows[name], **look)
        bounds = rows[f"{name}_low"], rows[f"{name}_high"]
        axes.fill_between(rows["swept"], *bounds, color=look["color"], alpha=0.16, linewidth=0)
    if 0 < 50 * swept["swept"].min() < swept["swept"].max():
        axes.set_xscale("log")
    return legend


def _categories(axes: Axes, swept: pd.DataFrame, name: str, palette: Palette) -> dict[str, Artist]:
    legend: dict[str, Artist] = {}
    places = {value: place for place, value in enumerate(swept["swept"].unique())}
    agents = swept["agent"].unique()
    shifts = (np.arange(len(agents)) - (len(agents) - 1) / 2) * 0.7 / len(agents)
    for agent, shift in zip(agents, shifts, strict=True):
        rows = swept[swept["agent"] == agent]
        x = rows["swept"].map(places) + shift
        margins = _bars(*(rows[name + end] for end in _ENDS))
        bars = axes.errorbar(x, rows[name], margins, linestyle="", **palette.point(agent))
        legend[agent] = bars.lines[0]
    if len(places) <= 6:
        axes.set_xticks(range(len(places)), [text(v, 54 // len(places), 4) for v in places])
    else:
        axes.set_xticks(range(len(places)), [text(v, 14, 1) for v in places], rotation=90)
    axes.set_xlim(-0.5, len(places) - 0.5)
    axes.grid(False, axis="x")
    return legend


def _bars(mean: ArrayLike, low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """How far each interval reaches below its mean, and above."""
    return np.reshape([np.subtract(mean, low), np.subtract(high, mean)], (2, -1))


def _which_is_better(measure: Column) -> str:
    return f" {measure.better.title()} {measure.words} is better." if measure.better else ""
