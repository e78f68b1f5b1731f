from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.weather.files import File
from samples import OUTSIDE, epw_text, study, weather_from

REAL = OUTSIDE / "data" / "weather"
TEMPERATURES = np.random.default_rng(0).uniform(-20, 40, 8760).round(1).tolist()


@pytest.fixture
def read(tmp_path):
    return partial(weather_from, tmp_path / "w.epw")


def assert_agrees_with_pvlib(path, typical):
    series = File(path=path).series()
    pvlib = pytest.importorskip("pvlib")
    frame, header = pvlib.iotools.read_epw(path, coerce_year=2018 if typical else None)
    # pvlib labels a record by its hour's start. The reading is from the hour's end.
    times = (frame.index.tz_localize(None) + pd.Timedelta(hours=1)).to_numpy("datetime64[ms]")
    assert series.repeats == typical
    assert len(series.times) == len(frame)
    assert series.utc_offset_h == header["TZ"]
    np.testing.assert_array_equal(series.at(times), frame.temp_air)
    np.testing.assert_array_equal(series.at(times + np.timedelta64(59, "m")), frame.temp_air)


@pytest.mark.parametrize("stitched", [False, True])
def test_a_clean_file_agrees_with_pvlib(write, stitched):
    assert_agrees_with_pvlib(write("w.epw", epw_text(TEMPERATURES, stitched=stitched)), stitched)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real weather files are not distributed")
@pytest.mark.parametrize("name", ["austin_tmy3", "duluth_tmy3", "boulder_2012_leap"])
def test_a_real_file_agrees_with_pvlib(name):
    assert_agrees_with_pvlib(REAL / f"{name}.epw", typical="tmy" in name)


@pytest.mark.parametrize("last_minute", [0, 60])
@pytest.mark.parametrize("per_hour", [1, 2, 4])
def test_records_are_placed_at_the_ends_of_their_intervals(read, per_hour, last_minute):
    series = read(epw_text(TEMPERATURES[:48], per_hour=per_hour, last_minute=last_minute))
    minutes = (series.times - np.datetime64("2017-01-01")) / np.timedelta64(1, "m")
    assert minutes.tolist() == [60 / per_hour * n for n in range(1, 49)]
    assert series.values.tolist() == TEMPERATURES[:48]


def test_minutes_0_and_30_are_the_hours_start_and_middle(read):
    text = epw_text([1, 2, 3, 4], per_hour=2, last_minute=59)
    series = read(text.replace(",30,?", ",0,?").replace(",59,?", ",30,?"))
    assert series.times[:3].tolist() == [
        datetime(2017, 1, 1, *at) for at in ((0, 0), (0, 30), (1, 0))
    ]


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: text.replace("\n", "\r"), "utf-8"),
        (lambda text: text.replace("Nowhere", "São Tomé"), "latin-1"),
        (lambda text: text.replace("Nowhere", "Washington, D.C."), "utf-8"),
        (lambda text: text.replace("200.0\n", "200.0,,,,\n") + "\n,,,\n", "utf-8"),
        (lambda text: text.replace(",", ", "), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, change, encoding):
    series = read(change(epw_text(TEMPERATURES[:30])), encoding)
    assert series.values.tolist() == TEMPERATURES[:30]
    assert series.utc_offset_h == -6


def test_short_gaps_are_interpolated_and_counted(read):
    lines = epw_text([10, 99.9, 99.9, 16, "", 18, 0, 20]).splitlines(keepends=True)
    series = read("".join(lines[:-2] + lines[-1:]))
    assert series.values.tolist() == [10, 12, 14, 16, 17, 18, 19, 20]
    assert "4 missing ones interpolated" in series.notes


def test_a_gap_of_over_three_hours_is_left_open(read):
    series = read(epw_text([9, 10, *[99.9] * 4, 12, 13]))
    assert np.array_equal(series.values, [9, 10, np.nan, 12, 13], equal_nan=True)
    assert "long gaps: 1, of 4 h in all, the longest 4 h from 2017-01-01 03:00" in series.notes


def test_a_gap_at_a_typical_years_start_is_filled_from_its_end(read):
    series = read(epw_text([99.9, 12, *TEMPERATURES[2:-1], 10], stitched=True))
    assert series.values[:3].tolist() == [10, 11, 12]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (epw_text([10, "warm", 12]), "line 10: The temperature 'warm' is not a number"),
        (epw_text([10, -999, 12]), "line 10: The temperature -999"),
        (epw_text([10, 85, 12]), "line 10: The temperature 85"),
        (epw_text([10, "11,5", 12]), "line 10: It has 36 fields"),
        (epw_text([10, 11, 12])[:-58], "line 11: It has 7 fields"),
        (
            epw_text([10, 11, 12]).replace("1,1,3,0", "1,1,2,0"),
            "line 11: The hour 2 does not come after",
        ),
        (epw_text([10, 11, 12]).replace("1,1,1,0", "1,1,0,0"), "line 9: The hour 0"),
        (epw_text(TEMPERATURES[:5000], stitched=True), "cut short"),
        (epw_text([10, 11]).replace("2017,1,1,2,", "2017,2,30,2,"), "line 10: The day 30"),
        (epw_text([]), "no records"),
        ("time,temperature\n2018-01-01,4\n", "not an EPW file"),
        ("", "not an EPW file"),
    ],
    ids=lambda value: value[:30] if not value.startswith("LOC") else "",
)
def test_a_bad_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(eesim.InputError, match=f"w.epw: .*{message}"):
        read(text)


def test_a_typical_year_wraps_round_and_a_real_one_does_not(write):
    def run(stitched):
        path = write(f"{stitched}.epw", epw_text(TEMPERATURES, stitched=stitched))
        weather = {"kind": "file", "path": str(path)}
        return study(overrides={"world.weather": weather, "world.start": "2017-12-31T22:00"})

    assert run(True).steps().outdoor_c.tolist() == TEMPERATURES[-3:] + TEMPERATURES[:9]
    with pytest.raises(eesim.InputError, match="covers 2017-01-01 01:00 to 2018-01-01 01:00"):
        run(False)


def test_random_starts_stay_inside_a_short_record(write):
    weather = {"kind": "file", "path": str(write("w.epw", epw_text(TEMPERATURES[:14])))}
    results = study(
        overrides={"world.weather": weather, "world.start": "random", "replications": 20}
    )
    assert set(results.runs.start_time.dt.hour) == {1, 2, 3}


def test_utf_16_is_named_as_the_cause(read):
    with pytest.raises(eesim.InputError, match="UTF-16"):
        read(epw_text(TEMPERATURES[:30]), "utf-16")
