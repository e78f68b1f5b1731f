"""From a file's bytes or a frame to a `Table`."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

import eesim
from eesim_plugins.tables.table import MISSING, NUMBER, Table

_SEPARATORS = ("\t", ";", ",", " ")
_SAMPLE = 200

Rows = list[tuple[int, list[str]]]
"""Line numbers and cells."""


class Format(eesim.Options):
    """How a table is written, where the file does not settle it."""

    header: bool | None = None
    """The first row names the columns. Unset: true if it has text above numbers."""
    separator: Literal[",", ";", "\t", " "] | None = None
    """Unset: the first of tab, semicolon, comma and spaces that splits most lines alike."""
    decimal: Literal[".", ","] | None = None
    """Unset: as the file's numbers show."""
    skip_lines: int = Field(default=0, ge=0)
    """Lines to ignore at the top. Titles above a header, and lines that start with #, need none."""
    missing: list[str] = list(MISSING)
    """What marks a gap, in any case. An empty cell always does."""


def parse_table(content: bytes, origin: str, form: Format) -> Table:
    text = content.decode("utf-8-sig", errors="backslashreplace")
    if "\0" in text:
        raise eesim.InputError(f"{origin}: It is not UTF-8 text. Save it as CSV, in UTF-8.")
    lines = list(io.StringIO(text.replace("\N{MINUS SIGN}", "-"), newline=None))
    lines[: form.skip_lines] = ["\n"] * min(form.skip_lines, len(lines))
    try:
        separator = form.separator or _separator(lines)
        rows = _split(lines, separator)
    except csv.Error as error:
        raise eesim.InputError(f"{origin}: It cannot be split into cells: {error}.") from None
    rows, titled = _rectangle(rows, origin)
    cells = [row for _, row in rows]
    has_header = _has_header(cells, form, origin) if form.header is None else form.header
    if titled and not has_header:
        raise eesim.InputError(
            f"{origin}, line {titled}: It does not fit the rows below it, which have "
            f"{len(cells[0])} cells and no header. If it is a title, set skip_lines = {titled}."
        )
    return Table(
        origin,
        header=cells[0] if has_header else None,
        rows=cells[has_header:],
        places=[f"line {line}" for line, _ in rows[has_header:]],
        missing=form.missing,
        decimal=form.decimal,
        semicolons=separator == ";",
    )


def frame_table(data: Any, origin: str, form: Format) -> Table:
    """A table from anything that pandas can make a frame of. Its index is ignored."""
    import pandas as pd

    frame = pd.DataFrame(data)
    cells = frame.astype(object).where(frame.notna(), "").map(lambda value: str(value).strip())
    named = not isinstance(frame.columns, pd.RangeIndex)
    header = [str(name) for name in frame.columns] if named else None
    places = [f"row {row}" for row in range(len(frame))]
    return Table(
        origin, header, cells.to_numpy().tolist(), places, form.missing, form.decimal or "."
    )


def _split(lines: Sequence[str], separator: str) -> Rows:
    """The rows that hold anything."""
    if separator == " ":
        lines = [re.sub(r"[ \t]+", " ", line.strip()) + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return [(line, row) for line, row in rows if any(row)]


def _separator(lines: Sequence[str]) -> str:
    sample = [line for line in lines if line.strip()][-_SAMPLE:]
    for separator in _SEPARATORS:
        widths = Counter(len(row) for _, row in _split(sample, separator))
        if 2 * (widths.total() - widths[1]) > widths.total():
            return separator
    return ";"  # one column, in which a comma would be a decimal mark


def _rectangle(rows: Rows, origin: str) -> tuple[Rows, int]:
    """Rows of one width, and the last line of any title above them."""
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0] if rows else 0
    rows = [
        (line, row)
        for line, row in rows
        if not row[0].startswith("#") or (len(row) == width and any(row[1:]))
    ]
    if not rows:
        raise eesim.InputError(f"{origin}: It is empty.")
    filled = max(
        max(i for i, cell in enumerate(row, 1) if cell) for _, row in rows if len(row) <= width
    )
    titled = 0
    while len(rows) > 1 and _is_title(rows[0][1], filled):
        titled = rows.pop(0)[0]
    for line, row in rows:
        if len(row) < filled or any(row[filled:]):
            raise eesim.InputError(
                f"{origin}, line {line}: It has {len(row)} cells, and most lines have {width}."
            )
    return [(line, row[:filled]) for line, row in rows], titled


def _is_title(row: list[str], width: int) -> bool:
    alone = width > 1 and not any(row[1:])
    return (alone or len(row) < width) and not NUMBER.fullmatch(row[0])


def _has_header(cells: list[list[str]], form: Format, origin: str) -> bool:
    marks = {"", *(mark.casefold() for mark in form.missing)}
    above_numbers, recurs = [], False
    for first, *rest in zip(*cells[:_SAMPLE], strict=True):
        present = [cell for cell in rest if cell.casefold() not in marks]
        if 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in present) > len(present):
            above_numbers += [first] * (first.casefold() not in marks)
        else:
            recurs |= first in present
    numeric = [bool(NUMBER.fullmatch(cell)) for cell in above_numbers]
    # pandas heads a frame that has no names with 0, 1, 2, ...
    stated = [cell for cell in cells[0] if cell]
    counting = len(stated) > 1 and stated == [str(n) for n in range(len(stated))]
    counting &= len(stated) > 2 or any("." in cell for row in cells[:_SAMPLE] for cell in row)
    if len(cells) == 1:
        return not any(NUMBER.fullmatch(cell) for cell in cells[0])
    if numeric and not any(numeric):
        return True
    if numeric and all(numeric) and not counting:
        return False
    if not numeric and not recurs:
        return True
    raise eesim.InputError(
        f"{origin}: Its first row, which starts {cells[0][:4]}, could be a header or data. "
        "Set header = true or false."
    )
