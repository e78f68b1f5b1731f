"""Reading an experimenter's table of results, with all else that they wrote in it.

The table is saved over its own file, so the text of its cells must come through untouched.
"""

import csv
import io
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import eesim
from eesim_plugins.alternatives.columns import signs
from eesim_plugins.alternatives.experiments.alternatives import ALTERNATIVE, RESULT, row_of
from eesim_plugins.alternatives.experiments.trials import CANCELLED, Layout, Trial, column_keys
from eesim_plugins.files.tables.reading import Format
from eesim_plugins.files.tables.table import Table

_MOST_LINES_ABOVE = 100


@dataclass(frozen=True)
class Past:
    layout: Layout
    trials: list[Trial]
    table: Table
    """For messages about its rows."""


def read_past(source: Any, names: Sequence[str], title: str, binary: bool, form: Format) -> Past:
    """`title` is that of the column which names the alternatives in their own table."""
    is_file = isinstance(source, str | os.PathLike)
    origin = os.fspath(source) if is_file else "past"
    text = _file_text(origin) if is_file else _frame_text(source)
    lines = list(io.StringIO(text, newline=""))
    above, separator = _find_header(lines, origin)
    (_, header), *rows = _rectangle(list(_rows(lines, above, separator, origin)), origin)
    table = Table(
        origin,
        header=[cell.strip() for cell in header],
        rows=[[cell.strip() for cell in cells] for _, cells in rows],
        places=[f"line {line}" if is_file else f"row {i}" for i, (line, _) in enumerate(rows)],
        missing=[*form.missing, CANCELLED],
        semicolons=separator == ";",
    )
    titled = title.casefold() in map(str.casefold, table.header or ())
    which = table.find(title if titled else ALTERNATIVE)
    column = table.find(RESULT)
    _refuse_rows_in_quotes(table, separator, which, names)
    results = _results(table, column, binary, form.decimal, separator)

    keys = column_keys(header)
    trials = []
    for position, ((_, cells), result) in enumerate(zip(rows, results.tolist(), strict=True)):
        try:
            name = names[row_of(cells[which].strip(), names)]
        except eesim.InputError as error:
            raise table.error(str(error), which, position) from None
        notes = {keys[i]: cell for i, cell in enumerate(cells) if i not in (which, column)}
        if math.isnan(result):
            trials.append(Trial(name, mark=cells[column].strip(), notes=notes))
        else:
            trials.append(Trial(name, result, notes=notes))
    return Past(Layout(tuple(header), which, column), trials, table)


def _file_text(path: str) -> str:
    try:
        return Path(path).read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise eesim.InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise eesim.InputError(
            f"{path}, line {line}: It is not UTF-8 text. Save it as CSV, in UTF-8."
        ) from None


def _frame_text(source: Any) -> str:
    """As pandas would save it. An index that is more than row numbers counts as columns."""
    import pandas as pd

    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError):
        raise eesim.InputError("past: It must be a file, a frame or a table of rows.") from None
    index = frame.index
    counts_rows = index.names == [None] and pd.api.types.is_integer_dtype(index)
    repeats_columns = all(name in frame.columns for name in index.names)
    # With both characters as the line's end, a cell that holds either is quoted.
    return frame.to_csv(index=not counts_rows and not repeats_columns, lineterminator="\r\n")


def _find_header(lines: Sequence[str], origin: str) -> tuple[int, str]:
    """The number of lines above it, and its separator. Notes may be full of other separators."""
    # Spaces come last, because a title above the header may have the word in it.
    for separators in (",;\t", " "):
        for above, line in enumerate(lines[:_MOST_LINES_ABOVE]):
            for separator in separators:
                cells = [cell.strip().strip('"').strip() for cell in line.split(separator)]
                if RESULT in map(str.casefold, cells) and sum(map(bool, cells)) > 1:
                    return above, separator
    raise eesim.InputError(
        f"{origin}: It has no header with the columns '{ALTERNATIVE}' and '{RESULT}', "
        "separated by commas, semicolons, tabs or spaces."
    )


def _rows(
    lines: Sequence[str], above: int, separator: str, origin: str
) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each row that holds anything."""
    below = lines[above:]
    if separator == " ":
        below = [line.strip() + "\n" for line in below]
    # A quote that follows a space opens a cell only where the header is spaced out too.
    spaced = separator == " " or below[0].count(f"{separator} ") == below[0].count(separator)
    reader = csv.reader(below, delimiter=separator, skipinitialspace=spaced, strict=not spaced)
    line = above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise eesim.InputError(
            f"{origin}, line {line}: It cannot be split into cells: {error}. Check its quotes."
        ) from None


def _rectangle(rows: list[tuple[int, list[str]]], origin: str) -> list[tuple[int, list[str]]]:
    """Rows of one width. A row may leave out its last cells, and a column may have no title."""
    titles = len(rows[0][1])
    width = 0
    for line, cells in rows:
        filled = max(count for count, cell in enumerate(cells, start=1) if cell.strip())
        if filled > titles:
            raise eesim.InputError(
                f"{origin}, line {line}: It has {filled} cells, and the header has {titles}. "
                "Put quotes round a cell that holds the separator."
            )
        width = max(width, filled)
    return [(line, (cells + [""] * width)[:width]) for line, cells in rows]


def _refuse_rows_in_quotes(table: Table, separator: str, which: int, names: Sequence[str]) -> None:
    """A note may have several lines. But between two stray quotes, results would become a note."""
    known = set(names)
    for position, cells in enumerate(table.rows):
        for column, cell in enumerate(cells):
            for line in cell.splitlines()[1:]:
                parts = line.split(separator)
                if len(parts) > max(which, 1) and parts[which].strip() in known:
                    problem = "A quote opens a cell that takes in the rows below. Remove it."
                    raise table.error(problem, column, position)


def _results(
    table: Table, column: int, binary: bool, decimal: str | None, separator: str
) -> np.ndarray:
    """NaN where there is none."""
    texts = [cells[column].replace("\N{MINUS SIGN}", "-") for cells in table.rows]
    numbers = "".join(texts)
    if not decimal or decimal not in numbers:
        # A saved table has dots in its results, whatever mark the user's own columns have.
        decimal = "." if separator == "," and "," not in numbers else None
    rows = [
        [*cells[:column], text, *cells[column + 1 :]]
        for cells, text in zip(table.rows, texts, strict=True)
    ]
    table = replace(table, rows=rows, decimal=decimal)
    return (signs(table, column) + 1) / 2 if binary else table.numbers(column)
