"""A person who comes and goes, tires of questions, and has one of several tastes."""

import numpy as np
import pytest
from scipy import integrate, stats

import eesim
from eesim_plugins.house.beliefs.population import HOUSEHOLDERS, PopulationMean
from eesim_plugins.house.people.routine import Routine
from eesim_plugins.house.people.utilities import Hyperbola
from samples import set_up, start

# From Monday's midnight: up at 06:30, out from 08:00 to 17:30, and in bed at 23:00.
CLOCKWORK = {
    "hours": 48,
    "world.schedule": {"kind": "routine", "weekday": {"spread_h": 0, "out_chance": 1}},
}
MONDAY = np.datetime64("2018-03-05", "ms")
HOUR = np.timedelta64(1, "h")


def at_hour(hour, overrides=None, agent="idle"):
    run = start(agent, CLOCKWORK | (overrides or {}))
    run.play(hour)
    return run


def nudge(run):
    state = run.view.state
    return eesim.Query.difference(state.replace(indoor_c=state["indoor_c"] + 2), state)


def test_comfort_counts_and_experience_accrues_only_at_home():
    run = at_hour(24, {"user.utility": "hyperbola"})
    home = [*range(8), *range(18, 24)]
    assert [step.step for step in run.books.steps if step.utility != 0] == home
    assert [step.step for step in run.books.steps if step.columns["home"]] == home
    assert [step.step for step in run.books.steps if step.columns["awake"]] == list(range(7, 23))
    assert run.view.past.times_h.tolist() == [*home, 24]


def test_a_question_about_the_empty_house_is_measured_from_the_last_hour_at_home():
    noise = {"scales": {"hour": 1, "indoor_c": 1e12}, "fixed_sd": 0, "sd_per_distance": 1}
    run = at_hour(12, {"user.response": noise})
    assert run.view.noise_sd(eesim.Query.value(run.view.state)) == pytest.approx(2 * 5 * 1.01**5)


@pytest.mark.parametrize(
    ("asked_h", "delay", "status", "answered_h"),
    [
        (19, {"minutes": 40}, "answered", 19 + 2 / 3),
        (2, {"minutes": 0}, "answered", 6.5),
        (2, {"minutes": 30}, "answered", 7),
        (10, {"minutes": 30}, "answered", 18),
        (7, {"minutes": 90}, "answered", 17.5),
        (22, {"minutes": 60}, "answered", 30.5),
        (10, {"minutes": 30, "expires_after_minutes": 480}, "answered", 18),
        (10, {"minutes": 30, "expires_after_minutes": 479}, "expired", None),
        (10, {"minutes": 0, "expires_after_minutes": 60}, "expired", None),
        (47, {"minutes": 0}, "pending", None),
    ],
)
def test_answers_wait_until_the_person_is_awake_and_home(asked_h, delay, status, answered_h):
    run = at_hour(asked_h, {"user.delay": delay})
    record = run.ask(nudge(run))
    run.play(46 - asked_h)
    (seen,) = run.view.asked
    run.play()
    assert (record.status, record.answered_h) == (status, pytest.approx(answered_h))
    closed_h = asked_h + delay["expires_after_minutes"] / 60 if status == "expired" else answered_h
    assert (seen.status, seen.closed_h) == (status, pytest.approx(closed_h))


def test_cost_rises_with_recent_questions_and_at_night():
    cost = {"kind": "constant", "per_query": 1, "fatigue": 0.5, "fatigue_h": 2, "night_factor": 3}
    run = at_hour(21, {"user.cost": cost})
    paid = [run.ask(nudge(run)).cost for _ in range(2)]
    run.play(1)
    paid.append(run.ask(nudge(run)).cost)
    assert paid == pytest.approx([1, 1.5, 3 * (1 + 2 * 0.5 * np.exp(-0.5))])


def test_the_days_vary_as_the_routine_says_and_do_not_depend_on_how_they_are_read():
    routine = set_up(Routine())
    mondays = MONDAY + np.arange(800)[:, None] * 168 * HOUR
    times = mondays + np.array([6, 8 * 60 + 45, 13 * 60, 5 * 1440 + 13 * 60], "timedelta64[m]")
    days = routine(times.ravel())
    home = days["home"].reshape(times.shape)
    assert home.mean(axis=0) == pytest.approx([1, 1 - 0.9 * stats.norm.cdf(1), 0.1, 0.5], abs=0.04)
    assert [routine(times[week, 1:2])["home"][0] for week in range(40)] == home[:40, 1].tolist()


def test_the_agent_knows_the_habit_and_not_the_day():
    routine = set_up(Routine())
    noons = MONDAY + (12 + 168 * np.arange(60)) * HOUR
    later = np.array([2, 5, 6, 15, 24]) * HOUR
    out = ~routine(noons)["home"]
    chances = np.array([routine.foreseen(noon, noon + later)["home"] for noon in noons])
    assert 0 < out.sum() < len(out)
    assert np.ptp(chances[out], axis=0).max() == 0
    back = stats.norm(17.5, 0.75).cdf([17, 18])
    assert chances[out][0] == pytest.approx([0, *back, 1, 0.1], abs=0.06)
    assert chances[~out][0][:4].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(("now_h", "then_h"), [(7, 12), (5 * 24 + 9, 5 * 24 + 13)])
def test_seeing_the_person_up_does_not_tell_whether_they_will_go_out(now_h, then_h):
    routine, weeks = set_up(Routine()), MONDAY + 168 * np.arange(100) * HOUR
    seen = routine(weeks + now_h * HOUR)
    weeks = weeks[seen["home"] & seen["awake"]]
    stayed = routine(weeks + then_h * HOUR)["home"]
    (chance,) = {
        routine.foreseen(week + now_h * HOUR, np.array([week + then_h * HOUR]))["home"][0]
        for week in weeks
    }
    assert 0 < stayed.sum() < len(weeks)
    assert stats.binomtest(stayed.sum(), len(weeks), chance).pvalue > 0.001


def test_the_planner_counts_each_hour_by_the_chance_of_being_home():
    ahead, always = at_hour(0).view.lookahead, start().view.lookahead
    rewards = np.random.default_rng(0).normal(size=(*ahead.states.shape, 3))
    home = np.array([1] * 7 + [0] * 10 + [1] * 7)[:, None, None, None]
    assert ahead.action_values(rewards) == pytest.approx(always.action_values(rewards * home))
    one = rewards[..., 0]
    assert ahead.action_values(one) == pytest.approx(always.action_values(one * home[..., 0]))
    assert ahead.states["awake"].ravel()[[5, 6, 21, 22]].tolist() == [0, 1, 1, 0]


def test_a_schedule_that_says_nothing_of_the_future_is_expected_to_last(write):
    plugin = """
import eesim

class Brief(eesim.Schedule):
    def __call__(self, times):
        return eesim.States(home=eesim.calendar(times)["hour"] < 2, awake=1)

@eesim.hookimpl
def eesim_schedules(): return {"brief": Brief}
"""
    run = start("omni", {"plugins": [str(write("m.py", plugin))], "world.schedule": "brief"})
    assert run.view.action_values == pytest.approx(start("omni").view.action_values)
    assert {step.action for step in run.play().steps[2:]} == {"off"}


@pytest.mark.parametrize(
    ("options", "hour", "time_h", "ideal_c"),
    [
        ({}, 3, 500, 18),
        ({"night_k": -3}, 3, 0, 15),
        ({"night_k": -3}, 7, 0, 18),
        ({"drift_k": 4}, 12, 30 * 24, 20),
        ({"drift_k": 4}, 12, 270 * 24, 14),
    ],
)
def test_each_kind_of_person_has_their_ideal(options, hour, time_h, ideal_c):
    indoor_c = ideal_c + np.array([-2, 0, 2])
    states = eesim.States(indoor_c=indoor_c, outdoor_c=-30, hour=hour, time_h=time_h)
    assert Hyperbola(**options)(states) == pytest.approx([1, 1.5, 1])


def test_a_freezing_person_minds_a_degree_more_and_a_lopsided_one_minds_it_most():
    states = eesim.States(indoor_c=[-11, -10, 50, 51], outdoor_c=20, hour=0, time_h=0)
    assert np.diff(Hyperbola(cold_factor=3)(states))[::2] == pytest.approx([1.5, -0.5], rel=0.01)


def test_no_questions_plans_on_the_mean_over_its_own_population():
    belief = set_up(
        PopulationMean(population={"utility": Hyperbola(), "ranges": {"preferred_c": [16, 24]}})
    )
    for indoor_c in (20, 25):

        def comfort(preferred_c, indoor_c=indoor_c):
            return 1.5 - 0.5 * (np.hypot(indoor_c - 0.8 * preferred_c - 0.2 * 30, 1.5) - 1.5)

        states = eesim.States(indoor_c=indoor_c, outdoor_c=30, hour=0, time_h=0)
        mean = integrate.quad(comfort, 16, 24)[0] / 8
        assert belief.expected(states) == pytest.approx(mean, abs=0.01)


def test_a_population_that_depends_on_the_hour_is_followed_from_step_to_step():
    people = {"utility": {"night_k": -3}, "ranges": dict.fromkeys(HOUSEHOLDERS.ranges, False)}
    overrides = {
        "agents.no_questions.belief.population": people,
        "user.utility": {"kind": "hyperbola", "night_k": -3},
    }
    known, assumed = (start(agent, overrides).play() for agent in ("omni", "no_questions"))
    assert [step.action for step in assumed.steps] == [step.action for step in known.steps]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"world.schedule": {"kind": "routine", "weekday": {"bed_h": 1}}}, "25 is 01:00"),
        ({"agents.no_questions.belief.population.utility": "bell"}, "no option 'rounding_k'"),
        ({"agents.no_questions.belief.population.utility.bias": 0.3}, "a value and a range"),
        ({"agents.no_questions.belief.population.ranges.rounding_k": [-1, 1]}, "too wide"),
    ],
)
def test_options_that_cannot_be_meant_are_refused(overrides, message):
    with pytest.raises(eesim.InputError, match=message):
        start("no_questions", overrides)
