"""When the days of some weather are warmest, and how sure that is."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.files.solar_time import hours_apart
from eesim_plugins.general.sharing import kept_with_series
from eesim_plugins.house.surroundings.clock import HOUR

_RADIANS_PER_H = 2 * np.pi / 24
_MOST_DAYS = 200
"""Spread over a longer series. Every run checks its weather, and more would add nothing."""
_LONGEST_WAIT_H = 8
"""Readings that are further apart do not show a day's shape."""
_LEAST_AMPLITUDE_K = 0.4

_ANGLES = _RADIANS_PER_H * np.arange(24)
_CHANGES = np.diff([np.cos(_ANGLES), np.sin(_ANGLES), np.arange(24)]).T
"""(23, 3): from hour to hour, in a day's cosine, sine and trend."""
_FIT = np.linalg.pinv(_CHANGES)


@dataclass(frozen=True)
class DailyCycle:
    """The 24-hour sine wave that fits best."""

    warmest_h: float
    amplitude_k: float
    doubt_k: float
    """How far passing weather could have moved the wave."""

    @property
    def clear(self) -> bool:
        return self.amplitude_k > max(self.doubt_k, _LEAST_AMPLITUDE_K)

    def surely_outside(self, earliest_h: float, latest_h: float) -> bool:
        """No wave that is warmest between these hours could be mistaken for this one."""
        half_h = (latest_h - earliest_h) / 2
        beyond_h = abs(hours_apart(self.warmest_h, earliest_h + half_h)) - half_h
        distance_k = self.amplitude_k * np.sin(_RADIANS_PER_H * np.clip(beyond_h, 0, 6))
        return self.clear and bool(distance_k > self.doubt_k + 1e-6)


@kept_with_series
def daily_cycle(series: eesim.Series) -> DailyCycle | None:
    """On the series' own clock. None if it has no whole day.

    Each day is fitted by its changes from hour to hour, so a warm spell or a trend is no cycle.
    """
    days = _whole_days(series)
    if not len(days):
        return None
    changes = np.diff(days)
    fitted = changes @ _FIT.T
    waves = fitted[:, 0] + 1j * fitted[:, 1]
    mean = waves.mean()
    first_h = (series.times[0] - series.times[0].astype("datetime64[D]")) / HOUR
    warmest_h = (first_h + np.angle(mean) / _RADIANS_PER_H) % 24
    return DailyCycle(float(warmest_h), float(abs(mean)), _doubt_k(changes, fitted, waves))


def _whole_days(series: eesim.Series) -> np.ndarray:
    """(days, 24) hourly temperatures. Each day begins at the time of the first reading."""
    hours = (series.times - series.times[0]) / HOUR
    count = int((hours[-1] + 1) // 24)
    if not count:
        return np.empty((0, 24))
    chosen = np.linspace(0, count - 1, min(count, _MOST_DAYS)).round()
    wanted = 24 * chosen[:, None] + np.arange(24)
    after = hours.searchsorted(wanted).clip(1, len(hours) - 1)
    close = hours[after] - hours[after - 1] <= _LONGEST_WAIT_H
    days = np.interp(wanted, hours, series.values)
    return np.asarray(days[(close & np.isfinite(days)).all(axis=1)])


def _doubt_k(changes: np.ndarray, fitted: np.ndarray, waves: np.ndarray) -> float:
    """From how the days' waves differ, or from how their hours do, whichever is more.

    The factors keep real days from being refused: docs/results/houses.md counts them.
    """
    count = len(waves)
    if count == 1:
        return float(10 * np.std(changes - fitted @ _CHANGES.T))
    gain = np.linalg.norm(_FIT[:2]) / np.sqrt(2)
    hourly = gain * np.sqrt(changes.var(axis=0, ddof=1).mean())
    daily = np.sqrt(waves.var(ddof=1) / 2)
    return float(max(4 * hourly, 3.5 * daily) / np.sqrt(count))
