"""Time zones, as tables that convert many times at once."""

import bisect
import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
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
        early, late = (local - self._offset(local + side) for side in (-_DAY, _DAY))
        shows_early, shows_late = self.local(early) == local, self.local(late) == local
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
    return _tabulated(name, ZoneInfo(name))


def _fixed(east_minutes: float) -> Zone:
    if not abs(east_minutes) <= 14 * 60:
        raise InputError(f"No time zone is {east_minutes / 60:g} h from UTC.")
    hours, minutes = divmod(round(abs(east_minutes)), 60)
    name = (
        f"UTC{'-' if east_minutes < 0 else '+'}{hours:02}:{minutes:02}" if east_minutes else "UTC"
    )
    offsets = np.array([round(east_minutes) * 60_000], "timedelta64[ms]")
    return Zone(name, np.empty(0, "datetime64[ms]"), offsets)


def _tabulated(name: str, zone: tzinfo) -> Zone:
    epoch = datetime.fromisoformat("1970-01-01T00:00Z")

    def offset(seconds: int) -> object:
        return (epoch + np.timedelta64(seconds, "s").item()).astimezone(zone).utcoffset()

    changes, offsets = [], [offset(_KNOWN_S[0])]
    for week in _KNOWN_S:
        if offset(week + _WEEK_S) != offsets[-1]:
            seconds = range(week, week + _WEEK_S + 1)
            changes.append(
                week + bisect.bisect(seconds, False, key=lambda s: offset(s) != offsets[-1])
            )
            offsets.append(offset(week + _WEEK_S))
    times = np.array(changes, "datetime64[s]").astype("datetime64[ms]")
    return Zone(name, times, np.array(offsets, "timedelta64[ms]"))
