"""The comfort belief: its algebra against batch formulas, and what it learns of made-up people."""

import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import eesim
from eesim_plugins.house.beliefs.covariances import Covariances
from eesim_plugins.house.beliefs.curves import KNOTS_K, OUTDOOR_C, SHAPE, SIZE, Curves
from eesim_plugins.house.beliefs.mixture import Mixture, Sums
from eesim_plugins.house.people.utilities import Bell, Hyperbola
from samples import house_states, start

DIAL_C = np.arange(12, 32, 0.1)
SURE = {"stranger": 0, "daily": 0, "drifting": 0, "noisier": 0}


def believer(**options):
    return start("overrides_only", {"agents.overrides_only.belief": options}).view.belief


def at(indoor_c, hour=12.0, time_h=0.0, outdoor_c=20.0):
    return eesim.States(
        time_h=time_h, hour=hour, day=100, weekday=1, outdoor_c=outdoor_c, indoor_c=indoor_c
    )


def interview(belief, person, count, hours=(12,), time_h=0.0, noise_sd=0.1):
    rng = np.random.default_rng(0)
    for hour in rng.choice(hours, count):
        middle_c = rng.uniform(15, 27)
        query = eesim.Query.difference(*(at(middle_c + k, hour, time_h) for k in (1.5, -1.5)))
        value = query.weights @ person(query.states) + rng.normal(0, noise_sd)
        belief.update(eesim.Answer(query, value, time_h, time_h), 0.1)
    return belief


def ideal_c(belief, **when):
    return DIAL_C[belief.expected(at(DIAL_C, **when)).argmax()]


def random_mixture(rng):
    roots = rng.normal(size=(3, 4, 4)) * np.array([0.3, 0.6, 1])[:, None, None]
    covariances = Covariances.of(roots @ roots.transpose(0, 2, 1), np.arange(3), np.eye(4))
    return Mixture(np.log([0.5, 0.3, 0.2]), rng.normal(size=(3, 4)), covariances)


def test_answers_one_at_a_time_give_the_batch_posterior():
    rng = np.random.default_rng(0)
    prior = mixture = random_mixture(rng)
    rows, offsets, values = rng.normal(size=(6, 4)), rng.normal(size=(3, 6)), rng.normal(size=6)
    for i, value in enumerate(values):
        mixture = mixture.after(mixture.predict(Sums(rows[[i]], offsets[:, [i]])), 2.0, value, ())
    evidence = []
    for h, (mean, covariance) in enumerate(
        zip(prior.means, prior.covariances.matrices, strict=True)
    ):
        expected, spread = offsets[h] + rows @ mean, rows @ covariance @ rows.T + 2 * np.eye(6)
        gain = covariance @ rows.T @ np.linalg.inv(spread)
        assert mixture.means[h] == pytest.approx(mean + gain @ (values - expected))
        assert mixture.covariances.times(np.eye(4))[h] == pytest.approx(
            covariance - gain @ rows @ covariance
        )
        evidence.append(stats.multivariate_normal(expected, spread).logpdf(values))
    assert mixture.chances == pytest.approx(softmax(prior.log_chances + evidence))


@pytest.mark.parametrize("cuts", [(), (0.0,), (-0.5, 0.7)])
def test_the_possible_answers_average_to_the_present_belief(cuts):
    rng = np.random.default_rng(1)
    mixture, sums = random_mixture(rng), Sums(rng.normal(size=(2, 4)), np.zeros((3, 2)))
    _, odds, chances, means = mixture.after_each(mixture.predict(sums), np.full(2, 2.0), 60, cuts)
    for query in range(2):
        assert chances[:, query] @ odds[query] == pytest.approx([0.5, 0.3, 0.2], abs=1e-3)
        assert odds[query] @ means[query] == pytest.approx(
            mixture.chances @ mixture.means, abs=2e-3
        )


def test_a_straight_curve_stays_straight_beyond_its_knots_and_in_any_layout():
    curves, weights = Curves(np.full(len(OUTDOOR_C), 20.0)), np.zeros(SHAPE)
    weights[: len(OUTDOOR_C)] = 3 * KNOTS_K
    indoor_c = np.array([-40, 19.3, 90])
    assert curves.features(at(indoor_c)) @ weights.ravel() == pytest.approx(3 * (indoor_c - 20))
    rng = np.random.default_rng(0)
    batch = rng.normal(size=(SIZE, 2))
    layouts = [at(20.0), at(indoor_c), house_states(rng, 4, 1), at(20.0, hour=np.ones((3, 1)))]
    for states in (*layouts, start("omni").view.lookahead.states):
        found = np.broadcast_to(curves.utilities(states, batch), (*states.shape, 2))
        assert np.allclose(found, curves.features(states) @ batch)


def test_it_starts_as_the_mean_of_its_population_at_every_hour():
    people = {"utility": {"night_k": -2}}
    mean = start("no_questions", {"agents.no_questions.belief.population": people}).view.belief
    states = at(np.arange(12.0, 30), hour=np.array([[2.0], [12.0]]), outdoor_c=28.0)
    belief = believer(population=people, doubts=SURE)
    assert belief.expected(states) == pytest.approx(mean.expected(states), abs=0.1)


@pytest.mark.parametrize(("ask", "cuts"), [("difference", ()), ("comparison", (0.0,))])
def test_a_preview_is_what_the_update_then_gives(ask, cuts):
    belief = interview(believer(doubts={"noisier": 0}), Hyperbola(), 3)
    query, states = getattr(eesim.Query, ask)(at(22.0), at(19.0)), at(DIAL_C[::20])
    before = belief.expected(states)
    preview = belief.preview(eesim.WhatIf(query, 0.3, states, 3, None, cuts, time_h=500.0))
    for value, previewed in zip(preview.answers, preview.rewards.T, strict=True):
        after = belief.supposing(eesim.Answer(query, value, 500.0, 500.0, cuts), 0.3)
        assert after.expected(states) == pytest.approx(previewed)
    assert (belief.expected(states) == before).all()


def test_an_answer_as_noisy_as_its_spread_moves_it_half_way():
    belief = believer(doubts=SURE)
    states, spread = at(np.array([15.0])), belief.spread(at(np.array([15.0])))[0]
    mean = belief.expected(states)[0]
    belief.update(eesim.Answer(eesim.Query.value(at(15.0)), mean + 1), spread)
    assert belief.expected(states)[0] - mean == pytest.approx(0.5, abs=0.01)
    assert belief.spread(states)[0] == pytest.approx(spread / 2**0.5, rel=0.01)


@pytest.mark.parametrize(
    "person",
    [Hyperbola(preferred_c=26, bias=0), Bell(preferred_c=17, width=3, bias=0), Hyperbola(bias=0)],
    ids=["warm", "narrow", "usual"],
)
def test_what_it_learns_at_noon_holds_at_night_a_month_later(person):
    belief = interview(believer(), person, 40)
    assert ideal_c(belief, hour=3.0, time_h=720.0) == pytest.approx(person.preferred_c, abs=0.6)


def test_answers_in_mild_weather_do_not_make_it_sure_of_a_frost():
    belief = interview(believer(), Hyperbola(), 60)
    query = eesim.Query.difference(*(at(c, outdoor_c=-3.0) for c in (17.0, 13.0)))
    person = Hyperbola(adapts_within_c=(-50, 50))
    for _ in range(3):
        belief.update(eesim.Answer(query, query.weights @ person(query.states)), 0.1)
    assert ideal_c(belief, outdoor_c=-3.0) == pytest.approx(15.4, abs=1)
    assert ideal_c(belief) == pytest.approx(20, abs=0.5)


def test_it_tells_night_from_day_if_the_person_does():
    belief = interview(believer(), Hyperbola(night_k=-3), 60, hours=(1, 4, 10, 19))
    assert [ideal_c(belief, hour=hour) for hour in (2.0, 15.0)] == pytest.approx([17, 20], abs=0.7)


def test_forgetting_lets_new_answers_outweigh_old_ones():
    def after_a_change(drifting):
        belief = interview(believer(doubts={"drifting": drifting}), Hyperbola(bias=0), 100)
        interview(belief, Hyperbola(preferred_c=24, bias=0), 25, time_h=4000.0)
        return ideal_c(belief, time_h=4000.0)

    assert after_a_change(0.2) == pytest.approx(24, abs=0.6)
    assert after_a_change(0) < 22


@pytest.mark.parametrize(("noise_sd", "noisier"), [(0.05, 0), (0.15, 1)])
def test_it_logs_whether_answers_are_noisier_than_it_assumes(noise_sd, noisier):
    overrides = {
        "user.utility": "hyperbola",
        "user.response": {"kind": "constant", "noise_sd": noise_sd},
        "agents.overrides_only.assumes.response.noise_sd": 0.05,
    }
    run = start("overrides_only", overrides)
    for _ in range(40):
        run.ask(eesim.Query.difference(at(22.0), at(19.0)))
    logged = [each.value for each in run.books.metrics if each.name == "comfort.noisier"]
    assert logged[-1] == pytest.approx(noisier, abs=0.05)


def test_ten_years_of_contradictions_leave_it_finite_and_no_larger():
    belief, sizes = believer(), []
    for i, time_h in enumerate(np.linspace(0, 87_600, 120)):
        a, b = at(22.0), at(22.0 if i % 7 == 0 else 19.0)
        query, cuts = eesim.Query.difference(a, b), (0.0,) * (i % 3 == 0)
        value = i % 2 if cuts else 50 * (-1) ** i
        belief.update(eesim.Answer(query, value, time_h, time_h, cuts), 0.0)
        sizes.append(len(pickle.dumps(belief._posterior._mixture)))
    assert max(sizes[64:]) <= max(sizes[:64])
    assert np.isfinite(belief.expected(at(DIAL_C))).all()
    assert (belief.spread(at(DIAL_C[::40])) > 0).all()


def test_the_spread_at_a_later_time_is_wider_in_any_batch():
    belief = interview(believer(), Hyperbola(), 5)
    together = belief.spread(at(24.0, time_h=np.array([0.0, 5000.0])))
    assert together[1] > together[0]
    assert together == pytest.approx([float(belief.spread(at(24.0, time_h=t))) for t in (0, 5000)])
