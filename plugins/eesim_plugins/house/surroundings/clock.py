"""The house's two clocks: a steady one that it runs on, and the local one that it shows."""

import bisect
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

import numpy as np

import eesim
from eesim_plugins.general.sharing import kept_with_series

HOUR = np.timedelta64(3_600_000, "ms")
_DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, eq=False)
class Clock:
    """Steady time is the weather's own, which has no daylight saving. With no zone, both are."""

    zone: eesim.Zone | None = None
    steady_offset_h: float = 0.0

    @classmethod
    def choose(
        cls, timezone: str | float | None, weather: eesim.Series, prices: eesim.Series | None
    ) -> "Clock":
        zone = zone_of(weather) if timezone is None else eesim.Zone.named(timezone)
        if zone is None and prices is not None:
            zone = zone_of(prices)
            if zone is not None and len(weather.times) > 1:
                raise eesim.InputError(
                    f"The prices are in {zone.name} and the weather has no zone, so they cannot be "
                    "lined up. Set world.timezone."
                )
        if zone is None:
            return cls()
        offset_h = weather.utc_offset_h
        return cls(zone, zone.offsets_h(weather.times[0])[0] if offset_h is None else offset_h)

    def offsets_h(self, near: np.datetime64) -> list[float]:
        """The local clock's, from UTC: standard time's first."""
        return self.zone.offsets_h(near) if self.zone else [self.steady_offset_h]

    def local(self, steady: np.ndarray) -> np.ndarray:
        """Always a new array, because plugins are handed it."""
        changes, leads = self._leads
        lead = leads[changes.searchsorted(steady, "right")] if len(changes) else leads[0]
        return np.asarray(steady + lead)

    def calendar_at(self, steady_ms: int) -> tuple[float, int, int]:
        """`eesim.calendar` of the local clock, for one time in milliseconds since 1970."""
        changes, leads = self._leads_ms
        days, rest_ms = divmod(steady_ms + leads[bisect.bisect(changes, steady_ms)], _DAY_MS)
        return rest_ms / 3_600_000, *_day_and_weekday(days)

    def utc(self, steady: np.ndarray) -> list[datetime | None]:
        """None for each, if the zone is unknown."""
        if self.zone is None:
            return [None] * len(steady)
        since_1970 = steady - self.steady_offset_h * HOUR - np.datetime64(0, "ms")
        return [_EPOCH + each for each in since_1970.tolist()]

    def steady(self, local: np.ndarray) -> np.ndarray:
        """A time that the clock shows twice is taken as the first."""
        if self.zone is None:
            return local
        first, _ = self.zone.instants(local)
        if (skipped := np.isnat(first)).any():
            raise eesim.InputError(f"Clocks in {self.zone.name} skip {minutes(local[skipped][0])}.")
        return np.asarray(first + self.steady_offset_h * HOUR)

    def tell(self, steady: np.datetime64) -> str:
        return minutes(self.local(np.array([steady]))[0])

    def adopt(self, series: eesim.Series) -> eesim.Series:
        """A series on the steady clock. One with no zone is taken to be on the local clock."""
        if self.zone is None or series.utc_offset_h == self.steady_offset_h:
            return series
        return _adopted(series, self.zone, self.steady_offset_h)

    @cached_property
    def _leads(self) -> tuple[np.ndarray, np.ndarray]:
        """When the local clock changes, and how far ahead it is: at first, and after each."""
        zone = self.zone or eesim.Zone.named(0)
        offset = self.steady_offset_h * HOUR
        return zone.changes + offset, zone.offsets - offset

    @cached_property
    def _leads_ms(self) -> list[list[int]]:
        return [each.astype(np.int64).tolist() for each in self._leads]


@kept_with_series
def _adopted(series: eesim.Series, zone: eesim.Zone, steady_offset_h: float) -> eesim.Series:
    own_h = series.utc_offset_h
    times = series.times
    if own_h is None and not series.repeats:
        steady = Clock(zone, steady_offset_h).steady(times)
        return replace(series, times=steady, utc_offset_h=steady_offset_h)
    if own_h is None:  # a year that stands for all others has no summer time
        own_h = zone.offsets_h(times[0])[0]
    if own_h == steady_offset_h:
        return replace(series, utc_offset_h=steady_offset_h)
    times = times + (steady_offset_h - own_h) * HOUR
    if series.repeats:
        times = series.start + (times - series.start) % (series.end - series.start)
    order = times.argsort()
    moved = {"times": times[order], "values": series.values[order]}
    return replace(series, utc_offset_h=steady_offset_h, **moved)


@lru_cache(maxsize=16)
def _day_and_weekday(days_since_1970: int) -> tuple[int, int]:
    date = (_EPOCH + timedelta(days_since_1970)).timetuple()
    return date.tm_yday, date.tm_wday


def zone_of(series: eesim.Series) -> eesim.Zone | None:
    offset_h = series.utc_offset_h
    return series.zone or (None if offset_h is None else eesim.Zone.named(offset_h))


def minutes(moment: np.datetime64) -> str:
    return str(moment.astype("datetime64[m]")).replace("T", " ")
