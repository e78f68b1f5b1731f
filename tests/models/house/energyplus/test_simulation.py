"""The real engine. Each start of it takes a third of a second, so a test checks several things."""

import gc
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import eesim
from eesim_plugins.house.buildings.energyplus import building
from samples import EXAMPLES, epw_text

pytest.importorskip("pyenergyplus")

CABIN = (EXAMPLES / "cabin.idf").read_text()
WINTER = {"world.start": "2018-01-16T00:00:00", "hours": 6}
PLAIN_ENGINE = """
from pyenergyplus.api import EnergyPlusAPI
api = EnergyPlusAPI()
api.runtime.run_energyplus(api.state_manager.new_state(), ["-w", "in.epw", "in.idf"])
"""


def engines():
    children = [each for each in psutil.Process().children(True) if each.status() != "zombie"]
    return [each for each in children if "engine_process.py" in " ".join(each.cmdline())]


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Where the engine's folders go. Every test must leave no folder and no process."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.glob("eesim-energyplus-*"))
    assert not engines()


@pytest.fixture
def inputs(monkeypatch):
    """The IDF and the weather file of each start."""
    given = []
    engine = building.Engine

    def recording(idf, epw, *others):
        given.append((idf, epw))
        return engine(idf, epw, *others)

    monkeypatch.setattr(building, "Engine", recording)
    return given


def start(overrides, agent="thermostat"):
    steady = {"user.override": False, "world.indoor_c": 20, "world.timezone": "-06:00"}
    return eesim.start("household-energyplus", agent, overrides=steady | overrides)


def hold(run, setpoints_c):
    """To the run's end, with both setpoints at each value in turn."""
    for each in np.resize(setpoints_c, run.info.timing.steps - run.step):
        run.act(eesim.Setpoints(each, each))
    return pd.DataFrame([dict(step.columns) for step in run.books.steps])


def on_its_own(idf, epw, outputs, python):
    """Some hourly outputs of the engine when it runs by itself, read from its own file."""
    idf = re.sub("OutputControl:Files.*", "", idf)
    for name in outputs:
        idf += f"Output:{'Meter' if ':' in name else 'Variable,*'},{name},Hourly;"
    Path("in.idf").write_text(idf)
    Path("in.epw").write_text(epw)
    python("-c", PLAIN_ENGINE)
    names, _, values = Path("eplusout.eso").read_text().partition("End of Data Dictionary")
    codes = [re.search(rf"^(\d+),1,(.*,)?{name} \[", names, re.MULTILINE)[1] for name in outputs]
    return [np.array(re.findall(rf"^{code},(.*)", values, re.MULTILINE), float) for code in codes]


def test_the_trace_has_the_engines_own_meters_and_weather_over_new_year(inputs, python):
    setpoints_c = np.resize([17, 25, 25, 16, 21], 48)
    overrides = {"world.start": "2018-12-31T00:00:00", "hours": 48, "world.capacity_kw": 5}
    steps = hold(start(overrides | {"world.backup_lockout_c": 15}), setpoints_c)

    year_c = np.full(8760, 20)
    year_c[np.arange(-24, 24)] = setpoints_c
    Path("year.csv").write_text("\n".join(map(str, year_c)))
    [(idf, epw)] = inputs
    from_file = r"Schedule:File,\1,,year.csv,1,0,8760;"
    idf = re.sub(r"Schedule:Constant,(eesim \w+ing),.*", from_file, idf)
    outputs = ["Electricity:HVAC", "Site Outdoor Air Drybulb Temperature"]
    outputs += [f"Zone Air System Sensible {mode} Energy" for mode in ("Heating", "Cooling")]
    used_j, outdoor_c, added_j, removed_j = on_its_own(idf, epw, outputs, python)

    assert steps.heat_kw.min() < -1
    assert steps.energy_kwh.max() > 5  # so the backup ran
    assert steps.energy_kwh.sum() == pytest.approx(used_j[24:].sum() / 3.6e6, rel=1e-4)
    np.testing.assert_allclose(steps.energy_kwh, used_j[24:] / 3.6e6, atol=0.005)
    np.testing.assert_allclose(steps.heat_kw, (added_j - removed_j)[24:] / 3.6e6, atol=0.005)
    np.testing.assert_allclose(steps.outdoor_c, outdoor_c[24:], atol=1e-3)


def test_after_a_jump_to_a_leap_day_the_weather_and_the_sun_are_that_days(inputs, python):
    import pvlib

    contexts = [
        {"start": "2018-07-01T13:07:00", "hours": 2},
        {"start": "2020-02-28T22:00:00", "hours": 30},
    ]
    run = start({"world.contexts": contexts, "hours": 31.6})
    steps = hold(run, 21)
    assert len(inputs) == 2
    np.testing.assert_allclose(steps.indoor_c[1:], 21, atol=0.01)

    outputs = ["Outdoor Air Drybulb Temperature", "Solar Altitude Angle"]
    outputs += ["Diffuse Solar Radiation Rate per Area", "Outdoor Air Dewpoint Temperature"]
    found = on_its_own(*inputs[1], [f"Site {name}" for name in outputs], python)
    outdoor_c, altitude, diffuse, dew_point_c = (each[22:51] for each in found)
    weather = run.parts[0].world.building._site.weather
    later = weather.time_h.searchsorted(np.arange(2, 31))
    np.testing.assert_allclose(outdoor_c, steps.outdoor_c[2:31], atol=1e-3)
    # The engine drops the light of a timestep that ends after sunset.
    np.testing.assert_allclose(diffuse[:19], weather.sunlight.diffuse[later][:19], atol=5)
    np.testing.assert_allclose(dew_point_c, weather.dew_point_c[later], atol=0.5)
    # The engine takes the sun at the end of each quarter of an hour.
    times = pd.date_range("2020-02-29 08:37:30-06:00", periods=8, freq="h")
    place = weather.place
    expected = pvlib.solarposition.get_solarposition(times, place.latitude, place.longitude)
    np.testing.assert_allclose(altitude[10:18], expected.elevation, atol=1)


@pytest.mark.parametrize(
    ("equipment", "cop"),
    [({"heat_pump": False, "cop": 4}, 4), ({"pump_lockout_c": 30, "backup_lockout_c": 30}, 1)],
)
def test_our_house_has_the_equipment_of_the_world(equipment, cop):
    steps = hold(start(WINTER | {f"world.{key}": each for key, each in equipment.items()}), 20)
    measured = steps.heat_kw.sum() / steps.energy_kwh.sum()
    assert 0.9 * cop < measured < 1.001 * cop  # the fan takes the rest


def test_a_house_that_cannot_reach_the_first_temperature_starts_where_it_is():
    steps = hold(start(WINTER | {"world.capacity_kw": 0, "world.backup_kw": 0}), 20)
    assert steps.indoor_c[0] < 18
    assert steps.energy_kwh.sum() < 0.01


def test_a_users_file_runs_as_saved_on_windows_and_beside_another_run(write, tmp_path, capfd):
    saved = CABIN.replace("A cabin", "A caf\xe9").replace("\n", "\r\n").encode("cp1252")
    (tmp_path / "windows.idf").write_bytes(saved)
    first = start(WINTER | {"world.building.path": EXAMPLES / "cabin.idf"})
    second = start(WINTER | {"world.building.path": "windows.idf"})
    assert len(engines()) == 2
    for run in (first, second):
        run.act("heat_60")
    steps = hold(first, [22, 23])
    pd.testing.assert_frame_equal(steps, hold(second, [22, 23]))
    assert list(steps.indoor_c[2:].round(1)) == [22, 23, 22, 23]
    # Its heater is 80% efficient, and its lamps are not on the bill.
    np.testing.assert_allclose(steps.energy_kwh, steps.heat_kw / 0.8, rtol=1e-3)
    assert [path.name for path in tmp_path.iterdir()] == ["windows.idf"]
    assert capfd.readouterr() == ("", "")


def test_another_fuel_is_refused_until_it_has_a_weight(write):
    ideal = CABIN.replace("Heaters, , ,", "Heaters, Inlet, ,").replace("Room air;", "Air, Return;")
    ideal = re.sub(r"Heater, Always, .*", "Heater, , Inlet;", ideal)
    ideal = ideal.replace("Baseboard:Convective:Electric", "IdealLoadsAirSystem")
    own = WINTER | {"world.building.path": write("ideal.idf", ideal)}
    with pytest.raises(eesim.InputError, match=r"It uses District.* only electricity has a price"):
        start(own)
    fuels = {"DistrictHeatingWater": 0.25, "DistrictCooling": 0.5}
    steps = hold(start(own | {"world.building.fuels": fuels}), 22)
    np.testing.assert_allclose(steps.energy_kwh[1:], steps.heat_kw[1:] / 4, rtol=1e-3)


def test_a_bad_file_is_refused_before_any_run_in_the_engines_words(write, cli):
    write("bad.idf", CABIN.replace("Lights,", "Light,"))
    line = CABIN[: CABIN.index("Lights,")].count("\n") + 1
    own = ("--set", "world.building.path=bad.idf", "--set", "replications=1")
    done = cli("check", "household-energyplus", "--agents", "thermostat", *own)
    assert (done.exit_code, done.stdout) == (2, "")
    assert re.search(rf'bad.idf: .*\n.*Line: {line} .*"Light" is not a valid', done.stderr)


def test_an_engine_that_dies_ends_the_run_for_good():
    run = start(WINTER)
    engines()[0].kill()
    with pytest.raises(eesim.PluginError, match="EnergyPlus crashed"):
        run.act("off")
    with pytest.raises(RuntimeError, match="cannot go on"):
        run.act("off")


def test_an_engine_that_gives_up_in_a_run_says_why(write):
    burning = """
        Schedule:Compact, Later, , Through: 1/16, For: AllDays, Until: 24:00, 0,
          Through: 12/31, For: AllDays, Until: 24:00, 1;
        OtherEquipment, Fire, None, Room, Later, EquipmentLevel, 1e8;
    """
    run = start(WINTER | {"hours": 48, "world.building.path": write("a.idf", CABIN + burning)})
    with pytest.raises(eesim.PluginError, match=r"(?s)EnergyPlus stopped.*Severe: .*Temperature"):
        run.play()
    assert run.step == 24


def test_a_run_that_is_discarded_takes_its_engine_with_it():
    run = start(WINTER)
    run.act("off")
    del run
    gc.collect()


def test_gymnasium_keeps_one_engine():
    env = eesim.gym.Env("household-energyplus", {}, overrides=WINTER)
    env.reset(seed=0)
    env.step(env.choices.index("heat_60"))
    assert len(engines()) == 1
    env.close()


def test_the_engine_tidies_up_after_a_parent_that_was_killed(scratch):
    script = f"""
import sys, {building.__name__} as building
engine = building.Engine(open("in.idf").read(), open("in.epw").read(), "Room", 20, 1)
print(flush=True)
sys.stdin.read()
"""
    day = pd.Timestamp("2018-01-01").date()
    Path("in.idf").write_text(building.read_model(CABIN).for_period(day, day, 1))
    Path("in.epw").write_text(epw_text([5] * 24, 2018).replace("1/1,12/31", "1/1/2018,1/1/2018"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        parent.stdout.readline()
        assert engines()
        parent.kill()
    for _ in range(600):
        if not list(scratch.iterdir()):
            break
        time.sleep(0.05)


class Stuck(eesim.Controller):
    def act(self, view):
        time.sleep(60)


def test_a_run_past_its_time_limit_leaves_nothing():
    overrides = {"agents.thermostat.controller": Stuck, "run_limit_minutes": 0.015}
    options = {"agents": ["thermostat"], "jobs": 1, "progress": False, "out": "out"}
    overrides |= WINTER | {"replications": 1}
    with pytest.warns(UserWarning, match="1 of the runs failed"):
        runs = eesim.run("household-energyplus", overrides=overrides, **options).runs
    assert "run_limit_minutes" in runs.error[0]


@pytest.mark.usefixtures("quick_workers")
def test_workers_give_the_same_trace_and_an_edited_file_makes_it_stale(write):
    path = write("mine.idf", CABIN)
    overrides = WINTER | {"replications": 2, "world.building.path": path}
    options = {"overrides": overrides, "agents": ["thermostat"], "progress": False}
    there = eesim.run("household-energyplus", out="out", jobs=2, **options)
    here = eesim.start("household-energyplus", "thermostat", overrides=overrides).play()
    used_kwh = [step.columns["energy_kwh"] for step in here.steps]
    assert list(there.steps(replication=0).energy_kwh) == used_kwh
    assert sum(used_kwh) > 0
    write("mine.idf", CABIN.replace("0.8;", "0.9;"))
    with pytest.raises(eesim.InputError, match="path was"):
        eesim.run("household-energyplus", out="out", jobs=1, **options)
