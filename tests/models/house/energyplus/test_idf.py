"""What is made of a user's IDF before the engine sees it. These need no engine."""

import sys

import pytest

import eesim
from eesim_plugins.house.buildings.energyplus.model import read_model
from samples import EXAMPLES

CABIN = (EXAMPLES / "cabin.idf").read_text()


def open_agent(overrides):
    return eesim.open_agent("household-energyplus", "thermostat", overrides=overrides)


@pytest.fixture(autouse=True)
def without_the_engine(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyenergyplus", None)


def test_its_zone_and_timestep_are_found_and_its_lines_keep_their_numbers():
    model = read_model(CABIN)
    assert (model.zone, model.timesteps_per_hour) == ("Room", 6)
    line = CABIN.splitlines().index("Lights, Lamps, Room, Always, LightingLevel, 100;")
    assert model.text.splitlines()[line].startswith("Lights")
    assert "Winter" not in model.text


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda text: text.replace("Room,", "Room,\t! a comment; with, marks\n"),
        lambda text: text.replace("25.2", "25.2.0").replace("Timestep, 6", "Timestep, 6.0"),
        lambda text: text.replace("Dial, Room", "Dial, Heated") + "ZoneList, heated, Room;",
    ],
)
def test_other_spellings_mean_the_same(change):
    model = read_model(change(CABIN))
    assert (model.zone.lower(), model.timesteps_per_hour) == ("room", 6)


def test_a_dual_setpoint_is_kept_for_sizing():
    dual = "Heat, ThermostatSetpoint:DualSetpoint, Both;"
    added = read_model(CABIN.replace("SingleHeating, Heat;", f"SingleHeating, {dual}")).text
    assert added.endswith("ThermostatSetpoint:DualSetpoint,Both;\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("25.2", "9.6", "Line 3, Version: The file is for EnergyPlus 9.6"),
        ("Timestep, 6", "Timestep, 7", "divides 60, not '7'"),
        ("Timestep, 6;", "Timestep, 6", "Line 4 or soon after: a comma or a semicolon"),
        ("Timestep, 6;", "Timestep, 6,", "Is its semicolon missing"),
        ("SimpleAndTabular;", "Simple", "no semicolon ends this"),
        ("ZoneControl:Thermostat,", "!", "no ZoneControl:Thermostat"),
        ("Building,", "ZoneControl:Thermostat, B, Shed; Building,", r"2 thermostats \(Shed, Room"),
        ("Zone, Room,", "ZoneList, Room, A, B; Zone, A,", "It controls 2 zones"),
        ("Building,", "##include walls.idf\nBuilding,", "EP-Macro"),
        ("Schedule:Constant, Warm", "Schedule:File, Warm", "It reads another file"),
        ("Building,", "Table:Lookup, A, B,,,,,,, a.csv; Building,", "It reads another file"),
        ("Building,", "HVACTemplate:Thermostat, A; Building,", "ExpandObjects"),
        ("Building,", "SizingPeriod:WeatherFileDays, A; Building,", "a year's weather"),
        ("Building,", "ZoneControl:Thermostat:OperativeTemperature, A; Building,", "setpoints"),
        ("! A cabin", '{"Version": ', "epJSON"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(old, new, message):
    with pytest.raises(eesim.InputError, match=message):
        read_model(CABIN.replace(old, new))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"world.ua_kw_per_k": 0.3}, "world.ua_kw_per_k: The building 'energyplus' has no use"),
        ({"world.building.path": EXAMPLES / "cabin.idf", "world.cop": 2}, "world.cop: .* no use"),
        ({"world.building.nameplate.cop": 2}, "they need path"),
        ({"world.building.timestep_minutes": 7}, "must divide 60"),
        ({"step_minutes": 20}, "not a multiple of the engine's timestep of 15"),
        ({"world.building.path": EXAMPLES / "cabin.idf", "step_minutes": 15}, "timestep of 10"),
        ({"hours": 300_000}, "1,200,000 timesteps"),
        ({"world.control": "rates"}, "takes only setpoints"),
    ],
)
def test_options_that_it_cannot_honour_are_refused(overrides, message):
    with pytest.raises(eesim.InputError, match=message):
        open_agent(overrides)


def test_a_missing_extra_is_named_before_any_run(cli, tmp_path):
    done = cli("run", "household-energyplus", "--agents", "thermostat", "--set", "replications=1")
    assert done.exit_code == 2
    assert 'pip install ".[energyplus]"' in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_agent_for_real_use_needs_no_engine():
    agent = open_agent(
        {"world.building.path": EXAMPLES / "cabin.idf", "agents.thermostat.controller.heat_c": 21}
    )
    reading = {"indoor_c": 14.0, "outdoor_c": 3.0, "home": True, "awake": True}
    agent.observe(time="2027-01-04T18:00-06:00", **reading)
    assert agent.act().heat_to_c == 21


def test_the_manuals_scenario_tells_agents_its_nameplate(write):
    page = (EXAMPLES.parent / "guides/energyplus.md").read_text(encoding="utf-8")
    write("cabin.idf", CABIN)
    scenario = write("mine.toml", page.split("```toml\n")[1].split("```")[0])
    told = []

    class Listening(eesim.Dynamics):
        def start(self, rated):
            told.append(rated)

        def power(self, share, outdoor_c):
            return 0.0, 0.0

        def indoor_after(self, indoor_c, outdoor_c, heat_kw, hours):
            return indoor_c

    overrides = {"agents.thermostat.dynamics": Listening}
    eesim.open_agent(scenario, "thermostat", overrides=overrides)
    assert told[-1].power(1.0, 3.0) == pytest.approx((4, 5))
