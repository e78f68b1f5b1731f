"""Planning in stages and keeping a plan, against planning afresh for every step."""

import numpy as np
import pytest

import eesim
from eesim_plugins.house.planning.lookahead import HouseLookahead

EXACT = {"world.planning.stage_minutes": 0, "world.planning.replan_h": 0}
JANUARY = {
    "world.start": "2018-01-08T00:00",
    "user.override": False,
    "policy_value_every_steps": 0,
    "world.planning.replan_h": 6,
    "hours": 48,
}
QUIET = JANUARY | {"world.schedule": False, "world.price": "flat"}


@pytest.fixture
def plans(monkeypatch):
    """The hours at which plans are made."""
    made = []
    keep_plan = HouseLookahead.keep_plan

    def noting(self, rewards):
        made.append(self._forecasts.now.number("time_h"))
        return keep_plan(self, rewards)

    monkeypatch.setattr(HouseLookahead, "keep_plan", noting)
    return made


def play(overrides, plans=None, agent="omni"):
    run = eesim.start("household", agent, overrides=overrides)
    if plans:
        plans.clear()
    return run.play()


@pytest.mark.parametrize(
    ("building", "minutes"), [("one_mass", 60), ("one_mass", 15), ("rc", 60), ("rc", 20)]
)
def test_it_earns_nearly_what_the_exact_planner_does(building, minutes):
    overrides = JANUARY | {"world.building": building, "step_minutes": minutes}
    exact = play(overrides | EXACT).total_reward
    at_stake = exact - play(overrides, agent="idle").total_reward
    assert play(overrides).total_reward > exact - 0.01 * at_stake


def test_a_new_plan_takes_the_exact_planners_action():
    run = eesim.start("household", "omni", overrides=JANUARY)
    for action in np.random.default_rng(0).choice(["off", "heat_20", "heat_60"], 20):
        view = run.view
        followed = view.lookahead.follow(view.lookahead.keep_plan(view.rewards))
        assert followed == run.info.actions[eesim.best_action(view.action_values)]
        run.act(str(action))


@pytest.mark.parametrize("minutes", [5, 60])
def test_with_no_news_it_plans_by_the_hour_and_not_by_the_step(minutes, plans):
    play(QUIET | {"step_minutes": minutes, "hours": 20}, plans)
    assert plans == pytest.approx([0, 6, 12, 18])


def test_it_plans_again_when_the_person_comes_goes_sleeps_or_wakes(plans):
    steps = play(JANUARY | {"step_minutes": 30}, plans).steps
    doing = [(step.columns["home"], step.columns["awake"]) for step in steps]
    changes = {step.time_h for k, step in enumerate(steps) if k and doing[k] != doing[k - 1]}
    assert len(changes) > 4
    assert changes <= set(plans)


def test_it_plans_again_after_an_answer(plans):
    asking = {"agents.mine": {"belief": "comfort", "policy": "timed_vote"}}
    books = play(QUIET | asking | {"user.delay.no_answer_chance": 0}, plans, "mine")
    answered = {np.ceil(query.answered_h) for query in books.queries}
    assert answered - set(range(0, 48, 6))
    assert answered <= set(plans)


class Spike(eesim.Price):
    def __call__(self, times):
        return np.where(eesim.calendar(times)["hour"] == 2, 50.0, 0.1)


def test_it_plans_again_at_a_price_that_it_did_not_foresee(plans):
    play(QUIET | {"world.price": Spike, "hours": 8}, plans)
    assert plans == [0, 2, 3]


def test_it_plans_again_when_the_calendar_jumps(plans):
    contexts = [{"start": {"months": [month]}, "hours": 4} for month in (1, 7)]
    play(QUIET | {"world.start": "random", "world.contexts": contexts, "hours": 8}, plans)
    assert plans == [0, 4]


@pytest.mark.parametrize(("scenario", "stages"), [("household", 24), ("paper-1000", 96)])
def test_short_steps_are_joined_into_stages_except_in_the_papers_scenarios(scenario, stages):
    view = eesim.start(scenario, "omni", overrides={"step_minutes": 15}).view
    assert view.lookahead.states["time_h"].ravel() == pytest.approx(
        24 / stages * np.arange(1, stages + 1)
    )
