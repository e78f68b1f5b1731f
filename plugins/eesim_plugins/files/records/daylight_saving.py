"""Converting to UTC from a clock that changes for daylight saving."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.columns import words
from eesim_plugins.files.records.stamps import Stamps
from eesim_plugins.files.tables.table import Table

HOUR = np.timedelta64(3_600_000, "ms")

_DAY = 24 * HOUR
_ZONE_TITLES = ({"time", "zone"}, {"timezone"}, {"tz"}, {"utc", "offset"}, {"gmt", "offset"})
_FLAG_TITLE = re.compile(r"(?i)(is.?)?dst(.?flag)?|(repeated|duplicate).?hour(.?flag)?")
_YES = {"y", "yes", "true", "t", "1", "1.0"}
_SUMMER_TIME_NAME = re.compile(r"[A-Z]{1,3}DT|[CEWM]ES[TZ]|BST")


def zone_columns(table: Table) -> list[int]:
    return [i for i in range(table.width) if words(table.title(i)) in _ZONE_TITLES]


def instants(stamps: Stamps, table: Table, readings: Sequence[str], zone: eesim.Zone) -> np.ndarray:
    """In UTC. NaT for a time that the clock skips."""
    first, last = zone.instants(stamps.times)
    twice = first < last
    later = _marked_later(stamps, table, twice)
    if later is None:
        later = _later_by_order(stamps.times, readings, twice)
    utc = np.where(later, last, first)
    return utc if stamps.dates is None else _count_hours(utc, stamps, stamps.dates, table, zone)


def sign_of_daylight_saving(stamps: Stamps, table: Table) -> str | None:
    """A day of 25 hours; or one hour skipped or repeated, early on a Sunday in spring or autumn."""
    if (long := _in_25th_hour(stamps)).any() and stamps.dates is not None:
        return f"It has 25 hours on {stamps.dates[long][0]}"
    distinct, counts = np.unique(stamps.times, return_counts=True)
    waits = np.diff(distinct)
    if len(waits) < 2 or (interval := np.median(waits)) > HOUR:
        return None
    signs = {
        "It skips the hour from": distinct[:-1][waits == interval + HOUR] + interval,
        "It repeats": distinct[counts == 2 * np.median(counts)],
    }
    for verb, moments in signs.items():
        found = pd.DatetimeIndex(moments)
        night = (found.day_of_week == 6) & (found.hour < 4) & found.month.isin([3, 4, 9, 10, 11])
        if night.any() and 2 * night.sum() >= min(len(found), 10):
            return f"{verb} {found[night][0]:%H:%M on %Y-%m-%d}"
    flags = _flags(table)
    return "It flags some of its hours" if flags is not None and flags.any() else None


def _flags(table: Table) -> np.ndarray | None:
    for column in range(table.width):
        if _FLAG_TITLE.fullmatch(table.title(column)):
            return np.array([row[column].lower() in _YES for row in table.rows])
    return None


def _marked_later(stamps: Stamps, table: Table, twice: np.ndarray) -> np.ndarray | None:
    """Which rows say that they are the second time that the clock shows their time."""
    columns = zone_columns(table)
    names = stamps.abbreviations or [row[i].upper() for row in table.rows for i in columns[:1]]
    summer = np.array([bool(_SUMMER_TIME_NAME.fullmatch(name)) for name in names])
    if summer.any() and not summer.all():
        return ~summer
    flags = _flags(table)
    if flags is None or not flags.any():
        return None
    # Some sources flag the repeated hour alone, and others all of summer time.
    return ~flags if flags[~twice].any() else flags


def _later_by_order(times: np.ndarray, readings: Sequence[str], twice: np.ndarray) -> np.ndarray:
    """The second row with a time is the second time that the clock shows it."""
    newest_first = (times[1:] < times[:-1]).sum() > (times[1:] > times[:-1]).sum()
    later = np.zeros(len(times), bool)
    for moment in np.unique(times[twice]):
        rows = np.flatnonzero(times == moment)[:: -1 if newest_first else 1]
        other = np.array([readings[row] != readings[rows[0]] for row in rows.tolist()])
        later[rows] = other if other.any() else np.arange(len(rows)) % 2
    return later


def _in_25th_hour(stamps: Stamps) -> np.ndarray:
    if stamps.written_h is None:
        return np.zeros(len(stamps.times), bool)
    return np.asarray(stamps.written_h > 24 if stamps.from_midnight else stamps.written_h >= 25)


def _count_hours(
    utc: np.ndarray, stamps: Stamps, dates: np.ndarray, table: Table, zone: eesim.Zone
) -> np.ndarray:
    """Markets number the hours of a long day from 1 to 25, and those of a short one to 23."""
    assert stamps.written_h is not None
    midnight = _midnights(dates, zone)
    length = _midnights(dates + np.timedelta64(1, "D"), zone) - midnight
    long = _in_25th_hour(stamps)
    if (wrong := long & (length <= _DAY)).any():
        raise table.error(
            f"It has a 25th hour on {dates[wrong][0]}, when clocks in {zone.name} do not go back. "
            "Set timezone beside path to the zone whose clocks do.",
            None,
            int(wrong.argmax()),
        )
    counted = midnight + (stamps.times - dates)
    if stamps.from_midnight:
        return np.asarray(counted)
    utc = utc.copy()
    for date in np.unique(dates[length != _DAY]):
        rows = np.flatnonzero(dates == date)
        hours = stamps.written_h[rows]
        to_23 = hours.min() > 0 and hours.max() == 23 and np.isnat(utc[rows]).any()
        if extra := _hour_25_out_of_turn(hours):
            utc[rows[extra]] = zone.instants(stamps.times[rows[extra - 1]])[1]
        elif long[rows].any() or to_23:
            utc[rows] = counted[rows]
    return utc


def _hour_25_out_of_turn(hours: np.ndarray) -> int | None:
    """Its position, where the order 1, 2, 25, 3 shows it to be the repeated hour."""
    found = np.flatnonzero((hours[1:-1] == 25) & (hours[2:] == hours[:-2] + 1))
    in_order = (np.diff(hours[hours != 25]) > 0).all()
    return int(found[0]) + 1 if len(found) and in_order else None


def _midnights(dates: np.ndarray, zone: eesim.Zone) -> np.ndarray:
    """When days begin. Some clocks skip midnight itself."""
    starts = dates.astype("datetime64[ms]")
    first = zone.instants(starts)[0]
    return np.where(np.isnat(first), zone.instants(starts + HOUR)[0], first)
