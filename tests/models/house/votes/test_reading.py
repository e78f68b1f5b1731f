"""Files of votes, as people keep them."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import eesim
from eesim_plugins.house.votes import reading
from eesim_plugins.house.votes import vote_file_arguments as flags
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.reading import read_votes
from eesim_plugins.house.votes.votes import REPLIES
from samples import OUTSIDE

REAL = OUTSIDE / "data" / "votes"
FLAGS = {f"--{name.replace('_', '-')}" for name in VoteFile.model_fields} | {"--month-first"}
PLAIN = {"person": ["a", "b", "c"], "indoor_c": [27, 23, 19], "vote": REPLIES}
C, S, W = REPLIES


def save(columns):
    """The columns of `PLAIN`, with these added or replaced. None removes one."""
    count = max((len(cells) for cells in columns.values() if cells), default=3)
    plain = {name: (list(cells) * count)[:count] for name, cells in PLAIN.items()}
    kept = {name: cells for name, cells in (plain | columns).items() if cells}
    with Path("votes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([kept, *zip(*kept.values(), strict=True)])


def read(content, **options):
    if isinstance(content, dict):
        save(content)
    else:
        Path("votes.csv").write_text(content, encoding="utf-8")
    return read_votes(Path("votes.csv"), VoteFile(**options))


def refusal(content, **options):
    """The message, which names only flags that exist, and no key of a scenario."""
    with pytest.raises(eesim.InputError) as caught:
        read(content, **options)
    message = str(caught.value)
    assert set(re.findall(r"--[a-z-]+", message)) <= FLAGS
    assert not re.search(r" = |time_(column|format|origin)|day_first", message)
    return message


def wishes(votes):
    return [REPLIES[each] for each in votes.vote]


def minutes(times):
    return times.astype("datetime64[m]").astype(str).tolist()


def noted(votes, text):
    return any(text in note for note in votes.notes)


# Columns


def test_the_usual_layout_needs_no_options_and_no_notes():
    votes = read(
        "person,time,indoor_c,outdoor_c,humidity_pct,vote\n"
        "007,2024-03-01T14:30:00+08:00,27.5,31,60,cooler\n"
        "7,2024-03-01T09:00:00+08:00,22,,,no change\n"
    )
    assert votes.person.tolist() == ["007", "7"]
    assert wishes(votes) == [C, S]
    assert votes.indoor_c.tolist() == [27.5, 22]
    np.testing.assert_array_equal(votes.outdoor_c, [31, np.nan])
    np.testing.assert_array_equal(votes.humidity_pct, [60, np.nan])
    assert minutes(votes.time) == ["2024-03-01T14:30", "2024-03-01T09:00"]
    assert minutes(votes.time_utc) == ["2024-03-01T06:30", "2024-03-01T01:00"]
    assert votes.notes == ()


def test_empty_columns_count_as_absent():
    votes = read({"time": [""] * 3, "outdoor_c": ["NA"] * 3, "humidity_pct": [""] * 3})
    assert votes.time is None
    assert np.isnan(votes.outdoor_c).all()
    assert votes.notes == ()


@pytest.mark.parametrize(
    "header",
    [
        "Vote,Indoor_C,Person",
        "Thermal preference,Air temperature (°C),Subject ID",
        "tc_preference,ta,userid",
        "Would you prefer to be...?,RoomTemp,participant",
    ],
)
def test_other_headers_are_found_in_any_order(header):
    votes = read(f"{header},light_preference,skin_temp\nWarmer,19,ann,Dimmer,33\n")
    assert (votes.person.tolist(), votes.indoor_c.tolist(), wishes(votes)) == (["ann"], [19], [W])


@pytest.mark.parametrize(
    ("columns", "asks"),
    [
        ({"person": None, "id": [1, 2, 3]}, '--person-column with one of: "indoor_c"'),
        ({"indoor_c": None, "ta": [20] * 3, "top": [21] * 3}, 'one of: "ta", "top"'),
        ({"indoor_c": None, "supply_temp": [14] * 3}, '--indoor-column with one of: "supply_temp"'),
        ({"indoor_c": None, "indoor": [11] * 3}, '--indoor-column with one of: "indoor"'),
        ({"vote": [""] * 3}, "(vote): It is empty"),
        ({"vote": None, "q1": [-1, 0, 1]}, "--vote-column"),
        ({"t_out": [1] * 3, "outside temp": [2] * 3}, 'one of: "t_out", "outside temp"'),
    ],
)
def test_a_doubtful_column_is_asked_for(columns, asks):
    assert asks in refusal(columns)


def test_a_doubtful_optional_column_is_only_noted():
    votes = read({"outdoor": [0, 0, 0], "birthday": ["1990-01-01"] * 3})
    assert np.isnan(votes.outdoor_c).all()
    assert votes.time is None
    assert noted(votes, '--outdoor-column: "outdoor"')
    assert noted(votes, '--time-column: "birthday"')


def test_flags_name_a_column_by_header_or_position_or_turn_it_off():
    text = "x,y,z,humidity\nann,21,warmer,-5\n"
    votes = read(text, person_column="X", indoor_column="2", vote_column=3, humidity_column="none")
    assert (votes.person.tolist(), votes.indoor_c.tolist(), wishes(votes)) == (["ann"], [21], [W])
    assert "Did you mean 'person'" in refusal({}, person_column="persn")
    assert "--indoor-column and --outdoor-column" in refusal({}, outdoor_column="indoor_c")


def test_a_preference_is_taken_over_a_sensation():
    votes = read({"vote": None, "thermal_sensation": [0, 0, 3], "thermal_preference": REPLIES})
    assert wishes(votes) == [C, S, W]
    assert noted(votes, 'not the sensations in "thermal_sensation"')


# Scales


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["COOLER", "NoChange", "no_change", "The same", "Prefer warmer"], [C, S, S, S, W]),
        (["a bit colder", "neutral", "+1 (much warmer)", "too hot"], [C, S, W, C]),
        (["Cold", "cool", "Slightly cool", "neutral"], [W, W, S, S]),
        (["slightly_warm", "warm", "HOT"], [S, C, C]),
        (["much too cool", "comfortably cool", "comfortable", "too warm"], [W, S, S, C]),
    ],
)
def test_words(cells, expected):
    assert wishes(read({"vote": cells})) == expected


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        (["cooler", "cooler", "warm"], "line 4, column 3 (vote): 'warm' is not a preference"),
        (["warm", "no change", "cool"], "line 3, column 3 (vote): 'no change' is not a sensation"),
        (["cooler", "not warmer", "x"], "line 3, column 3 (vote): 'not warmer' is not a vote"),
        (["cooler", "warmer", "1"], "line 4, column 3 (vote): '1' is not a vote"),
        (["-1", "warmer", "1"], "line 3, column 3 (vote): 'warmer' is not a number"),
    ],
)
def test_a_wrong_word_is_refused_with_its_line(cells, says):
    assert says in refusal({"vote": cells})


def test_words_that_contradict_their_header_are_asked_about():
    columns = {"vote": None, "preference": ["warm", "neutral", "cool"]}
    assert "--scale sensation" in refusal(columns)
    assert "--scale says preference" in refusal(columns, scale="preference")
    assert wishes(read(columns, scale="sensation")) == [C, S, W]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("vote", [-1, 0, 1]),
        ("vote", [1, 2, 3]),
        ("vote", [-3, 0, 3]),
        ("vote", [9, 10, 11]),
        ("thermal", [9, 10, 11]),
        ("thermal_preference", [-1, 0, 1]),
        ("tsv", [-1, 0, 1]),
        ("tsv", [1, 4, 7]),
    ],
)
def test_numbers_of_unsure_direction_are_asked_about(header, cells):
    assert "--scale" in refusal({"vote": None} | {header: cells})


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ([-1, 0, "+1"], {"scale": "preference"}, [C, S, W]),
        ([-1, 0, 1], {"scale": "reverse-preference"}, [W, S, C]),
        ([-1, 0, 1], {"scale": "sensation"}, [W, S, C]),
        ([1, 2, 3], {"scale": "preference"}, [C, S, W]),
        ([-2, -1, 0, 1, 2], {"scale": "preference"}, [C, C, S, W, W]),
        (range(-3, 4), {"scale": "sensation"}, [W, W, S, S, S, C, C]),
        (range(1, 8), {"scale": "sensation"}, [W, W, S, S, S, C, C]),
        ([-1.6, -1.5, 0.2, 1.5, 1.6], {"scale": "sensation"}, [W, S, S, S, C]),
        (range(1, 6), {"scale": "reverse-preference", "neutral": 3}, [W, W, S, C, C]),
        (["9.0", "10.0", "11.0"], {"scale": "cozie"}, [W, S, C]),
        ([9, 10, 11, 12], {"scale": "cozie-later"}, [S, W, C]),
    ],
)
def test_numbers(cells, options, expected):
    assert wishes(read({"vote": cells}, **options)) == expected


def test_a_header_settles_signed_sensations_and_the_notes_say_how():
    votes = read({"vote": None, "Thermal sensation": [-3, -2, -1, 0, 1, 2]})
    assert wishes(votes) == [W, W, S, S, S, C]
    assert noted(votes, "slightly warm count as no change")
    assert noted(votes, "2 as cooler, -1 to 1 as no change, -3 to -2 as warmer")


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        ([1, 2, 3, 4, 5], "--neutral"),
        ([0, 1, 2], "--neutral"),
        ([1, 2, 3, 7], "--neutral"),
        ([1, 2, 3, -1], "--neutral"),
        ([-1, 0, 99], "line 4"),
        ([-1, 0, 5], "line 4"),
    ],
)
def test_a_scale_with_no_clear_middle_or_a_stray_number_is_refused(cells, says):
    assert says in refusal({"vote": cells}, scale="sensation")


# Measurements


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("indoor_f", [77, 68], {}),
        ("Room temperature (°F)", [77, 68], {}),
        ("temp", ["77°F", "68 F"], {}),
        ("temp", ["77°", "68°"], {}),
        ("temp", [77, 68], {"unit": "F"}),
    ],
)
def test_fahrenheit_indoors_settles_outdoors(header, cells, options):
    votes = read({"indoor_c": None, header: cells, "outdoor_temp": [32, 14]}, **options)
    assert votes.indoor_c == pytest.approx([25, 20])
    assert votes.outdoor_c == pytest.approx([0, -10])


def test_each_header_keeps_its_own_unit():
    votes = read({"indoor_c": None, "indoor_f": [77, 68], "outdoor_c": [32, 14]})
    assert votes.outdoor_c.tolist() == [32, 14]


@pytest.mark.parametrize(
    ("columns", "options", "says"),
    [
        ({"indoor_c": [21, -999, 22]}, {}, "line 3, column 2 (indoor_c): '-999' in C is no indoor"),
        ({"indoor_c": [21, 22, 0]}, {}, "line 4"),
        ({"indoor_c": [70, 72, 75]}, {}, "the unit that its header"),
        ({"outdoor_c": [5, 5, 99.9]}, {}, "line 4"),
        ({"humidity_pct": [50, 0.5, 60]}, {}, "line 3"),
        ({"indoor_c": None, "temp": [72, 22, 75]}, {}, "line 3"),
        ({"indoor_c": None, "temp": [44, 48, 50]}, {}, "--unit"),
        ({"indoor_c": None, "temp": ["72F", "40C"]}, {}, "mixes C and F"),
        ({}, {"unit": "F"}, "Its unit is C, but --unit says F"),
    ],
)
def test_impossible_readings_are_refused(columns, options, says):
    assert says in refusal(columns, **options)


def test_a_mark_for_a_gap_takes_no_vote_or_id():
    columns = {"person": [99, 0, 1, 1], "indoor_c": [20, 21, 0, 99]}
    assert read(columns, missing=["0", "99"]).person.tolist() == ["99", "0"]
    numeric = columns | {"vote": [1, 0, -1, -1]}
    assert "'0' could be a vote" in refusal(numeric, missing=["0", "99"], scale="preference")


@pytest.mark.parametrize("cells", [[0.4, 0.55], ["40%", "55 %"]])
def test_humidity(cells):
    assert read({"RH": cells}).humidity_pct == pytest.approx([40, 55])


def test_decimal_commas():
    assert read("person;indoor_c;vote\na;21,5;warmer\n").indoor_c.tolist() == [21.5]
    doubtful = "person;indoor_c;vote\na;21,125;warmer\n"
    assert 'give --decimal ","' in refusal(doubtful)
    assert read(doubtful, decimal=",").indoor_c.tolist() == [21.125]


# Times


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"date": ["2024-03-01", "2024-03-02"]}, ["2024-03-01T12:00", "2024-03-02T12:00"]),
        ({"time": ["2024-03-01", "2024-03-02 00:00", "2024-03-02 08:00"]},
         ["2024-03-01T12:00", "2024-03-02T00:00", "2024-03-02T08:00"]),
        ({"Date": ["13/03/2024"], "Time": ["2:30 PM"]}, ["2024-03-13T14:30"]),
        ({"date": ["2024-03-01"], "timestamp": ["2024-03-01 09:00"]}, ["2024-03-01T09:00"]),
        ({"timestamp": [1709303400]}, ["2024-03-01T14:30"]),
    ],
)  # fmt: skip
def test_times(columns, expected):
    assert minutes(read(columns).time) == expected


def test_people_may_have_many_offsets():
    offsets = ["+08:00", "+05:30", "Z", "-05:00", "-07:00"]
    votes = read({"time": [f"2024-03-01T12:00:00{each}" for each in offsets]})
    assert set(minutes(votes.time)) == {"2024-03-01T12:00"}
    hours = ["04:00", "06:30", "12:00", "17:00", "19:00"]
    assert minutes(votes.time_utc) == [f"2024-03-01T{each}" for each in hours]


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        (["01/02/2024"], "--day-first or --month-first"),
        (["2024-03-01", "soon", "2024-03-02"], "line 3"),
        ([0, 15, 30], "--time-column none"),
        (["24-03-01", "24-03-02", "24-03-03"], "--time-column none"),
        ([f"2024-03-01 {hour:02}:00-{hour + 1:02}:00" for hour in range(8, 13)], "offset"),
    ],
)
def test_unreadable_times_name_a_flag(cells, says):
    assert says in refusal({"time": cells})
    assert read({"time": cells}, time_column="none").time is None


def test_day_first():
    assert minutes(read({"time": ["01/02/2024"]}, day_first=True).time) == ["2024-02-01T12:00"]


def test_a_few_votes_with_no_time_go_and_many_take_the_times():
    times = [f"2024-03-01 10:{minute:02}" for minute in range(30)]
    few = read({"time": [*times, ""]})
    assert minutes(few.time) == [each.replace(" ", "T") for each in times]
    assert noted(few, "1 row is left out for having no time, first at line 32")
    many = read({"time": [*times, *[""] * 10]})
    assert (len(many), many.time) == (40, None)
    assert noted(many, "missing from 10 of 40")


@pytest.mark.parametrize(
    ("time", "kept"),
    [("", 3), ("2024-03-01", 3), ("2024-03-01 09:15", 3), ("2024-03-01 09:15:07", 2)],
)
def test_like_rows_are_one_vote_only_if_timed_to_the_second(time, kept):
    rows = f"a,{time},21,warmer\n" * 2 + f"a,{time.replace('09:', '10:')},22,warmer\n"
    assert len(read("person,time,indoor_c,vote\n" + rows)) == kept


# Cozie

APPLE = """\
,index,id_participant,id_experiment,ts_wrist_temperature,ws_timestamp_start,q_thermal,q_location,temp
0,2024-03-01 01:00:00.120000+00:00,p1,x,35.2,,,,
1,2024-03-01 02:00:07.500000+00:00,p1,x,,2024-03-01T01:59:50.000Z,No Change,Indoor - Office,24
2,2024-03-01 03:00:09+00:00,p1,x,,2024-03-01T02:59:50.000Z,Cooler,Outdoor,24.5
3,2024-03-01 23:00:01+00:00,p2,x,,2024-03-01T22:59:50.000Z,Warmer,Indoor - Home,21
4,2024-03-02 02:00:01+00:00,p2,x,,2024-03-02T01:59:50.000Z,Warmer,Indoor - Home,
"""


def test_cozie_for_apple():
    votes = read(APPLE)
    assert (votes.person.tolist(), wishes(votes)) == (["p1", "p2"], [S, W])
    assert votes.indoor_c.tolist() == [24, 21]
    for reason in ("having no vote", "being cast outdoors", "having no indoor temperature"):
        assert noted(votes, f"1 row is left out for {reason}")
    assert noted(votes, "give --timezone")


def test_a_zone_gives_local_days():
    votes = read(APPLE, timezone="Asia/Singapore")
    assert minutes(votes.time) == ["2024-03-01T10:00", "2024-03-02T07:00"]
    assert minutes(votes.time_utc) == ["2024-03-01T02:00", "2024-03-01T23:00"]
    assert "--timezone Mars" in refusal(APPLE, timezone="Mars")


def test_a_wrist_is_not_the_room():
    unmerged = "".join(line.rpartition(",")[0] + "\n" for line in APPLE.splitlines())
    assert "Cozie does not measure it" in refusal(unmerged)


def test_cozie_for_fitbit():
    votes = read(
        "user_id,comfort,thermal_cozie,indoorOutdoor,temperature_sensing\n"
        "a,9,9.0,11,20\na,10,10.0,11,24\na,9,11.0,11,28\na,9,11.0,10,28\n"
    )
    assert wishes(votes) == [W, S, C]


# Whole files


def test_joined_exports_repeat_their_header():
    assert wishes(read("person,indoor_c,vote\na,21,warmer\n" * 2)) == [W, W]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "empty"),
        ("person,indoor_c,vote\n", "no votes"),
        ("a,21,warmer\nb,25,cooler\n", "no header"),
        ("person,indoor_c,vote\na,,warmer\nb,25,\n", "No vote can be used"),
        ("person,indoor_c,vote\na,21,warmer\n#b,25,cooler\n", "Remove the line"),
    ],
)
def test_a_file_with_nothing_to_read_is_refused(text, says):
    assert says in refusal(text)


def test_an_absent_file_is_refused():
    with pytest.raises(eesim.InputError, match="cannot be read"):
        read_votes(Path("absent.csv"), VoteFile())


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ROWS"])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(reading, limit, 2)
    assert "over the limit" in refusal({})


def test_parquet():
    times = pd.date_range("2024-03-01 09:00", periods=3, freq="h", tz="Asia/Singapore")
    pd.DataFrame(PLAIN, index=times).to_parquet("votes.parquet")
    votes = read_votes(Path("votes.parquet"), VoteFile())
    assert (wishes(votes), votes.indoor_c.tolist()) == ([C, S, W], [27, 23, 19])
    assert minutes(votes.time_utc)[0] == "2024-03-01T01:00"


def test_every_option_has_a_flag():
    app = typer.Typer()
    seen = []

    @app.command()
    def command(
        path: flags.VotesPath,
        person_column: flags.PersonColumn = None,
        vote_column: flags.VoteColumn = None,
        indoor_column: flags.IndoorColumn = None,
        outdoor_column: flags.OutdoorColumn = None,
        humidity_column: flags.HumidityColumn = None,
        time_column: flags.TimeColumn = None,
        unit: flags.Unit = None,
        scale: flags.Scale = None,
        neutral: flags.Neutral = None,
        timezone: flags.Timezone = None,
        day_first: flags.DayFirst = None,
        decimal: flags.Decimal = None,
        missing: flags.Missing = None,
    ):
        given = locals()
        seen.append(VoteFile.from_flags(**{name: given[name] for name in VoteFile.model_fields}))

    assert set(re.findall(r"--[a-z-]+", CliRunner().invoke(app, "--help").output)) >= FLAGS
    CliRunner().invoke(app, "votes.csv --unit f --month-first --missing -999 --time-column 2")
    assert seen == [VoteFile(unit="F", day_first=False, missing=["-999"], time_column=["2"])]
    with pytest.raises(eesim.InputError, match=r"--scale up: .*'sensation'"):
        VoteFile.from_flags(scale="up")


@pytest.mark.skipif(not REAL.exists(), reason="needs other people's data")
@pytest.mark.parametrize("name", ["smc", "dorn", "cresh", "pakistan"])
def test_real_votes_are_as_pandas_reads_them(name):
    path = REAL / f"{name}.csv"
    votes = read_votes(path, VoteFile())
    frame = pd.read_csv(path)
    assert votes.person.tolist() == frame.person.tolist()
    assert wishes(votes) == frame.vote.tolist()
    for column in ("indoor_c", "outdoor_c", "humidity_pct"):
        np.testing.assert_allclose(getattr(votes, column), frame[column])
    assert (votes.time is None) == frame.time.isna().all()
