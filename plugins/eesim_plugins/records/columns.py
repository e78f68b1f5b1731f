"""Telling which of a table's columns hold the time, and which the readings."""

import re
from collections.abc import Callable, Collection, Sequence

from eesim_plugins.records.options import RecordFile
from eesim_plugins.records.stamps import STAMP, TIME_OF_DAY
from eesim_plugins.tables.table import Table

_PARTS = (
    {"year", "yr", "yyyy"},
    {"month", "mo", "mon"},
    {"day", "dy", "dd"},
    {"hour", "hr", "hh"},
    {"minute", "min", "mi"},
)
_HOURS = {"hour", "hr", "hh", "he", "time"}
_TIMES = {"time", "timestamp", "datetime", "date", "dt", "epoch", "unix", "unixtime", "ts"}
STARTS = {"start", "begin", "beginning", "from", "anfang", "von"}
_HOUR = re.compile(r"\d{1,4}(\.00?)?|\d\d? ?- ?\d\d?")
_SAMPLE = 200


def words(title: str) -> set[str]:
    """Of a header in any style: `DryBulb`, `dry_bulb` and `Dry-bulb` are alike."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()))


def time_columns(table: Table, form: RecordFile) -> list[int]:
    if form.time_column:
        return [table.find(name) for name in form.time_column]
    named = [words(table.title(column)) for column in range(table.width)]
    dates = _holding(table, STAMP.fullmatch)
    if not dates:
        parts = [[i for i, each in enumerate(named) if each and each <= part] for part in _PARTS]
        if all(len(found) == 1 for found in parts[:3]) and all(len(each) < 2 for each in parts):
            clock = _holding(table, TIME_OF_DAY.fullmatch)[:1]
            return [found[0] for found in (parts if parts[3] else [*parts[:3], clock]) if found]
        dates = [i for i in _holding(table, table.number) if named[i] & _TIMES]
        dates = dates or [i for i, each in enumerate(named) if each & _TIMES]
    # Some files also have a date that never changes, such as when the station was last refitted.
    varying = [i for i in dates if len({row[i] for row in table.rows}) > 1]
    in_utc = [i for i in varying if re.search("(?i)utc|gmt", table.title(i))]
    date = _one(table, in_utc or varying or dates, "time_column", "time", STARTS)
    matches = (STAMP.fullmatch(row[date]) for row in table.rows)
    clocks = {match.group("hour", "minute") if match else None for match in matches}
    whole_days = all(re.fullmatch(r"\d{5}", row[date]) for row in table.rows)
    if len(clocks - {None}) > 1 or (clocks == {None} and not whole_days):
        return [date]
    hours = _holding(table, TIME_OF_DAY.fullmatch) or [
        i for i in _holding(table, _HOUR.fullmatch) if named[i] & _HOURS and i != date
    ]
    if not hours:
        return [date]
    minutes = [i for i, each in enumerate(named) if each and each <= _PARTS[4]]
    minutes += [i for i in _holding(table, table.number) if "interval" in named[i]]
    return [date, _one(table, hours, "time_column", "time of day", STARTS), *minutes[:1]]


def reading_column(
    table: Table,
    form: RecordFile,
    times: Sequence[int],
    what: str,
    fits: Callable[[str], bool | None],
) -> int:
    """`fits` says of a header that it is wanted, that it is something else, or None."""
    if form.column is not None:
        return table.find(form.column)
    titled = [i for i in range(table.width) if i not in times and table.title(i)]
    verdicts = {i: fits(table.title(i)) for i in titled}
    if found := [i for i, verdict in verdicts.items() if verdict]:
        return _one(table, found, "column", what)
    numbers = [i for i in _holding(table, table.number) if i in verdicts]
    if len(numbers) == 1 and verdicts[numbers[0]] is None:
        return numbers[0]
    if not titled:
        raise table.error(f"It has only times, and no column for the {what}.")
    raise table.error(
        f"No header says which column has the {what}. Set column to one of: "
        f"{_named(table, numbers or titled)}."
    )


def _holding(table: Table, reads: Callable[[str], object]) -> list[int]:
    """The columns in which most rows have something that `reads` can read."""
    rows = table.rows[:: max(1, len(table.rows) // _SAMPLE)]
    return [
        column
        for column in range(table.width)
        if 2 * sum(reads(row[column]) is not None for row in rows) > len(rows)
    ]


def _one(
    table: Table, found: list[int], option: str, what: str, prefer: Collection[str] = ()
) -> int:
    found = [i for i in found if words(table.title(i)).intersection(prefer)] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise table.error(
            f"Several columns could have the {what}. "
            f"Set {option} to one of: {_named(table, found)}."
        )
    raise table.error(
        f"No column has a {what} that can be read. Set {option} to one or more of: "
        f"{_named(table, range(table.width))}."
    )


def _named(table: Table, columns: Sequence[int]) -> str:
    names = [f'"{table.title(i)}"' if table.header else str(i + 1) for i in columns]
    return ", ".join(names[:20] + ["..."] * (len(names) > 20))
