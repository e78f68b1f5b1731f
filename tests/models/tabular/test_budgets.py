"""Bounds on what actions and queries may cost."""

import itertools

import numpy as np
import pytest

import eesim
from instances import begin, random_dynamics, scenario
from samples import start


def constrained(world, budget, **more):
    agent = {"preset": "myopic", "controller": {"kind": "constrained_planner", "budget": budget}}
    return world | {"agents": {"it": agent}} | more


@pytest.mark.parametrize("seed", range(3))
def test_the_plan_is_the_best_mixture_of_policies_within_the_budget(seed):
    rng = np.random.default_rng(seed)
    transitions, costs = random_dynamics(rng, 3, 3)
    rewards = 3 * rng.normal(size=3)

    def outcome(chances):
        flow = np.eye(3) - 0.8 * np.einsum("sa,ast->st", chances, transitions)
        spent = (chances * costs).sum(axis=1)
        return np.linalg.solve(flow, np.column_stack([spent, rewards - spent]))[0]

    pure = np.array([outcome(np.eye(3)[list(p)]) for p in itertools.product(range(3), repeat=3)])
    budget = (pure[:, 0].min() + pure[pure[:, 1].argmax(), 0]) / 2
    pairs = itertools.product(pure[pure[:, 0] <= budget], pure[pure[:, 0] > budget])
    best = max(np.interp(budget, *np.transpose(pair)) for pair in pairs)
    run = begin(constrained(scenario(transitions, [rewards], costs), budget), "it")
    run.play(1)
    assert outcome(run.agent.controller._plan.chances) == pytest.approx([budget, best], abs=1e-6)


def test_the_budget_holds_in_expectation_when_an_answer_changes_the_plan():
    # Either treat costs 1, and only one of them is liked. It can be asked which only in s1.
    transitions = np.eye(3)[:, None].repeat(3, axis=1)
    queries = {"which": {"weights": [0, 1, 0], "only_in": ["s1"]}}
    people = [[0, 9, 0], [0, 0, 8]]
    costs = [[0, 1, 1]] * 3
    world = scenario(transitions, people, costs, 0.6, queries=queries)
    runs = eesim.run(
        constrained(world, 1.0, replications=150, steps=14), jobs=1, progress=False
    ).runs
    spent = runs.discounted_action_cost
    assert runs.n_queries.mean() > 0.3
    assert spent.mean() == pytest.approx(1, abs=3 * spent.sem())
    assert 3 * spent.sem() < 0.3  # without the budget it spends 2.5


def test_a_forbidding_cost_does_not_loosen_the_budget():
    world = scenario(np.eye(2)[[0, 1, 1], None].repeat(2, axis=1), [[0, 9]], [[0, 1, 1e9]] * 2)
    run = begin(constrained(world, 2.0), "it")
    run.play(1)
    assert run.agent.controller._plan.spending[0] == pytest.approx(2)
    with pytest.raises(eesim.InputError, match="No plan"):
        eesim.run(constrained(scenario([[[1.0]]] * 2, [[0]], [[1, 1e9]]), 0.0))


def test_a_budget_that_nothing_can_meet_is_refused():
    world = constrained(scenario([[[1.0]]], [[0]], [[1.0]]), 4.0)
    with pytest.raises(eesim.InputError, match=r"controller: No plan.*the least is 5"):
        eesim.run(world)


@pytest.mark.parametrize(("budget", "bill"), [(45, 45 / 3), (900, None)])
def test_the_bill_meets_a_monthly_budget_if_that_binds(budget, bill):
    overrides = {"hours": 240, "user.utility": "hyperbola"}
    capped = {"agents.omni.controller": {"kind": "monthly_planner", "budget_per_month": budget}}
    free, held = (start("omni", each).play() for each in (overrides, overrides | capped))
    assert free.action_cost > 25
    assert held.action_cost == pytest.approx(bill or free.action_cost, rel=0.05 if bill else 0)


@pytest.mark.parametrize(
    ("budget", "steps"),
    [
        ({"queries_per_day": 2}, [0, 1, 24, 25, 48, 49]),
        ({"queries_per_day": 2, "queries_per_run": 3}, [0, 1, 24]),
        ({"cost_per_day": 0.3}, [0, 1, 2, 24, 25, 26, 48, 49]),
        ({"cost_per_run": 0.25}, [0, 1]),
    ],
)
def test_a_query_beyond_its_budget_is_declined(budget, steps):
    cost = {"kind": "constant", "per_query": 0.1}
    run = start("asker", {"hours": 50, "user.cost": cost, "agents.asker.query_budget": budget})
    queries = run.play().queries
    assert [each.step for each in queries if each.status != "declined"] == steps
    assert len(queries) == 50
