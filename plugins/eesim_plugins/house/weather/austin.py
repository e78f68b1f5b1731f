"""Synthetic weather with the statistics of Austin, Texas, in 2018 (standard time)."""

import math
from functools import lru_cache

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.sharing import read_only, shared_draw
from eesim_plugins.house.weather.sun import share_through

MONTHLY_MEAN_C = np.array([9.4, 13.0, 19.0, 19.3, 26.5, 29.4, 30.3, 30.6, 25.8, 20.5, 13.5, 11.5])
ANOMALY_SD_K = np.array([5.8, 5.8, 3.8, 3.8, 3.8, 2.2, 2.2, 2.2, 4.8, 4.8, 4.8, 5.8])
AUTOCORRELATION = {1: 0.978, 24: 0.53}
"""Of the anomaly, by lag in hours."""
COLDEST_HOUR = 6.5
WARMEST_HOUR = 15.0
CYCLE_K = 8.9
"""From trough to peak. With the anomaly on top, a day's range comes to the observed 10.6 K."""
MONTHLY_DEW_POINT_C = np.array([0.1, 8.5, 9.7, 10.1, 18.4, 21.1, 19.7, 19.4, 20.9, 16.0, 6.5, 4.0])
MONTHLY_SUN_SHARE = np.array([62, 66, 70, 64, 67, 74, 82, 77, 78, 69, 63, 68]) / 100
"""Of a clear sky's sun, in NREL's typical year."""
LATITUDE = 30.3
_BEHIND_CLOCK = 7.7
"""Degrees west of the meridian whose time its clock keeps."""
_CLOUD_SD_PCT = 45.0
"""Before the cover is cut off at a clear sky and an overcast one."""
_DEW_WEIGHTS = (0.9, 0.45, 0.45)
"""Of the temperature's anomaly, the cloud's, and one of its own, in the dew point's."""
_REACH_H = 1000
"""Further apart than this, one hour's noise adds less to another's anomaly than rounding does."""
_FFT_BLOCK = 4096


class Austin(eesim.Weather):
    """Hourly weather like Austin's, drawn anew for each replication."""

    years: int = Field(default=4, ge=1, le=100)
    """How many years to draw, from 2018. After them it repeats."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        self._timezone = context.world.timezone
        # A house on another clock still has its warmest hours in the afternoon.
        self._offset_h = -6.0 if self._timezone is None else None

    def series(self) -> eesim.Series:
        series, self._anomaly = _draw_temperatures(self._rng, self.years, self._offset_h)
        return series

    def sky(self) -> eesim.Sky:
        """Cloudy days and warm ones are humid."""
        times, _, spread_k, _ = _climate(self.years)
        usual_dew_c, usual_cloud_pct = _sky_climate(self.years)
        cloudiness, own = _draw_sky_anomalies(self._rng, self.years)
        dampness = np.dot(_DEW_WEIGHTS, [self._anomaly, cloudiness, own])
        zone = eesim.Zone.named(-6 if self._timezone is None else self._timezone)
        return eesim.Sky(
            latitude=LATITUDE,
            longitude=15 * zone.offsets_h(times[0])[0] - _BEHIND_CLOCK,
            cloud_pct=self._as_series((usual_cloud_pct + _CLOUD_SD_PCT * cloudiness).clip(0, 100)),
            dew_point_c=self._as_series(usual_dew_c + spread_k * dampness),
        )

    def _as_series(self, values: np.ndarray) -> eesim.Series:
        times = _climate(self.years)[0]
        return eesim.Series(times, values, repeats=True, utc_offset_h=self._offset_h)


@shared_draw
def _draw_temperatures(
    rng: np.random.Generator, years: int, offset_h: float | None
) -> tuple[eesim.Series, np.ndarray]:
    """With their anomaly."""
    times, usual_c, spread_k, _ = _climate(years)
    anomaly = _draw_anomaly(rng, years)
    outdoor_c = usual_c + spread_k * anomaly
    return eesim.Series(times, outdoor_c, repeats=True, utc_offset_h=offset_h), anomaly


@shared_draw
def _draw_sky_anomalies(rng: np.random.Generator, years: int) -> tuple[np.ndarray, np.ndarray]:
    return _draw_anomaly(rng, years), _draw_anomaly(rng, years)


def _draw_anomaly(rng: np.random.Generator, years: int) -> np.ndarray:
    """In standard deviations."""
    times, _, _, gains = _climate(years)
    white = np.pad(rng.standard_normal(len(times)), _REACH_H, "wrap")
    anomaly = np.fft.irfft(gains * np.fft.rfft(white, _fft_length(len(times))))
    return read_only(anomaly[2 * _REACH_H : len(white)])


@lru_cache(maxsize=2)
def _sky_climate(years: int) -> tuple[np.ndarray, np.ndarray]:
    """The usual dew point, and the cloud cover round which the sun comes to its usual share."""
    months = _climate(years)[0].astype("datetime64[M]").astype(int) % 12
    draws = np.linspace(-4, 4, 161)
    tried_pct = np.linspace(200, -100, 61)
    shares = share_through((tried_pct[:, None] + _CLOUD_SD_PCT * draws).clip(0, 100))
    mean_shares = np.average(shares, axis=1, weights=np.exp(-(draws**2) / 2))
    cloud_pct = np.interp(_through_months(MONTHLY_SUN_SHARE, months, 8), mean_shares, tried_pct)
    return _through_months(MONTHLY_DEW_POINT_C, months, passes=8), cloud_pct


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
