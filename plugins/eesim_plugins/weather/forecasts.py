"""The agent's models of the weather."""

from typing import ClassVar

import numpy as np

import eesim

_HOUR = np.timedelta64(1, "h")
_YEAR_H = 365.2425 * 24
_SEASON_DAYS = 20.0
"""The standard deviation of the window over which the anomaly's variance is averaged."""

# In hours of data. They matter only where the climate leaves out much of the year: there they
# keep the harmonics from swinging wildly through the gap.
_RIDGE = np.array([0.0, 5, 5, 200, 200, *[0.1, 0.1, 20, 20, 20, 20] * 2])


class Climate(eesim.Forecast):
    """A seasonal and daily mean, plus an AR(1) anomaly whose size depends on the season."""

    def fit(self, weather: eesim.Series) -> None:
        design, level = _harmonics(weather.times), weather.values.mean()
        normal = design.T @ design + np.diag(_RIDGE)
        self._weights = np.linalg.solve(normal, design.T @ (weather.values - level))
        self._weights[0] += level
        anomaly = weather.values - design @ self._weights
        paired = np.diff(weather.times) == _HOUR
        before, after = anomaly[:-1][paired], anomaly[1:][paired]
        if before @ before < 1e-9:  # it never strayed, so whatever it is now will last
            self._persistence, self._hourly_sd = 1.0, np.zeros(367)
            return
        self._persistence = float(np.clip(before @ after / (before @ before), 0, 1))
        days = eesim.calendar(weather.times[:-1][paired])["day"]
        self._hourly_sd = np.sqrt(_seasonal_mean((after - self._persistence * before) ** 2, days))

    def __call__(
        self, times: np.ndarray, outdoor_c: np.ndarray, hours: float
    ) -> tuple[np.ndarray, np.ndarray]:
        both = np.array([times, times + np.timedelta64(round(hours * 3_600_000), "ms")])
        usual, usual_later = _harmonics(both) @ self._weights
        rho = self._persistence
        shocks = hours if rho == 1 else (1 - rho ** (2 * hours)) / (1 - rho**2)
        sd = self._hourly_sd[eesim.calendar(times)["day"]] * shocks**0.5
        return usual_later + rho**hours * (outdoor_c - usual), sd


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


def _harmonics(times: np.ndarray) -> np.ndarray:
    """(..., 17): a constant, two yearly waves, and two daily waves that vary through the year."""
    hours = (times - np.datetime64("2000-01-01")) / _HOUR
    year, day = 1 / _YEAR_H, 1 / 24
    cycles = [year, 2 * year, day, day - year, day + year, 2 * day, 2 * day - year, 2 * day + year]
    angles = hours[..., None] * (2 * np.pi * np.array(cycles))
    design = np.ones((*hours.shape, 17))
    design[..., 1::2], design[..., 2::2] = np.cos(angles), np.sin(angles)
    return design


def _seasonal_mean(values: np.ndarray, days: np.ndarray) -> np.ndarray:
    """For each day of the year, the mean over nearby days; far from any, the mean of all."""
    apart = np.abs(np.arange(367)[:, None] - np.arange(367))
    window = np.exp(-0.5 * (np.minimum(apart, np.abs(365 - apart)) / _SEASON_DAYS) ** 2) + 1e-4
    return np.asarray(
        window @ np.bincount(days, values, 367) / (window @ np.bincount(days, None, 367))
    )
