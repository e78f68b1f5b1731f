import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eesim
from samples import PLAIN, PROBES, study

MEASURES = """
    import eesim

    def warmest(steps):
        "The highest indoor temperature."
        print("chatter")
        return steps.indoor_c.max()

    @eesim.hookimpl
    def eesim_measures():
        return {"warmest_c": eesim.Measure(warmest, unit="°C", better="higher"),
                "asked": lambda steps, queries: len(queries)}
"""


class Counting(eesim.Controller):
    """Logs the square of each step from the third."""

    def setup(self, context):
        self.log = context.log

    def act(self, view):
        if view.step >= 2:
            self.log("square", view.step**2)
        return "off"


def evening_kwh(steps):
    return steps.energy_kwh[steps.time.dt.hour >= 3].sum()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    overrides = {"hours": 6, "replications": 30, "world.cop": {"uniform": [2, 4]}}
    overrides |= {"agents.thermostat.controller.heat_c": 21, "policy_value_every_steps": 0}
    options = {"agents": ["thermostat", "asker"], "plugins": [PROBES], "overrides": overrides}
    options["overrides"]["agents.asker.controller"] = Counting
    out = tmp_path_factory.mktemp("own") / "out"
    return eesim.run(PLAIN, out=out, jobs=1, progress=False, **options).folder


def test_a_comparison_is_that_of_pandas_and_scipy(folder, monkeypatch):
    monkeypatch.setattr("eesim.analysis.own_measures._STEPS_AT_ONCE", 100)
    results = eesim.load(folder)
    assert "evening_kwh" not in results.runs
    results.add_measure("evening_kwh", evening_kwh, unit="kWh", better="lower")
    steps = pd.read_parquet(folder / "steps").query("step >= 3")
    used = steps.pivot_table("energy_kwh", "replication", "agent", aggfunc="sum")
    differences = (used["thermostat"] - used["asker"]).to_numpy()
    row = results.compare("thermostat", "asker", measure="evening_kwh").iloc[0]
    assert row.difference == pytest.approx(differences.mean())
    assert (row.compared, row.losses) == (30, 30)
    # Each end is Student's, with the sample's extreme on that side counted twice.
    low = stats.ttest_1samp([*differences, differences.min()], 0)
    high = stats.ttest_1samp([*differences, differences.max()], 0)
    assert row.difference_low == pytest.approx(low.confidence_interval().low)
    assert row.difference_high == pytest.approx(high.confidence_interval().high)
    assert row.p_value == pytest.approx(low.pvalue)
    summary = results.summary().set_index("agent")
    assert summary.evening_kwh_se["thermostat"] == pytest.approx(stats.sem(used["thermostat"]))
    assert results.runs.evening_kwh.sum() == pytest.approx(used.sum().sum())
    assert (
        "evening_kwh (kWh)"
        in results.figures.differences(measure="evening_kwh").axes[0].get_xlabel()
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda s, q: len(q),
        lambda queries: len(queries),
        lambda steps, scale=1, *, queries=None: scale * len(queries),
        lambda occupants: np.array(occupants.n_queries.sum()),
    ],
)
def test_a_function_gets_the_tables_that_it_asks_for(folder, function):
    results = eesim.load(folder)
    results.add_measure("count", function)
    assert results.runs["count"].tolist() == results.runs.n_queries.tolist() == [0, 6] * 30


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda steps: steps["nothing"], "raised KeyError: 'nothing' (" + __file__),
        (lambda steps: steps.reward[steps.step > 99].mean(), "gave NaN"),
        (lambda steps: np.inf, "gave infinity"),
        (lambda steps: steps.reward, "gave Series of shape (6,)"),
        (lambda steps: np.ones(1), "gave ndarray of shape (1,)"),
        (lambda steps: None, "gave None"),
        (lambda steps: "3", "gave '3'"),
        (lambda steps: np.timedelta64(1, "h"), "It must give one number"),
    ],
)
def test_a_bad_function_is_named_with_its_run_and_adds_nothing(folder, function, words):
    results = eesim.load(folder)
    run_id = results.runs.run_id[0]
    with pytest.raises(eesim.InputError, match=f"'mine', in the run {run_id}.*{re.escape(words)}"):
        results.add_measure("mine", function)
    assert "mine" not in results.summary()


@pytest.mark.parametrize("name", ["total_reward", "regret", "rank", "comfort_low", "a,b", "", 3])
def test_a_name_that_would_hide_a_column_is_refused(folder, name):
    with pytest.raises(eesim.InputError, match="name"):
        eesim.load(folder).add_measure(name, lambda steps: 1)


def test_a_measure_is_replaced_and_cannot_spoil_the_next(folder):
    def emptying(steps):
        steps["reward"] = 0.0
        return 1

    results = eesim.load(folder, agents=["thermostat"])
    total = eesim.Measure(lambda steps: steps.reward.sum())
    results.analysis.add_measures({"mine": eesim.Measure(emptying), "sum": total})
    assert results.runs["sum"].tolist() == pytest.approx(results.runs.total_reward.tolist())
    results.add_measure("mine", lambda steps: 2)
    assert results.summary().mine.tolist() == [2]


def test_a_logged_metric_is_compared_by_its_last_value_and_drawn(folder):
    results = eesim.load(folder)
    curve = results.curve("square")
    assert curve.agent.unique().tolist() == ["asker"]
    assert dict(zip(curve.steps, curve["mean"], strict=True)) == {3: 4, 4: 9, 5: 16, 6: 25}
    assert results.compare(baseline="thermostat", measure="square").empty
    assert results.summary().set_index("agent").square["asker"] == 25
    with pytest.raises(eesim.InputError, match="Did you mean 'square'"):
        results.compare(measure="sqare")


class Namesake(eesim.Controller):
    def setup(self, context):
        self.log = context.log

    def act(self, view):
        self.log("energy_kwh", 7)
        return "off"


def test_a_metric_with_a_built_in_name_is_reached_by_its_prefix():
    results = study(["idle"], {"agents.idle.controller": Namesake, "hours": 2})
    assert results.curve("metrics.energy_kwh")["mean"].tolist() == [7, 7]
    results.compare(measure="metrics.energy_kwh")
    assert results.summary()[["energy_kwh", "metrics.energy_kwh"]].to_numpy().tolist() == [[0, 7]]


def test_a_plugins_measures_reach_the_commands(cli, write):
    plugin = write("mine.py", MEASURES)
    options = "--agents", "idle,thermostat", "--set", "hours=3", "--jobs", 1, "--out", "out"
    assert "warmest_c (°C)" not in cli("run", PLAIN, *options).stdout
    assert cli("summary", "out", "--measure", "warmest_c").exit_code == 2
    told = cli("summary", "out", "--plugin", plugin, "--measure", "warmest_c")
    assert "Differences in warmest_c (°C)" in told.stdout
    assert "chatter" not in told.stdout
    assert "The highest indoor temperature." in cli("list", "--plugin", plugin).stdout

    assert "warmest_c (°C)" in cli("run", PLAIN, *options, "--plugin", plugin).stdout
    Path("out/report.html").write_text("The earlier values.")
    write("mine.py", MEASURES.replace("max()", "max() + 1"))
    cli("run", PLAIN, *options, "--plugin", plugin)
    assert not Path("out/report.html").exists()
    plugin.unlink()
    cli("run", PLAIN, *options)
    results = eesim.load("out")
    expected = results.steps().groupby("run_id").indoor_c.max() + 1
    assert results.runs.set_index("run_id").warmest_c.to_dict() == expected.to_dict()
    cli("run", PLAIN, *options, "--set", "replications=2")
    assert "warmest_c" not in eesim.load("out").runs


def test_a_plugins_measure_that_fails_loses_no_run(cli, write):
    plugin = write("mine.py", MEASURES.replace("steps.indoor_c.max()", "1 / 0"))
    told = cli("run", PLAIN, "--plugin", plugin, "--jobs", 1, "--out", "out")
    assert told.exit_code == 2
    assert re.search(r"'warmest_c', in the run idle-0.*ZeroDivisionError.*mine.py", told.stderr)
    assert eesim.load("out").runs.status.tolist() == ["ok"]


def test_a_sweep_has_own_measures():
    results = study(overrides={"hours": 2, "sweep.world.weather.outdoor_c": [0, 8]})
    results.add_measure("outside", lambda steps: steps.outdoor_c.mean())
    swept = results.sweep("world.weather.outdoor_c")
    assert swept.outside.tolist() == swept.swept.tolist() == [0, 8]
