"""A tariff that is published in advance."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.general.daytime import Span, within
from eesim_plugins.general.sharing import read_only

_HOUR_MS = 3_600_000
_DAY_MS = 24 * _HOUR_MS


class Period(eesim.Options):
    """The times at which one price holds. All its conditions must be met."""

    per_kwh: float
    """Money per kWh."""
    months: list[Annotated[int, Field(ge=1, le=12)]] | None = Field(default=None, min_length=1)
    """From 1 to 12. Unset: all."""
    weekdays: list[Annotated[int, Field(ge=0, le=6)]] | None = Field(default=None, min_length=1)
    """0 is Monday. A day ends at midnight. Unset: all."""
    hours: Span = (0, 24)
    """From the first until just before the second. [22, 7] runs through midnight."""


class TimeOfUse(eesim.Price):
    """Prices by season, weekday and hour on the local clock. The agent knows them all."""

    per_kwh: float = 0.10
    """Money per kWh, outside every period."""
    periods: list[Period] = []
    """Tables of `per_kwh`, `months`, `weekdays` and `hours`. Where they overlap, the last holds."""

    def check(self, world: eesim.WorldInfo) -> None:
        _, active = self._timetable()
        for position, period in enumerate(self.periods, start=1):
            if position not in active:
                raise eesim.InputError(
                    f"The period at {period.per_kwh:g} never holds, because later ones cover it. "
                    "Put the narrowest last."
                )

    def setup(self, context: eesim.Context) -> None:
        self._starts_h, active = self._timetable()
        self._prices = np.array([self.per_kwh, *(each.per_kwh for each in self.periods)])[active]
        self._days = Cached(self._by_day, 4)

    def __call__(self, times: np.ndarray) -> np.ndarray:
        days, ticks = np.divmod(times.astype("datetime64[ms]", copy=False).view(np.int64), _DAY_MS)
        if not days.size:
            return np.empty(days.shape)
        first = days.item(days.argmin())
        part = self._starts_h.searchsorted(ticks / _HOUR_MS, "right") - 1
        return np.asarray(self._days(first, days.item(days.argmax()))[days - first, part])

    def foreseen(self, now: np.datetime64, times: np.ndarray) -> np.ndarray:
        return self(times)

    def _by_day(self, first: int, last: int) -> np.ndarray:
        """The prices (day, part) of some days, which count from 1970."""
        dates = np.arange(first, last + 1).astype("datetime64[D]")
        months = dates.astype("datetime64[M]").astype(int) % 12
        return np.asarray(self._prices[months, eesim.calendar(dates)["weekday"]])

    def _timetable(self) -> tuple[np.ndarray, np.ndarray]:
        """When each part of a day starts; and by (month, weekday, part), the period, from 1."""
        times = ((tuple(p.months or ()), tuple(p.weekdays or ()), p.hours) for p in self.periods)
        return _timetable(tuple(times))


@lru_cache(maxsize=4)
def _timetable(
    periods: tuple[tuple[tuple[int, ...], tuple[int, ...], Span], ...],
) -> tuple[np.ndarray, np.ndarray]:
    starts_h = np.unique([0, *(hour % 24 for *_, hours in periods for hour in hours)])
    active = np.zeros((12, 7, len(starts_h)), int)
    for position, (months, weekdays, hours) in enumerate(periods, start=1):
        rows = np.array(months or range(1, 13)) - 1
        active[np.ix_(rows, np.array(weekdays or range(7)), within(starts_h, hours))] = position
    return read_only(starts_h), read_only(active)
