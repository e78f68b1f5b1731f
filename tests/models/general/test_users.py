"""Costs and noise against Perrault and Boutilier's Eqs. 6 and 7, written plainly."""

import math

import numpy as np
import pytest
from scipy import stats

import eesim
from eesim_plugins.general.people.costs import ExperientialCost
from eesim_plugins.general.people.responses import ExperientialResponse
from samples import set_up, start, study

NAMES = ("time_h", "hour", "day", "weekday", "outdoor_c", "indoor_c")


def state(hour, day, outdoor_c, indoor_c):
    return dict(zip(NAMES, (0, hour, day, 0, outdoor_c, indoor_c), strict=True))


def l1(a, b):
    hours = abs(a["hour"] - b["hour"])
    days = abs(a["day"] - b["day"])
    degrees = abs(a["outdoor_c"] - b["outdoor_c"]) + abs(a["indoor_c"] - b["indoor_c"])
    return min(hours, 24 - hours) / 24 + min(days, 365 - days) / 365 + degrees / 40


def bracket(a, b, lived, delta=0.01):
    now_h = lived[-1][0]
    return l1(a, b) + min((1 + delta) ** (now_h - t) * (l1(a, x) + l1(b, x)) for t, x in lived)


def recalled(lived):
    memory = eesim.Memory(NAMES)
    for time_h, x in lived:
        memory.remember(eesim.States(x), time_h)
    return memory.recall(eesim.States(lived[-1][1]), lived[-1][0])


def random_state(rng):
    return state(rng.uniform(0, 24), rng.choice([1, 3, 180, 360, 365]), *rng.uniform(5, 40, 2))


@pytest.mark.parametrize(("delta", "step_h"), [(0.01, 1), (0.01, 0.25), (0, 1), (0.3, 3)])
def test_cost_and_noise_equal_the_plain_equations(delta, step_h):
    rng = np.random.default_rng(0)
    lived = [(n * step_h, random_state(rng)) for n in range(600)]
    past = recalled(lived)
    cost = set_up(ExperientialCost(forgetting_per_h=delta))
    noise = set_up(ExperientialResponse(forgetting_per_h=delta))
    old = [lived[n][1] for n in (0, 300, 590, 599)]
    pairs = [(random_state(rng), random_state(rng)) for _ in range(20)]
    pairs += [(x, x | {"indoor_c": x["indoor_c"] + change}) for x in old for change in (0, 0.01, 2)]
    for a, b in pairs:
        query = eesim.Query.difference(eesim.States(a), eesim.States(b))
        single = eesim.Query.value(eesim.States(a))
        linear = 0.05 + 0.05 * bracket(a, b, lived, delta)
        assert noise(query, past) == pytest.approx(linear, rel=1e-10)
        assert cost(query, past) == pytest.approx(
            linear + 2.5 / (1 + math.exp(40 * l1(a, b))), rel=1e-10
        )
        assert cost(single, past) == pytest.approx(
            0.05 + 0.05 * bracket(a, a, lived, delta), rel=1e-10
        )


def test_a_batch_is_priced_as_its_queries_are():
    rng = np.random.default_rng(1)
    past = recalled([(n, random_state(rng)) for n in range(50)])
    cost = set_up(ExperientialCost())
    temperatures = rng.uniform(10, 30, (2, 3))
    batch = cost(eesim.Query.difference(past.now.replace(indoor_c=temperatures), past.now), past)
    for index, value in np.ndenumerate(temperatures):
        assert batch[index] == cost(
            eesim.Query.difference(past.now.replace(indoor_c=value), past.now), past
        )


def test_memories_decades_old_do_not_overflow_and_an_exact_one_still_counts():
    old = state(3, 10, 0, 15)
    now = state(15, 200, 30, 25)
    past = recalled([(0, old), (100_000, state(4, 10, 0, 15)), (200_000, now)])
    noise = set_up(ExperientialResponse())
    near = old | {"indoor_c": 15.001}
    assert noise(eesim.Query.value(eesim.States(old)), past) == 0.05
    assert noise(eesim.Query.value(eesim.States(near)), past) == pytest.approx(
        0.05 + 0.1 * l1(near, now)
    )


def test_an_earlier_experience_does_not_know_later_states():
    memory = eesim.Memory(["x"])
    later = eesim.States(x=2.0)
    memory.remember(eesim.States(x=1.0), 0)
    early = memory.recall(eesim.States(x=1.0), 0)
    memory.remember(later, 1)
    assert memory.recall(later, 1).includes(["x"], [2.0])
    assert not early.includes(["x"], [2.0])
    assert list(early.states["x"]) == [1.0]
    assert list(memory.recall(later, 3).ages_h) == [3, 2]


def test_scales_change_only_the_features_that_they_name():
    view = start(overrides={"user.response.scales.indoor_c": 1}).view
    other = view.state.replace(indoor_c=23.0, outdoor_c=9.0)
    noise_sd = view.noise_sd(eesim.Query.difference(other, view.state))
    assert noise_sd == pytest.approx(0.05 + 0.05 * 2 * (3 + 4 / 40))


def test_traced_costs_and_noise_follow_from_the_traced_states():
    results = study(["gp_always"], {"world.weather": "austin", "hours": 80})
    lived = [
        (row.time_h, state(row.time.hour, row.time.day_of_year, row.outdoor_c, row.indoor_c))
        for row in results.steps().itertuples()
    ]
    for row in results.queries().to_dict("records"):
        a, b = ({name: row[f"{side}_{name}"] for name in NAMES} for side in "ab")
        linear = 0.05 + 0.05 * bracket(a, b, lived[: row["step"] + 1])
        assert row["noise_sd"] == pytest.approx(linear)
        assert row["cost"] == pytest.approx(linear + 2.5 / (1 + math.exp(40 * l1(a, b))))


def test_answers_delays_and_silences_have_their_stated_distributions():
    delay = {"kind": "lognormal", "median_minutes": 6, "sigma": 0.5, "no_answer_chance": 0.25}
    asking = {"agents.asker.policy.max_per_step": 20, "agents.asker.controller": "idle"}
    queries = study(["asker"], asking | {"user.delay": delay, "hours": 60}).queries()
    answered = queries[queries.status == "answered"]
    assert stats.binomtest(len(answered), len(queries), 0.75).pvalue > 0.001
    assert (
        stats.kstest((answered.answer - answered.truth) / answered.noise_sd, "norm").pvalue > 0.001
    )
    waits = answered.answered_h - answered.asked_h
    assert stats.kstest(waits, stats.lognorm(0.5, scale=0.1).cdf).pvalue > 0.001
