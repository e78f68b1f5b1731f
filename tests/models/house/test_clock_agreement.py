"""Weather and prices that belong to another clock than the house's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.prices.flat import Flat
from eesim_plugins.house.surroundings.daily_cycle import daily_cycle
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.files import File
from samples import OUTSIDE, epw_text, start

CHICAGO = "America/Chicago"
ODD = Path(__file__).parents[1] / "files" / "odd"
REAL = OUTSIDE / "data" / "weather"


class Given(eesim.Weather):
    def series(self):
        return self.given


def wave(warmest_h, days=3, amplitude_k=5, every_h=1, first="2021-07-01T00", **place):
    hours = np.arange(0, 24 * days, every_h)
    values = 20 + amplitude_k * np.cos((hours - warmest_h) * np.pi / 12)
    return eesim.Series(np.datetime64(first) + hours.astype("timedelta64[h]"), values, **place)


def flat(**place):
    return wave(0, amplitude_k=0, **place)


def at(longitude, offset_h):
    return {"longitude": longitude, "utc_offset_h": offset_h, "zone": eesim.Zone.named(offset_h)}


def house(series, timezone):
    source = Given()
    source.given = series
    return Surroundings(source, Flat(), None, timezone)


CONTRADICTED = {
    "Tokyo's stamps": (wave(15, utc_offset_h=9), CHICAGO),
    "Tokyo's stamps, and no cycle": (flat(utc_offset_h=9), CHICAGO),
    "Tokyo in UTC": (wave(6, utc_offset_h=0), CHICAGO),
    "one day of it": (wave(6, days=1, utc_offset_h=0), CHICAGO),
    "a slight cycle": (wave(6, amplitude_k=1, utc_offset_h=0), CHICAGO),
    "every six hours": (wave(6, every_h=6, utc_offset_h=0), CHICAGO),
    "UTC that does not say so": (wave(21), CHICAGO),
    "the same, and no zone at all": (wave(21), None),
    "a house left on UTC": (wave(21, utc_offset_h=0), None),
    "London": (flat(**at(-0.2, 0)), CHICAGO),
    "Los Angeles": (wave(14, **at(-118, -8)), CHICAGO),
    "a longitude alone": (flat(longitude=139.7), CHICAGO),
    "a right place with wrong times": (wave(21, **at(-97, -6)), CHICAGO),
}


@pytest.mark.parametrize("name", CONTRADICTED)
def test_weather_from_another_clock_is_refused(name):
    with pytest.raises(eesim.InputError, match=r"Set world\.timezone"):
        house(*CONTRADICTED[name])


FITTING = {
    "Chicago in UTC": (wave(21, utc_offset_h=0), CHICAGO, 16),
    "Chicago with Tokyo's stamps": (wave(6, utc_offset_h=9), CHICAGO, 16),
    "the same with its longitude": (wave(6, **at(-88, 9)), CHICAGO, 16),
    "a longitude with no sign": (wave(15, **at(88, -6)), CHICAGO, 16),
    "the next zone": (wave(15, **at(-80, -5)), CHICAGO, 15),
    "Galicia": (wave(17, utc_offset_h=0, longitude=-8.5), "Europe/Madrid", 19),
    "Kashgar": (wave(19, **at(76, 8)), "Asia/Shanghai", 19),
    "Kashgar on Xinjiang's clock": (wave(17, **at(76, 6)), "Asia/Shanghai", 19),
    "Nome": (wave(17, **at(-165.4, -9)), "America/Nome", 18),
    "across the date line": (wave(14, **at(-157.4, 14)), "Pacific/Kiritimati", 14),
}


@pytest.mark.parametrize("name", FITTING)
def test_weather_that_fits_is_warmest_in_the_houses_afternoon(name):
    series, timezone, warmest_h = FITTING[name]
    outside = house(series, timezone)
    peak = outside.weather.times[[outside.weather.values.argmax()]]
    assert eesim.calendar(outside.clock.local(peak))["hour"] == warmest_h


@pytest.mark.parametrize("days", [1, 2, 3, 10, 60])
def test_weather_with_no_cycle_shows_none(days):
    rng = np.random.default_rng(0)
    times = flat(days=days).times
    hours = np.arange(len(times))
    shapes = [0 * hours, hours / 20, 9.0 * (hours > 13), 5 * np.sin(hours / 20)]
    shapes += [rng.normal(size=len(hours)) for _ in range(20)]
    shapes += [rng.normal(size=len(hours)).cumsum() / 2 for _ in range(20)]
    assert not any(daily_cycle(eesim.Series(times, values)).clear for values in shapes)


def test_the_cycle_is_found_under_a_trend():
    series = wave(3.5, first="2021-07-01T05")
    cycle = daily_cycle(eesim.Series(series.times, series.values + np.arange(72) / 3))
    assert (cycle.warmest_h, cycle.amplitude_k) == pytest.approx((8.5, 5))


def stamped(write, zone, title="temp_c"):
    times = pd.date_range("2018-03-04", periods=72, freq="h", tz=zone)
    frame = pd.DataFrame({"time": times, title: wave(15).values})
    return {"kind": "file", "path": str(write("f.csv", frame.to_csv(index=False)))}


@pytest.mark.parametrize("key", ["weather", "climate", "price"])
def test_a_file_from_tokyo_needs_tokyos_clock(write, key):
    source = stamped(write, "Asia/Tokyo", "$/kWh" if key == "price" else "temp_c")
    with pytest.raises(eesim.InputError, match=r"from UTC\+09:00.*Set world\.timezone"):
        start(overrides={"world": {key: source, "timezone": CHICAGO}})
    run = start(overrides={"world": {key: source, "timezone": "Asia/Tokyo"}})
    assert run.info.timezone == "Asia/Tokyo"


@pytest.mark.parametrize(
    "above",
    [
        "latitude,longitude,utc_offset_seconds\n34.0,-118.2,0\n\n",
        "Location: Latitude 34.0   Longitude -118.2\n",
        "Long (deg W):,118.2\n",
        "# lat=34.0 N, lon=118.2 W\n",
        "Longitude (decimal degrees):\t241.8\n",
    ],
)
def test_a_longitude_is_read_from_above_the_table(write, above):
    path = write("w.csv", above + "time,temp_c\n2021-01-01 00:00,1\n2021-01-01 01:00,1\n")
    assert File(path=path).series().longitude == pytest.approx(-118.2)


def test_an_epw_in_utc_is_placed_by_its_longitude(write):
    series = File(path=write("w.epw", epw_text([5] * 30).replace("-6.0", "0"))).series()
    assert house(series, CHICAGO).clock.zone.name == CHICAGO
    with pytest.raises(eesim.InputError, match=r"longitude -97.*world\.timezone"):
        house(series, None)


def test_solar_time_at_madrid_is_an_hour_behind_its_clock():
    outside = house(File(path=ODD / "nasa_power_solar_time.csv").series(), "Europe/Madrid")
    assert outside.clock.tell(outside.weather.start) == "2021-01-10 01:00"


@pytest.mark.skipif(not REAL.is_dir(), reason="the real weather files are not distributed")
@pytest.mark.parametrize(
    ("name", "options", "timezone"),
    [
        ("austin_tmy3.epw", {}, CHICAGO),
        ("open_meteo_2021.csv", {}, "Europe/Berlin"),
        ("atlanta_noaa_lcd.csv", {"unit": "F", "timezone": -5}, "America/New_York"),
    ],
)
def test_real_weather_fits_its_own_clock_and_not_tokyos(name, options, timezone):
    series = File(path=REAL / name, **options).series()
    assert house(series, timezone).clock.zone.name == timezone
    with pytest.raises(eesim.InputError, match=r"world\.timezone"):
        house(series, "Asia/Tokyo")
