"""From a file's bytes or a frame to a `Table`."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from pydantic import BeforeValidator, Field

import eesim
from eesim_plugins.files.tables.table import MISSING, NUMBER, Table

_SEPARATORS = ("\t", ";", ",", " ")
_SPACES = " \t\N{NO-BREAK SPACE}"
_SAMPLE = 200
_SHARED_CELLS = 50_000

Rows = list[tuple[int, list[str]]]
"""Line numbers and cells."""

AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
"""Lets an option take one value in place of a list."""


class Format(eesim.Options):
    """How a table is written, where the file does not settle it."""

    header: bool | None = None
    """The first row names the columns. Unset: true if it has text above numbers."""
    separator: Literal[",", ";", "\t", " "] | None = None
    """Unset: the first of tab, semicolon, comma and spaces that splits most lines alike."""
    decimal: Literal[".", ","] | None = None
    """Unset: as the file's numbers show."""
    skip_lines: int = Field(default=0, ge=0)
    """Lines to ignore at the top. Titles above a header need none."""
    comments: bool | None = None
    """Lines that start with # are comments. Unset: they are, unless they look like rows."""
    missing: list[str] = list(MISSING)
    """What marks a gap, in any case. An empty cell always does."""


def decode_text(content: bytes, origin: str) -> str:
    r"""A byte that is not UTF-8 stays as its code: Latin-1's degree sign becomes \xb0."""
    text = content.decode("utf-8-sig", errors="backslashreplace")
    if "\0" in text:
        raise eesim.InputError(
            f"{origin}: It is not UTF-8 text. It may be UTF-16, a workbook or an archive. "
            "Save it as comma-separated text, in UTF-8."
        )
    return text


def split_text(content: bytes, origin: str, options: Format) -> tuple[Rows, str]:
    """The rows that hold anything, and the separator."""
    content = decode_text(content, origin).replace("\N{MINUS SIGN}", "-").encode()

    def lines() -> Iterator[str]:
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8")):
            yield "\n" if number < options.skip_lines else line

    try:
        separator = options.separator or _separator(lines())
        return _split(lines(), separator), separator
    except csv.Error as error:
        raise eesim.InputError(f"{origin}: It cannot be split into cells: {error}.") from None


def parse_table(
    content: bytes, origin: str, options: Format, titles: Collection[str] = ()
) -> Table:
    """`titles` are the names by which the caller will ask for columns."""
    rows, separator = split_text(content, origin, options)
    rows, titled = _rectangle(rows, separator, options.comments, origin)
    cells = [row for _, row in rows]
    has_header = options.header
    if has_header is None:
        has_header = is_header(cells[:_SAMPLE], options.missing, titles)
    if has_header is None:
        raise eesim.InputError(
            f"{origin}: Its first row, which starts {cells[0][:4]}, could be a header or data. "
            "Set header = true or false."
        )
    if titled and not has_header:
        raise eesim.InputError(
            f"{origin}, line {titled}: It does not fit the rows below it, which have "
            f"{len(cells[0])} cells and no header. If it is a title, set skip_lines = {titled}."
        )
    return Table(
        origin,
        header=cells[0] if has_header else None,
        rows=cells[has_header:],
        places=[line for line, _ in rows[has_header:]],
        missing=options.missing,
        decimal=options.decimal,
        semicolons=separator == ";",
    )


def frame_table(data: Any, origin: str, options: Format) -> Table:
    """A table from anything that pandas can make a frame of. Its index is ignored."""
    import pandas as pd

    try:
        frame = pd.DataFrame(data)
    except (TypeError, ValueError):
        raise eesim.InputError(
            f"{origin}: It must be a file, a frame or a table of rows."
        ) from None
    cells = frame.astype(object).where(frame.notna(), "").map(lambda value: str(value).strip())
    named = not isinstance(frame.columns, pd.RangeIndex)
    header = [str(name) for name in frame.columns] if named else None
    places = [f"row {row}" for row in range(len(frame))]
    return Table(
        origin, header, cells.to_numpy().tolist(), places, options.missing, options.decimal or "."
    )


def refuse_open_quotes(rows: Rows, separator: str, width: int, origin: str) -> None:
    for line, row in rows:
        if "".join(row).isprintable():
            continue
        inner = [part for cell in row for part in cell.splitlines()[1:]]
        if any(part.count(separator) >= max(1, width - 1) for part in inner):
            raise eesim.InputError(
                f"{origin}, line {line - len(inner)}: A quote opens a cell that takes in the rows "
                "below. Remove it, or close it."
            )


def _split(lines: Iterable[str], separator: str) -> Rows:
    if separator == " ":
        lines = (re.sub(r"[ \t]+", " ", line.strip()) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    # Equal cells share one string, which halves the memory of a long table.
    strip = lru_cache(_SHARED_CELLS)(lambda cell: cell.strip(_SPACES))
    rows = ((reader.line_num, list(map(strip, row))) for row in reader)
    return [(line, row) for line, row in rows if any(row)]


def _separator(lines: Iterable[str]) -> str:
    sample = deque(filter(str.strip, lines), _SAMPLE)
    for separator in _SEPARATORS:
        widths = Counter(len(row) for _, row in _split(sample, separator))
        if 2 * (widths.total() - widths[1]) > widths.total():
            return separator
    return ";"  # one column, in which a comma would be a decimal mark


def _rectangle(rows: Rows, separator: str, comments: bool | None, origin: str) -> tuple[Rows, int]:
    """Rows of one width, and the last line of any title above them."""
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0] if rows else 0
    refuse_open_quotes(rows, separator, width, origin)

    def is_comment(row: list[str]) -> bool:
        return row[0].startswith("#") and (len(row) != width if comments is None else comments)

    rows = [each for each in rows if not is_comment(each[1])]
    if not rows:
        raise eesim.InputError(f"{origin}: It is empty.")
    filled = 0
    for _, row in rows:
        if len(row) <= width and any(row[filled:]):
            filled = max(i for i, cell in enumerate(row, 1) if cell)
    titled = 0
    while len(rows) > 1 and _is_title(rows[0][1], filled):
        titled = rows.pop(0)[0]
    for line, row in rows:
        if comments is None and row[0].startswith("#") and line != rows[0][0]:
            raise eesim.InputError(
                f"{origin}, line {line}: It could be a comment or a row. "
                "Set comments = true or false."
            )
        if len(row) < filled or any(row[filled:]):
            raise eesim.InputError(
                f"{origin}, line {line}: It has {len(row)} cells, and most lines have {width}."
            )
        del row[filled:]
    return rows, titled


def _is_title(row: list[str], width: int) -> bool:
    alone = width > 1 and not any(row[1:])
    return (alone or len(row) < width) and not NUMBER.fullmatch(row[0])


def is_header(
    rows: Sequence[Sequence[str]], missing: Collection[str], titles: Collection[str]
) -> bool | None:
    """None if it could be either. `titles` are the names by which columns are asked for."""
    first = rows[0]
    marks = {"", *(mark.casefold() for mark in missing)}
    if {title.strip().casefold() for title in titles} & {cell.casefold() for cell in first}:
        return True
    if len(rows) == 1:
        return not any(NUMBER.fullmatch(cell) for cell in first)
    # Both are of the columns of numbers only.
    tops = []
    below = []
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
