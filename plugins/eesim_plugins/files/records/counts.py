"""Times that are written as numbers."""

import re
from datetime import datetime

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.options import FIRST_YEAR, LAST_YEAR, RecordFile
from eesim_plugins.files.records.stamps import Stamps
from eesim_plugins.files.tables.table import Table

_SPREADSHEET_DAYS = (10_000, 80_000)
_MONTH_DAYS = 31
_UNIX = {"s": (1e8, 5e9), "ms": (1e11, 5e12)}
_MILLISECONDS = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
_DATES_AS_DIGITS = ("%y%m%d%H%M", "%d%m%y%H%M", "%m%d%y%H%M", "%d%m%Y%H", "%m%d%Y%H")
_OWN_ORIGIN = re.compile(r"(?i)since(?!.*(1970|epoch))|elapsed")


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
                times_ms = (counts * _MILLISECONDS[unit]).round().astype("datetime64[ms]")
                return Stamps(times_ms, np.zeros(len(counts), "timedelta64[ms]"))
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
    readings = (pd.to_datetime(texts, format=form, errors="coerce") for form in _DATES_AS_DIGITS)
    return any(((each.year > 1900) & (each.year < 2100)).all() for each in readings)


def from_given_origin(table: Table, column: int, form: RecordFile) -> Stamps:
    if form.time_origin is None or form.time_unit is None:
        raise table.error("Set time_origin and time_unit together.")
    try:
        origin = datetime.fromisoformat(form.time_origin)
    except ValueError:
        raise eesim.InputError(
            f"{table.origin}: time_origin is {form.time_origin!r}, and not a date and time such "
            'as "2018-01-01T00:00".'
        ) from None
    counts = table.numbers(column, "With time_origin, the times are numbers.")
    years = origin.year + counts * (_MILLISECONDS[form.time_unit] / _MILLISECONDS["d"] / 365.25)
    if (wrong := (years < FIRST_YEAR) | (years > LAST_YEAR + 1)).any():
        raise table.error(
            f"The time is not between the years {FIRST_YEAR} and {LAST_YEAR}. "
            "Check time_origin and time_unit.",
            column,
            int(wrong.argmax()),
        )
    start = np.datetime64(origin.replace(tzinfo=None), "ms")
    # Fractions of hours and days are written to a few digits.
    seconds = (counts * _MILLISECONDS[form.time_unit] / 1000).round()
    if form.time_unit in ("h", "d"):
        seconds = 60 * (seconds / 60).round()
    times = start + seconds.astype("timedelta64[s]")
    if (offset := origin.utcoffset()) is None:
        return Stamps(times, origin=start)
    return Stamps(times, np.full(len(times), offset, "timedelta64[ms]"))
