import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eesim
from samples import PLAIN, epw_text, forget_checksums, study, trials

RESTLESS = """
import secrets
import eesim

class Restless(eesim.Controller):
    def act(self, view):
        return "off" if view.step < 3 else secrets.choice(view.world.actions)

class Shy(eesim.Belief):
    def setup(self, context): self.rng = context.rng
    def expected(self, states): return self.rng.random(states.shape) * 9
    def update(self, answer, noise_sd): pass

@eesim.hookimpl
def eesim_controllers(): return {"restless": Restless}

@eesim.hookimpl
def eesim_beliefs(): return {"shy": Shy}
"""


def edit(results, table, row, column, change):
    part = results.folder / table / "part-000001.parquet"
    rows = pq.read_table(part)
    values = rows[column].to_pylist()
    values[row] = change(values[row])
    pq.write_table(rows.set_column(rows.schema.names.index(column), column, pa.array(values)), part)
    forget_checksums(results.folder)


def test_every_run_of_a_moved_folder_replays_without_the_original_files(write):
    weather = write("w.epw", epw_text(np.arange(200) % 17))
    overrides = {
        "hours": 6,
        "replications": 2,
        "world": {"weather": {"kind": "file", "path": str(weather)}, "start": "random"},
        "user.delay": {"kind": "lognormal", "median_minutes": 40},
        "world.cop": {"uniform": [2, 4]},
        "variants": {"x": {}, "y": {"agents.gp_evoi.policy.samples": 3, "agents.asker": False}},
    }
    shutil.move(study(["gp_evoi", "asker"], overrides | {"agents.asker": {}}).folder, "moved")
    weather.unlink()
    for results in (eesim.load("moved"), trials(["kg", "thompson"], {"replications": 2})):
        for run_id in results.runs.run_id:
            replay = results.replay(run_id)
            assert (replay.difference, replay.notes) == (None, [])
            assert list(replay.steps.reward) == list(results.steps(run_id=run_id).reward)


def test_the_story_tells_the_events_of_its_window_in_order(cli):
    delay = {"minutes": 90}
    overrides = {"user.delay": delay, "user.cost": {"kind": "constant", "per_query": 0.25}}
    results = study(["asker"], overrides | {"world.indoor_c": 5, "agents.asker.controller": "idle"})
    printed = cli("replay", results.folder, "asker-0", "--from", 2, "--to", 3)
    _, begins, asks, acts, answers, verdict = printed.stdout.splitlines()
    assert printed.exit_code == 0
    assert "2.00  Step 2 begins on Mon 05 Mar 2018, 02:00: indoor 5 °C, outdoor 5 °C." in begins
    assert (
        'asks query 2: "Right now, how much better is 6 °C than 5 °C, in money per hour?"' in asks
    )
    assert "It costs 0.25." in asks
    assert "chooses off. Reward -0.25" in acts
    assert (
        f"2.50  The user answers query 1 after 90 min: {results.queries().answer[1]:.4g}."
        in answers
    )
    assert "matches the trace" in verdict


def test_declined_and_expired_queries_are_told():
    delay = {"no_answer_chance": 1, "expires_after_minutes": 30}
    dear = {"agents.gp_evoi.assumes.cost": {"kind": "constant", "per_query": 99}}
    results = study(["asker", "gp_evoi"], dear | {"user.delay": delay})
    assert "0.50  Unanswered, query 0 expires." in results.replay("asker-0").story()
    assert "and to cost 99." in results.replay("gp_evoi-0").story()


def test_new_runs_remove_a_saved_replay_but_not_the_users_files_beside_it():
    options = {"out": "out", "jobs": 1, "agents": ["gp_always"]}
    results = eesim.run("quickstart", overrides={"hours": 2, "replications": 1}, **options)
    notes = results.replay("gp_always-0").save() / "notes.txt"
    notes.write_text("Mine.")
    eesim.run("quickstart", overrides={"hours": 2, "replications": 2}, **options)
    assert list((results.folder / "replays").glob("*/*")) == [notes]


def test_the_first_difference_in_time_is_shown(cli):
    results = study(["asker"])
    edit(results, "steps", 7, "reward", lambda value: value + 0.01)
    edit(results, "queries", 4, "answer", lambda value: 123.0)
    printed = cli("replay", results.folder, "asker-0", "--save")
    assert printed.exit_code == 1
    assert "at hour 4, in queries, query_id 4: answer is 123.0 in the trace" in printed.stdout
    assert not (results.folder / "replays").exists()


def test_last_digits_are_told_apart_from_a_difference():
    results = study()
    edit(results, "steps", 2, "indoor_c", lambda value: np.nextafter(value, 99))
    replay = results.replay("idle-0")
    assert replay.matches
    assert "last digits" in replay.verdict


def test_a_plugin_that_cannot_repeat_itself_is_caught(write):
    plugins = {"plugins": [str(write("p.py", RESTLESS))]}
    replay = study(overrides=plugins | {"agents.idle.controller": "restless"}).replay("idle-0")
    assert replay.difference.time_h >= 3
    assert "context.rng" in replay.verdict


def test_a_belief_that_changes_when_looked_at_is_no_mismatch(write):
    plugins = {"plugins": [str(write("p.py", RESTLESS))]}
    replay = study(["omni"], plugins | {"agents.omni.belief": "shy"}).replay("omni-0")
    assert replay.matches
    assert replay.beliefs.empty
    assert "Looking at this belief" in replay.verdict


def test_an_edited_copy_is_named():
    results = study(["asker"])
    (copy,) = results.folder.glob("inputs/*/probes.py")
    copy.write_text(copy.read_text().replace('["indoor_c"] + 1', '["indoor_c"] + 2'))
    assert "probes.py has been changed" in results.replay("asker-0").verdict


def test_missing_code_is_named_and_stops_only_the_runs_that_need_it(cli):
    results = study(["asker", "idle"])
    scenario, manifest = results.folder / "scenario.toml", results.folder / "study.json"
    stored = json.loads(manifest.read_text())
    stored["plugins"]["theirs (package their-beliefs)"] = "2.1"
    manifest.write_text(json.dumps(stored))
    scenario.write_text(scenario.read_text().replace('"tally"', '"theirs"'))
    printed = cli("replay", results.folder, "asker-0")
    assert printed.exit_code == 2
    assert "no belief 'theirs'" in printed.stderr
    assert "(package their-beliefs) 2.1, which is missing" in printed.stderr
    assert cli("replay", results.folder, "idle-0").exit_code == 0


def test_a_module_that_a_plugin_imports_is_named(write, python):
    write("helper_of_mine.py", "")
    write("p.py", "import helper_of_mine" + RESTLESS)
    options = [
        "--plugin",
        "p.py",
        "--set",
        "agents.idle.controller=restless",
        "--agents",
        "idle,omni",
    ]
    python("-m", "eesim", "run", PLAIN, *options, "--jobs", 1, "--out", "out", check=True)
    with pytest.raises(eesim.InputError, match=r"Replay lacks.*helper_of_mine"):
        eesim.load("out").replay("idle-0")
    assert eesim.load("out").replay("omni-0").matches


def test_a_failed_run_is_told_up_to_its_failure(cli):
    with pytest.warns(UserWarning, match="failed"):
        results = study(["asker"], {"agents.asker.controller": {"kind": "faulty", "how": "raise"}})
    printed = cli("replay", results.folder, "asker-0", "--save")
    assert printed.exit_code == 1
    assert printed.stdout.index("answers query 0") < printed.stdout.index("trouble in paradise")
    assert "fails with the same kind of error" in printed.stdout


def test_saved_records_equal_those_that_a_study_makes(cli):
    overrides = {"replications": 2, "user.delay.minutes": 90}
    record = {"beliefs_every_steps": 1, "events": True, "replications": 1}
    plain, recorded = (study(["gp_evoi"], overrides | more) for more in ({}, {"record": record}))
    assert plain.steps().equals(recorded.steps())
    assert not (plain.folder / "beliefs").exists()
    assert cli("replay", plain.folder, "gp_evoi-0", "--save").exit_code == 0
    saved = plain.folder / "replays" / plain.runs.run_id[0]
    assert pd.read_parquet(saved / "beliefs.parquet").equals(recorded.beliefs())
    assert pd.read_parquet(saved / "events.parquet").equals(recorded.events())
    assert {path.stem for path in Path(saved).glob("*.png")} == {"timeline", "belief"}


def test_recorded_beliefs_hold_the_truth_and_what_the_agent_acted_on():
    results = study(["asker"], {"record.beliefs_every_steps": 5})
    beliefs = results.beliefs()
    assert list(beliefs.step.unique()) == [0, 5, 10, 11]
    indoor = beliefs.state_indoor_c
    assert list(beliefs.truth) == pytest.approx(list(1.5 * np.exp(-((indoor - 17) ** 2) / 10)))
    assert list(beliefs["mean"]) == pytest.approx(list(-(beliefs.step + 1) * abs(indoor - 22)))
    assert beliefs.spread.isna().all()


def test_a_short_id_must_name_one_run(cli):
    printed = cli("replay", study(overrides={"sweep.seed": [1, 2]}).folder, "idle-0")
    assert printed.exit_code == 2
    assert "fits 2 runs" in printed.stderr
