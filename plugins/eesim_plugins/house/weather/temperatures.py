"""The outdoor temperature in a CSV or Parquet table."""

import re
from collections.abc import Callable

import numpy as np

import eesim
from eesim_plugins.files.records.columns import HeaderMatch, has_only_words, words
from eesim_plugins.files.records.record import Quantity, TimedRows, describe_values
from eesim_plugins.house.weather.file_options import WeatherFile

VALID_C = 70.0
"""No air on Earth is this far from zero."""

_SUFFIX = re.compile(r"(?<=\d)\s*(?:°|\\xb0)?\s*([CFK])$")
_KELVIN = (210, 330)
_NOAA_TITLES = ("HourlyDryBulbTemperature", "HourlyDewPointTemperature")
_MOST_OVER_AIR_K = 2.0
_MOST_TOO_WARM = 0.05
_IN_LEGEND = re.compile(r"(?i)celsius|fahrenheit|kelvin|(?<=[(\[°])[CFK](?=[)\]])")

_UNITS = {
    "C": {"c", "degc", "celsius", "xb0c", "tempc", "tmpc", "ºc"},
    "F": {"f", "degf", "fahrenheit", "xb0f", "tempf", "tmpf", "ºf"},
    "K": {"k", "degk", "kelvin", "tempk"},
}

_OTHER_KIND = re.compile(r"(?i)indoor|inside")

_TEMPERATURE = re.compile(
    r"temp|dry.?bulb|°\s?[cf]|celsius|fahrenheit"
    r"|\b(t.?2m|t.?air|t.?amb|t.?out|t.?ext|oat|tmp[cf]?|tdry)\b"
)
_OUTDOORS = {"outdoor", "outdoors", "outside", "ambient", "air"}
_WORDS = """
    t temp tmp temperature temperatures temperatur temperatura temperatuur température rature
    tair tamb tout text tdry oat dry bulb drybulb out ext amb
    external exterior luft aussen außen buiten aire weather site environment
    deg degree degrees m meter meters metre metres above ground at in of the
    hourly mean avg average instant observed measured value sensor
"""
_KNOWN_WORDS = _OUTDOORS.union(*_UNITS.values(), _WORDS.split())
_OTHER_TEMPERATURE = re.compile(
    r"dew|wet|room|apparent|feel|chill|soil|indoor|inside|(?<!above.)ground|surface|water|sea\b"
    r"|\bcell|module|\bsky|skin|daily|monthly|source|uncert|flag|quality|min(?!ute)|max"
    r"|temp\w*.in\b(?!\W+(deg|[cfk]\b|cel|fah|kel))|\bin.?temp"
)


def temperature_rows(content: bytes, options: WeatherFile) -> TimedRows:
    quantity = Quantity("temperature", _match_header, _OTHER_KIND, tolerance=2.0, any_year=True)
    return TimedRows(content, options, quantity)


def read_temperatures(
    content: bytes, options: WeatherFile, house: str | float | None
) -> eesim.Series:
    record = temperature_rows(content, options)
    table = record.table
    raw = record.numbers(_cleaner(record))
    unit = _unit(record, raw, options.unit)
    celsius = _in_celsius(raw, unit)
    if (wrong := np.abs(celsius) >= VALID_C).any():
        row = int(wrong.argmax())
        advice = (
            f'Check unit; or if it marks a gap, set missing = ["{table.rows[row][record.column]}"].'
        )
        if len(np.unique(raw[wrong])) > 2:
            advice = "Check column and unit; or if its numbers are tenths, set scale = 0.1."
        raise table.error(
            f"{raw[row]:g} {unit} is no outdoor temperature. {advice}", record.column, row
        )
    return record.series(
        record.standard_times(house), celsius, describe_values(celsius, "C") + f", read in {unit}"
    )


def dew_points_c(record: TimedRows, column: int, unit: str | None, advice: str) -> np.ndarray:
    """From another column of the temperatures' rows. `unit` is the option."""
    air = record.numbers(_cleaner(record))
    unit = _unit(record, air, unit)
    dew = record.beside(column)
    own_unit, *_ = *_stated_units(dew), unit
    dew_c = _in_celsius(dew.numbers(_cleaner(dew), advice), own_unit)
    too_warm = dew_c > _in_celsius(air, unit) + _MOST_OVER_AIR_K
    if too_warm.sum() > _MOST_TOO_WARM * np.isfinite(dew_c).sum():
        problem = f"Read in {own_unit}, the dew point is often above the temperature."
        raise record.table.error(f"{problem} {advice}", column, int(too_warm.argmax()))
    return dew_c


def _in_celsius(raw: np.ndarray, unit: str) -> np.ndarray:
    return np.asarray({"C": raw, "F": (raw - 32) / 1.8, "K": raw - 273.15}[unit])


def _cleaner(record: TimedRows) -> Callable[[str], str]:
    """NOAA's files mark a suspect reading with s, and a missing one with a star."""
    marked = ("s", "*") if record.title in _NOAA_TITLES else ()
    return lambda cell: "" if cell.endswith(marked) else _bare_number(cell)


def _bare_number(cell: str) -> str:
    if tenths := re.fullmatch(r"([+-]\d{4}),\w", cell):  # NOAA's ISD, with a mark of quality
        return "" if tenths[1] == "+9999" else f"{tenths[1]}e-1"
    return _SUFFIX.sub("", cell)


def _stated_units(record: TimedRows) -> list[str]:
    said = words(record.title) | words(record.sheet.stated(f"{record.title.lower()} units") or "")
    said |= {m[1].lower() for row in record.table.rows if (m := _SUFFIX.search(row[record.column]))}
    said |= {word.lower() for word in _IN_LEGEND.findall(record.sheet.legend(record.title))}
    said |= words(record.unit_label())
    return [unit for unit, spellings in _UNITS.items() if said & spellings]


def _unit(record: TimedRows, raw: np.ndarray, given: str | None) -> str:
    stated = _stated_units(record)
    if len(stated) > 1 and any(_SUFFIX.search(row[record.column]) for row in record.table.rows):
        raise record.table.error(f"It mixes {' and '.join(stated)}. Keep one.", record.column)
    if len(stated) == 1 and given not in (None, *stated):
        raise record.table.error(f"Its unit is {stated[0]}, but unit says {given}.", record.column)
    if given or len(stated) == 1:
        return given or stated[0]
    known = raw[np.isfinite(raw)]
    advice = 'Set unit = "C" or "F".'
    if len(known) and _KELVIN[0] < np.median(known) < _KELVIN[1]:
        if (known % 1).any():  # whole numbers of this size may be tenths of a degree
            return "K"
        advice = 'Set unit = "K"; or for tenths, unit = "C" and scale = 0.1.'
    raise record.table.error(
        f"It gives no unit: {describe_values(raw, '').strip()}. {advice}",
        record.column,
    )


def _match_header(title: str) -> HeaderMatch:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title).lower().replace("\\xb0", "°")
    said = words(title)
    has_unit = bool(said & set().union(*_UNITS.values()))
    named = _TEMPERATURE.search(text) or (has_unit and said & {"t", *_OUTDOORS})
    if not named or _OTHER_TEMPERATURE.search(text):
        return HeaderMatch.NONE
    # A unit alone, as in "value (°C)", could be that of any temperature.
    more_than_unit = said & {"t", *_OUTDOORS} or _TEMPERATURE.search(
        re.sub("°|celsius|fahrenheit", "", text)
    )
    return (
        HeaderMatch.SURE
        if more_than_unit and has_only_words(title, _KNOWN_WORDS)
        else HeaderMatch.POSSIBLE
    )
