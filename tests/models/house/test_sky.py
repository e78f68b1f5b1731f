"""Sun, humidity and place: from files, plugins and the generator."""

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.prices.flat import Flat
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.run_weather import run_weather, weather_before
from eesim_plugins.house.surroundings.surroundings import Location, Surroundings
from eesim_plugins.house.weather.austin import Austin
from eesim_plugins.house.weather.files import File
from eesim_plugins.house.weather.sun import Place, Sunlight
from samples import EPW_HEADER, OUTSIDE, PLAIN, set_up, start

REAL = OUTSIDE / "data" / "weather"
HOUR = np.timedelta64(1, "h")
DAY = np.datetime64("2017-01-01", "ms")
TIMES = [f"2017-01-01 {hour:02}:00" for hour in range(24)]
NOON = [400 if hour == 12 else 0 for hour in range(24)]
RC = {"world.building": "rc", "world.start": "2017-01-01T01:00"}


def met(source, first=DAY + HOUR, hours=22, timezone=None, latitude=None, longitude=None):
    """A run's weather by time, and the notes on it."""
    outside = Surroundings(source, Flat(), None, timezone, Location(latitude, longitude, True))
    weather = run_weather([Stretch(first, 0, hours)], outside)
    light = weather.sunlight
    columns = {"level": light.level, "direct": light.direct, "diffuse": light.diffuse}
    table = pd.DataFrame(columns | {"dew": weather.dew_point_c}, weather.steady)
    return table, "\n".join([*outside.sky.sun_notes(), *outside.sky.humidity_notes()])


def table_file(write, columns, above="", **options):
    text = pd.DataFrame({"time": TIMES, "temp_c": 20, **columns}).to_csv(index=False)
    return File(path=write("weather.csv", above + text), **options)


def epw_file(write, by_hour):
    """`by_hour` has fields by position, for some of the hours from 1 to 24."""
    lines = []
    for hour in range(1, 25):
        fields = dict(enumerate([2017, 1, 1, hour, 0, "?", 20, 5, 50, *[0] * 26]))
        lines.append(",".join(map(str, (fields | by_hour.get(hour, {})).values())))
    return File(path=write("weather.epw", EPW_HEADER.format(per_hour=1) + "\n".join(lines)))


@pytest.mark.parametrize(
    "place", [Place(30.3, -97.7, -6), Place(-33.9, 151.2, 0), Place(70, 19, 1)]
)
def test_the_sun_is_where_pvlib_puts_it_and_lights_each_face_alike(place):
    pvlib = pytest.importorskip("pvlib")
    times = np.datetime64("1990-01-01") + np.arange(0, 400_000, 997) * HOUR
    utc = pd.DatetimeIndex(times - int(place.utc_offset_h) * HOUR, tz="UTC")
    sun = pvlib.solarposition.get_solarposition(utc, place.latitude, place.longitude)
    zenith, azimuth = np.radians([sun.zenith, sun.azimuth])
    expected = [np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith)]
    towards_sun = place.towards_sun(times)
    np.testing.assert_allclose(towards_sun, expected, atol=np.radians(0.03))

    sun = sun[towards_sun[2] > 0.1]
    towards_sun = towards_sun[:, towards_sun[2] > 0.1]
    level = np.linspace(50, 1150, len(sun)) * towards_sun[2]
    light = Sunlight.from_level(towards_sun, level)
    erbs = pvlib.irradiance.erbs(level, sun.zenith.to_numpy(), 93)  # the Earth at its mean distance
    np.testing.assert_allclose(light.diffuse, erbs["dhi"], rtol=0.02)
    faces = zip(light.on_facings(), (90, 90, 90, 90, 0), (0, 90, 180, 270, 0), strict=True)
    for found, tilt, facing in faces:
        total = pvlib.irradiance.get_total_irradiance(
            tilt, facing, sun.zenith, sun.azimuth, light.direct, level, light.diffuse, albedo=0.2
        )
        np.testing.assert_allclose(found, total.poa_global, atol=0.5)

    beam = Sunlight(towards_sun, np.ones(len(sun)), np.zeros(len(sun)))
    passing = pvlib.iam.ashrae(sun.zenith, 0.13) * towards_sun[2]
    np.testing.assert_allclose(beam.on_facings(0.13)[4] / 1.13, passing, atol=1e-3)


def test_an_epws_sunlight_came_in_the_hour_before_its_stamp_and_its_dew_point_after(write):
    found, notes = met(epw_file(write, {13: {7: 11, 13: 450, 14: 600, 15: 90}}))
    lit = found[found.level > 0]
    assert lit[["direct", "diffuse"]].to_numpy().tolist() == [[600, 90]]
    assert list(lit.index.hour) == [12]
    assert list(found.index.hour[found.dew == 11]) == [13]
    assert "latitude 30; longitude -97" in notes


def test_an_epws_missing_codes_are_never_readings(write):
    no_parts = {7: 99.9, 13: 300, 14: 9999, 15: 9999}
    nothing = no_parts | {8: 999, 13: 9999, 22: 99}
    hours = dict.fromkeys(range(9, 13), no_parts) | dict.fromkeys(range(13, 17), nothing)
    found, notes = met(epw_file(write, hours))
    assert list(found.level["2017-01-01 09:00":"2017-01-01 11:00"]) == pytest.approx([300] * 3)
    assert found.level["2017-01-01 12:00":"2017-01-01 15:00"].between(200, 600).all()
    assert found.dew["2017-01-01 10:00"] == pytest.approx(9.3, abs=0.05)  # 20 C at 50%
    assert found.dew["2017-01-01 14:00"] == 19
    assert "hours have no reading" in notes


@pytest.mark.parametrize(
    ("header", "options", "from_minute"),
    [
        ("sun_w_per_m2", {}, 720),
        ("GHI (W/m^2)", {"sun_stamps": "end"}, 660),
        ("shortwave_radiation (W/m²)", {}, 660),
        ("shortwave_radiation_instant (W/m²)", {}, 690),
        ("Pyranometer", {"sun_column": "pyranometer"}, 720),
    ],
)
def test_a_tables_sun_is_lined_up_as_its_source_means(header, options, from_minute, write):
    found, _ = met(table_file(write, {header: NOON}, **options), latitude=40)
    lit = np.flatnonzero(found.level > 0)
    minutes = (found.index[[lit[0], lit[-1] + 1]] - DAY) / np.timedelta64(1, "m")
    assert list(minutes) == [from_minute, from_minute + 60]
    assert list(found.level.iloc[lit]) == pytest.approx([400] * len(lit))


@pytest.mark.parametrize(
    ("columns", "options", "dew_c"),
    [
        ({"humidity_pct": 50}, {}, 9.3),
        ({"RH": 0.5}, {}, 9.3),
        ({"Relative Humidity": "50%"}, {}, 9.3),
        ({"dwpt": 7, "rhum": 50}, {}, 7),
        ({"dwpt": 7, "rhum": 50}, {"humidity_column": "rhum"}, 9.3),
        ({"dwpt": 7, "rhum": 50}, {"dew_point_column": "none"}, 9.3),
        ({"Dew point (°F)": 50}, {}, 10),
        ({"indoor_c": 21, "humidity": 50}, {}, 19),
        ({"indoor humidity": 90, "outdoor humidity": 50}, {}, 9.3),
        ({}, {}, 19),
    ],
)
def test_a_tables_humidity(columns, options, dew_c, write):
    found, notes = met(table_file(write, columns, **options), latitude=40)
    assert list(found.dew) == pytest.approx([dew_c] * 22, abs=0.05)
    assert ("humidity: estimated" in notes) == (dew_c == 19)


def test_an_overcast_sky_lets_a_quarter_of_the_sun_through(write):
    def total(**columns):
        found, notes = met(table_file(write, columns), latitude=40)
        assert "sun: estimated" in notes
        return found.level.sum()

    clear = total(cloud_pct=0)
    assert total(**{"TotCld (tenths)": 10}) == pytest.approx(clear / 4)
    assert total(HourlySkyConditions="FEW:02 20 OVC:08 50") == pytest.approx(clear / 4)
    assert total() == pytest.approx(0.75 * clear)


@pytest.mark.parametrize(
    ("above", "columns", "place"),
    [
        ("latitude,longitude,elevation\n48.25,7.5,285\n\n", {}, "latitude 48.25; longitude 7.5"),
        ("Lat: 33.9 S  Lon: 18.4 E\n", {}, "latitude -33.9; longitude 18.4"),
        ("", {"LATITUDE": 51.5}, "latitude 51.5; the sun is taken to be highest at about 12:00"),
    ],
)
def test_a_table_may_say_where_it_is_from(above, columns, place, write):
    assert place in met(table_file(write, columns, above))[1]


def test_the_sun_is_highest_at_the_houses_noon_when_the_file_is_in_utc(write):
    source = table_file(write, {}, timezone="UTC")
    found, _ = met(source, timezone="America/Chicago", latitude=30, longitude=-97.5)
    assert found.level.idxmax().hour == 18
    found, _ = met(source, timezone="America/Chicago", latitude=30)
    assert found.level.idxmax().hour in (17, 18)


@pytest.mark.parametrize(
    ("columns", "overrides", "message"),
    [
        ({}, {"world.latitude": False}, "Set world.latitude"),
        ({"GHI": [-999, *NOON[1:]]}, {}, "line 2, column 3 (GHI): -999 is out of range"),
        ({"GHI": np.divide(NOON, 1000)}, {}, "not in W/m2"),
        ({"GHI": np.roll(NOON, 10)}, {}, "100% of the weather's sunlight would come at night"),
        ({"rh": ["wet", *[50] * 23]}, {}, "'wet' is not a number"),
        ({"rh": 50, "humidity": 60}, {}, "Set humidity_column"),
        ({"dew point": 50}, {}, "often above the temperature"),
        ({}, {"world.longitude": 97, "world.timezone": "-06:00"}, "West is negative"),
    ],
)
def test_a_problem_with_the_sky_stops_only_a_building_that_uses_it(
    columns, overrides, message, write
):
    weather = {"kind": "file", "path": str(table_file(write, columns).path)}
    overrides = RC | {"world.weather": weather, "world.latitude": 40} | overrides
    with pytest.raises(eesim.InputError) as refusal:
        start(overrides=overrides)
    assert message in str(refusal.value)
    assert start(overrides=overrides | {"world.building": "one_mass"}).play().steps


def test_check_tells_of_estimates_and_of_a_damaged_epw(write, cli):
    def check(source, building):
        settings = RC | {"world.building": building, "world.latitude": 35}
        settings |= {"world.weather.kind": "file", "world.weather.path": source.path}
        return cli("check", PLAIN, *(f"--set={key}={value}" for key, value in settings.items()))

    told = " ".join(check(table_file(write, {}), "rc").stdout.split())
    assert "sun: estimated for average cloud" in told
    assert "humidity: estimated from each day's lowest" in told
    damaged = epw_file(write, {3: {14: "x"}})
    assert "line 11: The direct_w_per_m2, field 15, 'x'" in check(damaged, "rc").stderr
    assert check(damaged, "one_mass").exit_code == 0


def test_a_plugins_sky_is_checked_and_one_mass_never_asks_for_it():
    class Odd(eesim.Weather):
        def series(self):
            return eesim.Series(["2018-01-01"], [5], repeats=True)

        def sky(self):
            return eesim.Sky(latitude=50, cloud_pct=eesim.Series(["2018-01-01"], [300], True))

    assert start(overrides={"world.weather": Odd}).play().steps
    with pytest.raises(eesim.PluginError, match="300 as cloud_pct"):
        met(Odd())


def test_the_days_before_a_run_are_its_own_first_ones_if_the_record_has_none(write):
    outside = Surroundings(table_file(write, {"temp_c": np.arange(24) % 2}), Flat(), None, None)
    past = weather_before(Stretch(DAY + 20 * HOUR, 0, 2), outside, dark=True)
    assert list(past.time_h) == [-4, -3, -2, -1]
    assert list(past.outdoor_c) == [0, 1, 0, 1]


def generated_by_month():
    found, _ = met(set_up(Austin(years=10)), np.datetime64("2018-01-01", "ms"), 87_600)
    return found.groupby(found.index.month).mean()


def test_the_generator_has_austins_sun_and_humidity():
    """NREL's typical year has 190 W/m2 on the level, 182 of direct sun, and a dew point of 14.4."""
    months = generated_by_month()
    assert months.level.mean() == pytest.approx(190, rel=0.04)
    assert months.direct.mean() == pytest.approx(182, rel=0.1)
    assert months.dew.mean() == pytest.approx(14.4, abs=2.5)
    assert months.level[7] > 2 * months.level[1]
    assert months.dew[7] > months.dew[1] + 10


@pytest.mark.skipif(not REAL.is_dir(), reason="the real weather files are not distributed")
@pytest.mark.parametrize(
    ("name", "year", "above", "column"),
    [
        ("austin_tmy3.epw", 2018, 8, 13),
        ("greensboro_tmy3.csv", 2018, 2, 4),
        ("nsrdb_2017.csv", 2017, 3, 6),
    ],
)
def test_a_real_files_direct_and_diffuse_light_add_up_to_its_own_total(name, year, above, column):
    """They do so hour by hour only if the sun is in the right place at the right time."""
    stated = pd.read_csv(REAL / name, skiprows=above, header=None)[column].to_numpy()
    first = np.datetime64(f"{year}-01-01", "ms")
    level = met(File(path=REAL / name), first, 8760)[0].level.to_numpy()
    if len(stated) > 8760:  # each reading stands for the quarter hours on both sides of it
        level = (level[::2] + np.roll(level[1::2], 1)) / 2
    assert np.sqrt(np.mean((level - stated) ** 2)) < 4
