"""The agent's models of the weather."""

from functools import cache, lru_cache
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.sharing import kept_with_series, one_thread, read_only

_HOUR_MS = 3_600_000
_HOUR = np.timedelta64(_HOUR_MS, "ms")
_YEAR = np.timedelta64(1, "Y")
_MOST_TABLED = 10 * _YEAR
"""A year's harmonics take 1.2 MB."""
_ORIGIN = np.datetime64("2000-01-01", "ms")
_YEARLY = 2 * np.pi / (365.2425 * 24)
_DAILY = 2 * np.pi / 24
_FREQUENCIES = np.array(
    [0, _YEARLY, 2 * _YEARLY, *(k * _DAILY + j * _YEARLY for k in (1, 2) for j in (0, -1, 1))]
)
"""Radians per hour: a constant, two yearly waves, and two daily ones that vary through the year."""
_EXPONENTS = 1j * _FREQUENCIES
_SEASON_DAYS = 20.0
"""The standard deviation of the window over which the anomaly's variance is averaged."""

# In hours of data. They matter only where the climate leaves out much of the year: there they
# keep the harmonics from swinging wildly through the gap.
_RIDGE = np.array([0.0, 5, 5, 200, 200, *[0.1, 0.1, 20, 20, 20, 20] * 2])


class Climate(eesim.Forecast):
    """A seasonal and daily mean, plus an AR(1) anomaly whose size depends on the season."""

    def fit(self, weather: eesim.Series) -> None:
        self._amplitudes, self._persistence, self._hourly_sd = _fitted(weather)
        self._changes: dict[float, np.ndarray] = {}

    def __call__(
        self, times: np.ndarray, outdoor_c: np.ndarray, hours: float
    ) -> tuple[np.ndarray, np.ndarray]:
        rho = self._persistence
        if hours not in self._changes:
            turned = np.exp(1j * _FREQUENCIES * hours) - rho**hours
            self._changes[hours] = turned * self._amplitudes
        waves = np.exp(((times - _ORIGIN) / _HOUR)[..., None] * _EXPONENTS)
        shocks = hours if rho == 1 else (1 - rho ** (2 * hours)) / (1 - rho**2)
        sd = self._hourly_sd[_day_of_year(times)] * shocks**0.5
        return (waves @ self._changes[hours]).real + rho**hours * outdoor_c, sd


class Persistence(eesim.Forecast):
    """Expects the present temperature to last. It suits a place whose climate is not known."""

    sd_k: float = Field(default=1.0, ge=0)
    """Of the change in an hour. It grows as the root of the time."""

    def fit(self, weather: eesim.Series) -> None:
        """It takes nothing from the weather."""

    def __call__(
        self, times: np.ndarray, outdoor_c: np.ndarray, hours: float
    ) -> tuple[np.ndarray, np.ndarray]:
        return outdoor_c, np.array(self.sd_k * hours**0.5)


class Perfect(eesim.Forecast):
    """Knows the weather to come. `runs` marks every agent as privileged."""

    privileged: ClassVar[bool] = True

    def fit(self, weather: eesim.Series) -> None:
        self._weather = weather

    def __call__(
        self, times: np.ndarray, outdoor_c: np.ndarray, hours: float
    ) -> tuple[np.ndarray, np.ndarray]:
        later = times + np.timedelta64(round(hours * 3_600_000), "ms")
        return self._weather.at(later), np.zeros(())


@kept_with_series
def _fitted(weather: eesim.Series) -> tuple[np.ndarray, float, np.ndarray]:
    """The waves' amplitudes, the anomaly's persistence, and its hourly sd by day of the year."""
    design, days = _calendar_of(weather.times)
    level = weather.values.mean()
    with one_thread():
        normal = design.T @ design + np.diag(_RIDGE)
        weights = np.linalg.solve(normal, design.T @ (weather.values - level))
        weights[0] += level
        amplitudes = read_only(np.append(weights[0], weights[1::2] - 1j * weights[2::2]))
        anomaly = weather.values - design @ weights
        paired = np.diff(weather.times) == _HOUR
        before = anomaly[:-1][paired]
        after = anomaly[1:][paired]
        if before @ before < 1e-9:  # it never strayed, so whatever it is now will last
            return amplitudes, 1.0, read_only(np.zeros(367))
        persistence = float(np.clip(before @ after / (before @ before), 0, 1))
        variance = _seasonal_mean((after - persistence * before) ** 2, days[:-1][paired])
    return amplitudes, persistence, read_only(np.sqrt(variance))


def _calendar_of(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their harmonics and days of the year. A study's climates are hours of the same years."""
    first, last = times[[0, -1]].astype("datetime64[Y]")
    since_ms = (times - first).view(np.int64)
    hours = since_ms // _HOUR_MS
    if last - first >= _MOST_TABLED or (hours * _HOUR_MS != since_ms).any():
        return _harmonics(times), _day_of_year(times)
    design, days = _hourly_calendar(first, last)
    return design.take(hours, axis=0), days[hours]


@lru_cache(maxsize=2)
def _hourly_calendar(first: np.datetime64, last: np.datetime64) -> tuple[np.ndarray, np.ndarray]:
    times = np.arange(first, last + _YEAR, dtype="datetime64[h]").astype("datetime64[ms]")
    return _harmonics(times), _day_of_year(times)


def _harmonics(times: np.ndarray) -> np.ndarray:
    """(times, 17): a constant, then each wave's cosine and sine."""
    hours = (times - _ORIGIN) / _HOUR
    year = np.exp(1j * _YEARLY * hours)
    day = np.exp(1j * _DAILY * hours)
    daily = [wave * shift for wave in (day, day * day) for shift in (1, year.conj(), year)]
    waves = np.column_stack([year, year * year, *daily])
    return np.column_stack([np.ones(len(hours)), waves.view(float)])


def _day_of_year(times: np.ndarray) -> np.ndarray:
    dates = times.astype("datetime64[D]")
    return np.asarray((dates - dates.astype("datetime64[Y]")).view(np.int64) + 1)


def _seasonal_mean(values: np.ndarray, days: np.ndarray) -> np.ndarray:
    """For each day of the year, the mean over nearby days; far from any, the mean of all."""
    window = _season_window()
    return np.asarray(
        window @ np.bincount(days, values, 367) / (window @ np.bincount(days, None, 367))
    )


@cache
def _season_window() -> np.ndarray:
    apart = np.abs(np.arange(367)[:, None] - np.arange(367))
    days = np.minimum(apart, np.abs(365 - apart))
    return np.asarray(np.exp(-0.5 * (days / _SEASON_DAYS) ** 2) + 1e-4)
