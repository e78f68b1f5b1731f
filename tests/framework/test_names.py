"""What is bundled means the bundled kinds, and in what a user writes, their own names win."""

import pytest

import eesim
from eesim_plugins.house.thermostat import Thermostat
from samples import PLAIN

MINE = """
import eesim

class Cool(eesim.Controller):
    def act(self, view): return "cool_20"

class Frozen(eesim.Weather):
    def series(self): return eesim.Series(["2018-01-01"], [-30.0], repeats=True)

class Sign(eesim.QueryKind):
    def cuts(self): return (0.0,)

@eesim.hookimpl
def eesim_controllers(): return {"thermostat": Cool, "planner": Cool}

@eesim.hookimpl
def eesim_weather(): return {"austin": Frozen}

@eesim.hookimpl
def eesim_query_kinds(): return {"vote": Sign}

@eesim.hookimpl
def eesim_presets(): return {"no_questions": {"controller": "thermostat"}}
"""
SHORT = {"hours": 6, "replications": 1}


@pytest.fixture
def mine(write):
    return [write("mine.py", MINE)]


def parts(scenario, agent, plugins, overrides=None):
    return eesim.start(scenario, agent, plugins=plugins, overrides=overrides).parts


def test_a_bundled_scenario_gives_the_same_runs_with_such_a_plugin_loaded(mine):
    options = {"agents": ["thermostat", "no_questions"], "overrides": SHORT, "jobs": 1}
    usual = eesim.run("household", out="usual", **options)
    beside = eesim.run("household", out="beside", plugins=mine, **options)
    assert beside.steps().equals(usual.steps())
    assert all(beside.replay(run_id).matches for run_id in beside.runs.run_id)


@pytest.mark.parametrize(
    ("agent", "controller"),
    [
        ({"controller": "thermostat"}, "Cool"),
        ({"controller": "eesim:thermostat"}, "Thermostat"),
        ({"controller": "eesim:idle"}, "Idle"),
        ({"controller": Thermostat}, "Thermostat"),
        ({"belief": "gp"}, "BestAction"),
        ({"preset": "thermostat"}, "Thermostat"),
        ({"preset": "no_questions"}, "Cool"),
        ({"preset": "eesim:no_questions"}, "BestAction"),
    ],
)
def test_a_name_means_the_kind_of_whoever_wrote_it(mine, agent, controller):
    _, found = parts(PLAIN, "a", mine, {"agents.a": agent})
    assert type(found.controller).__name__ == controller


def test_a_file_that_extends_a_bundled_one_has_its_own_kinds_only_where_it_names_them(mine):
    scenario = {
        "extends": "household",
        "agents": {"no_questions": {"query_budget.cost_per_run": 1}},
    }
    run_options, agent = parts(scenario, "no_questions", mine)
    assert [type(each).__name__ for each in (run_options.world.weather, agent.controller)] == [
        "Austin",
        "BestAction",
    ]
    run_options, _ = parts(scenario | {"world": {"weather": "austin"}}, "idle", mine)
    assert type(run_options.world.weather).__name__ == "Frozen"


def test_a_kind_of_query_that_would_not_be_the_one_meant_is_refused(mine):
    run_options, _ = parts("household-binary", "votes", mine)
    assert type(run_options.user.queries["vote"]).__name__ == "Vote"
    with pytest.raises(eesim.InputError, match=r"Both eesim and mine\.py have a kind of query"):
        parts("household", "votes", mine)
    run_options, _ = parts("household", "votes", mine, {"user.queries.vote.kind": "eesim:vote"})
    assert type(run_options.user.queries["vote"]).__name__ == "Vote"


def test_changing_whose_kind_it_is_makes_the_runs_stale(mine):
    def run(controller):
        overrides = {"agents.idle.controller": controller, "world.weather": "austin"}
        return eesim.run(PLAIN, out="out", jobs=1, plugins=mine, overrides=overrides)

    run("planner")
    with pytest.raises(eesim.InputError, match=r"the source of agents\.idle\.controller"):
        run("eesim:thermostat")


def test_a_plugin_that_only_shares_a_name_makes_no_run_stale(write):
    options = {"out": "out", "jobs": 1, "agents": ["thermostat"]}
    before = eesim.run(PLAIN, **options).runs
    plugin = write("mine.py", MINE.replace('"vote"', '"sign"'))
    assert eesim.run(PLAIN, plugins=[plugin], **options).runs.equals(before)


def test_check_the_summary_and_the_report_say_whose_each_part_is(cli, mine):
    options = ("--plugin", *mine, "--agents", "no_questions,thermostat", "--out", "out")
    own = "preset no_questions (mine.py), controller thermostat (mine.py)"
    bundled = "preset thermostat (eesim), controller thermostat (eesim)"
    checked = cli("check", PLAIN, *options).stdout
    assert f"no_questions: {own}" in checked
    assert f"thermostat: {bundled}" in checked
    cli("run", PLAIN, *options, "--jobs", 1)
    assert cli("summary", "out").stdout.count("thermostat from mine.py") == 1
    results = eesim.load("out")
    assert set(results.summary().made_of) == {own, bundled}
    assert "thermostat from mine.py" in results.report().read_text()
