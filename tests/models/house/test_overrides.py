"""The person takes control, and the agent learns from it."""

import numpy as np
import pytest
from scipy import stats

import eesim
from eesim_plugins.general.beliefs.gp import GaussianProcess
from eesim_plugins.general.beliefs.matching import moment_update
from samples import PLAIN, house_states, set_up, start, study

# With the heating off, the house passes 18 C, where comfort is 0.5 under its best, at hour 2.3.
CHILLY = {
    "user.utility": {"kind": "hyperbola", "bias": 0},
    "user.override": {"kind": "uncomfortable", "patience_h": 0, "setpoint_sd_k": 0},
    "user.override.override_cost": 0.7,
}


def test_an_override_holds_costs_and_is_recorded_as_a_comparison_nobody_asked_for():
    results = study(overrides=CHILLY | {"hours": 7})
    steps, (query,), (run,) = (
        results.steps(),
        results.queries().itertuples(),
        results.runs.itertuples(),
    )
    assert steps.overridden.tolist() == [0, 0, 0, 1, 1, 1, 0]
    assert (steps.action != "off").tolist() == steps.overridden.tolist()
    assert steps.indoor_c[6] == pytest.approx(20, abs=0.25)
    assert steps.override_cost.tolist() == [0, 0, 0, 0.7, 0, 0, 0]
    assert run.total_reward == pytest.approx(steps.utility.sum() - steps.action_cost.sum() - 0.7)
    assert (run.n_overrides, run.override_cost, run.n_queries, run.n_answers) == (1, 0.7, 0, 0)
    assert (query.kind, query.requested, query.step, query.answer) == ("comparison", False, 3, 1)
    assert (query.a_indoor_c, query.b_indoor_c) == pytest.approx((20, 5 + 15 * np.exp(-3 / 16)))
    story = results.replay(run.run_id).story()
    assert "The user overrides" in story
    assert story.count("The user's setting chooses") == 3


def test_nobody_overrides_while_asleep_or_away():
    day = {"spread_h": 0, "out_chance": 1}
    overrides = CHILLY | {"hours": 20, "world.schedule": {"kind": "routine", "weekday": day}}
    assert [query.asked_h for query in start(overrides=overrides).play().queries] == [7, 18]


@pytest.mark.parametrize("minutes", [20, 120])
def test_patience_is_a_time_whatever_the_step(minutes):
    hopeless = {"world.capacity_kw": 0, "world.indoor_c": 5, "step_minutes": minutes, "steps": 500}
    patient = {"user.override.patience_h": 2, "user.override.hold_h": 0.01}
    count = len(start(overrides=CHILLY | hopeless | patient).play().queries)
    assert stats.binomtest(count, 500, 1 - np.exp(-minutes / 120)).pvalue > 0.001


def test_a_belief_hears_of_an_override_only_if_it_can_learn_from_one():
    def preference(belief):
        agent = {"agents.idle.belief": belief}
        run = start(overrides=CHILLY | agent)
        run.play(3)
        assert run.view.overridden
        return run.view.expected(run.books.queries[0].query.states) @ [1, -1]

    assert preference("gp") > 0.3
    assert preference("forest") == 0


def test_a_study_says_which_agents_cannot_learn_from_overrides(cli):
    result = cli(
        "check", PLAIN, "--set", "user.override=uncomfortable", "--agents", "rf_always,omni"
    )
    assert "rf_always learns only from numbers" in result.stdout
    assert "omni learns" not in result.stdout


def test_any_world_that_can_be_overridden_gets_the_columns(write):
    plugin = """
import eesim

class Lamp(eesim.World):
    lit: bool = False
    def describe(self, timing):
        return eesim.WorldInfo(timing, (eesim.Feature("lit"),), ("off", "on"))
    def state(self): return eesim.States(lit=float(self.lit))
    def act(self, action): self.lit = action == "on"
    def action_towards(self, wanted): return "on" if wanted["lit"] else "off"
    def settle(self, step, utility): return eesim.Outcome(float(utility(step.state)), 0.0)

class Light(eesim.Utility):
    def __call__(self, states): return states["lit"]

class Switch(eesim.Override):
    def __call__(self, past, utility):
        return None if past.now["lit"] else eesim.Hold(past.now.replace(lit=1.0), 2, 0.25)

@eesim.hookimpl
def eesim_worlds(): return {"lamp": Lamp}
@eesim.hookimpl
def eesim_utilities(): return {"light": Light}
@eesim.hookimpl
def eesim_overrides(): return {"switch": Switch}
"""
    user = {"utility": "light", "override": "switch"}
    overrides = {
        "plugins": [str(write("lamp.py", plugin))],
        "world": "lamp",
        "user": user,
        "steps": 4,
    }
    results = study(overrides=overrides)
    steps = results.steps()
    assert steps.reward.tolist() == [-0.25, 1, 1, -0.25]
    assert steps.override_cost.tolist() == [0.25, 0, 0, 0.25]
    assert steps.overridden.tolist() == [True, True, False, True]
    assert results.runs[["n_overrides", "override_cost"]].to_numpy().tolist() == [[2, 0.5]]


def test_a_world_that_cannot_be_overridden_says_so():
    with pytest.raises(eesim.InputError, match="needs 'overrides'"):
        eesim.start("kg-demo", "kg", overrides={"user.override": "uncomfortable"})


@pytest.mark.parametrize("category", [0, 1, 2])
@pytest.mark.parametrize("mean", [-60.0, -3.0, 0.1, 0.25, 2.0, 45.0])
def test_a_category_gives_the_moments_of_the_truncated_normal(mean, category):
    edges = (np.array([-np.inf, -0.5, 1.0, np.inf])[category : category + 2] - mean) / 2
    exact = stats.truncnorm(*edges, loc=mean, scale=2)
    alpha, beta, log_chance = moment_update(np.array(mean), np.array(4.0), category, (-0.5, 1.0))
    assert mean + 4 * alpha == pytest.approx(exact.mean(), rel=1e-6, abs=1e-9)
    assert 4 - 16 * beta == pytest.approx(exact.var(), rel=1e-4)
    inside = exact.median()
    assert log_chance == pytest.approx(stats.norm(mean, 2).logpdf(inside) - exact.logpdf(inside))


def test_the_gp_mixes_numbers_and_a_category_as_sampling_does():
    rng = np.random.default_rng(1)
    states, belief = house_states(rng, 4), set_up(GaussianProcess())
    points = states.matrix(["hour", "day", "outdoor_c", "indoor_c"]) / [2.4, 36.5, 4, 4]
    prior = np.exp(-0.5 * ((points[:, None] - points) ** 2).sum(-1))
    people = rng.multivariate_normal(np.zeros(4), prior, 400_000)
    a, b, c = (states.take(i) for i in range(3))
    belief.update(eesim.Answer(eesim.Query.difference(a, b), -0.8), 0.5)
    weights = stats.norm.pdf(-0.8, people[:, 0] - people[:, 1], 0.5)
    query = eesim.Query.comparison(a, c)
    preview = belief.preview(eesim.WhatIf(query, 0.3, states, 1, rng, (0.0,)))
    belief.update(eesim.Answer(query, 1, cuts=(0.0,)), 0.3)
    both = weights * stats.norm.cdf((people[:, 0] - people[:, 2]) / 0.3)
    mean = np.average(people, 0, both)
    assert belief.expected(states) == pytest.approx(mean, abs=0.01)
    spread = np.average((people - mean) ** 2, 0, both) ** 0.5
    assert belief.spread(states) == pytest.approx(spread, abs=0.01)
    assert preview.probabilities[1] == pytest.approx(both.sum() / weights.sum(), abs=0.005)
    assert preview.rewards @ preview.blend[:, 2] == pytest.approx(belief.expected(states))
