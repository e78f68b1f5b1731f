"""Telling whether a table's first row is a header."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from eesim_plugins.files.tables.table import NUMBER


def is_header(
    rows: Sequence[Sequence[str]], missing: Collection[str], titles: Collection[str]
) -> bool | None:
    """None if it could be either. `titles` are the names by which columns are asked for."""
    first, marks = rows[0], {"", *(mark.casefold() for mark in missing)}
    if {title.strip().casefold() for title in titles} & {cell.casefold() for cell in first}:
        return True
    if len(rows) == 1:
        return not any(NUMBER.fullmatch(cell) for cell in first)
    tops, below = [], []  # of the columns of numbers
    for top, *rest in zip(*rows, strict=True):
        present = [cell for cell in rest if cell.casefold() not in marks]
        numbers = [_value(cell) for cell in present if NUMBER.fullmatch(cell)]
        if 2 * len(numbers) > len(present) and top.casefold() not in marks:
            tops.append(top)
            below.append(numbers)
    numeric = [bool(NUMBER.fullmatch(top)) for top in tops]
    if tops and not any(numeric):
        return True
    if tops and all(numeric) and not _could_be_titles(tops, below):
        return False
    return None


def _could_be_titles(tops: Sequence[str], below: Sequence[Sequence[float]]) -> bool:
    """pandas' 0, 1, 2; or rising numbers, such as wavelengths, far from all those below them."""
    if len(tops) < 2:
        return False
    values = [_value(top) for top in tops]
    apart = all(
        len(column) > 1
        and max(value - max(column), min(column) - value) > 2 * (max(column) - min(column))
        for value, column in zip(values, below, strict=True)
    )
    counting = list(tops) == [str(number) for number in range(len(tops))]
    return counting or (apart and all(a < b for a, b in pairwise(values)))


def _value(cell: str) -> float:
    return float(cell.replace(",", "."))
