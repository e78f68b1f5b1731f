"""Telling which of a table's columns hold the time, and which the readings."""

import re
from collections.abc import Callable, Collection, Sequence
from enum import Enum

from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.stamps import STAMP, TIME_OF_DAY
from eesim_plugins.files.records.times import parse_time
from eesim_plugins.files.tables.table import Table

_PARTS = (
    {"year", "yr", "yyyy"},
    {"month", "mo", "mon"},
    {"day", "dy", "dd"},
    {"hour", "hr", "hh"},
    {"minute", "min", "mi"},
)
_HOURS = {"hour", "hr", "hh", "he", "time", "hora", "heure", "stunde", "uur", "hours"}
_TIMES = {"time", "timestamp", "datetime", "date", "dt", "epoch", "unix", "unixtime", "ts"}
_COUNTED = {"second", "seconds", "minute", "minutes", "hour", "hours", "day", "days"}
STARTS = {"start", "begin", "beginning", "from", "anfang", "von"}
PERIODS = {"period", "periodo", "interval", "slot", "sp"}
_CREATION_WORDS = {"created", "issued", "issue", "published", "retrieved", "downloaded", "init"}
"""Times at which a row was made, which need not be the time that it tells of."""
_UPDATES = {"updated", "update", "modified"}
_HOUR_TITLE = re.compile(r"(?i)(h|he|hr|hour)?[ _]?\d\d?[ab]?(:00)?")
_HOUR = re.compile(r"\d{1,4}(\.00?)?|\d\d? ?- ?\d\d?")
_SAMPLE = 200


class HeaderMatch(Enum):
    SURE = "It names what is wanted, and has no word that could make it something else."
    POSSIBLE = "It names what is wanted, beside a word that we do not know."
    NONE = "It does not name what is wanted, or names another kind of it."


def words(title: str) -> set[str]:
    """Of a header in any style: `DryBulb`, `dry_bulb` and `Dry-bulb` are alike."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()))


def has_only_words(title: str, vocabulary: Collection[str]) -> bool:
    """Whether a header has only numbers and these words, which may be run together."""
    long = [word for word in vocabulary if len(word) > 2]

    def joined(text: str) -> bool:
        return not text or any(joined(text[len(w) :]) for w in long if text.startswith(w))

    # A letter in a one-byte encoding arrives as its code, such as \xb0.
    plain = re.sub(r"\\x[0-9a-f]{2}|\d", " ", title)
    return all(word in vocabulary or (len(word) < 50 and joined(word)) for word in words(plain))


def time_columns(table: Table, options: RecordFile) -> list[int]:
    if options.time_column:
        return [table.find(name) for name in options.time_column]
    if time_format := options.time_format:
        formatted = _columns_matching(table, lambda cell: parse_time(cell, time_format))
        if formatted and not _times_of_day(table, formatted[0]):
            return [_only_column(table, formatted, "time_column", "time", STARTS)]
    named = [words(table.title(column)) for column in range(table.width)]
    dates = _columns_matching(table, STAMP.fullmatch)
    if not dates:
        if parts := _date_parts(table):
            return parts
        names = _TIMES | _COUNTED if options.time_origin else _TIMES
        dates = [i for i in _columns_matching(table, table.number) if named[i] & names]
        dates = dates or [i for i, each in enumerate(named) if each & _TIMES]
    dates = [i for i in dates if not named[i] & _CREATION_WORDS]
    dates = [i for i in dates if not named[i] & _UPDATES] or dates
    # Some files also have a date that never changes, such as when the station was last refitted.
    varying = [i for i in dates if len({row[i] for row in table.rows}) > 1]
    in_utc = [i for i in varying if re.search("(?i)utc|gmt", table.title(i))]
    date = _only_column(table, in_utc or varying or dates, "time_column", "time", STARTS)
    if options.period_minutes is not None:
        periods = [i for i in _columns_matching(table, table.number) if named[i] & PERIODS]
        return [date, _only_column(table, periods, "time_column", "period")]
    hours = [] if options.time_origin else _times_of_day(table, date)
    if not hours:
        return [date]
    minutes = _part(table, _PARTS[4])
    minutes += [i for i in _columns_matching(table, table.number) if "interval" in named[i]]
    return [date, _only_column(table, hours, "time_column", "time of day", STARTS), *minutes[:1]]


def reading_column(
    table: Table,
    options: RecordFile,
    times: Sequence[int],
    what: str,
    match_header: Callable[[str], HeaderMatch],
) -> int:
    """The one column whose header is sure, if no other could be meant."""
    if options.column is not None:
        return table.find(options.column)
    titled = [i for i in range(table.width) if i not in times and table.title(i)]
    if not titled:
        raise table.error(f"It has only times, and no column for the {what}.")
    if table.header is None and len(titled) == 1:
        return titled[0]
    matches = {i: match_header(table.title(i)) for i in titled}
    found = [i for i in titled if matches[i] is not HeaderMatch.NONE]
    if len(found) > 1 or (found and matches[found[0]] is HeaderMatch.SURE):
        return _only_column(table, found, "column", what)
    if sum(bool(_HOUR_TITLE.fullmatch(table.title(i))) for i in titled) >= 23:
        raise table.error(
            "It has a column for each hour. Save it with a row for each, as pandas' melt does."
        )
    numbers = [i for i in _columns_matching(table, table.number) if i in titled]
    raise table.error(
        f"No header is sure to mean the {what}. Set column to the one that has it, if any does: "
        f"{list_columns(table, list(dict.fromkeys(found + numbers)) or titled)}."
    )


def _date_parts(table: Table) -> list[int]:
    """Perhaps a year; a month and a day; and what there is of the time of day."""
    year, month, day, hour, minute = (_part(table, part) for part in _PARTS)
    time = hour + minute if hour else _times_of_day(table, None)[:1]
    if len(month) != 1 or len(day) != 1 or max(map(len, (year, hour, minute))) > 1:
        return []
    return year + month + day + time if year or time else []


def _part(table: Table, names: set[str]) -> list[int]:
    named = [words(table.title(column)) for column in range(table.width)]
    if {"max"} in named:  # then "min" is no minute
        names = names - {"min"}
    return [i for i, each in enumerate(named) if each and each <= names]


def _times_of_day(table: Table, date: int | None) -> list[int]:
    """The columns that could give the time of day, if the date's column does not."""
    named = [words(table.title(column)) for column in range(table.width)]
    repeated = True
    if date is not None:
        cells = [row[date] for row in table.rows]
        matches = map(STAMP.fullmatch, cells)
        clocks = {match.group("hour", "minute") if match else None for match in matches}
        repeated = len(set(cells)) < len(cells)
        whole_days = all(re.fullmatch(r"\d{5}", cell) for cell in cells)
        timed = all(":" in cell or table.number(cell) is not None for cell in cells)
        if len(clocks - {None}) > 1 or (clocks == {None} and timed and not whole_days):
            return []
    # Beside dates that never repeat, a time may be that of sunrise, or of the day's peak.
    clock = [
        i for i in _columns_matching(table, TIME_OF_DAY.fullmatch) if repeated or named[i] <= _HOURS
    ]
    return clock or [
        i for i in _columns_matching(table, _HOUR.fullmatch) if named[i] & _HOURS and i != date
    ]


def _columns_matching(table: Table, reads: Callable[[str], object]) -> list[int]:
    """The columns in which most rows have something that `reads` can read."""
    rows = table.rows[:: max(1, len(table.rows) // _SAMPLE)]
    return [
        column
        for column in range(table.width)
        if 2 * sum(reads(row[column]) is not None for row in rows) > len(rows)
    ]


def _only_column(
    table: Table, found: list[int], option: str, what: str, prefer: Collection[str] = ()
) -> int:
    found = [i for i in found if words(table.title(i)).intersection(prefer)] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise table.error(
            f"Several columns could have the {what}. "
            f"Set {option} to one of: {list_columns(table, found)}."
        )
    raise table.error(
        f"No column has a {what} that can be read. Set {option} to one or more of: "
        f"{list_columns(table, range(table.width))}. "
        "An unusual form also needs time_format, and a count needs time_origin."
    )


def list_columns(table: Table, columns: Sequence[int]) -> str:
    names = [f'"{table.title(i)}"' if table.header else str(i + 1) for i in columns]
    return ", ".join(names if len(names) <= 20 else [*names[:20], "..."])
