"""Planning over beliefs, against closed forms, brute force and the exported POMDP."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy import stats

import eesim
from eesim_plugins import write_pomdp
from instances import begin, random_dynamics, scenario

STAYING = 0.2 / 0.1


def detour(agent, trip, **overrides):
    overrides |= {"sweep": {"world.action_costs.to_ask": [trip]}, "replications": 1}
    return eesim.start("detour", agent, overrides=overrides)


@pytest.mark.parametrize("trip", [3.0, 6.29, 6.31])
def test_in_the_detour_optimal_makes_the_trip_when_it_pays_and_myopic_never(trip):
    going = 0.2 - trip + 0.9**2 / 0.1
    for agent, value in {"myopic": STAYING, "optimal": max(STAYING, going)}.items():
        # Nothing else is random, so the mean over the five people is the policy's exact value.
        runs = [
            detour(agent, trip, steps=160, **{"user.utility.rewards": f"likes_s{person}"}).play()
            for person in range(5)
        ]
        assert np.mean([books.discounted_reward for books in runs]) == pytest.approx(
            value, abs=1e-5
        )
        assert {books.n_queries for books in runs} == {agent == "optimal" and trip < 6.3}
    assert runs[0].metrics[0].value == pytest.approx(max(STAYING, going))


def random_instance(seed, limit):
    """Two noisy comparisons. One cannot be asked in s0, and both are noisier and dearer in s2."""
    rng = np.random.default_rng(seed)
    transitions, costs = random_dynamics(rng)
    people = 3 * rng.normal(size=(3, 3))
    weights = rng.normal(size=(2, 3))
    queries = {f"q{i}": {"weights": row, "answer": "comparison"} for i, row in enumerate(weights)}
    queries["q1"]["only_in"] = ["s1", "s2"]
    user = {
        "cost": {"fixed": 0.02, "by_state": {"s2": 0.1}},
        "response": {"fixed_sd": 2.0, "by_state": {"s2": 2.0}, "careless_chance": 0.1},
    }
    agent = {"optimal": {"query_budget": {"queries_per_run": limit}}}
    world = scenario(transitions, people, costs, 0.7, queries=queries)
    return world | {"user": user, "agents": agent}, (transitions, costs, people, weights)


def brute_force(transitions, costs, people, weights, limit, steps=60):
    """Expectimax over every sequence of answers. Values are weighted by that sequence's chance."""

    @cache
    def joint(heard):
        chances = np.full(3, 1 / 3)
        for question, noise_sd, yes in heard:
            careful = stats.norm.cdf((2 * yes - 1) * people @ weights[question] / noise_sd)
            chances = chances * (0.05 + 0.9 * careful)
        return chances

    @cache
    def acting(left, state, heard):
        later = [asking(left - 1, after, heard) for after in range(3)]
        values = 0.7 * transitions[:, state] @ later - joint(heard).sum() * costs[state]
        return joint(heard) @ people[:, state] + values.max()

    @cache
    def asking(left, state, heard):
        if not left:
            return 0.0
        options = [acting(left, state, heard)]
        for question in range((1 if state == 0 else 2) * (len(heard) < limit)):
            noise_sd, cost = (4.0, 0.12) if state == 2 else (2.0, 0.02)
            after = [acting(left, state, (*heard, (question, noise_sd, yes))) for yes in (0, 1)]
            options.append(sum(after) - cost * joint(heard).sum())
        return max(options)

    return asking(steps, 0, ())


def read_pomdp(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    head = dict(line.split(": ") for line in lines[:6])
    s, a, o = (int(head[name]) for name in ("states", "actions", "observations"))
    tables = {"T": np.zeros((a, s, s)), "O": np.zeros((a, s, o)), "R": np.zeros((a, s))}
    for line in lines[6:]:
        name, *where, number = line.replace(":", " ").replace("*", " ").split()
        tables[name][tuple(map(int, where))] = float(number)
    assert head["values"] == "reward"
    assert np.allclose(tables["T"].sum(-1), 1)
    assert np.allclose(tables["O"].sum(-1), 1)
    return float(head["discount"]), np.array(head["start"].split(), float), *tables.values()


def pomdp_value(discount, start, moves, sights, rewards):
    """Value iteration over the beliefs that can be reached. It knows nothing of phases."""
    beliefs = [start]
    index = {start.round(10).tobytes(): 0}
    edges = []
    for source, belief in enumerate(beliefs):
        joints = (belief @ moves)[:, :, None] * sights
        for action, seen in np.argwhere(joints.sum(axis=1) > 0):
            chance = joints[action, :, seen].sum()
            after = joints[action, :, seen] / chance
            if (target := index.setdefault(after.round(10).tobytes(), len(beliefs))) == len(
                beliefs
            ):
                beliefs.append(after)
            edges.append((source * len(moves) + action, target, chance))
    pairs, targets, chances = map(np.array, zip(*edges, strict=True))
    now = beliefs @ rewards.T
    values = np.zeros(len(beliefs))
    for _ in range(600):
        later = np.bincount(pairs, chances * values[targets]).reshape(now.shape)
        values = (now + discount * later).max(axis=1)
    return values[0]


def test_with_noisy_answers_optimal_equals_brute_force_and_the_exported_pomdp(tmp_path):
    gains = []
    for seed, limit in itertools.product(range(4), (0, 2)):
        world, arrays = random_instance(seed, limit)
        run = begin(world, "optimal")
        write_pomdp(run.view, tmp_path / "it.pomdp")
        value = run.play().metrics[0].value
        assert value == pytest.approx(brute_force(*arrays, limit), abs=1e-6)
        assert value == pytest.approx(pomdp_value(*read_pomdp(tmp_path / "it.pomdp")), abs=1e-6)
        assert run.books.n_queries <= limit
        gains.append(value)
    assert (np.diff(gains)[::2] > 0.05).sum() >= 2  # so asking plays a part


def test_the_detour_exports_with_its_closed_form(tmp_path):
    write_pomdp(detour("no_questions", 3.0).view, tmp_path / "it.pomdp")
    assert pomdp_value(*read_pomdp(tmp_path / "it.pomdp")) == pytest.approx(0.2 - 3 + 8.1)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"agents.optimal.query_budget.queries_per_run": 500}, "more than 5,000 beliefs"),
        ({"agents.optimal.query_budget.queries_per_run": False}, "needs a query_budget"),
        ({"agents.optimal.query_budget.cost_per_day": 1}, "no query_budget but"),
        ({"world.queries.q0.answer": "value"}, "finite answers"),
        ({"user.cost.per_step_since": 0.1}, "depend on the history"),
        ({"user.cost": {"kind": "constant", "fatigue": 0.1}}, "depend on the history"),
        ({"agents.optimal.belief.prior.sd": 1}, "a finite prior"),
    ],
)
def test_what_it_cannot_solve_exactly_is_refused_before_any_run(overrides, message):
    with pytest.raises(eesim.InputError, match=f"agents.optimal.policy: .*{message}"):
        eesim.run(random_instance(0, 2)[0], overrides=overrides)


@pytest.mark.parametrize(
    ("key", "value", "need"),
    [
        ("user.delay.minutes", 10, "answers at once"),
        ("user.delay.no_answer_chance", 0.1, "answers at once"),
        ("agents.optimal.policy", False, "an optimal policy"),
        ("agents.optimal.controller", "planner", "an optimal controller"),
    ],
)
def test_it_needs_prompt_answers_and_both_its_halves(key, value, need):
    with pytest.raises(eesim.InputError, match=f"needs '{need}'"):
        detour("optimal", 3.0, **{key: value})


def test_dependence_on_history_is_found_among_many_states():
    world = scenario([np.eye(14)], np.eye(14)[:2], queries={"q": {"weights": {"s0": 1}}})
    with pytest.raises(eesim.InputError, match="depend on the history"):
        begin(world, "optimal", **{"user.cost.per_step_since": 1})
