import re

import numpy as np
import pytest

import eesim
from eesim.analysis.stopping import FIRST_LOOK, Goal, Look, StoppingRule
from samples import PLAIN, PROBES, assert_same_results, study

DRAWN = {"hours": 1, "policy_value_every_steps": 0, "world.cop": {"uniform": [2.9, 3.1]}}
HEATING = DRAWN | {"agents.thermostat.controller.heat_c": 21}
AGENTS = ["idle", "thermostat"]


def margin(results, **options):
    row = results.compare("thermostat", "idle", **options).iloc[0]
    return max(row.difference_high - row.difference, row.difference - row.difference_low)


@pytest.mark.parametrize(
    ("draw", "mean", "amount"),
    [
        ("standard_normal", 0, 0.25),
        ("standard_exponential", 1, 0.25),
        ("lognormal", np.e**0.5, 0.5),
    ],
)
def test_stopping_on_the_data_keeps_the_coverage(draw, mean, amount):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(400):
        values = getattr(rng, draw)(size=1000)
        rule = StoppingRule(Goal(amount))
        following = FIRST_LOOK
        while following:
            count = following
            following = rule.next_look(count, [Look.at(values[:count], np.zeros(count))])
        found = eesim.estimate(values[:count])
        assert max(found.high - found.mean, found.mean - found.low) <= amount or count == 1000
        covered.append(found.low <= mean <= found.high)
    assert np.mean(covered) >= 0.93


def test_it_adds_replications_until_precise_and_resumes_from_its_cap(cli):
    options = {"jobs": 1, "agents": AGENTS, "overrides": HEATING, "progress": False}
    amount = 0.75 * margin(study(AGENTS, HEATING | {"replications": 30}))
    whole = eesim.run(PLAIN, out="whole", until_within=amount, **options)
    count = whole.runs.replication.nunique()
    assert 30 < count < 100
    assert margin(whole) <= amount
    assert f"from idle to within {amount:g}, and the study reached that" in whole.methods()

    sets = [
        f"--set={key}={value}".replace("'uniform':", "uniform=") for key, value in HEATING.items()
    ]
    command = "run", PLAIN, "--agents", "idle,thermostat", "--jobs", 1, "--out", "out", *sets
    capped = cli(*command, "--until-within", amount, "--max-replications", 35)
    assert "After 35 replications, the least precise is thermostat - idle" in capped.stderr
    assert "That is the cap" in capped.stderr
    assert "stopped short of that" in eesim.load("out").methods()
    before = eesim.load("out").runs
    resumed = cli(*command, "--until-within", amount)
    assert re.search(r"Going on to \d+; about \d+ runs are left", resumed.stderr)
    assert "thermostat - idle" in resumed.stdout
    assert_same_results(eesim.load("out"), whole)
    assert eesim.load("out").runs.wall_seconds[:70].equals(before.wall_seconds)
    cli(*command, "--rerun", "idle")
    assert "depended on the results" in eesim.load("out").methods()


def test_a_difference_that_never_varies_does_not_run_to_the_cap(capsys):
    overrides = DRAWN | {"agents.twin.preset": "idle"}
    options = {"agents": ["idle", "twin"], "overrides": overrides, "until_within": 1e-9}
    assert len(eesim.run(PLAIN, jobs=1, **options).runs) == 60
    assert "twin - idle never varied" in capsys.readouterr().err


def test_failed_runs_stop_it():
    flaky = {"agents.flaky.controller": {"kind": "faulty", "how": "raise", "chance": 0.3}}
    with pytest.warns(UserWarning, match="failed"):
        results = study(["idle", "flaky"], DRAWN | flaky, until_within=1e-9, max_replications=50)
    assert len(results.runs) == 60


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--until-within", "0"], "above 0"),
        (["--until-within", "nan"], "above 0"),
        (["--until-within", "1", "--agents", "idle"], "another agent"),
        (["--until-within", "1", "--baseline", "idel"], "Did you mean 'idle'"),
        (["--until-within", "1", "--max-replications", "3"], "from 8"),
        (["--max-replications", "50"], "needs --until-within"),
    ],
)
def test_a_bad_goal_is_refused_before_any_run(cli, tmp_path, options, words):
    agents = [] if "--agents" in options else ["--agents", "idle,asker"]
    told = cli("run", PLAIN, "--plugin", PROBES, *agents, *options)
    assert (told.exit_code, words in told.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
