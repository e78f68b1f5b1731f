"""Reading a building's log."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.house_fit.machines import Machines
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.house_fit.steps import Steps
from eesim_plugins.house.logs import reading
from eesim_plugins.house.logs.log import Stage
from eesim_plugins.house.logs.options import LogFile

HEAT = Stage("heat", 1)
PLAIN = """\
time,indoor_c,outdoor_c,heat_kw
2024-01-20 00:00,20,-5,2
2024-01-20 00:30,21,-4,0
2024-01-20 01:00,22.5,-3,-1.5
"""
ECOBEE = """\
#,Thermostat,name,Hall
#,Start,date,2024-01-20

Date,Time,System Mode,Current Temp (F),Outdoor Temp (F),Cool Stage 1 (sec),Heat Stage 1 (sec),\
Heat Stage 2 (sec),Aux Heat 1 (sec),Fan (sec),Thermostat Temperature (F)
2024-01-20,00:00:00,compressorHeatStage2On,68,32,0,300,150,0,300,70,
2024-01-20,00:05:00,,,32,,,,,,,
2024-01-20,00:10:00,compressorHeatStage1On,69.8,23,0,75,0,30,75,70,
2024-01-20,00:15:00,compressorHeatOff,71.6,23,0,0,0,0,0,70,
"""


def read(text, **flags):
    Path("log.csv").write_text(text, encoding="utf-8")
    return reading.read_log(Path("log.csv"), LogFile.from_flags(**flags))


def hourly(start, stamps):
    rows = [f"{start} {stamp},{20 + row},5,1" for row, stamp in enumerate(stamps)]
    return "\n".join(["time,indoor_c,outdoor_c,heat_kw", *rows])


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (PLAIN, {}),
        (PLAIN.replace(",", ";").replace(".", ","), {}),
        ("My house\n\n" + PLAIN + PLAIN.split("\n", 2)[2], {}),
        ("\n".join(PLAIN.splitlines()[each] for each in (0, 3, 1, 2)), {}),
        ("Time,T_int,T_ext,heat (W)\n0,20,-5,2000\n1800,21,-4,0\n3600,22.5,-3,-1500", {}),
        ("time_h,Indoor (°F),outdoor_f,heat_kWh\n0,68,23,1\n.5,69.8,24.8,0\n1,72.5,26.6,-.75", {}),
        (
            "t_min,Ti,Ta,Th,Heat (kW),cool_kw\n0,20,-5,9,2,0\n30,21,-4,9,0,0\n60,22.5,-3,9,0,1.5",
            {},
        ),
        (
            "t,a,b,c\n0,20,-5,2\n30,21,-4,0\n60,22.5,-3,-1.5",
            {
                "time_unit": "min",
                "indoor_column": "a",
                "outdoor_column": "3",
                "heat_column": "c",
                "heat_unit": "kw",
            },
        ),
    ],
)
def test_one_log_in_many_layouts(text, flags):
    log = read(text, **flags)
    assert (np.diff(log.times) == np.timedelta64(30, "m")).all()
    assert log.indoor_c == pytest.approx([20, 21, 22.5])
    assert log.outdoor_c == pytest.approx([-5, -4, -3])
    assert log.metered
    assert log.use[HEAT] == pytest.approx([2, 0, -1.5])


def test_an_ecobee_export_gives_the_share_of_the_time_that_each_stage_ran():
    log = read(ECOBEE)
    assert log.indoor_c == pytest.approx([20, np.nan, 21, 22], nan_ok=True)
    assert log.outdoor_c == pytest.approx([0, 0, -5, -5])
    assert (log.metered, log.heat_pump) == (False, True)
    shares = {stage: use[[0, 2]].tolist() for stage, use in log.use.items()}
    assert shares[HEAT] == pytest.approx([1, 0.25])
    assert shares["heat", 2] == pytest.approx([0.5, 0])
    assert shares["backup", 1] == pytest.approx([0, 0.1])


def test_an_ecobee_export_may_be_in_celsius():
    text = ECOBEE.replace("(F)", "(C)").replace("69.8", "21").replace("71.6", "22")
    assert read(text.replace(",68,", ",20,")).indoor_c[[0, 2]].tolist() == [20, 21]


def test_stages_that_are_counted_apart_are_nested():
    assert read(ECOBEE.replace("0,300,150", "0,100,200")).use[HEAT][0] == pytest.approx(1)


def test_a_heat_pump_gives_less_in_the_cold_and_its_backup_does_not():
    log = read(ECOBEE)
    machines = Machines.of(log, Known(backup_kw=5))
    assert (machines.known_kw, machines.assumed) == ({"backup": 5}, None)
    output = machines.output({stage: np.ones(2) for stage in log.use}, np.array([8.3, -8.3]))
    assert output == pytest.approx(np.array([[1, 0.63], [1, 0.63], [1, 1]]))


def test_auxiliary_heat_alone_is_a_furnace():
    log = read("time_s,indoor_c,Aux Heat 1 (sec),Heat Stage 1 (sec)\n0,20,30,0\n300,20,0,0")
    machines = Machines.of(log, Known())
    assert (list(machines.stages), machines.heat_pump, machines.assumed) == ([HEAT], False, "heat")


@pytest.mark.parametrize(
    ("day", "stamps"),
    [
        ("2023-03-12", ["00:00", "01:00", "03:00", "04:00"]),
        ("2023-11-05", ["00:00", "01:00", "01:00", "02:00"]),
    ],
)
def test_a_zone_takes_out_the_jumps_of_daylight_saving(day, stamps):
    log = read(hourly(day, stamps), timezone="America/Chicago")
    assert (np.diff(log.times) == np.timedelta64(1, "h")).all()
    assert (log.indoor_c.tolist(), log.utc_offset_h) == ([20, 21, 22, 23], -6)


def test_with_no_zone_the_repeated_hour_is_a_gap():
    log = read(hourly("2023-11-05", [f"{hour:02}:00" for hour in (0, 1, *range(1, 24))]))
    assert np.flatnonzero(np.isnan(log.indoor_c)).tolist() == [1]


@pytest.mark.parametrize(
    ("timing", "means"), [("after", [2, 0]), ("before", [0, -1.5]), ("at", [1, -0.75])]
)
def test_a_rows_heat_may_come_after_before_or_at_its_time(timing, means):
    log = read(PLAIN)
    assert Steps.of(log).use(log, timing)[HEAT] == pytest.approx(means)


def test_quick_rows_are_averaged_and_a_long_gap_is_not_filled():
    minutes = np.append(np.arange(11), np.arange(60, 66))
    rows = pd.DataFrame({"time_s": 60 * minutes, "indoor_c": 20, "heat_kw": minutes})
    log = read(rows.to_csv(index=False))
    means = Steps.of(log).use(log, "after")[HEAT]
    assert means == pytest.approx([2, 7, *[np.nan] * 10, 62], nan_ok=True)


def test_a_rare_impossible_reading_is_a_gap_and_an_empty_cell_does_not_hide_the_unit():
    rows = pd.DataFrame({"time_s": 300 * np.arange(200), "indoor": 20.0, "heat_kw": 0.5})
    rows.loc[[3, 7], "indoor"] = -127, np.nan
    log = read(rows.to_csv(index=False))
    assert np.flatnonzero(log.indoor_c != 20).tolist() == [3, 7]
    assert np.isnan(log.indoor_c[3])


def counts(title, values):
    return "\n".join(
        [f"time_s,indoor_c,{title}", *(f"{300 * i},20,{v}" for i, v in enumerate(values))]
    )


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (PLAIN.replace("indoor_c", "x"), {}, "--indoor-column"),
        (PLAIN.replace("heat_kw", "x"), {}, "--heat-column"),
        (PLAIN.replace("heat_kw", "heat"), {}, "Give --heat-unit"),
        (PLAIN, {"heat_unit": "W"}, "Its unit is kW"),
        (PLAIN, {"heat_unit": "hp"}, "--heat-unit hp: It must be one of"),
        (PLAIN, {"heat_column": "outdoor_c"}, "two things"),
        (PLAIN.replace("22.5", "-99"), {}, "line 4.*--missing"),
        (PLAIN.replace("-1.5", "-999"), {}, "line 4.*--missing"),
        (PLAIN.replace("2024-01-20 00:30", ""), {}, "line 3: It has a reading and no time"),
        (PLAIN.replace("2024-01-20", "01/02/2024"), {}, "--day-first"),
        (PLAIN.replace("2024-01-20 00:30", "2042-01-20 00:30"), {}, "limit is 5 years"),
        (PLAIN + PLAIN.replace(",2", ",1"), {}, "several rooms"),
        ("time,indoor_c,heat_kw\n0,20,1\n15,20,1", {}, "--time-unit"),
        (counts("heat_s", [0, 900]), {}, "no run time"),
        (counts("heat_kwh", range(100, 130)), {}, "running total"),
        (hourly("2023-03-12", ["01:00", "02:00"]), {"timezone": "America/Chicago"}, "skip this"),
    ],
)
def test_a_wrong_or_ambiguous_log_gets_a_message(text, flags, cause):
    with pytest.raises(eesim.InputError, match=cause):
        read(text, **flags)


def test_a_log_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 2)
    with pytest.raises(eesim.InputError, match="limit of 2 rows"):
        read(PLAIN)


def test_a_run_of_eesim_is_a_log_as_a_folder_or_as_a_file():
    overrides = {"hours": 6, "replications": 2, "world.start": "2018-01-10T00:00"}
    steps = eesim.run(
        "household", agents=["thermostat"], overrides=overrides, out="out", jobs=1
    ).steps()
    steps.to_csv("steps.csv", index=False)
    steps.to_parquet("steps.parquet")
    wanted = steps[steps.replication == 1]
    for name in ("out", "steps.csv", "steps.parquet"):
        with pytest.raises(eesim.InputError, match="--where replication=0"):
            reading.read_log(Path(name), LogFile())
        log = reading.read_log(Path(name), LogFile(where=["replication=1"]))
        assert log.indoor_c == pytest.approx(wanted.indoor_c)
        assert log.use[HEAT] == pytest.approx(wanted.heat_kw)
        assert (log.times == wanted.time.to_numpy()).all()
        assert (log.timing, log.utc_offset_h) == ("after", -6)
