"""Reading EnergyPlus weather files."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.clocks import StandardTimes, at_offset
from eesim_plugins.files.records.filling import to_series
from eesim_plugins.files.records.layout import number_in
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.record import describe_values, prefix_errors
from eesim_plugins.files.solar_time import fits_longitude
from eesim_plugins.house.weather.file_options import WeatherFile
from eesim_plugins.house.weather.sky_limits import LIMITS, SUNLIGHT
from eesim_plugins.house.weather.sky_readings import Stamps, sky_series
from eesim_plugins.house.weather.temperatures import VALID_C

_FIELDS = {"year": 0, "month": 1, "day": 2, "hour": 3, "minute": 4, "temperature": 6}
_LIMITS = {"year": (0, 9999), "month": (1, 12), "day": (1, 31), "hour": (1, 24), "minute": (0, 60)}
_MISSING_C = 99.9
_SKY_FIELDS = {
    "dew_point_c": (7, _MISSING_C, 1),
    "humidity_pct": (8, 999, 1),
    "sun_w_per_m2": (13, 9999, 1),
    "direct_w_per_m2": (14, 9999, 1),
    "diffuse_w_per_m2": (15, 9999, 1),
    "cloud_pct": (22, 99, 10),
}
"""Each one's position, the code from which it is missing, and what it is multiplied by."""
_OUT_OF_ORDER = "does not come after the line before"
_LATITUDE = re.compile(r"[+-]?(\d\d?(\.\d*)?|\.\d+)")

_Rows = dict[int, list[str]]
"""The fields of each record, by its line."""


@dataclass(frozen=True)
class _Header:
    offset_h: float | None
    latitude: float | None
    longitude: float | None
    per_hour: int


def parse_epw(text: str, options: RecordFile) -> eesim.Series:
    """The dry-bulb temperature, in local standard time."""
    with prefix_errors(options.path):
        header, rows = _rows(text)
        records = _records(rows)
        _check_ranges(records)
        typical = options.typical
        if typical is None:
            new_year = (records["month"].diff() < 0).astype(int)
            mixed_years = (records["year"].diff().fillna(0) != new_year).any()
            typical = bool(mixed_years or records["year"].min() < 1000)
        times = _times(records, typical, header.per_hour)
        given = None if options.timezone is None else eesim.Zone.named(options.timezone)
        offset_h = header.offset_h
        if offset_h is None:
            if given is None:
                raise eesim.InputError(
                    "The ninth value of its LOCATION line is not an offset from UTC, from -12 to "
                    '14. Correct it, or set timezone beside path, such as "-06:00".'
                )
            offset_h = given.offsets_h(times[0])[0]
    standard = at_offset(times, offset_h, given, str(options.path))
    values = records["temperature"].where(records["temperature"] < _MISSING_C).to_numpy()
    summary = f"{np.isfinite(values).sum()} of {len(values)} rows have a reading"
    notes = ["EPW dry bulb", f"{summary}: {describe_values(values, 'C')}"]
    with prefix_errors(options.path):
        series = to_series(standard, values, typical, notes, any_year=True)
    return replace(series, longitude=header.longitude)


def parse_epw_sky(text: str, options: WeatherFile, temperatures: eesim.Series) -> eesim.Sky:
    """`temperatures` are what `parse_epw` gave. A record's sunlight came before its time."""
    typical = temperatures.repeats
    found: dict[str, Any] = {}
    with prefix_errors(options.path):
        header, rows = _rows(text)
        times = _times(_records(rows), typical, header.per_hour)
        standard = StandardTimes(times, temperatures.utc_offset_h, temperatures.zone, "")
        for name in _SKY_FIELDS:
            stamps: Stamps = (options.sun_stamps or "end") if name in SUNLIGHT else "start"
            found[name] = sky_series(standard, _sky_field(rows, name), typical, "the file", stamps)
    return eesim.Sky(latitude=header.latitude, **found)


def _sky_field(rows: _Rows, name: str) -> np.ndarray:
    position, missing, factor = _SKY_FIELDS[name]
    texts = {line: "".join(row[position : position + 1]).strip() for line, row in rows.items()}
    cells = pd.Series(texts, name=f"{name}, field {position + 1},").replace("", str(missing))
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    _refuse(cells, np.isnan(numbers), "is not a number")
    values = np.where(numbers < missing, factor * numbers, np.nan)
    low, high = LIMITS[name]
    _refuse(cells, (values < low) | (values > high), f"is out of range. A missing one is {missing}")
    return values


def _rows(text: str) -> tuple[_Header, _Rows]:
    rows = [line.split(",") for line in io.StringIO(text.replace('"', ""), newline=None)]
    titles = [row[0].strip().upper() for row in rows]
    if "LOCATION" not in titles or "DATA PERIODS" not in titles:
        raise eesim.InputError(
            "It is not an EPW file: that is comma-separated text, with a header from a "
            "LOCATION line to a DATA PERIODS line."
        )
    first = titles.index("DATA PERIODS") + 1
    data = {n: row for n, row in enumerate(rows[first:], first + 1) if "".join(row).strip()}
    if not data:
        raise eesim.InputError("It has no records after its header.")
    usual = int(np.bincount([len(row) for row in data.values()]).argmax())
    for line, row in data.items():
        if len(row) != usual or usual <= _FIELDS["temperature"]:
            raise eesim.InputError(
                f"line {line}: It has {len(row)} fields, where {max(usual, 7)} are expected."
            )
    return _header(rows[titles.index("LOCATION")], rows[first - 1]), data


def _records(data: _Rows) -> pd.DataFrame:
    """The time and the temperature, indexed by line."""
    cells = pd.DataFrame(
        {name: [row[field].strip() for row in data.values()] for name, field in _FIELDS.items()},
        index=list(data),
    )
    cells["temperature"] = cells["temperature"].replace("", str(_MISSING_C))
    numbers: pd.DataFrame = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    for name in _FIELDS:
        _refuse(cells[name], ~np.isfinite(numbers[name].to_numpy()), "is not a number")
    return numbers


def _header(location: Sequence[str], periods: Sequence[str]) -> _Header:
    """LOCATION has latitude, longitude and zone from its seventh value, whatever follows them."""
    fields = [field.strip() for field in location]
    place = fields[6:]
    # A comma in the place's name moves them on, and the station's number or source here.
    while len(place) > 4 and any(place[4:]) and not _LATITUDE.fullmatch(place[0]):
        place.pop(0)
    latitude, longitude, offset_h = (number_in(field) for field in [*place, "", "", ""][:3])
    if not (latitude or longitude) or abs(latitude or 0) > 90:
        latitude = None
    if offset_h is not None and not -12 <= offset_h <= 14:
        offset_h = None
    # Programs write 0 for a place that they do not know. One that its own zone belies is no surer.
    if (
        not longitude
        or abs(longitude) > 360
        or (offset_h and not fits_longitude(offset_h, longitude))
    ):
        longitude = None
    per_hour = number_in([*periods, "", ""][2].strip()) or 1
    return _Header(offset_h, latitude, longitude, int(per_hour) if per_hour in range(1, 61) else 1)


def _check_ranges(records: pd.DataFrame) -> None:
    for name, (low, high) in _LIMITS.items():
        column = records[name]
        wrong = ~column.between(low, high) | (column % 1 != 0)
        _refuse(column, wrong.to_numpy(), f"is not a whole number from {low} to {high}")
    column = records["temperature"]
    wrong = (column.abs() >= VALID_C) & (column < _MISSING_C)
    _refuse(column, wrong.to_numpy(), f"is not within {VALID_C:g} C of zero. A missing one is 99.9")


def _times(records: pd.DataFrame, typical: bool, per_hour: int) -> np.ndarray:
    """Hour 1 runs from 00:00 to 01:00, and its last record has minute 60 or 0."""
    year, month, day, hour, minute = (records[name].to_numpy().astype(int) for name in _LIMITS)
    if typical:
        year = np.full_like(year, 2020 if ((month == 2) & (day == 29)).any() else 2018)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    _refuse(records["day"], dates.astype(months.dtype) != months, "does not exist in that month")
    hours = dates + (hour - 1).astype("timedelta64[h]")
    minute = _minutes(records, hours, minute, per_hour)
    times: np.ndarray = (hours + minute.astype("timedelta64[m]")).astype("datetime64[ms]")
    _refuse(records["hour"], np.append(False, times[1:] <= times[:-1]), _OUT_OF_ORDER)
    return times


def _minutes(
    records: pd.DataFrame, hours: np.ndarray, written: np.ndarray, per_hour: int
) -> np.ndarray:
    """How far into its hour each record is. EnergyPlus ignores the minutes, so many are wrong."""
    same_hour = hours[1:] == hours[:-1]
    if per_hour == 1 and 4 * same_hour.sum() < len(hours):
        return np.full_like(written, 60)
    steps = np.diff(written)[same_hour] % 60
    if per_hour > 1 and len(steps) and np.median(steps) != 60 / per_hour:
        by_hour = pd.Series(hours).groupby(hours)
        miscounted = (by_hour.transform("size") != per_hour).to_numpy()
        _refuse(
            records["hour"], miscounted, f"has not the {per_hour} records that DATA PERIODS says"
        )
        return np.asarray((by_hour.cumcount().to_numpy() + 1) * 60 // per_hour)
    repeats = np.append(False, same_hour & (np.diff(written) == 0))
    _refuse(records["hour"], repeats, _OUT_OF_ORDER)
    return np.where((written == 0) & np.append(~same_hour, True), 60, written)


def _refuse(column: "pd.Series[Any]", wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        value = column.iloc[int(wrong.argmax())]
        shown = repr(value) if isinstance(value, str) else f"{value:g}"
        raise eesim.InputError(
            f"line {column.index[int(wrong.argmax())]}: The {column.name} {shown} {problem}."
        )
