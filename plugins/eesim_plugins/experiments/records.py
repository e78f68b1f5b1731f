"""An experimenter's two tables: the alternatives, and the results so far."""

import math
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import eesim
from eesim_plugins.tables.reading import Format, frame_table, parse_table
from eesim_plugins.tables.table import Table
from eesim_plugins.worlds.alternatives.columns import Columns, signs, to_rows
from eesim_plugins.worlds.alternatives.rows import Rows

ALTERNATIVE, RESULT = "alternative", "result"


def read_alternatives(source: Any, columns: Columns) -> tuple[Rows, str]:
    """The rows, and the title of the column that names them.

    A frame's index names them, unless `name` gives a column: then `.loc` finds what is asked for.
    """
    import pandas as pd

    if isinstance(source, pd.DataFrame) and not source.index.equals(pd.RangeIndex(len(source))):
        title = str(source.index.name or ALTERNATIVE)
        if columns.name in (None, title) and title not in source.columns:
            source = source.rename(columns=str).assign(**{title: list(source.index)})
            columns = columns.model_copy(update={"name": title})
    table = _read(source, "table", columns, columns.titles())
    rows = to_rows(table, columns)
    if RESULT in map(str.casefold, rows.features):
        raise table.error("A result is not a feature. Put the column in drop.", table.find(RESULT))
    return rows, ALTERNATIVE if columns.name is None else table.title(table.find(columns.name))


def read_results(
    source: Any, names: Sequence[str], title: str, binary: bool, form: Format
) -> Iterator[tuple[int, float]]:
    """Each row and result: NaN if blank, so still to come. One marked as missing is left out."""
    table = _read(source, "past", Format(header=True, comments=False, missing=form.missing), ())
    titled = title.casefold() in map(str.casefold, table.header or ())
    which, column = table.find(title if titled else ALTERNATIVE), table.find(RESULT)
    if form.decimal and any(form.decimal in cells[column] for cells in table.rows):
        table = replace(table, decimal=form.decimal)
    results = (signs(table, column) + 1) / 2 if binary else table.numbers(column)
    for line, (cells, result) in enumerate(zip(table.rows, results, strict=True)):
        try:
            row = row_of(cells[which], names)
        except eesim.InputError as error:
            raise table.error(str(error), which, line) from None
        if not (cells[column] and math.isnan(result)):
            yield row, float(result)


def row_of(alternative: object, names: Sequence[str]) -> int:
    name = str(alternative)
    if name not in names:
        counted = all(each == str(row) for row, each in enumerate(names))
        hint = f"They count from 0 to {len(names) - 1}." if counted else eesim.suggest(name, names)
        raise eesim.InputError(f"There is no alternative {alternative!r}. {hint}")
    return names.index(name)


def _read(source: Any, role: str, form: Format, titles: Collection[str]) -> Table:
    if not isinstance(source, str | os.PathLike):
        return frame_table(source, role, form)
    try:
        return parse_table(Path(source).read_bytes(), os.fspath(source), form, titles)
    except OSError as error:
        raise eesim.InputError(f"{source} cannot be read: {error.strerror}.") from None
