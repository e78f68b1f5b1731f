"""What energy costs at steady times, and what the agent expects it to."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.house.surroundings.clock import HOUR, Clock

_DAY = 24 * HOUR
_DAYS_AVERAGED = 7


@dataclass(frozen=True, eq=False)
class ByTheClock:
    price: eesim.Price
    clock: Clock
    share: float = 1.0

    def at(self, times: np.ndarray) -> np.ndarray:
        prices = self.price(self.clock.local(times))
        return np.asarray(self.share * eesim.checked(self.price, prices, times.shape, "prices"))

    def known_at(self, time: np.datetime64) -> float:
        return float(self.at(np.array([time]))[0])

    def foreseen(self, times: np.ndarray, present: float) -> np.ndarray:
        """As of the first time, at each of the others."""
        local = self.clock.local(times)
        prices = self.price.foreseen(local[0], local[1:])
        prices = eesim.checked(self.price, prices, (len(local) - 1,), "foreseen prices")
        return np.asarray(self.share * prices)


@dataclass(frozen=True, eq=False)
class FromRecord:
    series: eesim.Series
    known_ahead_h: float
    clock: Clock

    def at(self, times: np.ndarray) -> np.ndarray:
        return self.series.at(times)

    def known_at(self, time: np.datetime64) -> float:
        """NaN outside the record."""
        return float(self._recorded(np.array([time]))[0])

    def foreseen(self, times: np.ndarray, present: float) -> np.ndarray:
        """A price that is not out yet is taken as the mean at its time on the last 7 known days.

        The planner's costs are linear in it, so the mean is what it needs, spikes and all. With no
        such days, the `present` price is expected to last.
        """
        now = times[0]
        later = times[1:]
        published = now + self.known_ahead_h * HOUR
        back = np.maximum(np.ceil((later - published) / _DAY), 1)[:, None] + np.arange(
            _DAYS_AVERAGED
        )
        then = later[:, None] - back * _DAY
        then += self.clock.local(later)[:, None] - back * _DAY - self.clock.local(then)
        earlier = np.where(then <= published, self._recorded(then), np.nan)
        days = np.isfinite(earlier).sum(axis=1)
        usual = np.where(days, np.nansum(earlier, axis=1) / np.maximum(days, 1), present)
        real = self._recorded(later)
        return np.where((later <= published) & np.isfinite(real), real, usual)

    def _recorded(self, times: np.ndarray) -> np.ndarray:
        series = self.series
        inside = series.repeats | ((times >= series.start) & (times < series.end))
        return np.where(inside, series.at(times), np.nan)


Tariff = ByTheClock | FromRecord
