"""From readings in order to a `Series`: typical years, and gaps."""

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.clocks import StandardTimes
from eesim_plugins.files.records.daylight_saving import HOUR

LONGEST_FILLED = 3 * HOUR

_SHORTEST_INTERVAL = HOUR // 60
_REGULAR_RUN = 4
"""Equal waits in a row."""
_DAY = 24 * HOUR
_YEAR = np.timedelta64(1, "Y")
_MONTH = np.timedelta64(1, "M")


def to_series(
    standard: StandardTimes,
    values: np.ndarray,
    typical: bool | None,
    notes: list[str],
    any_year: bool,
) -> eesim.Series:
    """The times increase. A NaN is a missing reading.

    With `any_year`, a 29 February that the file leaves out is taken from the 28th.
    """
    times = standard.times
    if np.isfinite(values).sum() < 2:
        raise eesim.InputError("It has fewer than two readings.")
    mixed_years = _has_mixed_years(times)
    typical = mixed_years if typical is None else typical
    if typical:
        times, values = _one_year(times, values, mixed_years)
    elif any_year and len(copied := _for_leap_days(times)):
        order = np.argsort(np.append(times, times[copied] + _DAY))
        times = np.append(times, times[copied] + _DAY)[order]
        values = np.append(values, values[copied])[order]
        notes = [*notes, "29 February is left out, and repeats the 28th"]
    interval, intervals = intervals_of(times)
    known = np.isfinite(values)
    times = times[known]
    values = values[known]
    intervals = np.append(intervals, intervals[-1])[known]
    if typical:  # round the year's end too, for any gap there
        year = times[0].astype("datetime64[Y]")
        start = year.astype(times.dtype)
        end = (year + _YEAR).astype(times.dtype)
        times = np.concatenate([times[-1:] - (end - start), times, times[:1] + (end - start)])
        values = np.pad(values, 1, mode="wrap")
        intervals = np.pad(intervals, 1, mode="wrap")
    added, interpolated, long_gaps = _gaps(times, values, intervals[:-1])
    order = np.argsort(np.append(times, added), kind="stable")
    times = np.append(times, added)[order]
    values = np.append(values, interpolated)[order]
    if typical:
        inside = (times >= start) & (times < end)
        times = times[inside]
        values = values[inside]
        interpolated = interpolated[(added >= start) & (added < end)]
        long_gaps = long_gaps[(long_gaps[:, 0] >= start) & (long_gaps[:, 0] < end)]

    minutes = interval / np.timedelta64(1, "m")
    every = "about every" if np.mean(np.diff(times) != interval) > 0.05 else "every"
    notes = [
        *notes,
        standard.note,
        f"a reading {every} {minutes:g} min",
        f"{np.isfinite(interpolated).sum()} missing ones interpolated",
        _describe_gaps(long_gaps),
    ]
    return eesim.Series(times, values, typical, standard.utc_offset_h, tuple(notes), standard.zone)


def intervals_of(times: np.ndarray) -> tuple[np.timedelta64, np.ndarray]:
    """The usual wait between increasing times, and the wait that was due after each but the last.

    The two differ where a file has another interval for a while.
    """
    waits = np.diff(times)
    if not len(waits):
        raise eesim.InputError("All its readings have the same time. See time_column.")
    lengths, counts = np.unique(waits, return_counts=True)
    covered = lengths.astype(float) * counts * (counts >= max(2, len(waits) / 5))
    usual = lengths[covered.argmax()] if covered.any() else np.sort(waits)[(len(waits) - 1) // 2]
    runs = np.append(0, np.cumsum(waits[1:] != waits[:-1]))
    regular = np.bincount(runs)[runs] >= _REGULAR_RUN
    latest = np.maximum.accumulate(np.where(regular, np.arange(len(waits)), -1))
    return usual, np.maximum(np.where(latest < 0, usual, waits[latest]), _SHORTEST_INTERVAL)


def _for_leap_days(times: np.ndarray) -> np.ndarray:
    """The rows of the day before each 29 February that is left out, with nothing else."""
    if len(times) < 3:
        return np.empty(0, int)
    waits = np.diff(times)
    copied = np.zeros(len(times), bool)
    for row in np.flatnonzero(waits == _DAY + np.median(waits)):
        middle = (times[row] + waits[row] // 2).item()
        if (middle.month, middle.day) == (2, 29):
            copied |= (times > times[row] - _DAY) & (times <= times[row])
    return np.flatnonzero(copied)


def _gaps(
    times: np.ndarray, values: np.ndarray, intervals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The readings to add, and each long gap's start and end. One NaN stands for a long gap."""
    waits = np.diff(times)
    missing = np.maximum(np.floor(waits / intervals + 0.1) - 1, 0).astype(int)
    long = (missing > 0) & (waits - intervals > LONGEST_FILLED)
    counts = np.where(long, 1, missing)
    nth = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts) + 1
    added = np.repeat(times[:-1], counts) + nth * np.repeat(intervals, counts)
    interpolated = np.interp(added.astype(np.int64), times.astype(np.int64), values)
    spans = np.column_stack([(times[:-1] + intervals)[long], times[1:][long]])
    return added, np.where(np.repeat(long, counts), np.nan, interpolated), spans


def _describe_gaps(gaps: np.ndarray) -> str:
    if not len(gaps):
        return "no long gaps"
    hours = (gaps[:, 1] - gaps[:, 0]) / HOUR
    start = pd.Timestamp(gaps[hours.argmax(), 0])
    return (
        f"long gaps: {len(gaps)}, of {hours.sum():g} h in all, "
        f"the longest {hours.max():g} h from {start:%Y-%m-%d %H:%M}"
    )


def _has_mixed_years(times: np.ndarray) -> bool:
    """One of each month, and not in a row. A few hours may spill into the months beside them."""
    days = np.unique(times.astype("datetime64[D]"))
    months, counts = np.unique(days.astype("datetime64[M]").astype(int), return_counts=True)
    months = months[counts > 2]
    return len(months) == len(set(months % 12)) == 12 and bool(months[-1] - months[0] > 11)


def _one_year(
    times: np.ndarray, values: np.ndarray, mixed_years: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The same dates in 2018, or in 2020 if they have a 29 February."""
    if not mixed_years:
        month = times[0].astype("datetime64[M]")
        first_year = times < month + 12 * _MONTH + (times[0] - month)
        times = times[first_year]
        values = values[first_year]
    months = times.astype("datetime64[M]")
    into = times - months
    month = months.astype(int) % 12
    if len(set(month)) < 12:
        raise eesim.InputError(
            "A typical year needs all twelve months, and this has not. Is the file cut short?"
        )
    on_29th = (month == 1) & (into >= 28 * _DAY)
    evening = on_29th & (into >= 28 * _DAY + 12 * HOUR)
    leap = bool(evening.any() and (on_29th & ~evening).any())
    if not leap:  # hours that spilled back from March; those from the 28th spill on by themselves
        into = into - evening * _DAY
    year = np.datetime64("2020" if leap else "2018", "M")
    folded, rows = np.unique(year + month * _MONTH + into, return_index=True)
    return folded, values[rows]
