"""Lines of means with their intervals, for the manual's pictures."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import eesim
from studies.lab import Lab

BLUE, GREEN, ORANGE, GREY = "#0072b2", "#009e73", "#d55e00", "#555555"


def new_axes() -> Axes:
    axes = Figure(figsize=(6.4, 4), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def draw_means(axes: Axes, x: Sequence[float], samples: Sequence[pd.Series], **style) -> None:
    found = [eesim.estimate(each.to_numpy()) for each in samples]
    below = [each.mean - each.low for each in found]
    above = [each.high - each.mean for each in found]
    axes.errorbar(x, [each.mean for each in found], [below, above], elinewidth=0.7, **style)


def save(lab: Lab, figure: Figure, name: str, about: str) -> str:
    """Gives the line that shows it on a page of results."""
    figure.savefig(lab.images / name, dpi=150)
    return f'<img src="../images/{name}" width="560" alt="{about}">'
