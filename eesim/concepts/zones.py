"""Time zones, as tables that convert many times at once.

The rules come from zoneinfo, and not from pandas, which a run on built-in weather never imports.
"""

import bisect
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from eesim.errors import InputError, suggest

_DAY = np.timedelta64(1, "D")
_WEEK_S = 7 * 86_400
_KNOWN_S = range(-2_208_988_800, 7_258_118_400, _WEEK_S)
"""From 1900 to 2200."""
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d{1,2})(?::?([0-5]\d))?|UTC|GMT|Z", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Zone:
    """A civil clock: one offset from UTC before the first of its `changes`, and one after each."""

    name: str
    changes: np.ndarray
    """In UTC."""
    offsets: np.ndarray

    @staticmethod
    def named(name: str | float) -> "Zone":
        """From a name such as "America/Chicago", an offset such as "-06:00", or hours east."""
        return _named(name)

    def local(self, utc: np.ndarray) -> np.ndarray:
        return np.asarray(utc + self._offset(utc))

    def instants(self, local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When, in UTC, the clock first and last shows each reading; NaT if it never does."""
        early = local - self._offset(local - _DAY)
        late = local - self._offset(local + _DAY)
        shows_early = self.local(early) == local
        shows_late = self.local(late) == local
        never = np.datetime64("NaT", "ms")
        return (
            np.where(shows_early, early, np.where(shows_late, late, never)),
            np.where(shows_late, late, np.where(shows_early, early, never)),
        )

    def offsets_h(self, near: np.datetime64) -> list[float]:
        """The offsets in use within the year from a time: standard time's first."""
        found = self._offset(near + np.arange(0, 365, 30) * _DAY) / np.timedelta64(1, "h")
        return sorted(set(found.tolist()))

    def _offset(self, utc: np.ndarray) -> np.ndarray:
        return np.asarray(self.offsets[self.changes.searchsorted(utc, "right")])


@cache
def _named(name: str | float) -> Zone:
    if not isinstance(name, str):
        return _fixed(name * 60)
    if match := _OFFSET.fullmatch(name.strip()):
        sign, hours, minutes = match.groups("0")
        return _fixed((int(hours) * 60 + int(minutes)) * (-1 if sign == "-" else 1))
    if name not in available_timezones():
        raise InputError(
            f"There is no time zone '{name}'. "
            + suggest(name, available_timezones()).partition("Choose from")[0]
            + ' Give a name such as "America/Chicago", or an offset such as "-06:00".'
        )
    return _tabulated(name)


def _fixed(east_minutes: float) -> Zone:
    if not abs(east_minutes) <= 14 * 60:
        raise InputError(f"No time zone is {east_minutes / 60:g} h from UTC.")
    offset = timedelta(minutes=round(east_minutes))
    name = str(timezone(offset))
    return Zone(name, np.empty(0, "datetime64[ms]"), np.array([offset], "timedelta64[ms]"))


def _tabulated(name: str) -> Zone:
    """zoneinfo does not list a zone's changes, so each week is searched for one."""
    zone = ZoneInfo(name)
    # fromtimestamp refuses times before 1970 on Windows.
    epoch = datetime(1970, 1, 1, tzinfo=zone)

    def offset(seconds: int) -> timedelta | None:
        return zone.fromutc(epoch + timedelta(seconds=seconds)).utcoffset()

    changes = []
    offsets = [offset(_KNOWN_S[0])]
    for week in _KNOWN_S:
        if offset(week + _WEEK_S) != offsets[-1]:
            seconds = range(week, week + _WEEK_S + 1)
            first_changed = bisect.bisect(seconds, False, key=lambda s: offset(s) != offsets[-1])
            changes.append(seconds[first_changed])
            offsets.append(offset(week + _WEEK_S))
    times = np.array(changes, "datetime64[s]").astype("datetime64[ms]")
    return Zone(name, times, np.array(offsets, "timedelta64[ms]"))
