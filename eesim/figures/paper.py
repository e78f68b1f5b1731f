"""A figure made ready for a paper: at a column's width, with its title and notes as a caption."""

import math

from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from eesim.analysis.naming import Naming
from eesim.errors import InputError
from eesim.figures.style import WIDTH, Drawn, text

_WIDTHS_IN = (2.5, 12.0)
_POINTS = 8.0
_LETTER_IN = 0.068
_LINE_IN = 0.16


def require_width(width_in: float) -> None:
    least, most = _WIDTHS_IN
    if not isinstance(width_in, int | float) or not least <= width_in <= most:
        raise InputError(f"The width must be from {least:g} to {most:g} inches, not {width_in!r}.")


def fit_to_column(figure: Drawn, width_in: float, naming: Naming) -> None:
    figure.texts.clear()
    figure.legends.clear()
    for each in figure.findobj(Text):
        each.set_fontsize(_POINTS)
    for axes in figure.axes:
        axes.tick_params(labelsize=_POINTS - 1)
        axes.xaxis.label.set_wrap(True)
        if inner := axes.get_legend():
            for each in inner.get_texts():
                each.set_fontsize(_POINTS - 2)

    names = naming.ordered(figure.entries)
    room = int(width_in / _LETTER_IN)
    labels = [text(naming.of(name), room - 7, 2) for name in names]
    columns = max(1, min(len(labels), room // (max(map(len, labels), default=0) + 6)))
    lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels)
    # Text does not shrink with the figure, so only a lone panel's height can.
    scale = math.sqrt(min(width_in / WIDTH, 1)) if len(figure.axes) == 1 else 1
    height = figure.axes_height * scale + _LINE_IN * lines
    figure.set_size_inches(width_in, height)
    figure.set_layout_engine(ConstrainedLayoutEngine())
    if labels:
        figure.legend(
            [figure.entries[name] for name in names],
            labels,
            loc="outside upper center",
            ncols=columns,
            fontsize=_POINTS,
            frameon=False,
            borderpad=0,
            columnspacing=1.0,
            handlelength=1.5,
            handletextpad=0.5,
            labelspacing=0.3,
        )
