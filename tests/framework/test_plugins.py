import importlib

import numpy as np
import pytest

import eesim
from samples import EXAMPLES, PLAIN, study

COST = """
import eesim

class Mine(eesim.Cost):
    def __call__(self, query, past):
        return {amount}

@eesim.hookimpl
def eesim_costs():
    return {{"{name}": Mine}}
"""


@pytest.fixture
def install(write, monkeypatch, tmp_path):
    """Lay out a package with an entry point, as pip would."""

    def install(package, code):
        write(f"site/{package}.py", code)
        write(f"site/{package}-1.2.dist-info/METADATA", f"Name: {package}\nVersion: 1.2\n")
        write(f"site/{package}-1.2.dist-info/entry_points.txt", f"[eesim]\nmain = {package}\n")
        monkeypatch.syspath_prepend(tmp_path / "site")

    return install


def test_the_example_plugin_runs_through_the_command_line_with_two_workers(python, write):
    scenario = write(
        "s.toml", (EXAMPLES / "mine.toml").read_text().replace('plugins = ["mine.py"]', "")
    )
    done = python(
        *("-m", "eesim", "run", scenario, "--plugin", EXAMPLES / "mine.py"),
        *("--jobs", 2, "--agents", "grid,thermostat,omni"),
    )
    assert done.returncode == 0, done.stderr
    results = eesim.load("output/s")
    queries, steps = results.queries(), results.steps(agent="thermostat")
    assert list(results.runs.n_queries) == [16, 0, 0] * 2
    np.testing.assert_allclose(queries.cost, np.where(queries.b_hour.between(7, 21), 0.1, 1))
    assert list(steps.action == "heat_100") == list(steps.indoor_c < 21)
    np.testing.assert_allclose(steps.utility, -abs(steps.indoor_c - 23))
    assert results.steps(agent="grid", step=95).indoor_c.between(21.5, 24.5).all()


def test_the_example_scenario_runs():
    results = eesim.run(EXAMPLES / "tour.toml", jobs=1, overrides={"hours": 6, "replications": 1})
    assert list(results.runs.agent[:4]) == ["omni", "idle", "mine", "trusting"]
    assert list(results.runs.variant[::4]) == [
        f"slow,world.price.per_kwh={p}" for p in (0.05, 0.11, 0.3)
    ]
    assert set((results.queries().answered_h - results.queries().asked_h).dropna()) == {1.5}


def test_a_broken_installed_plugin_is_named_and_the_others_work(install, cli):
    install("a_broken", "raise ImportError('no such library')")
    install("b_misspelt", COST.format(name="x", amount=1).replace("eesim_costs", "eesim_cost"))
    install("c_sound", COST.format(name="sound", amount=0.5))
    result = cli("run", PLAIN, "--jobs", 1, "--agents", "gp_always", "--set", "user.cost=sound")
    assert result.exit_code == 0
    assert "a_broken) is broken: ImportError: no such library" in result.stderr
    assert "Did you mean 'eesim_costs'?" in result.stderr
    results = eesim.load("output/plain")
    assert set(results.queries().cost) == {0.5}
    assert results.manifest.plugins["c_sound (package c_sound)"] == "1.2"
    assert "sound" in cli("list").stdout


def test_two_plugins_with_one_name_are_both_named(cli, write):
    one, two = (write(name, COST.format(name="same", amount=1)) for name in ("one.py", "two.py"))
    result = cli("check", PLAIN, "--plugin", one, "--plugin", two)
    assert result.exit_code == 2
    assert f"cost 'same': {one} and {two}" in result.stderr
    assert cli("check", PLAIN, "--plugin", one, "--plugin", "one.py").exit_code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("class Mine", "clas Mine"), "SyntaxError"),
        (("import eesim", "import eesim\n1 / 0"), "line 3: ZeroDivisionError"),
        (("@eesim.hookimpl", ""), "provides nothing"),
        (("eesim.Cost", "eesim.Utility"), "subclass of eesim.Cost"),
        (("__call__", "cost"), "Mine lacks __call__"),
        (('{"x": Mine}', "[Mine]"), "must return a dict"),
    ],
)
def test_a_broken_plugin_file_is_bad_input(cli, write, change, message):
    result = cli(
        "run", PLAIN, "--plugin", write("p.py", COST.format(name="x", amount=1).replace(*change))
    )
    assert result.exit_code == 2
    assert "p.py is broken" in result.stderr
    assert message in result.stderr


def test_a_plugin_can_be_a_module_and_an_edited_file_is_read_again(write, monkeypatch, tmp_path):
    def cost(plugin, out):
        options = {"agents": ["gp_always"], "overrides": {"user.cost": "x", "hours": 1}}
        return eesim.run(PLAIN, out=out, jobs=1, plugins=[plugin], **options).runs.query_cost[0]

    path = write("my_costs.py", COST.format(name="x", amount=1))
    monkeypatch.syspath_prepend(tmp_path)
    assert cost(importlib.import_module("my_costs"), "a") == 1
    write("my_costs.py", COST.format(name="x", amount=2))
    assert cost(path, "b") == 2


@pytest.mark.parametrize("how", ["nan", "shape", "none"])
@pytest.mark.parametrize(
    "key",
    [
        "user.utility",
        "user.cost",
        "user.response",
        "user.delay",
        "world.price",
        "world.weather",
        "world.forecast",
        "agents.gp_always.belief",
        "agents.gp_always.policy",
        "agents.gp_always.controller",
    ],
)
def test_a_bad_result_fails_the_run_and_names_the_plugin(key, how):
    with pytest.warns(UserWarning, match="1 of the runs failed"):
        run = study(["gp_always"], {key: {"kind": "faulty", "how": how}}).runs.iloc[0]
    assert run.status == "failed"
    assert f"The {key.split('.')[-1]} 'faulty'" in run.error.splitlines()[-1]


def test_listing_and_describing_import_no_heavy_library(python):
    code = """
import sys
from eesim.cli.app import app
for command in (["list"], ["describe", "house"]):
    app(command, standalone_mode=False)
print([name for name in ("numba", "pandas", "pyarrow", "scipy", "sklearn") if name in sys.modules])
"""
    assert python("-c", code).stdout.endswith("[]\n")


def test_a_plugin_may_use_ordinary_names_and_the_agents_copy_draws_as_the_users_does(write):
    plugin = write(
        "moody.py",
        """
        import eesim

        class Moody(eesim.Cost):
            label: str = "mine"

            def setup(self, context):
                self.checked = self.family = self.privileged = self.needs = 1
                self.mood = context.rng.random()

            def __call__(self, query, past):
                return self.mood

        @eesim.hookimpl
        def eesim_costs(): return {"moody": Moody}
        """,
    )
    results = study(
        ["gp_always"], {"plugins": [str(plugin)], "user.cost": "moody", "replications": 2}
    )
    queries = results.queries()
    assert queries.cost.nunique() == 2
    assert list(queries.expected_cost) == list(queries.cost)
    assert not results.runs.privileged.any()
