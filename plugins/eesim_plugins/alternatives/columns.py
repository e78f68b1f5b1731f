"""Turning a user's table into rows of features."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from eesim_plugins.alternatives.rows import (
    INDEX,
    INTERCEPT,
    MOST_ALTERNATIVES,
    MOST_FEATURES,
    MOST_NUMBERS,
    Rows,
)
from eesim_plugins.files.tables.reading import AS_LIST, Format, parse_table
from eesim_plugins.files.tables.table import ColumnName, Table
from eesim_plugins.general.sizes import require_at_most

_YES: set[object] = {1.0, "true", "yes", "y", "success"}
_NO: set[object] = {0.0, -1.0, "false", "no", "n", "failure"}


class Columns(Format):
    """What a table's columns are. Those that no option names are features."""

    name: ColumnName | None = None
    """The column that names the alternatives. Unset, they go by their row, from 0."""
    drop: Annotated[list[ColumnName], AS_LIST] = []
    """Columns to ignore, such as an id: by header, or by position from 1 or back from -1."""
    categories: Annotated[list[ColumnName], AS_LIST] = []
    """Columns of text. Each distinct value becomes a feature that is 1 or 0."""
    gaps: Literal["refuse", "median"] = "refuse"
    """What to do with a missing feature. "median" takes its column's."""
    standardise: bool = True
    """Centre each feature, divide it by its standard deviation, and leave out constant ones."""

    def titles(self) -> list[str]:
        """The headers that the options name."""
        given = [getattr(self, option, None) for option in ("name", "label", "true_mean")]
        return [name for name in (*given, *self.drop, *self.categories) if isinstance(name, str)]


class TableFile(Columns):
    """Alternatives from a file, one to a row."""

    path: Path
    """Separated by commas, semicolons, tabs or spaces."""
    label: ColumnName | None = None
    """A column of two classes. The truth is then a perturbed fit to it."""
    positive: Annotated[list[str | bool | float], AS_LIST] = []
    """The label's values that mean success. 1 and 0, or yes and no, need none."""
    negative: Annotated[list[str | bool | float], AS_LIST] = []
    """Those that mean failure, if there are several."""
    true_mean: ColumnName | None = None
    """A column with each alternative's true chance of success, or its true value."""

    def read(self) -> Rows:
        return _read(self.path.read_bytes(), self.model_dump_json())


@lru_cache(maxsize=16)
def _read(content: bytes, options_json: str) -> Rows:
    options = TableFile.model_validate_json(options_json)
    table = parse_table(content, options.path.name, options, options.titles())
    if options.label is not None and options.true_mean is not None:
        raise table.error("Give label or true_mean, not both. The other column can go in drop.")
    if options.label is None and (options.positive or options.negative):
        raise table.error("positive and negative need a label column.")
    outcome = [column for column in (options.label, options.true_mean) if column is not None]
    rows = to_rows(table, options, outcome)
    labels = means = None
    if options.label is not None:
        labels = signs(table, table.find(options.label), options.positive, options.negative)
        _refuse_gaps(table, table.find(options.label), labels, "Every row needs a label.")
        if len(set(labels)) < 2:
            raise table.error(
                "Every row is in one class. Check positive.", table.find(options.label)
            )
    if options.true_mean is not None:
        means = table.numbers(table.find(options.true_mean))
        _refuse_gaps(table, table.find(options.true_mean), means, "Every row needs a true mean.")
    counts = [] if labels is None else [f"{(labels > 0).sum()} of its labels are positive"]
    return Rows(rows.names, rows.features, rows.matrix, labels, means, (*rows.notes, *counts))


def to_rows(table: Table, options: Columns, outcome: Sequence[ColumnName] = ()) -> Rows:
    if not table.rows:
        raise table.error("It has no rows.")
    named = [] if options.name is None else [options.name]
    others = [table.find(name) for name in (*outcome, *named, *options.drop)]
    categories = [table.find(name) for name in options.categories]
    for column, count in Counter([*others, *categories]).items():
        if count > 1:
            raise table.error("Two options name this column. Keep it in one.", column)

    values_in = sum(len(set(table.texts(column))) for column in categories)
    _check_size(table, table.width - len(others) - len(categories) + values_in)

    features: dict[str, np.ndarray] = {}
    taken = {INDEX, INTERCEPT}
    filled = 0
    for column in range(table.width):
        if column in others:
            continue
        for title, values in _features(table, column, column in categories):
            unnamed = not title or title.startswith("Unnamed: ")  # as pandas reads a saved index
            if unnamed or title.casefold() in taken:
                problem = "It has no name" if unnamed else f"The name '{title}' is taken"
                raise table.error(f"{problem}. Rename it, or put it in name or drop.", column)
            gaps = np.isnan(values)
            if options.gaps == "refuse" or gaps.all():
                _refuse_gaps(
                    table, column, values, 'Fill it, drop the column, or set gaps = "median".'
                )
            features[title] = np.where(gaps, np.nanmedian(values), values)
            taken.add(title.casefold())
            filled += int(gaps.sum())

    constant = [k for k, v in features.items() if np.ptp(v) <= 1e-13 * np.abs(v).max()]
    if options.standardise:
        features = {k: (v - v.mean()) / v.std() for k, v in features.items() if k not in constant}
    notes = [
        f"{table.origin} has {len(table.rows)} rows and {'a' if table.header else 'no'} header"
    ]
    if filled:
        notes.append(f"{filled} gaps are set to their column's median")
    if constant and options.standardise:
        notes.append(f"constant, so left out: {', '.join(constant)}")
    matrix = np.reshape(list(features.values()), (len(features), len(table.rows))).T
    return Rows(_names(table, options.name), tuple(features), matrix, notes=tuple(notes))


def _check_size(table: Table, features: int) -> None:
    rows = len(table.rows)
    require_at_most(MOST_ALTERNATIVES, rows, f"{table.origin} has {{}} rows", "Cut it down.")
    advice = "Put columns in drop. Each distinct value in categories is a feature."
    require_at_most(MOST_FEATURES, features, f"{table.origin} gives {{}} features", advice)
    what = f"The rows times the features of {table.origin} come to {{}}"
    require_at_most(MOST_NUMBERS, rows * features, what, advice)


def signs(
    table: Table, column: int, positive: Sequence[Any] = (), negative: Sequence[Any] = ()
) -> np.ndarray:
    """A two-valued column as +1 and -1, with NaN for each gap."""

    def key(value: Any) -> object:
        if isinstance(value, str | bool):
            number = table.number(str(value).strip())
            return str(value).strip().casefold() if number is None else number
        return float(value)

    cells = table.texts(column)
    keys = [None if cell is None else key(cell) for cell in cells]
    yes = set(map(key, positive)) or _YES
    no = set(map(key, negative))
    if not positive and not negative:
        no = _NO - {-1.0} if 0.0 in keys else _NO
    elif not no:  # one other value is the other class; a second may be a slip
        others = Counter(each for each in keys if each is not None and each not in yes)
        no = {other for other, _ in others.most_common(1)}
    for row, each in enumerate(keys):
        if each is not None and (each in yes) == (each in no):
            values = ", ".join(list(dict.fromkeys(cell for cell in cells if cell))[:12])
            raise table.error(
                f"{cells[row]!r} is not clearly a success or a failure. The column holds {values}. "
                "Use 1 and 0; or, for a label, list its values in positive and negative.",
                column,
                row,
            )
    return np.array([np.nan if each is None else 1.0 if each in yes else -1.0 for each in keys])


def _features(table: Table, column: int, categorical: bool) -> Iterator[tuple[str, np.ndarray]]:
    if not categorical:
        advice = "Mend it, or put the column in name, drop or categories, or the text in missing."
        yield table.title(column), table.numbers(column, advice)
        return
    cells = [unicodedata.normalize("NFKC", cell) for cell in _texts_without_gaps(table, column)]
    spellings: dict[str, str] = {}
    for row, cell in enumerate(cells):
        earlier = spellings.setdefault(" ".join(cell.casefold().rstrip(".").split()), cell)
        if cell != earlier:
            problem = f"{cell!r} may or may not be {earlier!r}. Spell them alike, or further apart."
            raise table.error(problem, column, row)
    for value in spellings.values():
        yield f"{table.title(column)}_{value}", np.array([float(cell == value) for cell in cells])


def _names(table: Table, name: ColumnName | None) -> tuple[str, ...]:
    if name is None:
        return tuple(map(str, range(len(table.rows))))
    column = table.find(name)
    seen = set()
    names = _texts_without_gaps(table, column)
    for row, each in enumerate(names):
        if each in seen:
            raise table.error(f"Two alternatives are called {each!r}. Rename one.", column, row)
        seen.add(each)
    if names[-1].casefold().rstrip(":") in ("total", "totals", "sum", "average", "mean"):
        problem = f"{names[-1]!r} looks like a summary of the rows. Remove it, or rename it."
        raise table.error(problem, column, len(names) - 1)
    return tuple(names)


def _texts_without_gaps(table: Table, column: int) -> list[str]:
    cells = table.texts(column)
    if None in cells:
        advice = "Fill it, or if that is its text, set missing = []."
        raise table.error(f"The value is missing. {advice}", column, cells.index(None))
    return [cell for cell in cells if cell is not None]


def _refuse_gaps(table: Table, column: int, values: np.ndarray, advice: str) -> None:
    if np.isnan(values).any():
        raise table.error(f"The value is missing. {advice}", column, int(np.isnan(values).argmax()))
