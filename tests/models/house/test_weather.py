import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.surroundings.climate import hourly_climate
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.sources import checked_series
from eesim_plugins.house.weather.austin import Austin
from eesim_plugins.house.weather.forecasts import Climate
from samples import set_up


def test_austin_has_austins_statistics():
    series = set_up(Austin(years=40)).series()
    weather = pd.Series(series.values, pd.DatetimeIndex(series.times))
    month, hour = weather.index.month, weather.index.hour
    observed = [9.4, 13.0, 19.0, 19.3, 26.5, 29.4, 30.3, 30.6, 25.8, 20.5, 13.5, 11.5]
    np.testing.assert_allclose(weather.groupby(month).mean(), observed, atol=0.8)
    days = weather.resample("D")
    assert (days.max() - days.min()).mean() == pytest.approx(10.6, abs=0.5)
    assert weather.groupby(hour).mean().idxmin() in (6, 7)
    assert weather.groupby(hour).mean().idxmax() == 15
    anomaly = weather - weather.groupby([month, weather.index.day, hour]).transform("mean")
    np.testing.assert_allclose(
        anomaly.groupby(month % 12 // 3).std(), [5.8, 3.8, 2.2, 4.8], atol=0.35
    )
    assert anomaly.autocorr(1) == pytest.approx(0.978, abs=0.002)
    assert anomaly.autocorr(24) == pytest.approx(0.53, abs=0.03)


def known_climate(hours):
    return 15 - 10 * np.cos(2 * np.pi * hours / 8766) + 4 * np.sin(2 * np.pi * hours / 24)


@pytest.mark.parametrize("lead_h", [0.25, 1, 6])
def test_the_forecast_recovers_a_known_process(lead_h):
    hours = np.arange(8766 * 4)
    anomaly = np.random.default_rng(0).normal(0, 0.5, len(hours))
    for hour in hours[1:]:
        anomaly[hour] += 0.9 * anomaly[hour - 1]
    times = np.datetime64("2018-01-01T00", "ms") + hours.astype("timedelta64[h]")
    kept = (hours < 3000) | (hours > 4000)
    forecast = Climate()
    forecast.fit(eesim.Series(times[kept], (known_climate(hours) + anomaly)[kept]))
    at = np.array([5, 3500, 7012])
    mean, sd = forecast(times[at], known_climate(at) + 3, lead_h)
    np.testing.assert_allclose(mean, known_climate(at + lead_h) + 3 * 0.9**lead_h, atol=0.15)
    np.testing.assert_allclose(sd, 0.5 * np.sqrt((1 - 0.81**lead_h) / 0.19), rtol=0.06)


def test_the_forecast_stays_sensible_across_a_missing_half_year():
    hours = np.arange(4380)
    noise = set_up(Austin(years=1)).series().values[:4380]
    times = np.datetime64("2018-01-01T00", "ms") + hours.astype("timedelta64[h]")
    forecast = Climate()
    forecast.fit(eesim.Series(times, noise))
    mean, sd = forecast(times + np.timedelta64(4380, "h"), np.array(20.0), 1000)
    assert mean.min() > -5
    assert mean.max() < 45
    assert np.isfinite(sd).all()


def test_the_climate_leaves_out_the_simulated_window_even_round_the_years_end():
    times = np.arange("2018", "2019", dtype="datetime64[h]")
    year = eesim.Series(times, np.arange(8760), repeats=True)
    lived = Stretch(np.datetime64("2025-12-31T14", "ms"), 0, 30)
    assert hourly_climate(year, [lived]).values.tolist() == list(range(20, 8750))
    most = hourly_climate(year, [Stretch(lived.start, 0, 5000)])
    assert len(most.values) == 8760
    assert "window included" in most.notes[0]


def test_a_repeating_year_stands_for_others_date_by_date():
    times = np.arange("2018", "2019", dtype="datetime64[D]")
    year = eesim.Series(times, np.arange(1, 366), repeats=True)
    asked = np.array(
        ["2024-02-29T12", "2024-03-01", "1999-12-31T23", "2019-01-01"], "datetime64[ms]"
    )
    assert year.at(asked).tolist() == [59, 60, 365, 1]


class Given(eesim.Weather):
    def series(self):
        return self.given


@pytest.mark.parametrize(
    ("hours", "value", "repeats", "message"),
    [
        ([0, 1, 2, 50, 51], 10, False, "no reading for 48 h after 2018-01-01 02:00"),
        (range(48), 10, True, "no reading for 8713 h"),
        (range(48), 283, False, "not Celsius"),
        ([0, 2, 1], 10, False, "increasing"),
    ],
)
def test_a_plugins_weather_that_would_mislead_is_refused(hours, value, repeats, message):
    source, times = Given(), np.datetime64("2018-01-01T00") + np.array(hours, "timedelta64[h]")
    source.given = eesim.Series(times, np.full(len(times), value), repeats)
    with pytest.raises(eesim.PluginError, match=message):
        checked_series(source)


@pytest.mark.parametrize("times", [pd.date_range("2018", periods=2, tz="Etc/GMT+6"), np.arange(2)])
def test_a_series_refuses_times_that_are_not_a_local_clocks(times):
    with pytest.raises(ValueError, match="no time zone"):
        eesim.Series(times, [1, 2])
