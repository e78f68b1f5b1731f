"""From readings in order to a `Series`: typical years, and gaps."""

import numpy as np

import eesim
from eesim_plugins.records.clocks import HOUR, Placed

LONGEST_FILLED = 3 * HOUR

_TICK = np.timedelta64(1, "ms")
_YEAR, _MONTH = np.timedelta64(1, "Y"), np.timedelta64(1, "M")


def to_series(
    placed: Placed, values: np.ndarray, typical: bool | None, notes: list[str]
) -> eesim.Series:
    """The times increase. A NaN is a missing reading."""
    times = placed.times
    if np.isfinite(values).sum() < 2:
        raise eesim.InputError("It has fewer than two readings.")
    if typical is None:
        months = _twelve_months(times)
        typical = months is not None and bool(months[-1] - months[0] > 11 * _MONTH)
    if typical:
        times, values = _one_year(times, values)
    pace, known = pace_of(times), np.isfinite(values)
    times, values = times[known], values[known]
    if typical:  # round the year's end too, for any gap there
        year = times[0].astype("datetime64[Y]")
        start, end = year.astype(times.dtype), (year + _YEAR).astype(times.dtype)
        times = np.concatenate([times[-1:] - (end - start), times, times[:1] + (end - start)])
        values = values[np.r_[-1, : len(values), 0]]
    added, guessed, long_gaps = _gaps(times, values, pace)
    order = np.argsort(np.append(times, added), kind="stable")
    times, values = np.append(times, added)[order], np.append(values, guessed)[order]
    if typical:
        inside, counted = ((each >= start) & (each < end) for each in (times, added))
        times, values, guessed = times[inside], values[inside], guessed[counted]
        long_gaps = long_gaps[(long_gaps[:, 0] >= start) & (long_gaps[:, 0] < end)]

    minutes = pace / np.timedelta64(1, "m")
    irregular = np.mean(np.diff(times) != pace) > 0.05
    notes = [
        *notes,
        placed.note,
        f"a reading {'about ' * int(irregular)}every {minutes:g} min",
        f"{np.isfinite(guessed).sum()} missing ones interpolated",
        _told(long_gaps),
    ]
    return eesim.Series(times, values, typical, placed.utc_offset_h, tuple(notes), placed.zone)


def pace_of(times: np.ndarray) -> np.timedelta64:
    """The wait between readings that covers most of the time, among those that are usual."""
    waits, counts = np.unique(np.diff(np.unique(times)), return_counts=True)
    if not len(waits):
        raise eesim.InputError("All its readings have the same time. See time_column.")
    usual = counts >= max(2, counts.max() / 4)
    pace: np.timedelta64 = waits[(waits.astype(float) * counts * usual).argmax()]
    return pace


def _gaps(
    times: np.ndarray, values: np.ndarray, pace: np.timedelta64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The readings to add, and each long gap's start and end. One NaN stands for a long gap."""
    waits = np.diff(times)
    missing = np.maximum(np.ceil(waits / pace - 1.5), 0).astype(int)
    long = (missing > 0) & (waits - pace > LONGEST_FILLED)
    counts = np.where(long, 1, missing)
    nth = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts) + 1
    added = np.repeat(times[:-1], counts) + nth * pace
    guessed = np.interp(added.astype(np.int64), times.astype(np.int64), values)
    spans = np.column_stack([times[:-1][long] + pace, times[1:][long]])
    return added, np.where(np.repeat(long, counts), np.nan, guessed), spans


def _told(gaps: np.ndarray) -> str:
    if not len(gaps):
        return "no long gaps"
    hours = (gaps[:, 1] - gaps[:, 0]) / HOUR
    start = str(gaps[hours.argmax(), 0].astype("datetime64[m]")).replace("T", " ")
    return (
        f"long gaps: {len(gaps)}, of {hours.sum():g} h in all, "
        f"the longest {hours.max():g} h from {start}"
    )


def _twelve_months(times: np.ndarray) -> np.ndarray | None:
    """Each reading's month, if they make up one of each. Midnight may close a month."""
    for shift in (0 * _TICK, _TICK):
        months = (times - shift).astype("datetime64[M]")
        distinct = np.unique(months).astype(int)
        if len(distinct) == len(set(distinct % 12)) == 12:
            return np.asarray(months)
    return None


def _one_year(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same dates in 2018, or in 2020 if they have a 29 February."""
    months = _twelve_months(times)
    if months is None:  # take its first twelve whole months
        first = (times[0] - LONGEST_FILLED - _TICK).astype("datetime64[M]") + _MONTH
        whole = (times >= first) & (times < first + 12 * _MONTH)
        times, values = times[whole], values[whole]
        if (months := _twelve_months(times)) is None:
            raise eesim.InputError(
                "A typical year needs all twelve months, and this has not. Is the file cut short?"
            )
    into, month = times - months, months.astype(int) % 12
    leap = ((month == 1) & (into > np.timedelta64(28, "D"))).any()
    year = np.datetime64("2020" if leap else "2018", "M")
    start, length = year.astype(times.dtype), np.timedelta64(365 + int(leap), "D")
    folded = start + (year + month * _MONTH + into - start) % length
    folded, rows = np.unique(folded, return_index=True)
    return folded, values[rows]
