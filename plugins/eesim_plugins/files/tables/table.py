"""A table of text cells that knows where each came from."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import eesim

ColumnName = int | str
"""A header's text, or a position: 1 is the first column, and -1 the last."""

MISSING = ("", "?", "NA", "N/A", "#N/A", "NaN", "null")

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_TRUTH = {"true": 1.0, "false": 0.0}
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, eq=False)
class Table:
    origin: str
    header: Sequence[str] | None
    rows: Sequence[Sequence[str]]
    places: Sequence[int | str]
    """Where each row stands: the number of its line, or words such as "row 7"."""
    missing: Sequence[str] = MISSING
    decimal: str | None = None
    semicolons: bool = False
    """It comes from where a dot may group thousands."""

    @property
    def width(self) -> int:
        return len(self.header or (self.rows[0] if self.rows else ()))

    def only(self, rows: Sequence[int]) -> "Table":
        """The table with just some of its rows."""
        return replace(
            self, rows=[self.rows[i] for i in rows], places=[self.places[i] for i in rows]
        )

    def place(self, row: int) -> str:
        place = self.places[row]
        return place if isinstance(place, str) else f"line {place}"

    def title(self, column: int) -> str:
        return self.header[column] if self.header else f"column_{column + 1}"

    def find(self, name: ColumnName) -> int:
        """A column's index. Case and spaces at the ends do not matter."""
        if isinstance(name, int):
            if not 1 <= abs(name) <= self.width:
                raise self.error(
                    f"It has no column {name}. They count from 1 to {self.width}, or back from -1."
                )
            return name - 1 if name > 0 else self.width + name
        titles = [self.title(column) for column in range(self.width)]
        found = [i for i, title in enumerate(titles) if title.casefold() == name.strip().casefold()]
        if len(found) > 1:
            raise self.error(f"Several columns are called '{name}'. Give a position instead.")
        if not found:
            hint = (
                eesim.suggest(name, titles)
                if self.header
                else "Give a position; or if its first row is a header, set header = true."
            )
            raise self.error(f"It has no column '{name}'. {hint}")
        return found[0]

    def texts(self, column: int) -> list[str | None]:
        """A column's cells, with None for each gap."""
        marks = {"", *(mark.strip().casefold() for mark in self.missing)}
        values = {float(mark) for mark in marks if NUMBER.fullmatch(mark) and "," not in mark}
        cells = (row[column] for row in self.rows)
        return [
            None if cell.casefold() in marks or (values and self.number(cell) in values) else cell
            for cell in cells
        ]

    def numbers(self, column: int, advice: str = "") -> np.ndarray:
        """A column's numbers, with NaN for each gap. `advice` ends an error about text."""
        cells = self.texts(column)
        if {cell.casefold() for cell in cells if cell} <= _TRUTH.keys():
            return np.array([_TRUTH[cell.casefold()] if cell else np.nan for cell in cells])
        self._refuse_ambiguous(column, cells)
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if cell is not None:
                number = self.number(cell)
                if number is None:
                    raise self.error(f"{cell!r} is not a number. {advice}".strip(), column, row)
                values[row] = number
        return values

    def number(self, cell: str) -> float | None:
        mark = self.decimal or self._seen_decimal or "."
        if not NUMBER.fullmatch(cell) or {".": ",", ",": "."}[mark] in cell:
            return None
        number = float(cell.replace(",", "."))
        return number if math.isfinite(number) else None

    def error(
        self, problem: str, column: int | None = None, row: int | None = None
    ) -> eesim.InputError:
        where = [self.origin] + ([] if row is None else [self.place(row)])
        if column is not None:
            named = f" ({self.header[column]})" if self.header and self.header[column] else ""
            where.append(f"column {column + 1}{named}")
        return eesim.InputError(f"{', '.join(where)}: {problem}")

    @cached_property
    def _seen_decimal(self) -> str | None:
        """The decimal mark in the first number that could not be grouping thousands."""
        for row in self.rows:
            for cell in row:
                if NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell):
                    for mark in ".,":
                        if mark in cell:
                            return mark
        return None

    def _refuse_ambiguous(self, column: int, cells: Sequence[str | None]) -> None:
        # Dots in another column, which may hold version numbers or dates, settle nothing.
        dotted = any(cell and "." in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)
        if self.decimal or self._seen_decimal == "," or dotted:
            return
        for row, cell in enumerate(cells):
            if cell and _THOUSANDS.fullmatch(cell) and ("," in cell or self.semicolons):
                raise self.error(
                    f"{cell!r} could have a decimal mark or a thousands separator. For the first, "
                    f'set decimal = "{cell[-4]}". For the second, save the file without them.',
                    column,
                    row,
                )
