"""Synthetic weather with the statistics of Austin, Texas, in 2018 (standard time)."""

import math
from functools import lru_cache

import numpy as np
from pydantic import Field

import eesim

MONTHLY_MEAN_C = np.array([9.4, 13.0, 19.0, 19.3, 26.5, 29.4, 30.3, 30.6, 25.8, 20.5, 13.5, 11.5])
ANOMALY_SD_K = np.array([5.8, 5.8, 3.8, 3.8, 3.8, 2.2, 2.2, 2.2, 4.8, 4.8, 4.8, 5.8])
AUTOCORRELATION = {1: 0.978, 24: 0.53}
"""Of the anomaly, by lag in hours."""
COLDEST_HOUR = 6.5
WARMEST_HOUR = 15.0
CYCLE_K = 8.9
"""From trough to peak. With the anomaly on top, a day's range comes to the observed 10.6 K."""
_REACH_H = 1000
"""Further apart than this, one hour's noise adds less to another's anomaly than rounding does."""
_FFT_BLOCK = 4096


class Austin(eesim.Weather):
    """Hourly weather like Austin's, drawn anew for each replication."""

    years: int = Field(default=4, ge=1, le=100)
    """How many years to draw, from 2018. After them it repeats."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        # A house on another clock still has its warmest hours in the afternoon.
        self._offset_h = -6.0 if context.world.timezone is None else None

    def series(self) -> eesim.Series:
        times, usual_c, spread_k, gains = _climate(self.years)
        white = np.pad(self._rng.standard_normal(len(times)), _REACH_H, "wrap")
        anomaly = np.fft.irfft(gains * np.fft.rfft(white, _fft_length(len(times))))
        values = usual_c + spread_k * anomaly[2 * _REACH_H : len(white)]
        return eesim.Series(times, values, repeats=True, utc_offset_h=self._offset_h)


@lru_cache(maxsize=2)
def _climate(years: int) -> tuple[np.ndarray, ...]:
    """What every draw shares: the times, the mean, the anomaly's size, and its filter."""
    times = np.arange("2018", str(2018 + years), dtype="datetime64[h]")
    months = times.astype("datetime64[M]").astype(int) % 12
    daily = _daily_cycle()[times.astype(int) % 24]
    spread_k = np.sqrt(_through_months(ANOMALY_SD_K**2, months, passes=1))
    usual_c = _through_months(MONTHLY_MEAN_C, months, passes=8) + daily
    return times.astype("datetime64[ms]"), usual_c, spread_k, _gains(len(times))


def _through_months(monthly: np.ndarray, months: np.ndarray, passes: int) -> np.ndarray:
    """A line through the middles of the months. Each further pass moves their means closer."""
    starts = np.flatnonzero(np.diff(months, prepend=-1))
    middles = (starts + np.append(starts[1:], len(months)) - 1) / 2
    middles = np.concatenate([[middles[-1] - len(months)], middles, [middles[0] + len(months)]])
    knots = np.zeros(12)
    hours = np.arange(len(months))
    line = np.zeros(len(months))
    for _ in range(passes):
        knots += monthly - np.bincount(months, line) / np.bincount(months)
        line = np.interp(hours, middles, knots[np.arange(-1, len(middles) - 1) % 12])
    return line


def _daily_cycle() -> np.ndarray:
    """Half a cosine up through the day and a slower half down, for each hour."""
    turns = np.interp(
        (np.arange(24) - COLDEST_HOUR) % 24, [0, WARMEST_HOUR - COLDEST_HOUR, 24], [0, 0.5, 1]
    )
    return np.asarray(-CYCLE_K / 2 * np.cos(2 * np.pi * turns))


def _gains(count: int) -> np.ndarray:
    """By frequency. They give white noise a stretched-exponential autocorrelation, and no seam."""
    hour, day = -np.log([AUTOCORRELATION[1], AUTOCORRELATION[24]])
    lags = np.minimum(np.arange(count), count - np.arange(count))
    correlation = np.exp(-np.minimum(hour * lags ** (np.log(day / hour) / np.log(24)), 50))
    weights = np.fft.irfft(np.sqrt(np.fft.rfft(correlation).real.clip(0)))
    return np.fft.rfft(weights[np.arange(-_REACH_H, _REACH_H + 1)], _fft_length(count))


def _fft_length(count: int) -> int:
    """A round one, as the hours of four years have a large prime factor, which is very slow."""
    return _FFT_BLOCK * math.ceil((count + 2 * _REACH_H) / _FFT_BLOCK)
