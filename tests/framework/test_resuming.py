import importlib
import sys
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

import eesim
from eesim.studies import runner
from samples import PLAIN, PROBES, assert_same_results, epw_text, forget_checksums, redone, snapshot

DRAWN = {"replications": 2, "hours": 4, "world.indoor_c": {"uniform": [10, 25]}}
PLUGIN = """
import eesim
{more}
class Mine(eesim.Controller):
    def act(self, view):
        return {action}

@eesim.hookimpl
def eesim_controllers(): return {{"mine": Mine}}
"""


def run(agents=("idle",), more=None, out="out", scenario=PLAIN, plugins=(), **options):
    settings = {"jobs": 1, "progress": False, "overrides": DRAWN | (more or {})} | options
    return eesim.run(scenario, out=out, agents=agents, plugins=[PROBES, *plugins], **settings)


def test_the_same_command_again_does_nothing(cli):
    command = ("run", PLAIN, "--jobs", 1, "--out", "out")
    first = cli(*command)
    cli("report", "out")
    files, again = snapshot(), cli(*command)
    assert (again.exit_code, again.stdout) == (0, first.stdout)
    assert "1 runs are stored already, and 0 are to be done" in again.stderr
    assert snapshot() == files


def test_more_replications_agents_and_variants_extend_a_study():
    before = run().runs
    variants = {"variants": {"default": {}, "dear": {"world.price.per_kwh": 0.5}}}
    more = variants | {"replications": 3}
    results = run(["idle", "asker"], more)
    assert results.runs.wall_seconds.isin(before.wall_seconds).sum() == 2
    assert_same_results(results, run(["idle", "asker"], more, out="whole"))
    old = results.runs.query("variant == 'default'")
    assert set(old.world_price_per_kwh) == {0.11}
    assert len({pq.read_schema(part).to_string() for part in Path("out/runs").iterdir()}) == 1


def test_a_variant_in_another_world_gives_every_file_the_new_columns():
    other = {"world": "corridor", "user.utility": "near_three", "record.events": True}
    more = {"variants": {"default": {}, "other": other}}
    overrides = {"replications": 2, "hours": 4} | more
    eesim.run(PLAIN, out="two", agents=["omni"], jobs=1, overrides={"replications": 2, "hours": 4})
    results = run(["omni"], out="two", overrides=overrides)
    assert_same_results(results, run(["omni"], out="whole", overrides=overrides))
    counts = duckdb.sql("select count(home), count(indoor_c) from 'two/steps/*.parquet'")
    assert counts.fetchall() == [(8, 8)]


def test_what_a_command_leaves_out_stays_and_can_still_be_replayed():
    variants = {"variants": {"x": {}, "y": {"world.cop": 2}}}
    run(["idle"], variants | {"replications": 3}, variants=["x"])
    results = run(["asker"], variants, variants=["y"])
    cells = results.runs.groupby(["variant", "agent"]).size().to_dict()
    assert cells == {("x", "idle"): 3, ("y", "asker"): 2}
    assert len(run(["idle"], variants | {"replications": 1}, variants=["x"]).runs) == 5
    assert all(results.replay(run_id).matches for run_id in results.runs.run_id)
    assert not any(results.findings().caveats.str.contains("not complete"))


def test_a_study_resumes_from_its_own_stored_scenario(write):
    weather = {"kind": "file", "path": str(write("w.epw", epw_text(range(50))))}
    more = {"world.weather": weather, "world.start": "random", "sweep": {"user.cost.fixed": [1, 2]}}
    before = run(["gp_evoi", "asker"], more).runs
    Path("w.epw").unlink()
    results = eesim.run("out/scenario.toml", out="out", jobs=1, overrides={"replications": 3})
    assert redone(before, results) == ["asker-2", "asker-2", "gp_evoi-2", "gp_evoi-2"]
    assert results.manifest.scenario == "plain"


@pytest.mark.parametrize(
    ("change", "told", "agents"),
    [
        ({"hours": 5}, "hours was 4.0, and is now 5.0", 2),
        ({"seed": 4}, "seed was 3, and is now 4", 2),
        ({"world.indoor_c": 20}, 'world.indoor_c was {"uniform": [10.0, 25.0]}', 2),
        ({"agents.asker.policy.max_per_step": 2}, "asker: agents.asker.policy.max_per_step", 1),
        ({"agents.asker.assumes.cost.fixed": 1}, "assumes.cost.fixed was unset", 1),
    ],
)
def test_a_changed_setting_is_named_and_replaces_nothing_unasked(change, told, agents):
    before, files = run(["idle", "asker"]).runs, snapshot()
    with pytest.raises(eesim.InputError, match="--rerun changed") as refusal:
        run(["idle", "asker"], change)
    assert told in str(refusal.value)
    assert snapshot() == files
    results = run(["idle", "asker"], change, rerun="changed")
    assert len(redone(before, results)) == 2 * agents
    assert_same_results(results, run(["idle", "asker"], change, out="whole"))


def test_a_change_is_noticed_in_runs_that_the_command_leaves_out():
    run(["idle"])
    for rerun in (None, "all", "asker", "changed"):
        with pytest.raises(eesim.InputError, match=r"(?s)idle: hours was.*take in idle"):
            run(["asker"], {"hours": 2}, rerun=rerun)
    assert len(run(["idle", "asker"], {"hours": 2}, rerun="changed").steps()) == 8


def test_spelling_and_paths_are_no_change_but_a_files_contents_are(write):
    def weather(name, values):
        path = write(name, epw_text(values))
        return {"world.weather": {"kind": "file", "path": str(path)}, "world.start": "random"}

    before = run(more=weather("a.epw", range(50))).runs
    same = weather("b.epw", range(50)) | {"world.cop": 3, "reference": "idle"}
    assert redone(before, run(more=same)) == []
    with pytest.raises(eesim.InputError, match=r"world\.weather\.path was .a file with the digest"):
        run(more=weather("b.epw", range(1, 51)))


def test_an_edited_plugin_is_noticed_and_only_its_agents_run_again(write):
    plugin, mine = (
        write("mine.py", PLUGIN.format(more="", action="'off'")),
        {"agents.a.controller": "mine"},
    )
    before = run(["idle", "a"], mine, plugins=[plugin]).runs
    write("mine.py", PLUGIN.format(more="", action="'heat_20'"))
    with pytest.raises(eesim.InputError, match=r"  a: the code of mine\.py has changed\n"):
        run(["idle", "a"], mine, plugins=[plugin])
    results = run(["idle", "a"], mine, plugins=[plugin], rerun="changed")
    assert redone(before, results) == ["a-0", "a-1"]
    assert set(results.steps(agent="a").action) == {"heat_20"}
    assert results.replay("a-0").matches


@pytest.fixture
def module(write, monkeypatch, tmp_path):
    """Write `mine_too`, which can then be imported, beside some other package's metadata."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("other-1.0.dist-info/RECORD", "other.py,,")
    yield lambda text: write("mine_too.py", text)
    sys.modules.pop("mine_too", None)


def test_an_edit_to_a_module_that_a_plugin_imports_is_noticed(write, module):
    module("ACTION = 'off'")
    plugin = write("mine.py", PLUGIN.format(more="import mine_too", action="mine_too.ACTION"))
    again = partial(run, ["a"], {"agents.a.controller": "mine"}, plugins=[plugin])
    again()
    module("ACTION = 'heat_20'")
    with pytest.raises(eesim.InputError, match="the old code would run"):
        again(rerun="changed")
    importlib.reload(sys.modules["mine_too"])
    with pytest.raises(eesim.InputError, match="the code of mine_too has changed"):
        again()
    assert set(again(rerun="changed").steps().action) == {"heat_20"}


@pytest.mark.usefixtures("quick_workers")
def test_a_worker_that_starts_after_an_edit_runs_nothing(write, module, monkeypatch):
    module("ACTION = 'off'")
    plugin = write("mine.py", PLUGIN.format(more="import mine_too", action="mine_too.ACTION"))
    ready = runner._make_ready
    monkeypatch.setattr(runner, "_make_ready", lambda *given: (ready(*given), module("ACTION = 1")))
    with pytest.raises(eesim.InputError, match="mine_too, or has other code"):
        run(["a"], {"agents.a.controller": "mine"}, plugins=[plugin], jobs=2)


def test_a_file_that_only_registers_a_class_counts_and_its_name_does_not(write, module):
    module("import eesim\n" + PLUGIN.format(more="", action="'off'").partition("@")[0])
    text = "import eesim, mine_too\n@eesim.hookimpl\n"
    text += "def eesim_controllers(): return dict(m=mine_too.Mine)"
    again = partial(run, ["a"], {"agents.a.controller": "m"})
    before = again(plugins=[write("one.py", text)]).runs
    assert redone(before, again(plugins=[write("two.py", text)])) == []
    with pytest.raises(eesim.InputError, match="no longer match"):
        again(plugins=[write("two.py", text + "\nmine_too.GAIN = 3")])


def test_a_kind_of_query_counts_for_the_agents_that_name_it(write):
    kind = "import eesim\nclass Odd(eesim.QueryKind): pass\n@eesim.hookimpl\n"
    kind += "def eesim_query_kinds(): return {'odd_one': Odd}"
    again = partial(run, ["idle", "asker"], {"agents.asker.policy.query_kind": "odd_one"})
    before = again(plugins=[write("kind.py", kind)]).runs
    results = again(plugins=[write("kind.py", kind + " # edited")], rerun="changed")
    assert redone(before, results) == ["asker-0", "asker-1"]


def test_rerun_keeps_the_replications_that_are_stored():
    run(more={"replications": 3})
    assert len(run(rerun="idle").runs) == 3


def test_a_narrowed_command_forgets_no_runs_that_are_planned(cli):
    broken = {"agents.bad.controller": {"kind": "faulty", "how": "raise"}, "agents.later": "omni"}
    with pytest.warns(UserWarning, match="failed"):
        run(None, broken, fail_fast=True)
    stored = ("run", "out/scenario.toml", "--out", "out", "--jobs", 1, "--agents")
    assert [cli(*stored, agent).exit_code for agent in ("idle", "later")] == [0, 0]


def test_setting_columns_stay_and_follow_the_scenario():
    def variant(limit):
        return {"variants.v": {"agents.gp_always.policy.limit": limit}, "sweep": {"world.cop": [2]}}

    run(["idle", "gp_always"], variant(1))
    run(["idle", "gp_always"], variant(2), rerun="changed")
    runs = eesim.run("out/scenario.toml", out="out", jobs=1, progress=False).runs
    assert (set(runs.agents_gp_always_policy_limit), set(runs.world_cop)) == ({2}, {2})


def test_a_removed_agent_with_a_presets_name_is_not_brought_back_as_the_preset():
    run(None, {"agents.omni.controller": "idle"})
    with pytest.raises(eesim.InputError, match="no longer has: omni"):
        run(None, rerun="changed")
    assert set(run(None, prune=True).runs.agent) == {"idle"}
    run(["omni"])
    assert set(run(None).runs.agent) == {"idle", "omni"}


def test_a_new_plugin_that_no_stored_run_uses_changes_none():
    before = eesim.run(PLAIN, out="out", jobs=1, overrides=DRAWN).runs
    assert redone(before, run(["idle", "asker"])) == ["asker-0", "asker-1"]


def test_failed_runs_are_done_again_and_no_others(write, monkeypatch):
    action = "'off' if 'MENDED' in os.environ or view.past.rows[0, -1] > 17 else 1 / 0"
    plugin = write("mine.py", PLUGIN.format(more="import os", action=action))
    more = {"agents.a.controller": "mine", "replications": 6}
    with pytest.warns(UserWarning, match="failed"):
        before = run(["a"], more, plugins=[plugin]).runs
    monkeypatch.setenv("MENDED", "")
    results = run(["a"], more, plugins=[plugin])
    failed = before.query("status == 'failed'").replication
    assert 0 < len(failed) < 6
    assert redone(before, results) == [f"a-{each}" for each in failed]
    assert len(results.runs) == 6


def test_rerun_names_an_agent(cli):
    before = run(["idle", "asker"]).runs
    assert redone(before, run(["idle", "asker"], rerun="asker")) == ["asker-0", "asker-1"]
    assert redone(before, run(["asker"], rerun="all")) == ["asker-0", "asker-1"]
    assert "Did you mean 'changed'" in cli("run", PLAIN, "--rerun", "change").stderr


def test_runs_that_the_scenario_has_lost_go_only_when_pruned():
    run(None, {"agents.extra": "omni"})
    for rerun in (None, "changed"):
        with pytest.raises(eesim.InputError, match=r"no longer has: extra\..*--prune"):
            run(None, rerun=rerun)
    assert set(run(None, prune=True).runs.agent) == {"idle"}
    assert set(pd.read_parquet("out/steps").agent) == {"idle"}


def test_rows_with_no_row_in_runs_are_removed_before_their_run_is_done_again():
    run(["asker"])
    part = Path("out/runs/part-000001.parquet")
    pq.write_table(pq.read_table(part).slice(0, 1), part)
    forget_checksums("out")
    assert_same_results(run(["asker"]), run(["asker"], out="whole"))


def test_check_says_what_is_left_and_writes_nothing(cli):
    cli("run", PLAIN, "--jobs", 1, "--out", "out")
    files = snapshot()
    told = cli("check", PLAIN, "--out", "out", "--set", "replications=3").stdout
    assert "has 1 already: 2 would run" in told
    assert "hours was 12.0" in cli("check", PLAIN, "--out", "out", "--set", "hours=3").stdout
    assert snapshot() == files
