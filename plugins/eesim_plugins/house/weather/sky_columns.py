"""The sun, cloud and humidity in a CSV or Parquet table of weather."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.columns import list_columns, words
from eesim_plugins.files.records.layout import latitude_of, tmy3_station
from eesim_plugins.files.records.record import TimedRows, prefix_errors
from eesim_plugins.files.tables.table import ColumnName, Table
from eesim_plugins.house.weather.file_options import WeatherFile
from eesim_plugins.house.weather.sky_limits import LIMITS, SUNLIGHT
from eesim_plugins.house.weather.sky_readings import Stamps, sky_series
from eesim_plugins.house.weather.temperatures import dew_points_c, temperature_rows

_WATTS = r"(wh?(per)?m2?)"
_LIGHT = r"(irradiance|radiation)"
_OUTDOORS = r"(outdoors?|outside|out|ambient)"
_PERCENT = r"(pct|percent)"
_NOAA_SKY = "HourlySkyConditions"
_OTHER_UNIT = re.compile(r"(?i)(?<![a-z])(kwh?|[km]?j|lu?x|btu|langleys?)(?![a-z])")
_DIMMEST_DAY_W_PER_M2 = 2.0


@dataclass(frozen=True)
class _Kind:
    option: str
    header: str
    """A pattern for all the letters and digits of its header, in lower case."""


_KINDS = {
    "sun_w_per_m2": _Kind(
        "sun_column",
        rf"(sun|solar){_WATTS}|(ghi|gh|allskysfcswdwn|globalhorizontal"
        rf"|(global|globalhorizontal|solar|shortwave){_LIGHT}(instant)?){_WATTS}?",
    ),
    "direct_w_per_m2": _Kind(
        "direct_column",
        rf"direct{_WATTS}|(dni|gbn|allskysfcswdni|directnormal{_LIGHT}?(instant)?){_WATTS}?",
    ),
    "diffuse_w_per_m2": _Kind(
        "diffuse_column",
        rf"(dhi|gdh|allskysfcswdiff|diffuse(horizontal)?{_LIGHT}?(instant)?){_WATTS}?",
    ),
    "cloud_pct": _Kind(
        "cloud_column",
        rf"(total)?(clouds?(cover)?|skycover|totcld)({_PERCENT}|tenths|oktas)|{_NOAA_SKY.lower()}",
    ),
    "dew_point_c": _Kind(
        "dew_point_column",
        rf"({_OUTDOORS}|hourly)?(dewpoint|dewpt|dwpt|tdew|tempdew|t2mdew|d2m)"
        r"(temp|temperature)?(2m)?(deg)?[cfk]?",
    ),
    "humidity_pct": _Kind(
        "humidity_column",
        rf"({_OUTDOORS}|hourly)?((rel|relative)?humidity|rh|rhum|relh)(2m)?{_OUTDOORS}?"
        rf"{_PERCENT}?(rh)?",
    ),
}


def read_sky(
    content: bytes, options: WeatherFile, house: str | float | None, temperatures: eesim.Series
) -> eesim.Sky:
    """`temperatures` are those of the same table."""
    record = temperature_rows(content, options)
    standard = record.standard_times(house)
    timed = ~np.isnat(standard.times)
    found: dict[str, Any] = {}
    for name, column in _columns(record, options).items():
        values = pd.Series(_values(name, record, column, options))[timed]
        means = values.groupby(standard.times[timed]).mean()
        merged = replace(standard, times=means.index.to_numpy("datetime64[ms]"))
        stamps = _stamps(record, column, options) if name in SUNLIGHT else "start"
        source = f"'{record.table.title(column)}'"
        with prefix_errors(options.path):
            found[name] = sky_series(merged, means.to_numpy(), temperatures.repeats, source, stamps)
    return eesim.Sky(latitude=latitude_of(record.sheet), **found)


def _columns(record: TimedRows, options: WeatherFile) -> dict[str, int]:
    """A column that the options name is never passed over for a better one that they do not."""
    given = {name: getattr(options, kind.option) for name, kind in _KINDS.items()}
    for name, better in (
        ("humidity_pct", ["dew_point_c"]),
        ("sun_w_per_m2", ["direct_w_per_m2", "diffuse_w_per_m2"]),
        ("cloud_pct", SUNLIGHT),
    ):
        if given[name] not in (None, "none"):
            given |= {other: "none" for other in better if given[other] is None}
    found = {name: _column(record.table, name, given[name]) for name in _KINDS}
    return {name: column for name, column in found.items() if column is not None}


def _column(table: Table, name: str, given: ColumnName | None) -> int | None:
    if given is not None:
        return None if given == "none" else table.find(given)
    kind = _KINDS[name]
    titles = [_letters(table.title(column)) for column in range(table.width)]
    found = [i for i, title in enumerate(titles) if re.fullmatch(kind.header, title)]
    found = [i for i in found if "instant" not in titles[i]] or found
    outdoors = [i for i in found if re.search(_OUTDOORS, titles[i])]
    # In a log of a home, a plain "humidity" is as likely to be the room's.
    if name in ("humidity_pct", "dew_point_c") and re.search("indoor|inside", " ".join(titles)):
        found = outdoors
    found = outdoors or found
    if len(found) > 1:
        listed = list_columns(table, found)
        raise table.error(f'Several columns could be meant. Set {kind.option} to "none", {listed}.')
    return found[0] if found else None


def _letters(title: str) -> str:
    return re.sub(r"\\x[0-9a-f]{2}|[^a-z0-9]", "", title.lower().replace("%", "pct"))


def _values(name: str, record: TimedRows, column: int, options: WeatherFile) -> np.ndarray:
    table = record.table
    advice = f'If it marks a gap, add it to missing. Or set {_KINDS[name].option} = "none".'
    if name == "dew_point_c":
        values = dew_points_c(record, column, options.unit, advice)
    elif name == "cloud_pct":
        values = _cloud_pct(table, column, advice)
    elif name == "humidity_pct":
        values = _numbers(table, column, advice)
        values = 100 * values if _highest(values) <= 1 else values
    else:
        values = _numbers(table, column, advice)
        dim = name == "sun_w_per_m2" and 0 < _highest(values) < _DIMMEST_DAY_W_PER_M2
        if dim or _OTHER_UNIT.search(table.title(column)):
            mend = f'Convert it, or set {_KINDS[name].option} = "none".'
            raise table.error(f"It is not in W/m2. {mend}", column)
    low, high = LIMITS[name]
    if (wrong := (values < low) | (values > high)).any():
        row = int(wrong.argmax())
        raise table.error(f"{table.rows[row][column]} is out of range. {advice}", column, row)
    return values


def _numbers(table: Table, column: int, advice: str) -> np.ndarray:
    """NOAA's files mark a suspect reading with s, and a missing one with a star."""
    cells = [re.sub(r"^[\d.]+s$|^\*$|\s*%$", "", row[column]) for row in table.rows]
    rows = [
        [*row[:column], cell, *row[column + 1 :]]
        for row, cell in zip(table.rows, cells, strict=True)
    ]
    return replace(table, rows=rows).numbers(column, advice)


def _highest(values: np.ndarray) -> float:
    return float(np.nanmax(values, initial=0))


def _cloud_pct(table: Table, column: int, advice: str) -> np.ndarray:
    if table.title(column) == _NOAA_SKY:  # layers, such as "FEW:02 200 BKN:07 250", in eighths
        layers = [re.findall(r":(\d\d)", row[column]) for row in table.rows]
        return np.array([min(int(max(each)), 8) * 12.5 if each else np.nan for each in layers])
    said = words(table.title(column))
    values = _numbers(table, column, advice)
    if said & {"tenths", "oktas"}:  # a ninth okta is a sky that fog hides
        return 10 * values if "tenths" in said else 12.5 * np.where(values == 9, 8, values)
    if "pct" not in _letters(table.title(column)) and 0 < _highest(values) <= 10:
        raise table.error("Put its unit in its header: %, tenths or oktas.", column)
    return values


def _stamps(record: TimedRows, column: int, options: WeatherFile) -> Stamps:
    """What the file's source means by the time of a reading of the sun."""
    title = _letters(record.table.title(column))
    if options.sun_stamps is not None:
        return options.sun_stamps
    if "instant" in title or record.sheet.stated("source") == "NSRDB":
        return "middle"
    open_meteo = re.match("shortwaveradiation|diffuseradiation|directnormalirradiance", title)
    return "end" if open_meteo or tmy3_station(record.sheet) else "start"
