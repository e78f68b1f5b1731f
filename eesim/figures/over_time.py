"""A measure over time, for every agent."""

from collections.abc import Iterable, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from eesim.analysis.curves import MeanCurve
from eesim.analysis.intervals import LEAST_REPLICATIONS
from eesim.analysis.numbers import spanning
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.sweeps import variant_title
from eesim.figures.style import GREY, Drawn, Palette, finish, panels, text

_MOST_FULL_MARKS = 12


def draw_curve(paired_runs: PairedRuns, curve: MeanCurve, palette: Palette) -> Drawn:
    figure, (axes,) = panels()
    world = paired_runs.info.world
    legend: dict[str, Artist] = {}
    along = "steps" if world.display.counts_steps else "time_h"
    for agent, rows in curve.frame.groupby("agent", sort=False):
        name = str(agent)
        look = palette.line(name) | (palette.point(name) if len(rows) == 1 else {})
        (legend[name],) = axes.plot(rows[along], rows["mean"], linewidth=1.5, **look)
        axes.fill_between(
            rows[along], rows["low"], rows["high"], color=look["color"], alpha=0.16, linewidth=0
        )
    changes = [step if along == "steps" else world.timing.start_h(step) for step in curve.changes]
    legend |= mark_changes(axes, changes)
    axes.set_xlim(left=0)
    axes.set_xlabel(text(_time_label(paired_runs)))
    axes.set_ylabel(text(curve.unit or curve.column.words, 32))
    note = f"{averaging(curve.frame['compared'], 'bands')} {curve.scaling}"
    return finish(figure, titled(curve.column.words, paired_runs), note, legend)


def mark_changes(axes: Axes, times: Sequence[float]) -> dict[str, Artist]:
    """Many lines would hide the curves, so then they are only ticks along the top."""
    if not times:
        return {}
    few = len(times) <= _MOST_FULL_MARKS
    lines = axes.vlines(
        times,
        0 if few else 0.97,
        1,
        transform=axes.get_xaxis_transform(),
        color=GREY,
        linewidth=1 if few else 0.5,
        linestyle="--" if few else "-",
    )
    return {"context changes": lines}


def averaging(replications: Iterable[int], marks: str) -> str:
    """The note that every average carries."""
    counts = set(replications)
    if counts == {1}:
        return "One replication, so no interval."
    means = f"Means of {spanning(counts)} replications"
    if max(counts) < LEAST_REPLICATIONS:
        return f"{means}; an interval needs more."
    return f"{means}; {marks} are 95% intervals, where enough runs differ to support one."


def titled(words: str, paired_runs: PairedRuns) -> str:
    title = words[:1].upper() + words[1:]
    if paired_runs.variant == "default":
        return title
    return f"{title}: {variant_title(paired_runs.variant)}"


def _time_label(paired_runs: PairedRuns) -> str:
    world = paired_runs.info.world
    if not world.display.counts_steps:
        return "time (h)"
    asked = (paired_runs.values(agent, "n_queries") for agent in paired_runs.agents)
    one_a_step = all(each.isin([0, world.timing.steps]).all() for each in asked)
    return paired_runs.measures["n_queries"].words if one_a_step else "steps"
