"""When each row of a log was written."""

import re
from dataclasses import dataclass, replace

import numpy as np

from eesim_plugins.files.records.clocks import to_standard_time
from eesim_plugins.files.records.columns import time_columns
from eesim_plugins.files.records.daylight_saving import HOUR, sign_of_daylight_saving
from eesim_plugins.files.records.layout import Sheet
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.stamps import STAMP
from eesim_plugins.files.records.times import read_stamps
from eesim_plugins.files.tables.table import Table
from eesim_plugins.house.logs.columns import letters, named
from eesim_plugins.house.logs.options import LogFile

_EQUINOX = "2018-03-20T00:00"
"""For counts with no origin: the day on which the sun's path is the most usual."""
_COUNTS = re.compile(
    r"(?:time|t(?!h)|elapsed|timestamp)?(ms|s|sec|secs|seconds|min|minutes|h|hours|)"
)
_UNITS = {"sec": "s", "secs": "s", "seconds": "s", "minutes": "min", "hours": "h"}
_SURELY_SECONDS = (120, 3600)
"""As minutes, such waits would be too long to fit, and as milliseconds too short to log."""
_LEAST_CALENDAR_COUNT = 10_000
"""Smaller numbers are neither Unix times nor a spreadsheet's days."""


@dataclass(frozen=True, eq=False)
class Times:
    times: np.ndarray
    """For each row. NaT for a time that the clock skips."""
    utc_offset_h: float | None
    dated: bool


def find_time_columns(table: Table, form: RecordFile, options: LogFile) -> list[int]:
    if options.time_column:
        return [named(table, name) for name in options.time_column]
    titles = [letters(table.title(column)) for column in range(table.width)]
    if "timeutc" in titles and "time" in titles:  # a trace, whose zone may be unknown
        utc = titles.index("timeutc")
        return [utc if all(table.texts(utc)) else titles.index("time")]
    has_dates = any(map(STAMP.fullmatch, table.rows[0])) or {"date", "day"} & set(titles)
    counts = [column for column, title in enumerate(titles) if title and _COUNTS.fullmatch(title)]
    if len(counts) == 1 and not has_dates:
        return counts
    return time_columns(table, form)


def read_times(
    sheet: Sheet, columns: list[int], form: RecordFile, options: LogFile, notes: list[str]
) -> Times:
    """Every row has a cell in each of the columns."""
    table = sheet.table
    dated = True
    if len(columns) == 1 and not form.time_format and (unit := _unit(table, columns[0], options)):
        dated = options.time_origin is not None
        form = form.model_copy(
            update={"time_unit": unit, "time_origin": options.time_origin or _EQUINOX}
        )
        notes.append(f"'{table.title(columns[0])}' is read as a count of {unit}.")
    stamps = read_stamps(table, columns, form)
    if stamps.yearless:
        raise table.error("Its times have no year. Add one.", columns[0])
    titles = " ".join(table.title(column) for column in columns)
    stated = stamps.offsets is not None or re.search("(?i)utc|gmt", titles)
    if not dated or not (stated or options.timezone):
        if dated and (sign := sign_of_daylight_saving(stamps, table)):
            notes.append(f"{sign}, as for daylight saving. Give --timezone to undo that.")
        return Times(stamps.times, None, dated)
    # A zone beside times in UTC is the building's, and not theirs.
    given = None if stated else options.timezone
    rows = ["\t".join(row) for row in table.rows]
    standard = to_standard_time(stamps, replace(sheet, preamble=()), titles, rows, given, None)
    if standard.utc_offset_h == 0 and (lead := _local_lead(table, columns, form, standard.times)):
        return Times(standard.times + lead * HOUR, lead, dated)
    return Times(standard.times, standard.utc_offset_h, dated)


def _is_count(table: Table, column: int) -> bool:
    numbers = [table.number(table.rows[row][column]) for row in (0, -1)]
    return any(number is not None for number in numbers)


def _unit(table: Table, column: int, options: LogFile) -> str | None:
    """What the times count. None if they are dates, or count from a usual origin."""
    if options.time_unit or not _is_count(table, column):
        return options.time_unit
    counts = np.unique(table.numbers(column, "It is not a time either."))
    wait = np.median(np.diff(counts)) if len(counts) > 1 else 0
    is_unix = counts[0] > 1e8
    is_spreadsheet = counts[0] > _LEAST_CALENDAR_COUNT and wait < 1
    if options.time_origin is None and (is_unix or is_spreadsheet):
        return None
    match = _COUNTS.fullmatch(letters(table.title(column)))
    if match and match[1]:
        return _UNITS.get(match[1], match[1])
    if _SURELY_SECONDS[0] <= wait <= _SURELY_SECONDS[1]:
        return "s"
    raise table.error(f"It counts in steps of {wait:g}. Give --time-unit s, min, h or d.", column)


def _local_lead(table: Table, columns: list[int], form: RecordFile, utc: np.ndarray) -> float:
    """A trace has its local times beside those in UTC. The least lead is standard time's."""
    titles = [letters(table.title(column)) for column in range(table.width)]
    if titles[columns[0]] != "timeutc" or "time" not in titles:
        return 0.0
    local = read_stamps(table, [titles.index("time")], form).times
    return float(np.nanmin(local - utc) / HOUR)
