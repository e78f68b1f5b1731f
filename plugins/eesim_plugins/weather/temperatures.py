"""The outdoor temperature in a CSV or Parquet table."""

import re

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.records.columns import words
from eesim_plugins.records.options import RecordFile
from eesim_plugins.records.record import Quantity, Record, described

VALID_C = 70.0
"""No air on Earth is this far from zero."""

_WANTED = re.compile(
    r"temp|dry.?bulb|outdoor|outside|ambient|\b(air|t2m|t_?air|t_?amb|t_?out|oat|tmp[cf])\b"
)
_OTHER = re.compile(
    r"dew|wet|room|\brh\b|apparent|feel|chill|soil|indoor|inside|ground|surface|water|sea\b|hum|wind|"
    r"daily|monthly|source|uncert|flag|quality|min(?!ute)|max"
)
_UNITS = {
    "C": {"c", "degc", "celsius", "xb0c", "tempc", "tmpc", "ºc"},
    "F": {"f", "degf", "fahrenheit", "xb0f", "tempf", "tmpf", "ºf"},
    "K": {"k", "degk", "kelvin", "tempk"},
}
_SUFFIX = re.compile(r"(?<=\d)\s*(?:°|\\xb0)?\s*([CFK])$")
_KELVIN = (180, 340)
_AFTERNOON = range(9, 20)


def read_temperatures(
    content: bytes, form: RecordFile, unit: str | None, house: str | float | None
) -> eesim.Series:
    record = Record(content, form, Quantity("temperature", _fits, tolerance=2.0))
    table = record.table
    # NOAA's files mark a suspect reading with s, and a missing one with a star.
    marked = ("s", "*") if record.title == "HourlyDryBulbTemperature" else ()
    raw = record.numbers(lambda cell: "" if cell.endswith(marked) else _plain(cell))
    unit = _unit(record, raw, unit)
    celsius = {"C": raw, "F": (raw - 32) / 1.8, "K": raw - 273.15}[unit]
    if (wrong := np.abs(celsius) >= VALID_C).any():
        row = int(wrong.argmax())
        raise table.error(
            f"{raw[row]:g} {unit} is no outdoor temperature. Check unit; or if it marks a gap, set "
            f'missing = ["{raw[row]:g}"].',
            record.column,
            row,
        )
    placed = record.place(house)
    series = record.series(placed, celsius, described(celsius, "C") + f", read in {unit}")
    peak = warmest_hour(series.times, series.values)
    if placed.assumed and peak is not None and peak not in _AFTERNOON:
        raise table.error(
            f"It gives no zone, and its days are warmest at {peak}:00, so its times are not local. "
            'Set timezone beside path, most likely to "UTC", and world.timezone for the house.'
        )
    return series


def warmest_hour(times: np.ndarray, celsius: np.ndarray) -> int | None:
    """Of the mean day. None unless there are four weeks of real weather with a clear cycle."""
    readings = pd.Series(celsius, pd.DatetimeIndex(times)).dropna()
    index = pd.DatetimeIndex(readings.index)
    days, hours = readings.groupby(index.normalize()).mean(), readings.groupby(index.hour).mean()
    clear = len(days) >= 28 and len(hours) >= 8 and days.diff().std() > 1 and np.ptp(hours) > 3
    return int(hours.index[int(hours.argmax())]) if clear else None


def _plain(cell: str) -> str:
    if tenths := re.fullmatch(r"([+-]\d{4}),\w", cell):  # NOAA's ISD, with a mark of quality
        return "" if tenths[1] == "+9999" else f"{tenths[1]}e-1"
    return _SUFFIX.sub("", cell)


def _fits(title: str) -> bool | None:
    text = f"{title.lower()} {' '.join(words(title))}"
    return False if _OTHER.search(text) else True if _WANTED.search(text) else None


def _unit(record: Record, raw: np.ndarray, given: str | None) -> str:
    said = words(record.title) | words(record.sheet.stated(f"{record.title.lower()} units") or "")
    said |= {m[1].lower() for row in record.table.rows if (m := _SUFFIX.search(row[record.column]))}
    stated = [unit for unit, spellings in _UNITS.items() if said & spellings]
    if len(stated) > 1 and any(_SUFFIX.search(row[record.column]) for row in record.table.rows):
        raise record.table.error(f"It mixes {' and '.join(stated)}. Keep one.", record.column)
    if len(stated) == 1 and given not in (None, *stated):
        raise record.table.error(f"Its unit is {stated[0]}, but unit says {given}.", record.column)
    if given or len(stated) == 1:
        return given or stated[0]
    if np.isfinite(raw).any() and _KELVIN[0] < np.nanmedian(raw) < _KELVIN[1]:
        return "K"
    raise record.table.error(
        f'It gives no unit: {described(raw, "")}. Set unit = "C" or "F".'.replace(" .", "."),
        record.column,
    )
