"""A measure over time, for every agent."""

from collections.abc import Iterable, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eesim.analysis.cohorts import Cohort
from eesim.analysis.curves import Curve
from eesim.analysis.intervals import LEAST_REPLICATIONS
from eesim.analysis.numbers import spanning
from eesim.analysis.sweeps import spoken
from eesim.figures.sheet import GREY, Palette, finish, panels, text

_MOST_FULL_MARKS = 12


def draw_curve(cohort: Cohort, curve: Curve, palette: Palette) -> Figure:
    figure, (axes,) = panels()
    world, legend = cohort.info.world, dict[str, Artist]()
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
    axes.set_xlabel(text(_clock(cohort)))
    axes.set_ylabel(text(curve.unit or curve.column.words, 32))
    note = f"{averaging(curve.frame['compared'], 'bands')} {curve.scaling}"
    return finish(figure, titled(curve.column.words, cohort), note, legend)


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


def titled(words: str, cohort: Cohort) -> str:
    return (
        words[:1].upper()
        + words[1:]
        + f": {spoken(cohort.variant)}" * (cohort.variant != "default")
    )


def _clock(cohort: Cohort) -> str:
    world = cohort.info.world
    if not world.display.counts_steps:
        return "time (h)"
    asked = (cohort.values(agent, "n_queries") for agent in cohort.agents)
    one_a_step = all(each.isin([0, world.timing.steps]).all() for each in asked)
    return cohort.measures["n_queries"].words if one_a_step else "steps"
