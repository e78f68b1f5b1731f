"""An experiment's trials, as the rows of the experimenter's table of results."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from eesim_plugins.alternatives.experiments.alternatives import ALTERNATIVE, RESULT

if TYPE_CHECKING:
    import pandas as pd

CANCELLED = "cancelled"
"""The mark of a cancelled trial. Unlike "NA", it does not become a blank in `pandas.read_csv`."""


@dataclass(frozen=True)
class Trial:
    alternative: str
    result: float | None = None
    mark: str = ""
    """The text that stands for a result that will never come."""
    notes: Mapping[str, str] | None = None
    """The user's other cells, by `column_keys`. None if no `past` has had this row."""

    @property
    def is_open(self) -> bool:
        return self.result is None and not self.mark

    @property
    def is_forgotten(self) -> bool:
        """It was cancelled before the user had it in a table."""
        return bool(self.mark) and self.notes is None


@dataclass(frozen=True)
class Layout:
    """The titles of the table's columns, and the positions of the two that eesim fills."""

    titles: tuple[str, ...] = (ALTERNATIVE, RESULT)
    alternative: int = 0
    result: int = 1

    def keeping(self, earlier: "Layout") -> "Layout":
        """This layout, followed by the user's columns that only the earlier one has."""
        own = column_keys(self.titles)
        lacking = [
            earlier.titles[column]
            for column, key in enumerate(column_keys(earlier.titles))
            if column not in (earlier.alternative, earlier.result) and key not in own
        ]
        return replace(self, titles=(*self.titles, *lacking))


@dataclass
class Trials:
    """A trial keeps its position for good, so a table that was saved earlier lines up with them."""

    layout: Layout = Layout()
    rows: list[Trial] = field(default_factory=list)
    cancelled: list[int] = field(default_factory=list)
    """Positions, in the order of cancelling."""
    _open: set[int] = field(default_factory=set)

    def put(self, position: int, trial: Trial) -> None:
        """Change a trial, or add one at the end."""
        self.rows[position : position + 1] = [trial]
        if trial.is_open:
            self._open.add(position)
        else:
            self._open.discard(position)

    def first_open(self, alternative: str) -> int | None:
        positions = (each for each in self._open if self.rows[each].alternative == alternative)
        return min(positions, default=None)

    def results(self) -> list[tuple[str, float]]:
        return [(each.alternative, each.result) for each in self.rows if each.result is not None]

    def awaited(self) -> list[str]:
        return [self.rows[position].alternative for position in sorted(self._open)]

    def frame(self, labels: Mapping[str, int | str]) -> "pd.DataFrame":
        """`labels` has what the user calls each alternative."""
        import pandas as pd

        shown = [each for each in self.rows if not each.is_forgotten]
        columns: dict[int, list[object]] = {
            column: [(each.notes or {}).get(key, "") for each in shown]
            for column, key in enumerate(column_keys(self.layout.titles))
        }
        columns[self.layout.alternative] = [labels[each.alternative] for each in shown]
        columns[self.layout.result] = [
            (each.mark or math.nan) if each.result is None else each.result for each in shown
        ]
        return pd.DataFrame(columns).set_axis(list(self.layout.titles), axis="columns")


def column_keys(titles: Sequence[str]) -> list[str]:
    """Each title with its count so far, because several columns may have one title, or none."""
    seen = Counter[str]()
    keys = []
    for title in map(str.strip, titles):
        seen[title] += 1
        keys.append(f"{title}#{seen[title]}")
    return keys


def labels_of(names: Sequence[str]) -> dict[str, int | str]:
    """What the user calls each alternative: a whole number, if all the names are such."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names)
    return {name: int(name) if whole else name for name in names}
