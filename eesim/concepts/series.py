"""Readings over calendar time."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from eesim.concepts.states import States
from eesim.concepts.zones import Zone

_HOUR = np.timedelta64(1, "h")
_DAY = np.timedelta64(1, "D")
_MONTH = np.timedelta64(1, "M")
_YEAR = np.timedelta64(1, "Y")


def calendar(times: np.ndarray) -> States:
    """`hour` (0 to 24), `day` (of the year, from 1) and `weekday` (0 is Monday) of clock times.

    >>> import numpy as np
    >>> eesim.calendar(np.array(["2018-01-02T06:30"], "datetime64[m]"))["hour"].tolist()
    [6.5]
    """
    dates = times.astype("datetime64[D]")
    return States(
        hour=(times - dates) / _HOUR,
        day=(dates - dates.astype("datetime64[Y]")).astype(int) + 1,
        weekday=(dates.astype(int) + 3) % 7,  # 1 January 1970 was a Thursday
    )


@dataclass(frozen=True, eq=False)
class Series:
    """Readings on a clock with no daylight saving, each of which holds until the next."""

    times: np.ndarray
    """Increasing datetime64 values."""
    values: np.ndarray
    """NaN begins a gap, which no run may meet."""
    repeats: bool = False
    """It covers whole calendar years, which stand for all earlier and later ones too."""
    utc_offset_h: float | None = None
    """Of that clock. With none, the times are taken to be on the local clock."""
    notes: tuple[str, ...] = ()
    """What `eesim check` should tell about it."""
    zone: Zone | None = None
    """The local clock where it was recorded, if that has daylight saving or another offset."""
    longitude: float | None = None
    """Where it was recorded, in degrees east. A house's clock must be one that is kept there."""

    def __post_init__(self) -> None:
        first = next(iter(self.times), None)
        if getattr(first, "tzinfo", None) is not None or isinstance(first, Real):
            raise ValueError(
                "A Series takes dates and times with no time zone. For a pandas index that has "
                "one, pass index.tz_convert(None), with utc_offset_h=0."
            )
        for name, dtype in {"times": "datetime64[ms]", "values": "float"}.items():
            array = np.array(getattr(self, name), dtype)
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @cached_property
    def start(self) -> np.datetime64:
        first: np.datetime64 = self.times[0]
        return first.astype("datetime64[Y]").astype(first.dtype) if self.repeats else first

    @cached_property
    def end(self) -> np.datetime64:
        """When it runs out or repeats. The last reading lasts as long as the one before."""
        last: np.datetime64 = self.times[-1]
        waits = np.diff(self.times[-4:])[
            np.isfinite(np.broadcast_to(self.values, self.times.shape)[-4:-1])
        ]
        next_year = (last.astype("datetime64[Y]") + _YEAR).astype(last.dtype)
        end: np.datetime64 = next_year if self.repeats else last + waits[-1:].sum()
        return end

    def rows(self, times: np.ndarray) -> np.ndarray:
        """The position of the reading in force at each time. Past the end, the last one holds."""
        if self.repeats:
            return (np.searchsorted(self.times, self._fold(times), "right") - 1) % len(self.times)
        return np.maximum(np.searchsorted(self.times, times, "right") - 1, 0)

    def at(self, times: np.ndarray) -> np.ndarray:
        return np.asarray(self.values[self.rows(times)])

    def times_within(self, start: np.datetime64, end: np.datetime64) -> np.ndarray:
        """The times after `start` and before `end` at which a new reading may come."""
        times = self.times
        if self.repeats:
            days = np.arange(start.astype("datetime64[D]"), end.astype("datetime64[D]") + _DAY)
            times = (days[:, None] + self._times_of_day).ravel()
        return np.asarray(times[(times > start) & (times < end)])

    @cached_property
    def _times_of_day(self) -> np.ndarray:
        return np.unique(self.times.view(np.int64) % 86_400_000).astype("timedelta64[ms]")

    def _fold(self, times: np.ndarray) -> np.ndarray:
        """The same dates in the years covered. A missing 29 February is taken from the 28th."""
        first, last = self.times[[0, -1]].astype("datetime64[Y]")
        if ((times >= first) & (times < last + _YEAR)).all():
            return times
        origin = first.astype("datetime64[M]")
        months = times.astype("datetime64[M]")
        folded = origin + (months - origin) % (last - first + _YEAR)
        moved = folded + (times - months)
        return np.asarray(np.where(moved >= folded + _MONTH, moved - _DAY, moved))
