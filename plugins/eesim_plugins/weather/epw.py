"""Reading EnergyPlus weather files."""

import csv
import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

import eesim

_FIELDS = {"year": 0, "month": 1, "day": 2, "hour": 3, "minute": 4, "temperature": 6}
_LIMITS = {"year": (0, 9999), "month": (1, 12), "day": (1, 31), "hour": (1, 24), "minute": (0, 60)}
_MISSING_C = 99.9
_VALID_C = 70.0
"""The format allows temperatures strictly within this of zero."""
_LONGEST_GAP = np.timedelta64(3, "h")


def parse_epw(text: str, typical: bool | None) -> eesim.Series:
    """The dry-bulb temperature, in local standard time. Short gaps are interpolated."""
    offset_h, records = _records(text)
    _check_ranges(records)
    if typical is None:
        new_year = (records["month"].diff() < 0).astype(int)
        stitched = (records["year"].diff().fillna(0) != new_year).any()
        typical = bool(stitched or records["year"].min() < 1000)
    times = _times(records, typical)
    known = records["temperature"].lt(_MISSING_C).to_numpy()
    values, lines = records["temperature"].to_numpy()[known], records.index[known]
    if len(values) < 2:
        raise eesim.InputError("It has fewer than two temperatures.")

    pace = np.diff(times).min()
    if typical:
        year = times[0].astype("datetime64[Y]")
        length = (year + np.timedelta64(1, "Y")).astype(times.dtype) - year
        if times[-1] + pace - times[0] != length:
            raise eesim.InputError(
                f"A typical year must run from 1 January to 31 December, and this one ends at line "
                f"{records.index[-1]}. Is the file cut short?"
            )
        # Round the year's end too, for the gaps there.
        times = np.concatenate(
            [times[known][-1:] - length, times[known], times[known][:1] + length]
        )
        values, lines = values[np.r_[-1, : len(values), 0]], lines[np.r_[-1, : len(lines), 0]]
        regular = year + (times[1] - year) % pace + np.arange(length // pace) * pace
    else:
        times = times[known]
        regular = np.arange(times[0], times[-1] + pace, pace)
    _check_gaps(times, pace, list(lines), typical)

    filled = np.interp(regular.astype(np.int64), times.astype(np.int64), values)
    notes = (
        f"a reading every {pace / np.timedelta64(1, 'm'):g} min",
        f"{max(0, len(regular) - known.sum())} missing ones interpolated",
    )
    return eesim.Series(regular, filled, repeats=typical, utc_offset_h=offset_h, notes=notes)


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
    wrong = (column.abs() >= _VALID_C) & (column < _MISSING_C)
    _refuse(
        column, wrong.to_numpy(), f"is not within {_VALID_C:g} C of zero. A missing one is 99.9"
    )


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


def _check_gaps(times: np.ndarray, pace: np.timedelta64, lines: list[int], typical: bool) -> None:
    gaps = np.diff(times) - pace
    if (gaps > _LONGEST_GAP).any():
        at = int((gaps > _LONGEST_GAP).argmax())
        leap_day = not typical and "-02-29" in str(times[at] + gaps[at])
        raise eesim.InputError(
            f"Between lines {lines[at]} and {lines[at + 1]}, "
            f"{gaps[at] / np.timedelta64(1, 'h'):g} h have no temperature. "
            f"Only gaps of up to {_LONGEST_GAP} are interpolated."
            + " For a year without its 29 February, set typical = true."
            * leap_day
        )


def _refuse(column: "pd.Series[float]", wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        value = column.iloc[int(wrong.argmax())]
        shown = repr(value) if isinstance(value, str) else f"{value:g}"
        raise eesim.InputError(
            f"line {column.index[int(wrong.argmax())]}: The {column.name} {shown} {problem}."
        )
