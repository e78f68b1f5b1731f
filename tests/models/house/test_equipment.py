"""The machines as installed, and the options that a building leaves without meaning."""

import pytest

import eesim
from samples import PLAIN, start

PUMP = {"world.heat_pump": True, "world.backup_kw": 5, "world.control": "rates"}


def powers(action, outdoor_c, overrides):
    step = start(overrides={"world.weather.outdoor_c": outdoor_c, **overrides}).act(action)
    return step.columns["heat_kw"], step.columns["energy_kwh"]


@pytest.mark.parametrize(
    ("outdoor_c", "options", "expected"),
    [
        (-18, {}, (5, 5)),
        (0, {}, (13, 8 / 2.64 + 5)),
        (8.3, {}, (10, 10 / 3.03)),
        (8.3, {"world.as_installed": False}, (15, 10 / 3.03 + 5)),
        (0, {"world.pump_lockout_c": 0.1}, (5, 5)),
        (0, {"world.pump_lockout_c": 0, "world.backup_lockout_c": 0}, (8, 8 / 2.64)),
    ],
)
def test_the_pump_and_the_backup_are_locked_out(outdoor_c, options, expected):
    found = powers("heat_100", outdoor_c, {"world.building": "rc", **PUMP, **options})
    assert found == pytest.approx(expected)


def test_one_mass_has_lockouts_only_when_asked():
    assert powers("heat_100", 8.3, PUMP)[0] == pytest.approx(15)
    assert powers("heat_100", 8.3, PUMP | {"world.as_installed": True})[0] == pytest.approx(10)
    with pytest.raises(eesim.InputError, match="A lockout needs heat_pump"):
        start(overrides={"world.pump_lockout_c": -10})


@pytest.mark.parametrize(
    ("outdoor_c", "installed", "factor"),
    [(18.3, True, 1.54), (10, True, 1.54), (25, True, 1.33), (18.3, False, 1.33)],
)
def test_cooling_is_cheaper_in_mild_weather(outdoor_c, installed, factor):
    heat_kw, kwh = powers("cool_60", outdoor_c, PUMP | {"world.as_installed": installed})
    assert -heat_kw / kwh == pytest.approx(3 * factor)


def test_cooling_may_have_its_own_capacity_and_cop():
    own = {"world.cooling_capacity_kw": 6, "world.cooling_cop": 4}
    assert powers("cool_100", 30, own) == pytest.approx((-6, 1.5))
    assert powers("heat_100", 30, own) == pytest.approx((10, 10 / 3))
    assert powers("cool_100", 30, {"world.cooling_capacity_kw": 0}) == (0, 0)


RC = 'extends = "quickstart"\n[world]\nbuilding = "rc"\n'


@pytest.mark.parametrize("option", ["ua_kw_per_k", "c_kwh_per_k", "gains_kw"])
def test_an_option_of_one_mass_is_refused_beside_or_after_another_building(option, write, cli):
    write("rc.toml", RC)
    for arguments in (
        [write("beside.toml", f"{RC}{option} = 1")],
        [write("after.toml", f'extends = "rc.toml"\nworld.{option} = {{ uniform = [1, 2] }}')],
        ["rc.toml", "--set", f"world.{option}=1"],
        [PLAIN, "--set", f"world.{option}=1", "--set", "world.building=rc"],
        [write("swept.toml", f'extends = "rc.toml"\n[sweep]\n"world.{option}" = [1, 2]')],
    ):
        result = cli("check", *arguments)
        assert result.exit_code == 2
        assert f"world.{option}" in result.stderr
        assert "no use for it" in result.stderr


def test_an_inherited_one_is_dropped_and_the_study_resumes_and_replays(write, cli):
    scenario = write("rc.toml", RC)
    options = ["--out", "out", "--jobs", 1, "--agents", "omni", "--set", "hours=3"]
    assert cli("run", scenario, *options, "--set", "replications=1").exit_code == 0
    first = eesim.load("out").runs
    assert "world.ua_kw_per_k" not in first
    stored = ["out/scenario.toml", "--out", "out", "--jobs", 1]
    assert cli("run", *stored, "--set", "replications=2").exit_code == 0
    runs = eesim.load("out").runs
    assert list(runs.status) == ["ok", "ok"]
    assert runs.wall_seconds[0] == first.wall_seconds[0]
    assert cli("replay", "out", runs.run_id[1]).exit_code == 0
