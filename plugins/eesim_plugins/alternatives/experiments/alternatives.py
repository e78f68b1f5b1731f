"""An experimenter's table of alternatives."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eesim
from eesim_plugins.alternatives.columns import Columns, to_rows
from eesim_plugins.alternatives.rows import Rows
from eesim_plugins.files.tables.reading import frame_table, parse_table
from eesim_plugins.files.tables.table import Table

ALTERNATIVE = "alternative"
RESULT = "result"


@dataclass(frozen=True)
class AlternativesTable:
    rows: Rows
    unscaled: Rows
    """With the features as the table gives them."""
    title: str
    """Of the column that names them."""


def read_alternatives(source: Any, columns: Columns) -> AlternativesTable:
    """A frame's index names them, unless `name` gives a column: so `.loc` finds each by name."""
    import pandas as pd

    if isinstance(source, pd.DataFrame) and not source.index.equals(pd.RangeIndex(len(source))):
        title = str(source.index.name or ALTERNATIVE)
        if columns.name in (None, title) and title not in source.columns:
            source = source.rename(columns=str).assign(**{title: list(source.index)})
            columns = columns.model_copy(update={"name": title})
    table = _read(source, columns)
    rows = to_rows(table, columns)
    if RESULT in map(str.casefold, rows.features):
        raise table.error("A result is not a feature. Put the column in drop.", table.find(RESULT))
    unscaled = to_rows(table, columns.model_copy(update={"standardise": False}))
    title = ALTERNATIVE if columns.name is None else table.title(table.find(columns.name))
    return AlternativesTable(rows, unscaled, title)


def row_of(alternative: object, names: Sequence[str]) -> int:
    name = str(alternative)
    if name in names:
        return names.index(name)
    alike = [row for row, each in enumerate(names) if _plain(each) == _plain(name)]
    if len(alike) == 1:
        return alike[0]
    counted = all(each == str(row) for row, each in enumerate(names))
    hint = f"They count from 0 to {len(names) - 1}." if counted else eesim.suggest(name, names)
    raise eesim.InputError(f"There is no alternative {alternative!r}. {hint}")


def _plain(name: str) -> str:
    """One spelling for accents and minus signs, which programs save in two ways."""
    return unicodedata.normalize("NFC", name).replace("\N{MINUS SIGN}", "-")


def _read(source: Any, columns: Columns) -> Table:
    if not isinstance(source, str | os.PathLike):
        return frame_table(source, "table", columns)
    try:
        return parse_table(Path(source).read_bytes(), os.fspath(source), columns, columns.titles())
    except OSError as error:
        raise eesim.InputError(f"{source} cannot be read: {error.strerror}.") from None
