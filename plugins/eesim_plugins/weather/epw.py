"""Reading EnergyPlus weather files."""

import csv
import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.records.clocks import Placed, at_offset
from eesim_plugins.records.filling import to_series
from eesim_plugins.records.options import RecordFile
from eesim_plugins.records.record import described, naming
from eesim_plugins.weather.temperatures import VALID_C

_FIELDS = {"year": 0, "month": 1, "day": 2, "hour": 3, "minute": 4, "temperature": 6}
_LIMITS = {"year": (0, 9999), "month": (1, 12), "day": (1, 31), "hour": (1, 24), "minute": (0, 60)}
_MISSING_C = 99.9


def parse_epw(text: str, form: RecordFile) -> eesim.Series:
    """The dry-bulb temperature, in local standard time."""
    with naming(form.path):
        offset_h, records = _records(text)
        _check_ranges(records)
        typical = form.typical
        if typical is None:
            new_year = (records["month"].diff() < 0).astype(int)
            stitched = (records["year"].diff().fillna(0) != new_year).any()
            typical = bool(stitched or records["year"].min() < 1000)
        times = _times(records, typical)
        given = None if form.timezone is None else eesim.Zone.named(form.timezone)
    if offset_h is None and given is not None:
        offset_h = given.offsets_h(times[0])[0]
    placed = Placed(times, None, None, "times have no zone, and are taken as the house's")
    if offset_h is not None:
        placed = at_offset(times, offset_h, given, str(form.path))
    values = records["temperature"].where(records["temperature"] < _MISSING_C).to_numpy()
    told = f"{np.isfinite(values).sum()} of {len(values)} rows have a reading"
    with naming(form.path):
        return to_series(
            placed, values, typical, ["EPW dry bulb", f"{told}: {described(values, 'C')}"]
        )


def _records(text: str) -> tuple[float | None, pd.DataFrame]:
    """The offset from UTC, and the fields that we use, indexed by line."""
    lines = [line.replace('"', "") for line in io.StringIO(text, newline=None)]
    rows = list(csv.reader(line.replace("\0", "") for line in lines))
    titles = [row[0].strip().upper() if row else "" for row in rows]
    if "LOCATION" not in titles or "DATA PERIODS" not in titles or "\0" in text:
        raise eesim.InputError(
            "It is not an EPW file: that is comma-separated text, in UTF-8 or a one-byte encoding, "
            "with a header from a LOCATION line to a DATA PERIODS line."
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
    cells = pd.DataFrame(
        {name: [row[field].strip() for row in data.values()] for name, field in _FIELDS.items()},
        index=list(data),
    )
    cells["temperature"] = cells["temperature"].replace("", str(_MISSING_C))
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    for name in _FIELDS:
        _refuse(cells[name], ~np.isfinite(numbers[name].to_numpy()), "is not a number")
    return _offset(rows[titles.index("LOCATION")]), numbers


def _offset(location: Sequence[str]) -> float | None:
    """It stands last but one. Counting from the end allows for a comma in the place's name."""
    fields = ",".join(location).rstrip(", ").split(",")
    offset_h = pd.to_numeric(fields[max(8, len(fields) - 2) :][:1] or [""], errors="coerce")[0]
    return float(offset_h) if -12 <= offset_h <= 14 else None


def _check_ranges(records: pd.DataFrame) -> None:
    for name, (low, high) in _LIMITS.items():
        column = records[name]
        wrong = ~column.between(low, high) | (column % 1 != 0)
        _refuse(column, wrong.to_numpy(), f"is not a whole number from {low} to {high}")
    column = records["temperature"]
    wrong = (column.abs() >= VALID_C) & (column < _MISSING_C)
    _refuse(column, wrong.to_numpy(), f"is not within {VALID_C:g} C of zero. A missing one is 99.9")


def _times(records: pd.DataFrame, typical: bool) -> np.ndarray:
    """Hour 1 runs from 00:00 to 01:00, and its last record has minute 60 or 0."""
    year, month, day, hour, minute = (records[name].to_numpy().astype(int) for name in _LIMITS)
    if typical:
        year = np.full_like(year, 2020 if ((month == 2) & (day == 29)).any() else 2018)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    _refuse(records["day"], dates.astype(months.dtype) != months, "does not exist in that month")
    hours = dates + (hour - 1).astype("timedelta64[h]")
    closes_hour = np.append(hours[1:] != hours[:-1], True)
    minute = np.where((minute == 0) & closes_hour, 60, minute)
    times: np.ndarray = (hours + minute.astype("timedelta64[m]")).astype("datetime64[ms]")
    repeats = records[["month", "day", "hour", "minute"]].diff().eq(0).all(axis=1).to_numpy()
    for wrong in (repeats, np.append(False, times[1:] <= times[:-1])):
        _refuse(records["hour"], wrong, "does not come after the line before")
    return times


def _refuse(column: "pd.Series[float]", wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        value = column.iloc[int(wrong.argmax())]
        shown = repr(value) if isinstance(value, str) else f"{value:g}"
        raise eesim.InputError(
            f"line {column.index[int(wrong.argmax())]}: The {column.name} {shown} {problem}."
        )
