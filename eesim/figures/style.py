"""What all figures share: their size, the agents' colours, a title, a legend and a note."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from eesim.traces.layout import FIGURE_FORMATS
from eesim.traces.reading import Stored

WIDTH = 5.6
"""Inches. Any wider, and the text cannot be read on a phone."""
GREY = "#888888"

# Paul Tol's "muted" scheme, which is made for colour-blind readers.
_COLOURS = (
    *("#CC6677", "#332288", "#117733", "#88CCEE", "#DDCC77"),
    *("#882255", "#44AA99", "#999933", "#AA4499"),
)
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^vP<X>*"
_SAVING: dict[Any, Any] = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "eesim",
}


class Drawn(Figure):
    """A figure that knows what it says, so that a paper can set that apart."""

    caption = ""
    """Its title and notes."""
    entries: Mapping[str, Artist] = {}
    """Of its legend."""
    axes_height = 0.0
    """Inches, without those."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):  # publishers refuse Type 3
            super().savefig(*args, **options)


class Palette:
    """Each agent's look, which depends only on its place in the whole study."""

    def __init__(self, agents: Sequence[str], reference: str | None) -> None:
        self._place = {name: i for i, name in enumerate(a for a in agents if a != reference)}

    @classmethod
    def of(cls, stored: Stored) -> "Palette":
        return cls(stored.all_agents, next(iter(stored.manifest.variants.values())).reference)

    def colour(self, agent: str) -> str:
        """The reference is black."""
        if agent not in self._place:
            return "#000000"
        return _COLOURS[self._place[agent] % len(_COLOURS)]

    def line(self, agent: str) -> dict[str, Any]:
        """Dashes tell agents apart once the colours run out."""
        cycle = self._place.get(agent, 0) // len(_COLOURS)
        return {"color": self.colour(agent), "linestyle": _DASHES[cycle % len(_DASHES)]}

    def point(self, agent: str) -> dict[str, Any]:
        marker = _MARKERS[self._place.get(agent, -1) % len(_MARKERS)]
        return {"color": self.colour(agent), "marker": marker, "markersize": 5}


def text(words: str, width: int = 200, lines: int = 3) -> str:
    """A user's words, wrapped, as matplotlib must be given them to show them as they are."""
    words = "".join(each if each.isprintable() else " " for each in words)
    room = width * lines - 3 * (lines - 1)
    if len(words) > room:  # names tend to differ at either end
        words = f"{words[: room // 2]}…{words[-((room - 1) // 2) :]}"
    return "\n".join(textwrap.wrap(words, width, break_on_hyphens=False)).replace("$", r"\$")


def panels(
    count: int = 1, columns: int = 1, height: float = 3.0, **options: Any
) -> tuple[Drawn, list[Axes]]:
    """A figure with `count` axes, in rows that are `height` inches each."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Drawn((WIDTH, rows * height + 0.4 * (rows > 1)), dpi=160, layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in grid[count:]:
        spare.remove()
    for position, axes in enumerate(grid[:count]):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.ticklabel_format(useOffset=False)
        if position + columns >= count:
            axes.tick_params(labelbottom=True)
    return figure, grid[:count]


def label_grid(axes: Sequence[Axes], columns: int, x: str, y: str) -> None:
    """Label the outer edges of panels that share their axes."""
    columns = min(columns, len(axes))
    for each in axes[-columns:]:
        each.set_xlabel(text(x, 56 // columns))
    for each in axes[::columns]:
        each.set_ylabel(text(y, 34 if len(axes) == 1 else 22))


def finish(
    figure: Drawn, title: str, note: str, legend: Mapping[str, Artist] | None = None
) -> Drawn:
    """Make room for the title and the legend above the axes, and for the note below."""
    figure.caption = f"{title}. {note}".strip()
    figure.entries = legend or {}
    figure.axes_height = figure.get_figheight()
    title = text(title, 52, 4)
    note = text(note, 76, 12)
    labels = [text(name, 52 if len(legend or ()) < 7 else 27, 1) for name in legend or ()]
    columns = max(1, min(5, 70 // (max(map(len, labels), default=0) + 7)))
    above = 0.12 + 0.2 * len(title.splitlines())
    top = above + 0.2 * math.ceil(len(labels) / columns) + 0.06 * bool(labels)
    bottom = 0.1 + 0.16 * len(note.splitlines())
    height = figure.get_figheight() + top + bottom
    figure.set_figheight(height)
    engine = figure.get_layout_engine()
    assert isinstance(engine, ConstrainedLayoutEngine)
    engine.set(rect=(0.005, bottom / height, 0.985, 1 - (top + bottom) / height))
    figure.text(0.015, 1 - 0.08 / height, title, size=11.5, weight="bold", va="top")
    figure.text(0.015, 0.06 / height, note, size=9, color="#444444", va="bottom")
    if legend:
        figure.legend(
            list(legend.values()),
            labels,
            loc="upper left",
            bbox_to_anchor=(0.01, 1 - above / height),
            ncols=columns,
            fontsize=9.5,
            frameon=False,
            borderaxespad=0,
            columnspacing=1.2,
            handlelength=1.6,
            labelspacing=0.35,
        )
    return figure


def render(figure: Figure) -> dict[str, bytes]:
    """The figure in each format. Text stays text in the SVG."""
    files = {}
    engine = figure.get_layout_engine()
    with mpl.rc_context(_SAVING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG takes the reader's fonts
        if engine is not None:  # once, and not twice for each format
            engine.execute(figure)
        figure.set_layout_engine(None)
        for form in FIGURE_FORMATS:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=form, metadata={"Date": None} if form == "svg" else None)
            files[form] = buffer.getvalue()
    return files
