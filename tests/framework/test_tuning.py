import os
import signal
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import eesim
from samples import PLAIN

DIAL = """
    import math, os, signal
    from typing import Literal
    import eesim

    class Dial(eesim.Controller):
        "It misses by nothing at x = 3, rate = 0.01, count = 4 and the mode b, but for its luck."

        x: float = 0.0
        rate: float = 1.0
        count: int = 4
        mode: Literal["a", "b", "raises"] = "a"

        def setup(self, context):
            if self.mode == "raises" or (self.count == 8 and context.rng.random() < 0.2):
                raise ValueError("on purpose")
            if "DIE_AT" in os.environ and len(os.listdir("trials")) == int(os.environ["DIE_AT"]):
                os.kill(os.getpid(), signal.SIGKILL)
            miss = (self.x - 3) ** 2 + (math.log10(self.rate) + 2) ** 2 + abs(self.count - 4)
            context.log("miss", miss + 5 * (self.mode == "a") + 100 * context.rng.random())

        def act(self, view):
            return "off"

    @eesim.hookimpl
    def eesim_controllers():
        return {"dial": Dial}

    @eesim.hookimpl
    def eesim_measures():
        return {"loss": eesim.Measure(lambda metrics: metrics.value.sum(), better="lower")}
"""


@pytest.fixture
def command(write):
    write("dial.py", DIAL)
    extends = f"extends = '{PLAIN}'\nplugins = ['dial.py']\nhours = 1\n"
    write("s.toml", extends + "[agents.mine]\ncontroller = 'dial'")
    options = "--measure", "loss", "--jobs", 1, "--work", "trials", "--out", "new/tuned.toml"
    return "tune", "s.toml", "mine", *options


def test_it_finds_a_known_optimum_and_writes_a_scenario_that_runs(cli, command):
    over = "--over", "controller.x=-2:6", "agents.mine.controller.rate=1e-4:1"
    Path("new").mkdir()
    Path("new/tuned.toml").write_text("# Edited by hand.")
    told = cli(*command, *over, "--over", "controller.mode=a,b,raises", "--trials", 30)
    assert told.exit_code == 0
    assert Path("new/tuned.toml.1.bak").read_text() == "# Edited by hand."
    assert "controller.mode = b, in place of a" in told.stdout
    assert "ValueError: on purpose" in told.stderr
    text = Path("new/tuned.toml").read_text()
    found = tomllib.loads(text)["agents"]["mine"]["controller"]
    assert found["x"] == pytest.approx(3, abs=0.7)
    assert 0.002 < found["rate"] < 0.05
    assert found["mode"] == "b"
    assert "controller.rate from 0.0001 to 1, on a log scale" in text

    fresh = {"overrides": {"replications": 30}, "jobs": 1, "agents": ["mine"]}
    winner, default = (eesim.run(each, **fresh).runs.loss for each in ("new/tuned.toml", "s.toml"))
    assert (
        f"its mean loss is {winner.mean():.2f}, and the default's {default.mean():.2f}"
        in told.stdout
    )
    searched = pd.concat(map(pd.read_parquet, Path("trials").glob("seed-1000006-*/metrics")))
    assert not set(searched.value) & set(default)
    assert cli("check", "new/tuned.toml").stdout.count("agents: idle, mine") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_killed_and_resumed_it_repeats_no_finished_trial(cli, command, python):
    command = (*command, "--over", "controller.x=0:6", "--over", "controller.count=1:9")
    command = (*command, "--trials", 5)
    killed = python("-m", "eesim", *command, env=os.environ | {"DIE_AT": "5"})
    assert killed.returncode == -signal.SIGKILL
    finished = {path: path.stat().st_mtime_ns for path in Path("trials").glob("*/runs/*1.parquet")}
    assert len(finished) == 4
    resumed = cli(*command)
    assert resumed.stderr.startswith(killed.stderr)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert len(list(Path("trials").glob("seed-1000006-*/runs/*[1-9].parquet"))) == 6
    tuned = tomllib.loads(Path("new/tuned.toml").read_text())
    assert isinstance(tuned["agents"]["mine"]["controller"]["count"], int)


def test_a_default_that_no_trial_beats_is_kept(command):
    options = {"measure": "loss", "jobs": 1, "progress": False}
    tuned = eesim.tune("s.toml", "mine", {"controller.count": [1, 9]}, trials=3, **options)
    assert tuned.values == {"controller.count": 4}
    assert float(tuned.difference.mean) == 0
    assert str(tuned).startswith("None of 3 trials beat the default")


def test_each_point_of_a_sweep_can_be_tuned_and_two_options_can_move_together():
    scenario = {"extends": str(PLAIN), "hours": 1, "sweep": {"world.cop": [2, 4]}}
    scenario["variants"] = {"few": {"replications": 2}}
    over = {"controller.heat_c": (22, 24), "controller.cool_c": (25, 28)}
    options = {"trials": 1, "jobs": 1, "measure": "energy_kwh", "progress": False}
    weak, strong = (
        eesim.tune(scenario, "thermostat", over, variant=f"few,world.cop={cop}", **options)
        for cop in (2, 4)
    )
    assert weak.trials["mean"][1] == pytest.approx(2 * strong.trials["mean"][1])


def test_a_failure_in_the_check_is_told_and_loses_nothing(cli, command):
    options = "--set", "agents.mine.controller.count=1000", "--over", "controller.count=8,2000"
    told = cli(*command, *options, "--trials", 3)
    assert told.exit_code == 1
    assert "Runs failed, so that is no fair sample." in told.stdout
    assert "controller.count = 8" in Path("new/tuned.toml").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--over", "controller.rat=1:2"], "Did you mean 'rate'"),
        (["--over", "world.cop=1:2"], "Only the options of mine"),
        (["--over", "controller.x=2:1"], "must be under"),
        (["--over", "controller.x=0:1:log"], "above 0"),
        (["--over", "controller.x=0:inf"], "two numbers"),
        (["--over", "controller.x=3"], "two or more choices"),
        (["--over", "controller.count=1.5:3"], "whole numbers"),
        (["--over", "controller.mode=a,c"], "--over controller.mode"),
        (["--over", "controller.mode=1:2"], "--over controller.mode"),
        (["--over", "controller.x=0:1", "--trials", "0"], "--trials"),
        (["--over", "controller.x=0:1", "--out", "s.toml"], "replace one of the inputs"),
        (["--over", "controller.x=0:1", "--set", "sweep.seed=[1,2]"], "--variant"),
    ],
)
def test_a_bad_search_is_refused_before_any_run(cli, command, options, words):
    told = cli(*command, *options)
    assert (told.exit_code, words in told.stderr) == (2, True), told.stderr
    assert not Path("trials").exists()


def test_without_optuna_the_extra_is_named(cli, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert "extra `tune`" in cli(*command, "--over", "controller.x=0:1").stderr
