import hashlib
import json
import os
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import eesim
from eesim.traces import appending
from eesim.traces.tables import query_terms
from samples import PLAIN, PROBES, epw_text, start, study

TABLES = ("runs", "steps", "queries", "occupants", "metrics")
VARIED = {"hours": 10, "replications": 3, "world.planning": {"low_c": 5, "high_c": 45}}
AGENTS = ["omni", "gp_evoi", "gp_always", "idle", "rf_always_limit"]
FOREST = {"agents.rf_always_limit": {"belief.trees": 3, "policy.limit": 3}}


def table(results, name):
    return pd.read_parquet(results.folder / name).drop(columns="wall_seconds", errors="ignore")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    out = tmp_path_factory.mktemp("mixed")
    return eesim.run("quickstart", out=out, jobs=1, agents=AGENTS, overrides=VARIED | FOREST)


def test_the_books_balance(mixed):
    runs, steps, queries = mixed.runs.set_index("run_id"), mixed.steps(), mixed.queries()
    np.testing.assert_allclose(steps.reward, steps.utility - steps.action_cost - steps.query_cost)
    steps["discounted"] = steps.reward * 0.99**steps.time_h
    sums = steps.groupby("run_id").sum(numeric_only=True).reindex(runs.index)
    np.testing.assert_allclose(sums.reward, runs.total_reward)
    np.testing.assert_allclose(sums.discounted, runs.discounted_reward)
    for column in ("query_cost", "action_cost", "energy_kwh"):
        np.testing.assert_allclose(sums[column], runs[column])
    by_step = steps.set_index(["run_id", "step"]).query_cost
    charged = queries.groupby(["run_id", "step"]).cost.sum().reindex(by_step.index, fill_value=0)
    np.testing.assert_allclose(charged, by_step)
    asked = queries[queries.status != "declined"].groupby("run_id").size()
    assert list(asked.reindex(runs.index, fill_value=0)) == list(runs.n_queries)
    assert {"declined", "answered"} <= set(queries.status)


def test_two_workers_give_the_same_traces_as_one(mixed):
    parallel = eesim.run("quickstart", jobs=2, agents=AGENTS, overrides=VARIED | FOREST)
    for name in TABLES:
        pd.testing.assert_frame_equal(table(parallel, name), table(mixed, name), check_exact=True)


def test_other_agents_and_their_order_change_no_run(mixed):
    agents = ["ask_50", "rf_always_limit", "gp_evoi"]
    other = eesim.run("quickstart", jobs=1, agents=agents, overrides=VARIED | FOREST)
    for name in TABLES:
        ours, theirs = (
            rows[rows.agent.isin(agents[1:])].sort_values(
                "run_id", kind="stable", ignore_index=True
            )
            for rows in (table(other, name), table(mixed, name))
        )
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_replications_differ_and_their_agents_share_a_world(mixed):
    assert (mixed.runs.groupby("agent").total_reward.nunique() == 3).all()
    assert mixed.runs.run_id.is_unique
    assert (mixed.steps().groupby(["replication", "step"]).outdoor_c.nunique() == 1).all()
    for column in ("start_time", "world_ua_kw_per_k", "user_utility_preferred_c"):
        assert mixed.runs[column].nunique() == 3


@pytest.mark.parametrize("agent", ["idle", "gp_evoi"])
def test_every_table_opens_in_every_reader(agent):
    results = study([agent], {"replications": 2})
    for name, count in {
        "runs": 2,
        "steps": 24,
        "queries": 24 * (agent != "idle"),
        "metrics": 0,
    }.items():
        path = results.folder / name
        arrow = pq.read_table(path)
        readers = [
            arrow,
            pd.read_parquet(path),
            pl.read_parquet(path),
            duckdb.read_parquet(f"{path}/*.parquet"),
        ]
        assert {tuple(each.shape) for each in readers} == {(count, arrow.num_columns)}
        assert arrow.column_names[:4] == ["run_id", "variant", "agent", "replication"]
        assert len({str(pq.read_schema(file)) for file in path.iterdir()}) == 1


def test_the_schema_does_not_depend_on_what_happened():
    quiet, busy = study(["idle"]), study(["gp_evoi", "asker"])
    for name in TABLES:
        assert pq.read_table(quiet.folder / name).schema == pq.read_table(busy.folder / name).schema


def test_a_sum_of_three_states_is_stored_whole():
    states = start().view.state.replace(indoor_c=[18, 19, 20])
    terms = json.loads(query_terms(eesim.Query("value", states, [1, 2, 3]))["terms"])
    assert (terms["weights"], terms["states"]["indoor_c"]) == ([1, 2, 3], [18, 19, 20])


def test_short_runs_share_files_and_long_studies_split(monkeypatch):
    assert len(list((study(overrides={"replications": 20}).folder / "steps").iterdir())) == 2
    monkeypatch.setattr(appending, "_RUNS_PER_PART", 4)
    results = study(overrides={"replications": 20})
    assert len(list((results.folder / "steps").iterdir())) == 6
    assert list(results.steps(step=0).replication) == list(range(20))


def test_the_folder_keeps_its_inputs_with_their_hashes():
    folder = study().folder
    manifest = json.loads((folder / "study.json").read_text())
    assert manifest["eesim_format"] == 2
    assert manifest["packages"]["numpy"] == np.__version__
    assert manifest["packages"]["eesim"] == eesim.__version__
    for original, entry in zip([PLAIN, PROBES], manifest["inputs"], strict=True):
        assert (folder / entry["copy"]).read_bytes() == original.read_bytes()
        assert entry["sha256"] == hashlib.sha256(original.read_bytes()).hexdigest()
    assert {path.name for path in folder.iterdir()} == {
        *TABLES,
        ".eesim",
        "checksums",
        "inputs",
        "scenario.toml",
        "study.json",
    }


def test_a_later_format_is_not_misread():
    manifest = study().folder / "study.json"
    manifest.write_text(manifest.read_text().replace('"eesim_format": 2', '"eesim_format": 99'))
    with pytest.raises(eesim.InputError, match="Upgrade eesim"):
        eesim.load(manifest.parent)


def test_earlier_results_are_replaced_only_when_asked_and_after_checking(cli):
    assert cli("run", PLAIN, "--jobs", 1).exit_code == 0
    notes = Path("output/plain/notes.txt")
    notes.write_text("mine")
    assert "no longer match" in cli("run", PLAIN, "--set", "hours=2").stderr
    assert cli("run", PLAIN, "--rerun", "all", "--set", "hours=-2").exit_code == 2
    assert len(eesim.load("output/plain").steps()) == 12
    assert cli("run", PLAIN, "--jobs", 1, "--rerun", "all", "--set", "hours=2").exit_code == 0
    assert len(eesim.load("output/plain").steps()) == 2
    assert notes.read_text() == "mine"


def test_a_folder_that_is_not_ours_is_never_touched(cli, write):
    precious = write("theirs/runs/data.txt", "precious")
    write("theirs/study.json", "{}")
    for out in ("theirs", precious):
        assert cli("run", PLAIN, "--out", out, "--rerun", "all").exit_code == 2
    assert precious.read_text() == "precious"
    assert sorted(path.name for path in Path("theirs").iterdir()) == ["runs", "study.json"]


def flaky(how):
    controller = {"kind": "faulty", "how": how, "chance": 0.5}
    return {"agents.flaky.controller": controller, "replications": 6}


@pytest.mark.parametrize(
    ("how", "jobs", "message"),
    [
        ("raise", 1, "TwoArgumentError: trouble in paradise"),
        ("exit", 1, "SystemExit: 3"),
        ("die", 2, "worker process died"),
    ],
)
@pytest.mark.usefixtures("quick_workers")
def test_a_failed_run_is_recorded_and_the_rest_go_on(how, jobs, message):
    with pytest.warns(UserWarning, match="failed"):
        results = study(["flaky", "idle"], flaky(how), jobs=jobs)
    runs = results.runs
    failed = runs[runs.status == "failed"]
    assert len(runs) == 12
    assert 0 < len(failed) < 6
    assert set(failed.agent) == {"flaky"}
    assert failed.error.str.contains(message).all()
    assert failed.error.str.contains("in misbehave").all() == (how != "die")
    assert failed.total_reward.isna().all()
    assert set(results.steps().run_id) == set(runs.run_id) - set(failed.run_id)


@pytest.mark.parametrize(
    ("how", "options", "status"), [("raise", ["--fail-fast"], 1), ("interrupt", [], 130)]
)
def test_a_study_cut_short_keeps_what_finished(cli, how, options, status):
    faulty = f"agents.flaky.controller={{kind='faulty', how='{how}'}}"
    result = cli(
        "run",
        PLAIN,
        "--plugin",
        PROBES,
        "--jobs",
        1,
        "--set",
        faulty,
        "--set",
        "replications=3",
        *options,
    )
    assert result.exit_code == status
    assert len(eesim.load("output/plain").steps()) == 12
    assert "not complete" in cli("summary", "output/plain").stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_run_has_one_blas_thread(jobs):
    results = study(overrides={"agents.idle.controller": "threads", "replications": 2}, jobs=jobs)
    assert set(results.metrics(name="threads").value) == {1}
    assert (set(results.metrics(name="process").value) == {os.getpid()}) == (jobs == 1)


def test_a_script_needs_no_main_guard(python, write):
    script = write(
        "script.py",
        f"""
        import eesim
        print(len(eesim.run(r"{PLAIN}", jobs=2).runs.query("status == 'ok'")))
        """,
    )
    assert python(script).stdout == "1\n"


def test_filters_and_columns(mixed):
    steps = mixed.steps(["agent", "step"], agent=["omni", "idle"], replication=1)
    assert steps.shape == (20, 2)
    assert mixed.queries(agent="idle").empty
    with pytest.raises(eesim.InputError, match="Did you mean 'agent'"):
        mixed.steps(agents="omni")
    with pytest.raises(eesim.InputError, match="Did you mean 'gp_evoi'"):
        mixed.steps(agent="gp_evio")
    with pytest.raises(eesim.InputError, match="Did you mean 'answered'"):
        mixed.queries(status="answerd")
    with pytest.raises(eesim.InputError, match="int64"):
        mixed.steps(replication="0")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.usefixtures("quick_workers")
def test_files_edited_during_a_study_do_not_reach_its_runs(write, jobs):
    weather = write("w.epw", epw_text([5] * 39 + [6]))
    plugin = write(
        "edits.py",
        f"""
        from pathlib import Path
        import eesim

        class Edits(eesim.Controller):
            def act(self, view):
                Path(r"{weather}").write_text("gone")
                return "off"

        Path(__file__).write_text("gone")

        @eesim.hookimpl
        def eesim_controllers(): return {{"edits": Edits}}
        """,
    )
    overrides = {
        "plugins": [str(plugin)],
        "world": {"weather": {"kind": "file", "path": str(weather)}, "start": "random"},
        "agents.idle.controller": "edits",
        "replications": 3,
    }
    results = study(overrides=overrides, jobs=jobs)
    assert list(results.steps().query("step < 11").outdoor_c) == [5] * 33
    assert "class Edits" in next(results.folder.glob("inputs/*/edits.py")).read_text()
    assert "window included" in " ".join(results.manifest.variants["default"].notes)
