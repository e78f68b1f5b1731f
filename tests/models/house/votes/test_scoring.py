"""Scoring beliefs on real votes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import accuracy_score, log_loss

from voters import saved, simulated_votes

CHANCES = ["p_cooler", "p_same", "p_warmer"]
REPLIES = ["cooler", "no change", "warmer"]
PLUGIN = """
import numpy as np
import eesim

class Sure(eesim.Belief):
    learns_categories = True

    def expected(self, states):
        return -0.03 * (states["indoor_c"] - 22) ** 2

    def update(self, answer, noise_sd):
        pass

class Parrot(Sure):
    def setup(self, context):
        self.last = 1

    def update(self, answer, noise_sd):
        self.last = int(answer.value)

    def preview(self, what_if):
        others = [each for each in range(3) if each != self.last]
        rewards = self.expected(what_if.states)[..., None]
        return eesim.Preview(np.array([self.last, *others]), np.array([0.8, 0.1, 0.1]), rewards)

class Numbers(Sure):
    learns_categories = False

class Broken(Sure):
    def answer_chances(self, what_if):
        return np.array([0.5, 0.5, 0.5])

@eesim.hookimpl
def eesim_beliefs():
    return {each.__name__.lower(): each for each in (Sure, Parrot, Numbers, Broken)}

@eesim.hookimpl
def eesim_presets():
    return {name: {"belief": name} for name in eesim_beliefs()}
"""


@pytest.fixture
def score(cli, write):
    """The predictions, and the summary."""
    write("mine.py", PLUGIN)

    def score(votes, *options):
        options = "--out", "out.csv", "--plugin", "mine.py", "--format", "json", *options
        done = cli("score", saved(votes), *options)
        assert done.exit_code == 0, done.stderr
        return pd.read_csv("out.csv", dtype={"person": str}), json.loads(done.stdout)

    return score


def test_a_prediction_never_depends_on_that_vote_or_a_later_one(score):
    votes = simulated_votes(2, 12)
    votes.loc[:6, "outdoor_c"] = np.nan
    agents = "--agents", "recommended,gp_evoi,parrot"
    before, _ = score(votes, *agents)
    changed = votes.copy()
    changed.loc[6:, "vote"] = votes.vote[6:].map(
        dict(zip(REPLIES, np.roll(REPLIES, 1), strict=True))
    )
    changed.loc[7:, ["indoor_c", "outdoor_c"]] += 4
    after, _ = score(changed, *agents)
    same = (before[CHANCES] == after[CHANCES]).all(axis=1).to_numpy().reshape(3, -1)
    assert same[:, :7].all()
    assert not same[:, 7].any()


def test_rows_keep_the_files_order_and_are_learned_in_the_order_of_time(score):
    votes = simulated_votes(3, 8)
    plain, _ = score(votes)
    order = np.random.default_rng(0).permutation(len(votes))
    mixed, _ = score(votes.iloc[order])
    assert list(mixed.columns) == ["agent", "person", "vote", *CHANCES]
    assert mixed[["person", "vote"]].equals(votes.iloc[order, [0, 4]].reset_index(drop=True))
    pd.testing.assert_frame_equal(mixed, plain.iloc[order].reset_index(drop=True))


def test_each_person_meets_an_agent_that_has_learned_nothing(score):
    votes = simulated_votes(2, 8)
    both, alone = score(votes)[0], score(votes[8:])[0]
    assert np.array_equal(both[CHANCES][8:], alone[CHANCES])


def test_the_figures_are_scikit_learns(score):
    rows, summary = score(simulated_votes(9, 12))
    found = summary["scores"]["recommended"]
    assert found["log_loss"]["mean"] == pytest.approx(log_loss(rows.vote, rows[CHANCES]))
    likeliest = np.array(REPLIES)[rows[CHANCES].to_numpy().argmax(axis=1)]
    accuracy = accuracy_score(rows.vote, likeliest)
    assert found["accuracy"]["mean"] == pytest.approx(accuracy)
    assert found["overconfidence"]["mean"] == pytest.approx(
        rows[CHANCES].max(axis=1).mean() - accuracy
    )
    first = rows.groupby("person").head(1)
    assert found["by_votes_seen"][0]["log_loss"]["mean"] == pytest.approx(
        log_loss(first.vote, first[CHANCES], labels=REPLIES)
    )
    low = rows[CHANCES].to_numpy() < 0.1
    came = rows.vote.to_numpy()[:, None] == np.array(REPLIES)
    assert found["calibration"][0]["observed"]["mean"] == pytest.approx(came[low].mean())
    assert summary["scores"]["(guessing)"]["log_loss"]["mean"] == pytest.approx(np.log(3))


def test_an_interval_is_over_people_so_repeating_their_votes_does_not_narrow_it(score):
    votes = simulated_votes(10, 6).drop(columns="time")
    once, thrice = (
        score(each, "--agents", "sure")[1]["scores"]["sure"]["log_loss"]
        for each in (votes, pd.concat([votes] * 3))
    )
    assert once["low"] < once["mean"] < once["high"]
    assert thrice == pytest.approx(once)


def test_own_counts_start_from_three_votes_of_the_others(score):
    votes = {"person": list("aab"), "indoor_c": 22, "vote": ["cooler", "cooler", "warmer"]}
    found = score(pd.DataFrame(votes))[1]["scores"]["(own counts)"]["log_loss"]
    chances = [1 / 4, (1 + 3 / 4) / 4, 1 / 5]
    assert found == {"mean": pytest.approx(-np.log(chances).mean()), "low": None, "high": None}


def test_a_plugins_belief_is_scored_by_its_preview_or_else_as_sure(score):
    votes = simulated_votes(1, 8)
    rows, _ = score(votes, "--agents", "parrot,sure")
    parrot, sure = rows[:8], rows[8:]
    repeated = np.array(REPLIES)[parrot[CHANCES].to_numpy().argmax(axis=1)]
    assert list(repeated) == ["no change", *votes.vote[:-1]]
    careful = norm.sf(0.958, -0.03 * 8 * (votes.indoor_c - 22), 0.681)
    assert list(sure.p_warmer) == pytest.approx(list((1 - 0.0118) * careful + 0.0118 / 3))


def test_a_building_with_walls_and_humidity_changes_no_prediction(score, write):
    votes = simulated_votes(1, 8).drop(columns="humidity_pct", errors="ignore")
    scenario = write("rc.toml", 'extends = "household-fitted"\nworld.building = "rc"')
    pd.testing.assert_frame_equal(score(votes, "--scenario", scenario)[0], score(votes)[0])


def test_intervals_stay_within_what_is_possible(score):
    found = score(simulated_votes(9, 20), "--agents", "sure")[1]["scores"]["sure"]
    assert found["log_loss"]["low"] >= 0
    assert 0 <= found["accuracy"]["low"] < found["accuracy"]["high"] <= 1
    assert found["log_loss"]["low"] == 0 or found["accuracy"]["high"] == 1


def test_a_fold_is_predicted_without_its_own_votes(score):
    votes = simulated_votes(16, 20)
    options = "--folds", 2, "--first", 1
    before, _ = score(votes, *options)
    votes.loc[1:19, "vote"] = "no change"
    after, _ = score(votes, *options)
    same = (before[CHANCES] == after[CHANCES]).all(axis=1)
    assert list(same) == [True, False] * 8


def test_a_name_stays_text_in_a_spreadsheet(score):
    rows, _ = score(simulated_votes(1, 2).assign(person="=1+1"))
    assert set(rows.person) == {"'=1+1"}


def test_it_prints_the_baselines_and_the_learning_curve(cli):
    done = cli("score", saved(simulated_votes(2, 6)))
    for words in ("(own counts)", "(guessing)", "1.099", "1 to 4 (2 people)", "Calibration of rec"):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--agents", "thermostat"), 2, "has no belief"),
        (("--agents", "omni"), 2, "needs the truth"),
        (("--agents", "numbers"), 2, "learns only from numbers"),
        (("--agents", "recomended"), 2, "Did you mean 'recommended'?"),
        (("--scenario", "kg-demo"), 2, "not the house"),
        (("--least-votes", 9), 2, "Nobody cast so many"),
        (("--agents", "broken"), 1, "(Broken) gave probabilities that sum to 1.5"),
    ],
)
def test_what_cannot_be_scored_gets_a_message(cli, write, options, status, cause):
    plugin = write("mine.py", PLUGIN)
    done = cli(
        "score", saved(simulated_votes(1, 4)), "--out", "o.csv", "--plugin", plugin, *options
    )
    assert (done.exit_code, done.stdout) == (status, "")
    assert cause in done.stderr
    assert not Path("o.csv").exists()
