"""CSV and Parquet weather, as people have it."""

from datetime import datetime, timedelta
from functools import partial

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.weather.files import File
from samples import OUTSIDE, study, weather_from

REAL = OUTSIDE / "data" / "weather"
TIMES = [datetime(2021, 1, 12, 22) + timedelta(hours=hour) for hour in range(16)]
CELSIUS = [3.5, -2.0, 0.0, 12.5, 7.0, 8.5, -10.0, 1.0, 2.0, 3.0, 4.5, 5.0, 6.0, 7.5, 8.0, 9.0]


def table(header="time,temp_c", row="{t:%Y-%m-%d %H:%M},{c}", times=TIMES, values=CELSIUS):
    rows = [
        row.format(t=t, c=c, f=c * 1.8 + 32, k=c + 273.15)
        for t, c in zip(times, values, strict=True)
    ]
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


@pytest.fixture
def read(tmp_path):
    return partial(weather_from, tmp_path / "w.csv")


def hour_24(text):
    return text.replace("2021-01-13 00:00", "2021-01-12 24:00")


SAME = {
    "clean": table(),
    "windows": "\ufeff" + table().replace("\n", "\r\n"),
    "old mac": table().replace("\n", "\r"),
    "semicolons": table().replace(",", ";").replace(".", ","),
    "tabs": table().replace(",", "\t"),
    "spaces": table("date time temp_c").replace(",", "   "),
    "quoted": table('"time","temp_c"', '"{t:%Y-%m-%d %H:%M}","{c}"'),
    "titles": "Weather\nStation,Nowhere\nLatitude,30.5\nFrom,2021-01-12\n\n" + table(),
    "comments": "# from the roof\n" + table().replace("12.5\n", "12.5\n# new battery\n"),
    "footer": table() + "\nAverage,4.1\nSource: the roof\n",
    "empty rows": table().replace("12.5\n", "12.5\n\n,\n") + ",\n",
    "header twice": table().replace("12.5\n", "12.5\ntime,temp_c\n"),
    "units row": table("time,Temperature\n,°C"),
    "dashes for units": table("time,temp_c\n,-"),
    "units in cells": table("time,temperature", "{t},{f} °F"),
    "a note of two lines": table("time,temp_c,note", '{t},{c},"a\nb"'),
    "days and a time": table(
        "date,time,temp_c", "4420{t[0]},{t[1]}:00,{c}", [(t.day - 4, t.hour) for t in TIMES]
    ),
    "pandas series": table(",TemperatureC"),
    "room": table("time,room_temp_c,Outdoor RH,ambient_c", "{t},21,80,{c}"),
    "hhmm": table(
        "date,time,temp_c", "{t[0]:%Y-%m-%d},{t[1]},{c}", [(t, t.hour * 100) for t in TIMES]
    ),
    "periods": table(
        "date,hour,temp_c",
        "{t[0]:%Y-%m-%d,%H}-{t[1]:%H},{c}",
        [(t, t + timedelta(hours=1)) for t in TIMES],
    ),
    "parts and a time": table("Year,Month,Day,Time,Temp C", "{t:%Y,%m,%d,%H:%M},{c}"),
    "upper case": table().upper(),
    "index": table(",time,temp_c", "{t:%H},{t:%Y-%m-%d %H:%M},{c}"),
    "lookalikes": table("DewPoint (C),time,Dry Bulb (C),feels_like_temp", "1,{t},{c},2"),
    "fahrenheit": table("time,Temp (°F)", "{t},{f}"),
    "kelvin": table("time,t2m", "{t},{k}"),
    "iso": table(row="{t:%Y-%m-%dT%H:%M:%S.000},{c}"),
    "american": table(row="{t.month}/{t.day}/{t:%y %I:%M %p},{c}"),
    "british": table(row="{t:%d/%m/%Y %H:%M},{c}"),
    "german": table(row="{t:%d.%m.%Y %H:%M},{c}"),
    "named": table(row='"{t:%a, %d %b %Y %H:%M}",{c}'),
    "long": table(row='"{t:%B %d, %Y %I %p}",{c}'),
    "compact": table(row="{t:%Y%m%d%H},{c}"),
    "midnight left off": table().replace(" 00:00", ""),
    "hour 24": hour_24(table()),
    "apart": table("Date,Time,Temp C", "{t:%Y-%m-%d},{t:%H:%M},{c}"),
    "date with midnight": table("Date,Hour,Temp C", "{t:%Y-%m-%d} 00:00:00,{t.hour},{c}"),
    "five columns": table("Year,Month,Day,Hour,Minute,Temp C", "{t:%Y,%m,%d,%H},0,{c}"),
    "newest first": table(times=TIMES[::-1], values=CELSIUS[::-1]),
    "shuffled": table(times=TIMES[1::2] + TIMES[::2], values=CELSIUS[1::2] + CELSIUS[::2]),
    "repeats": table(times=TIMES + TIMES[:9], values=CELSIUS + CELSIUS[:9]),
    "spreadsheet days": table(row="{t:.5f},{c}", times=[44208 + (22 + h) / 24 for h in range(16)]),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_the_same(read, name):
    series = read(SAME[name])
    assert series.times.tolist() == TIMES
    assert series.values == pytest.approx(CELSIUS)
    assert (series.utc_offset_h, series.repeats) == (None, False)


def test_a_header_in_a_one_byte_encoding_still_gives_its_unit(read):
    assert read(SAME["fahrenheit"], "cp1252").values == pytest.approx(CELSIUS)


@pytest.mark.parametrize(
    ("text", "options", "offset_h"),
    [
        (table(row="{t}-06:00,{c}"), {}, -6),
        (table(row="{t:%Y%m%dT%H%M}+0530,{c}"), {}, 5.5),
        (table(row="{t}Z,{c}"), {}, 0),
        (table("time (UTC),temp_c"), {}, 0),
        (table("HourDK,HourUTC,temp_c", "{t:%Y-%m-%d %H}:30,{t},{c}"), {}, 0),
        (table("Datum,Tid (UTC),temp_c", "{t:%Y-%m-%d,%H:%M},{c}"), {}, 0),
        (table(row="{t} +0000 UTC,{c}"), {}, 0),
        (table("dt,temp_c", "{t},{c}", [1610488800 + 3600 * h for h in range(16)]), {}, 0),
        ("latitude,utc_offset_seconds,zone\n48.2,3600,CET\n\n" + table(), {}, 1),
        (table(row="{t} CST,{c}"), {"timezone": "America/Chicago"}, -6),
        (table(), {"timezone": -3}, -3),
    ],
)
def test_a_zone_is_taken_from_wherever_it_is_given(read, text, options, offset_h):
    series = read(text, **options)
    assert (series.times.tolist(), series.utc_offset_h) == (TIMES, offset_h)


@pytest.mark.parametrize("indexed", [False, True])
def test_parquet_keeps_its_zone(tmp_path, indexed):
    frame = pd.DataFrame({"when": pd.DatetimeIndex(TIMES, tz="Europe/Berlin"), "temp_c": CELSIUS})
    (frame.set_index("when") if indexed else frame).to_parquet(tmp_path / "w.parquet")
    series = File(path=tmp_path / "w.parquet").series()
    assert (series.times.tolist(), series.values.tolist()) == (TIMES, CELSIUS)
    assert (series.utc_offset_h, series.zone.name) == (1, "Europe/Berlin")


SOON = [time - timedelta(days=10) for time in TIMES]
STATIONS = table("time,station,temp_c", "{t},A,{c}") + table("", "{t},B,{c}1")
AMBIGUOUS = [
    (table("time,temp"), 'Set unit = "C" or "F"', {"unit": "C"}),
    (table("", "{t},{c}"), "Set unit", {"unit": "C"}),
    (table(row="{t:%d/%m/%Y %H:%M},{c}", times=SOON), "Set day_first", {"day_first": True}),
    (table("time,temp1_c,temp2_c", "{t},{c},0"), '"temp1_c", "temp2_c"', {"column": "temp1_c"}),
    (table("time,dew point C"), "Set column", {"column": 2}),
    (table("a,b,temp_c", "{t},{t},{c}"), "Set time_column", {"time_column": "b"}),
    (table("j,m,t,s,temp_c", "{t:%Y,%m,%d,%H},{c}"), "time_column", {"time_column": [1, 2, 3, 4]}),
    (STATIONS, 'where = { "station" = "A" }', {"where": {"Station": "a"}}),
    ("All times are UTC\n" + table(), "Set timezone", {"timezone": "UTC"}),
    ("# times in utc\n" + table(), "mentions utc", {"timezone": "UTC"}),
    (table("datetime_ept,temp_c"), "mentions EPT", {"timezone": -5}),
    (table("time,tz,temp_c", "{t},GMT,{c}"), "mentions GMT", {"timezone": 0}),
    ("id,utc_offset_seconds,x\n0,7200,a\n1,0,b\n" + table(), "mentions utc,", {"timezone": 0}),
    (table(row="{t} CST,{c}"), "mentions CST", {"timezone": -6}),
    (table() + "2021-01-13 14:00,-999\n", 'missing = ["-999"]', {"missing": ["-999"]}),
]


@pytest.mark.parametrize(("text", "message", "options"), AMBIGUOUS, ids=[a[1] for a in AMBIGUOUS])
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, message, options):
    with pytest.raises(eesim.InputError) as refusal:
        read(text)
    assert message in str(refusal.value)
    series = read(text, **options)
    assert series.values.tolist() == CELSIUS
    assert series.times.tolist() in (TIMES, SOON)


BAD = [
    (table().replace("12.5", "warm"), {}, "line 5, column 2 .*'warm' is not a number"),
    (table().replace("12.5", "12,5"), {}, "line 5: It has 3 cells"),
    (table().replace("2021-01-13 01:00", ""), {}, "line 5: The temperature 12.5 has no time"),
    (table().replace("13 01:00", "13 25:00"), {}, "line 5, column 1 .* no such time of day"),
    (table().replace("01-13 01:00", "02-30 01:00"), {}, "line 5, .* not a date that exists"),
    (table().replace("2021-01-12 22:00", "yesterday"), {}, "line 2, .* not a date and time"),
    (table().replace("01:00", "01:00Z"), {}, "line 2, .* no offset"),
    (table() + "2021-01-13 01:00,20\n", {}, "line 5: It has several readings .* line 18"),
    (table(row="{t:%Y-%m-%d %H:00-%H}:00,{c}"), {}, "no usable offset"),
    (
        table(row="{t:%y-%m-%d},{c}", times=[TIMES[0] + timedelta(d) for d in range(16)]),
        {},
        "year first",
    ),
    (table() + "\ntime,temp_max\n2021-01-12,9\n", {}, "line 19: A second table"),
    (table(), {"unit": "F"}, "Its unit is C, but unit says F"),
    (table("time (UTC),temp_c"), {"timezone": "Asia/Tokyo"}, "set world.timezone instead"),
    (table(), {"timezone": "Chicago"}, "no time zone 'Chicago'"),
    (table(), {"typical": True}, "all twelve months"),
    (STATIONS, {"where": {"station": "C"}}, "No row has 'C'. Choose from: A, B"),
    (table("time,temp_c,note", "{t},{c},x").replace("x", '"', 1), {}, "A quote opens a cell"),
    (table("time,temp", "{t},{c} C").replace("0.0 C", "32 F"), {}, "mixes C and F"),
    ("time,temp_c\n", {}, "no rows"),
    ("", {}, "no rows"),
]


@pytest.mark.parametrize(("text", "options", "message"), BAD, ids=[each[2] for each in BAD])
def test_a_bad_file_is_refused_with_its_line(read, text, options, message):
    with pytest.raises(eesim.InputError, match=message):
        read(text, **options)


def test_irregular_times_stay_and_near_repeats_are_averaged(read):
    times = [TIMES[0] + timedelta(minutes=m) for m in (0, 60, 68, 120, 120, 180, 360, 420)]
    series = read(table(times=times, values=[0, 1, 2, 3, 4, 5, 8, 9]))
    assert series.values.tolist() == [0, 1, 2, 3.5, 5, 6, 7, 8, 9]
    assert series.times[2] == np.datetime64(times[2])
    assert {"1 repeated times merged", "2 missing ones interpolated"} <= set(series.notes)


def test_noaas_tenths_are_not_taken_for_a_decimal_comma(read):
    rows = table("DATE,TMP", '{t},"{c:+05},5"', TIMES[:3], [17, 9999, -23])
    assert read(rows, unit="C").values == pytest.approx([1.7, -0.3, -2.3])


def test_local_standard_time_stays_standard_in_summer(read):
    july = [time.replace(month=7) for time in TIMES]
    series = read(table("Date/Time (LST),Temp (°C)", times=july), timezone="America/Toronto")
    assert (series.times.tolist(), series.utc_offset_h) == (july, -5)


def test_a_reading_after_a_long_gap_lasts_no_longer_than_the_others(read):
    assert read(table() + "2021-03-01 00:00,9\n").end == np.datetime64("2021-03-01T01:00")


def test_an_interval_that_changes_or_has_no_pattern_invents_few_readings(write, read):
    hours = [*range(0, 60, 6), *range(60, 110)]
    mixed = table(times=[TIMES[0] + timedelta(hours=h) for h in hours], values=[1] * len(hours))
    weather = {"kind": "file", "path": str(write("m.csv", mixed))}
    notes = study(overrides={"world.weather": weather, "world.start": "random"}).manifest
    assert "0 missing ones interpolated; no long gaps" in notes.variants["default"].notes[0]
    seconds = np.random.default_rng(0).exponential(600, 200).cumsum()
    times = [TIMES[0] + timedelta(seconds=each) for each in seconds]
    assert len(read(table(times=times, values=[1] * 200)).times) < 400


@pytest.mark.parametrize("first", [datetime(2023, 1, 1, 6), datetime(2023, 7, 15)])
def test_any_whole_year_can_be_made_typical(read, first):
    times = hourly(first, 8784)
    series = read(table(times=times, values=[time.day for time in times]), typical=True)
    assert not np.isnan(series.values).any()
    assert series.values.tolist() == [time.day for time in series.times.tolist()]


def test_a_year_of_mixed_months_in_utc_is_typical_on_another_clock_too(read):
    times = [
        time.replace(year=2004 + time.month % 3 * 4) for time in hourly(datetime(2017, 1, 1), 8760)
    ]
    text = table(row="{t}Z,{c}", times=times, values=[time.hour for time in times])
    series = read(text, timezone="America/Chicago")
    assert series.repeats
    assert series.values.tolist() == [(hour + 6) % 24 for hour in range(8760)]


def test_a_start_that_two_contexts_share_leaves_room_for_the_longer(write):
    weather = {"kind": "file", "path": str(write("w.csv", table()))}
    contexts = [{"hours": 1}, {"start": {"same_as": 0}, "hours": 14}]
    world = {"weather": weather, "start": "random", "contexts": contexts}
    assert set(study(overrides={"world": world, "replications": 6}).runs.status) == {"ok"}


def hourly(first, count):
    return [first + timedelta(hours=hour) for hour in range(count)]


def test_a_year_of_mixed_months_is_typical_and_a_real_one_only_if_asked(read):
    times = hourly(datetime(2017, 1, 1), 8760)
    values = np.random.default_rng(0).integers(-9, 30, 8760).tolist()
    stitched = [time.replace(year=1980 + time.month * 5 % 12) for time in times]
    for text, options in [(stitched, {}), (times, {"typical": True})]:
        series = read(table(times=text, values=values), **options)
        assert series.repeats
        assert series.at(np.array(times, "datetime64[ms]")).tolist() == values
    assert not read(table(times=times, values=values)).repeats


def test_weather_that_is_warmest_at_night_needs_its_zone(write):
    rng, hours = np.random.default_rng(0), np.arange(40 * 24)
    values = (5 * np.cos((hours - 21) / 24 * 2 * np.pi) + rng.normal(9, 3, 40).repeat(24)).round(1)
    text = table(times=hourly(datetime(2021, 1, 1), len(hours)), values=values)
    weather = {"kind": "file", "path": str(write("w.csv", text))}
    world = {"weather": weather, "start": "2021-01-02T00:00"}
    with pytest.raises(eesim.InputError, match=r"warmest at 21:00.*world.timezone"):
        study(overrides={"world": world})
    world |= {"weather": weather | {"timezone": "UTC"}, "timezone": "America/Chicago"}
    assert list(study(overrides={"world": world}).steps().outdoor_c) == list(values[30:42])


@pytest.mark.parametrize("typical", [False, True])
def test_a_long_gap_is_avoided_by_random_starts_and_refused_by_a_fixed_one(write, typical):
    count = 8760 if typical else 80
    kept = [*range(20), *range(count - 15, count)]
    times = hourly(datetime(2018, 1, 1), count)
    values = [hour % 30 if hour in kept else "" for hour in range(count)]
    rows = "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=True))
    weather = {"kind": "file", "path": str(write("w.csv", "time,temp_c\n" + rows))}
    world = {"weather": weather | {"typical": typical}, "start": "random"}
    results = study(["omni"], {"world": world, "replications": 20, "hours": 14})
    lived = (results.steps().time - datetime(2018, 1, 1)) // timedelta(hours=1) % count
    assert set(lived) <= set(kept)
    assert list(results.steps().outdoor_c) == list(lived % 30)
    assert results.runs.start_time.nunique() > 4
    with pytest.raises(eesim.InputError, match="long gap at 2018-01-01 20:00"):
        study(overrides={"world": world | {"start": "2018-01-01T09:00"}})
    with pytest.raises(eesim.InputError, match="with long gaps, which leaves no room for 36 h"):
        study(overrides={"world": world, "hours": 36})


def test_check_tells_what_it_understood_and_when_the_house_is_too_weak(cli, write):
    path = write("w.csv", SAME["fahrenheit"])
    sets = ["hours=3", "world.start=random", "world.capacity_kw=4.5"]
    sets.append(f"world.weather={{kind='file', path='{path}', timezone='Europe/Oslo'}}")
    told = cli("check", "quickstart", *(f"--set={s}" for s in [*sets, "world.ua_kw_per_k=0.25"]))
    for fact in [
        "2021-01-12 22:00 to 2021-01-13 14:00",
        "times from 'time', and temperature from 'Temp (°F)'",
        "16 of 16 rows have a reading",
        "first 3.500, mean 4.094, from -10.000 to 12.500 C, read in F",
        "clock of Europe/Oslo",
        "every 60 min",
        "no long gaps",
        "in 4 of the weather's 16 hours (4 too cold",  # it reaches 18 K, so those under 2 C
    ]:
        assert fact in told.stdout


@pytest.mark.skipif(not REAL.is_dir(), reason="the real weather files are not distributed")
@pytest.mark.parametrize(
    ("name", "options", "rows", "figures"),
    [
        ("austin_tmy3.epw", {}, 8760, (11.7, 20.5, -3.9, 38.9)),
        ("duluth_tmy3.epw", {}, 8760, (-5.2, 4.021, -30.6, 32.8)),
        ("boulder_2012_leap.epw", {}, 8784, (-5.6, 9.652, -14.9, 37.9)),
        ("guilford_30min.epw", {}, 17520, (0, 14.255, -7, 37)),
        ("greensboro_tmy3.csv", {}, 8760, (10, 14.422, -16.7, 35.6)),
        ("nsrdb_2017.csv", {}, 17520, (-8.4, 8.076, -27.7, 35)),
        ("open_meteo_2021.csv", {}, 8760, (3.3, 10.647, -9.9, 33.5)),
        ("austin_2018_meteostat.csv", {"unit": "C", "timezone": 0}, 8808, (-1, 20.705, -7.8, 42.8)),
        ("atlanta_noaa_lcd.csv", {"unit": "F"}, 1945, (4.444, 10.486, -4.444, 24.444)),
    ],
)
def test_a_real_file_has_its_known_figures_and_drives_a_run(name, options, rows, figures):
    weather = {"kind": "file", "path": str(REAL / name), **options}
    world = {"weather": weather, "start": "random"}
    if "timezone" in options:  # the file is in UTC, and Austin is not
        world["timezone"] = "America/Chicago"
    results = study(["omni"], {"world": world})
    told = results.manifest.variants["default"].notes[0]
    assert f"; {rows} of " in told
    assert "first {:.3f}, mean {:.3f}, from {:.3f} to {:.3f} C".format(*figures) in told
    assert len(results.steps()) == 12


@pytest.mark.skipif(not REAL.is_dir(), reason="the real weather files are not distributed")
def test_a_real_tmy3_table_agrees_with_pvlib():
    pvlib = pytest.importorskip("pvlib")
    frame, _ = pvlib.iotools.read_tmy3(REAL / "greensboro_tmy3.csv", coerce_year=2018)
    series = File(path=REAL / "greensboro_tmy3.csv").series()
    times = frame.index.tz_localize(None).to_numpy("datetime64[ms]")
    assert series.at(times).tolist() == frame.temp_air.tolist()
