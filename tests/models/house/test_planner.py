"""The compiled planner against enumeration, written from the model's definition."""

import itertools

import numpy as np
import pytest

import eesim
from eesim_plugins.house.planning.spreading import spread
from samples import start

CENTRES = np.array([12.0, 16.0, 20.0, 24.0])
FORECAST = """
import numpy as np
import eesim

class Wander(eesim.Forecast):
    def fit(self, weather): pass
    def __call__(self, times, outdoor_c, hours):
        return 0.5 * outdoor_c + 6 + eesim.calendar(times)["hour"], 0.0

@eesim.hookimpl
def eesim_forecasts(): return {"wander": Wander}
"""


def neighbours(temperature):
    """Linear splitting, as (bucket, chance)."""
    chances = [np.interp(temperature, CENTRES, row) for row in np.eye(len(CENTRES))]
    return [(bucket, chance) for bucket, chance in enumerate(chances) if chance > 0]


class Tree:
    """Every action and every outcome, with no table of values."""

    def __init__(self, actions, step_h):
        self.step_h = step_h
        signs = {"off": 0, "heat": 1, "cool": -1}
        parts = [(*name.split("_"), 0)[:2] for name in actions]
        self.heat = [signs[mode] * int(percent) / 100 * 10 for mode, percent in parts]

    def q(self, rewards, stage, outdoor, indoor, action, plan=None):
        hour, heat = 4 + stage * self.step_h, self.heat[action]
        total = -(2.0 if hour >= 6 else 0.05) * abs(heat) / 3 * self.step_h
        settled = outdoor + heat / 0.25
        after = settled + (indoor - settled) * np.exp(-0.25 * self.step_h / 4)
        outcomes = itertools.product(neighbours(0.5 * outdoor + 6 + hour), neighbours(after))
        for (o, p), (i, r) in outcomes:
            value = rewards[stage, o, i] * self.step_h
            if stage + 1 < len(rewards):
                choices = range(len(self.heat)) if plan is None else [plan[stage, o, i]]
                value += max(
                    self.q(rewards, stage + 1, CENTRES[o], CENTRES[i], a, plan) for a in choices
                )
            total += 0.9**self.step_h * p * r * value
        return total


@pytest.fixture(params=[(1.0, 3), (2.5, 2), (0.5, 1)], ids=str)
def small(request, write):
    step_h, stages = request.param
    overrides = {
        "plugins": [str(write("wander.py", FORECAST))],
        "step_minutes": 60 * step_h,
        "world.start": "2018-03-05T04:00:00",
        "world.forecast": "wander",
        "world.price": "peak",
        "world.discount_per_h": 0.9,
        "world.weather.outdoor_c": 9.3,
        "world.indoor_c": 18.7,
        "world.planning": {"low_c": 10, "high_c": 26, "bucket_k": 4, "horizon_h": stages * step_h},
    }
    view = start(overrides=overrides).view
    rewards = np.random.default_rng(stages).normal(0, 8, (stages, 4, 4))
    return view.lookahead, Tree(view.world.actions, step_h), rewards


def test_action_values_equal_enumeration(small):
    lookahead, tree, rewards = small
    expected = [tree.q(rewards, 0, 9.3, 18.7, action) for action in range(11)]
    np.testing.assert_allclose(lookahead.action_values(rewards), expected, atol=1e-7)
    np.testing.assert_allclose(
        lookahead.action_values(rewards[..., None])[:, 0], expected, atol=1e-7
    )
    assert lookahead.value_of(lookahead.best_plan(rewards), rewards) == pytest.approx(max(expected))


def test_a_plans_value_equals_enumeration(small):
    lookahead, tree, rewards = small
    later = np.random.default_rng(0).integers(11, size=rewards.shape)
    expected = tree.q(rewards, 0, 9.3, 18.7, 5, later)
    assert lookahead.value_of(eesim.Plan(5, later), rewards) == pytest.approx(expected)


@pytest.mark.parametrize("batch", [1, 11, 12, 13, 40])
def test_a_batch_equals_its_tables_solved_singly(batch):
    run = start(overrides={"world.weather": "austin", "hours": 100})
    run.play(50)  # so that the lookahead straddles two blocks of weather
    lookahead, rng = run.view.lookahead, np.random.default_rng(batch)
    tables, blend = rng.normal(size=(24, 20, 20, 3)), rng.normal(size=(3, batch))
    singly = np.transpose([lookahead.action_values(tables @ column) for column in blend.T])
    np.testing.assert_allclose(lookahead.action_values(tables @ blend), singly, atol=1e-10)
    np.testing.assert_allclose(lookahead.blended_values(tables, blend), singly, atol=1e-10)


def test_the_weather_ahead_does_not_depend_on_when_the_run_began():
    def values(begin, steps):
        weather = {"world.weather": "austin", "world.climate": "austin", "world.start": begin}
        run = start(overrides=weather | {"hours": 100, "world.c_kwh_per_k": 0.001})
        run.play(steps)
        return run.view.lookahead.action_values(np.random.default_rng(0).normal(size=(24, 20, 20)))

    np.testing.assert_allclose(values("2018-03-05T00:00", 60), values("2018-03-07T11:00", 1))


def test_sampled_next_states_have_the_models_frequencies(small):
    lookahead, tree, _ = small
    rng = np.random.default_rng(0)
    draws = [lookahead.sample_next(9, rng) for _ in range(2000)]
    settled = 9.3 + tree.heat[9] / 0.25
    indoor = settled + (18.7 - settled) * np.exp(-0.25 * tree.step_h / 4)
    for name, mean in {"indoor_c": indoor, "outdoor_c": 0.5 * 9.3 + 10}.items():
        for bucket, chance in neighbours(mean):
            share = np.mean([draw[name] == CENTRES[bucket] for draw in draws])
            assert share == pytest.approx(chance, abs=0.04)


def test_ties_go_to_the_cheaper_action_and_then_to_heating():
    run = start("gp_always", {"world.price.per_kwh": 0})
    assert run.info.actions[:3] == ("off", "heat_20", "cool_20")
    assert eesim.best_action(run.view.lookahead.action_values(np.full((24, 20, 20), 0.3))) == 0


@pytest.mark.parametrize("sd", [1.05, 1.5, 3.0])
def test_bucket_probabilities_keep_the_mean_and_the_variance(sd):
    centres, means = np.arange(-20.0, 61, 2), np.linspace(18, 22, 9)
    chances = spread(means, np.full(9, sd), centres)
    np.testing.assert_allclose(chances @ centres, means, atol=1e-5)
    np.testing.assert_allclose(chances @ centres**2 - means**2, sd**2, atol=1e-3)


def test_omni_holds_the_house_near_its_ideal_at_any_step_length():
    for step_minutes in (15, 60):
        run = start(
            "omni", {"step_minutes": step_minutes, "user.utility.bias": 0, "world.indoor_c": 12}
        )
        run.play(9 * 60 // step_minutes)
        assert run.view.state["indoor_c"] == pytest.approx(20, abs=0.7)
