"""From a table's time columns to its times, by the way that its options and cells call for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import reduce
from typing import Literal

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.options import FIRST_YEAR, LAST_YEAR, RecordFile
from eesim_plugins.files.records.stamps import STAMP, Stamps, from_text
from eesim_plugins.files.tables.table import Table

_LEAP_YEAR = 2020
_COMMON_YEAR = 2018
_LONGEST_DAY_MINUTES = 25 * 60

_SPREADSHEET_DAYS = (10_000, 80_000)
_MONTH_DAYS = 31
_UNIX: dict[Literal["s", "ms"], tuple[float, float]] = {"s": (1e8, 5e9), "ms": (1e11, 5e12)}
_MILLISECONDS = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
_DATES_AS_DIGITS = ("%y%m%d%H%M", "%d%m%y%H%M", "%m%d%y%H%M", "%d%m%Y%H", "%m%d%Y%H")
_OWN_ORIGIN = re.compile(r"(?i)since(?!.*(1970|epoch))|elapsed")


def read_stamps(
    table: Table, columns: Sequence[int], options: RecordFile, one_place: bool = True
) -> Stamps:
    """Every row has a cell in each of the columns. The rows of `one_place` have few offsets."""
    ways = ("time_format", "time_origin", "period_minutes")
    if len(given := [way for way in ways if getattr(options, way) is not None]) > 1:
        raise table.error(f"Set {given[0]} or {given[1]}, and not both.")
    if options.time_origin is not None or options.time_unit is not None:
        if len(columns) > 1:
            raise table.error("With time_origin, set time_column to the one column of counts.")
        stamps = from_given_origin(table, columns[0], options)
    elif options.time_format is not None:
        stamps = _from_format(table, columns, options.time_format)
    elif options.period_minutes is not None:
        stamps = _from_periods(table, columns, options.period_minutes, options)
    else:
        stamps = _from_cells(table, columns, options, one_place)
    if stamps.yearless:
        return _in_year(stamps, table, options.year)
    if options.year is not None:
        raise table.error("Its times have their own years. Remove year, or see typical.")
    years = pd.DatetimeIndex(stamps.times).year.to_numpy()
    if (wrong := (years < FIRST_YEAR) | (years > LAST_YEAR)).any():
        problem = f"The year {years[wrong][0]} is not from {FIRST_YEAR} to {LAST_YEAR}."
        raise table.error(problem, columns[0], int(wrong.argmax()))
    return stamps


def parse_time(text: str, time_format: str) -> tuple[datetime, bool] | None:
    """A time, and whether it was written as hour 24. One with no year is given any that fits."""
    if _is_yearless(time_format):
        text = f"{_COMMON_YEAR if '%j' in time_format else _LEAP_YEAR} {text}"
        time_format = f"%Y {time_format}"
    for hour, days in (("%H", 0), ("24", 1)):
        try:
            moment = datetime.strptime(text, time_format.replace("%H", hour))
            return moment + timedelta(days), bool(days)
        except (ValueError, OverflowError, re.error):
            continue
    return None


def _is_yearless(time_format: str) -> bool:
    return not re.search("%[YyGcx]", time_format)


def _from_format(table: Table, columns: Sequence[int], time_format: str) -> Stamps:
    texts = [" ".join(row[column] for column in columns) for row in table.rows]
    parsed = {text: parse_time(text, time_format) for text in set(texts)}
    moments = []
    closes_day = []
    for row, text in enumerate(texts):
        if (found := parsed[text]) is None:
            raise table.error(f"{text!r} does not fit time_format {time_format!r}.", None, row)
        moments.append(found[0])
        closes_day.append(found[1])
    times = np.array([moment.replace(tzinfo=None) for moment in moments], "datetime64[ms]")
    offsets = None
    if "%z" in time_format:
        offsets = np.array([moment.utcoffset() for moment in moments], "timedelta64[ms]")
    # strptime drops a zone's name, whether it stands for %Z or is spelled out in the format.
    named = re.search(r"(?<![A-Za-z])(Z|UTC|[A-Z]{1,3}T)\W*$", texts[0])
    return Stamps(
        times,
        offsets,
        abbreviations=[named[1]] * len(times) if named else None,
        dates=times.astype("datetime64[D]") - np.array(closes_day, "timedelta64[D]"),
        yearless=_is_yearless(time_format),
    )


def _from_periods(
    table: Table, columns: Sequence[int], minutes: int, options: RecordFile
) -> Stamps:
    if len(columns) < 2:
        raise table.error("With period_minutes, set time_column to the date and the period.")
    days = _from_cells(table, columns[:-1], options)
    periods = table.numbers(columns[-1], "With period_minutes, it is the number of a period.")
    wrong = (periods < 1) | (periods % 1 != 0) | (periods * minutes > _LONGEST_DAY_MINUTES)
    if wrong.any():
        problem = f"A day has no period {periods[wrong][0]:g} of {minutes} min. They count from 1."
        raise table.error(problem, columns[-1], int(wrong.argmax()))
    dates = days.times.astype("datetime64[D]")
    ends = dates + (periods * minutes * 60_000).astype("timedelta64[ms]")
    return Stamps(ends, dates=dates, closing=True, from_midnight=True, yearless=days.yearless)


def _from_cells(
    table: Table, columns: Sequence[int], options: RecordFile, one_place: bool = True
) -> Stamps:
    """`columns` are one of stamps; a date, a time and perhaps a minute; or a date's parts."""
    cells = [pd.Series(table.texts(column), dtype="string") for column in columns]
    parts = [each.str.removesuffix(".0") for each in cells]
    middle = parts[0].iloc[len(parts[0]) // 2]
    number = None if STAMP.fullmatch(middle) else table.number(middle)
    yearless = False
    if number is not None and (len(parts) == 1 or number > 9999):
        counted = from_known_origin(table, columns[0])
        if len(parts) == 1:
            return counted
        parts[0] = pd.Series(counted.times.astype("datetime64[D]").astype(str), dtype="string")
    elif len(parts) >= 3 and not any(map(STAMP.fullmatch, parts[0])):
        titles = [table.title(column).lower() for column in columns]
        has_year = parts[2].str.fullmatch(r"\d{4}").all() or {"year", "yr", "yy"} & set(titles)
        from_month = titles[0] in ("month", "mo", "mon") or options.year is not None
        yearless = from_month and not has_year and parts[0].str.len().max() <= 2
        if yearless:
            parts.insert(0, pd.Series(str(_LEAP_YEAR), parts[0].index, dtype="string"))
        parts[:3] = [parts[0] + "-" + parts[1] + "-" + parts[2]]
    if closing := len(parts) == 3 and "interval" in table.title(columns[-1]).lower():
        parts[1:] = [_interval_ends(table, columns[-2], columns[-1])]
    if len(parts) >= 3:
        parts[1:] = [reduce(lambda time, part: time + ":" + part.str.zfill(2), parts[1:])]
    if own_column := len(parts) == 2:  # a spreadsheet may have given the date a time of midnight
        dates = parts[0].str.replace(r"[T ]0?0:00(:00)?$", "", regex=True)
        parts = [dates + " " + _clock(parts[1])]
    last_hour = 25 if own_column else 24
    stamps = from_text(parts[0], table, columns[0], options.day_first, last_hour, one_place)
    return replace(stamps, closing=closing, yearless=yearless)


def _in_year(stamps: Stamps, table: Table, year: int | None) -> Stamps:
    """Rows that run in order through New Year go on into the next year."""
    dates = stamps.times.astype("datetime64[D]") if stamps.dates is None else stamps.dates
    calendar = pd.DatetimeIndex(dates)
    months = calendar.month.to_numpy()
    days = calendar.day.to_numpy()
    steps = np.diff(months, prepend=months[0])
    later = np.zeros(len(months), int)
    if set(steps) <= {0, 1, -11} or set(steps) <= {0, -1, 11}:
        later = np.cumsum(-np.sign(steps) * (np.abs(steps) == 11))
        later -= later.min()
    leap_day = (months == 2) & (days == 29)
    if year is None:
        year = _LEAP_YEAR - int(later[leap_day][0]) if leap_day.any() else _COMMON_YEAR
    parts = pd.DataFrame({"year": year + later, "month": months, "day": days})
    moved = pd.to_datetime(parts, errors="coerce").to_numpy("datetime64[D]")
    if (wrong := np.isnat(moved)).any():
        raise table.error("That year has no 29 February. Change year.", None, int(wrong.argmax()))
    return replace(stamps, times=moved + (stamps.times - dates), dates=moved)


def _clock(times: "pd.Series[str]") -> "pd.Series[str]":
    """In a column of its own, a time of day may also be 530 or a period such as 07-08."""
    times = times.str.removesuffix(".00")
    if times.str.fullmatch(r"\d{1,4}").all() and times.str.len().max() > 2:
        return times.str.zfill(4)
    periods = times.str.extract(r"^(\d\d?(?::\d\d)?) ?- ?(\d\d?(?::\d\d)?)$")
    return periods[0].fillna(times) if periods[1].nunique() > 2 else times


def _interval_ends(table: Table, hour: int, interval: int) -> "pd.Series[str]":
    """As ERCOT counts them: the hours from 1, and the parts of each hour from 1."""
    hours = table.numbers(hour)
    parts = table.numbers(interval)
    if hours.min() < 1 or parts.min() < 1 or parts.max() not in (2, 4, 12):
        raise table.error("Its intervals are not parts of hours that count from 1.", interval)
    minutes = (60 * (hours - 1 + parts / parts.max())).round().astype(int)
    return pd.Series([f"{each // 60}:{each % 60:02}" for each in minutes], dtype="string")


def from_known_origin(table: Table, column: int) -> Stamps:
    """Unix time, which is UTC; or a spreadsheet's days."""
    counts = table.numbers(column, "It is not a time either.")
    low = counts.min()
    high = counts.max()
    if not _OWN_ORIGIN.search(table.title(column)) and not _could_be_digits(counts):
        # Seconds into a day have the size of day numbers, but lie much further apart.
        steps = np.diff(np.unique(counts))
        daily = not len(steps) or steps.min() <= _MONTH_DAYS
        if daily and _SPREADSHEET_DAYS[0] < low and high < _SPREADSHEET_DAYS[1]:
            times = pd.to_datetime(counts, unit="D", origin="1899-12-30").round("min")
            return Stamps(times.to_numpy("datetime64[ms]"))
        for unit, (least, most) in _UNIX.items():
            if least < low and high < most:
                times = pd.to_datetime(counts, unit=unit).round("ms")
                offsets = np.zeros(len(counts), "timedelta64[ms]")
                return Stamps(times.to_numpy("datetime64[ms]"), offsets)
    raise table.error(
        f"Its times are numbers, from {low:.12g} to {high:.12g}. If they count from some moment, "
        'set time_origin = "2018-01-01T00:00" or the like, and time_unit = "s", "min", "h" or "d". '
        "If they are a date's digits or parts, see time_format and time_column.",
        column,
    )


def _could_be_digits(counts: np.ndarray) -> bool:
    """2107130100 is a Unix time in 2036, or 01:00 on 13 July 2021. Few rows fit both by chance."""
    if len(counts) < 5 or not 1e8 < counts[0] < 1e10 or (counts % 1).any():
        return False
    texts = [f"{count:010.0f}" for count in counts[:: max(1, len(counts) // 50)]]
    readings = (pd.to_datetime(texts, format=each, errors="coerce") for each in _DATES_AS_DIGITS)
    return any(((each.year > 1900) & (each.year < 2100)).all() for each in readings)


def from_given_origin(table: Table, column: int, options: RecordFile) -> Stamps:
    if options.time_origin is None or options.time_unit is None:
        raise table.error("Set time_origin and time_unit together.")
    try:
        origin = datetime.fromisoformat(options.time_origin)
    except ValueError:
        raise eesim.InputError(
            f"{table.origin}: time_origin is {options.time_origin!r}, and not a date and time such "
            'as "2018-01-01T00:00".'
        ) from None
    counts = table.numbers(column, "With time_origin, the times are numbers.")
    years = origin.year + counts * (_MILLISECONDS[options.time_unit] / _MILLISECONDS["d"] / 365.25)
    if (wrong := (years < FIRST_YEAR) | (years > LAST_YEAR + 1)).any():
        raise table.error(
            f"The time is not between the years {FIRST_YEAR} and {LAST_YEAR}. "
            "Check time_origin and time_unit.",
            column,
            int(wrong.argmax()),
        )
    start = np.datetime64(origin.replace(tzinfo=None), "ms")
    # Fractions of hours and days are written to a few digits.
    seconds = (counts * _MILLISECONDS[options.time_unit] / 1000).round()
    if options.time_unit in ("h", "d"):
        seconds = 60 * (seconds / 60).round()
    times = start + seconds.astype("timedelta64[s]")
    if (offset := origin.utcoffset()) is None:
        return Stamps(times, origin=start)
    return Stamps(times, np.full(len(times), offset, "timedelta64[ms]"))
