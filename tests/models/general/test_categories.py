"""Learning from comparisons, approvals and votes, against quadrature and sampling."""

import numpy as np
import pytest
from scipy import integrate, stats

import eesim
from eesim_plugins.general.beliefs.gp import GaussianProcess
from eesim_plugins.general.beliefs.matching import moment_update
from eesim_plugins.house.beliefs.covariances import Covariances
from eesim_plugins.house.beliefs.mixture import Mixture, Sums
from samples import house_states, set_up, start

CUTS = {"comparison": (0.0,), "approval": (1.25,), "vote": (-0.15, 0.15)}
ANSWERS = [(kind, category) for kind, cuts in CUTS.items() for category in range(len(cuts) + 1)]
DIAL_C = np.arange(14.0, 28)


def likelihood(total, category, cuts, noise_sd, careless):
    low, high = [-np.inf, *cuts, np.inf][category : category + 2]
    meant = stats.norm.cdf(high, total, noise_sd) - stats.norm.cdf(low, total, noise_sd)
    return (1 - careless) * meant + careless / (len(cuts) + 1)


def at(indoor_c):
    return eesim.States(time_h=0.0, hour=12, day=100, weekday=1, outdoor_c=20, indoor_c=indoor_c)


def question(kind, middle_c, gap_k=4.0):
    if kind == "approval":
        return eesim.Query(kind, at([middle_c]), [1])
    return eesim.Query(kind, at([middle_c + gap_k / 2, middle_c - gap_k / 2]), [1, -1])


def believer(kind):
    one = {"kind": "comfort", "doubts": {"stranger": 0, "daily": 0, "drifting": 0, "noisier": 0}}
    return start("idle", {"agents.idle.belief": {"one": one}.get(kind, kind)}).view.belief


def moments(belief, states):
    return belief.expected(states), belief.spread(states)


@pytest.mark.parametrize("careless", [0, 0.02, 1])
@pytest.mark.parametrize("category", [0, 1, 2])
@pytest.mark.parametrize("mean", [-3.0, 0.1, 2.0])
def test_a_careless_category_gives_the_exact_moments(mean, category, careless):
    total = np.linspace(-12, 12, 24_001)
    density = stats.norm.pdf(total, mean) * likelihood(total, category, (-0.5, 1), 0.5, careless)
    chance, first, second = (integrate.simpson(density * total**k, x=total) for k in range(3))
    alpha, beta, log_chance = moment_update(
        np.array(mean), np.array(1.25), category, (-0.5, 1), careless
    )
    assert np.exp(log_chance) == pytest.approx(chance)
    assert mean + alpha == pytest.approx(first / chance)
    assert 1 - beta == pytest.approx(second / chance - (first / chance) ** 2)


@pytest.mark.parametrize(("kind", "category"), ANSWERS)
def test_one_update_of_the_gp_equals_quadrature(kind, category):
    # An earlier number makes some of the categories a surprise.
    belief = set_up(GaussianProcess())
    points = np.array([22.0, 18.0])
    belief.update(eesim.Answer(eesim.Query.value(at(22.0)), 2.0), 0.3)
    query = question(kind, 22.0 if kind == "approval" else 20.0)
    belief.update(eesim.Answer(query, category, cuts=CUTS[kind], careless=0.05), 0.2)

    grid = np.stack(np.meshgrid(*[np.linspace(-6, 6, 401)] * 2), axis=-1).reshape(-1, 2)
    weights = stats.multivariate_normal(cov=np.exp(-0.5 * (1 - np.eye(2)))).pdf(grid)
    weights *= stats.norm.pdf(2.0, grid[:, 0], 0.3)
    total = grid[:, : len(query.weights)] @ query.weights
    weights *= likelihood(total, category, CUTS[kind], 0.2, 0.05)
    mean = np.average(grid, 0, weights)
    assert belief.expected(at(points)) == pytest.approx(mean, abs=1e-6)
    assert belief.spread(at(points)) ** 2 == pytest.approx(
        np.average((grid - mean) ** 2, 0, weights), abs=1e-6
    )


@pytest.mark.parametrize(("kind", "category"), ANSWERS)
def test_one_update_of_a_mixture_equals_quadrature(kind, category):
    chances = np.array([0.7, 0.3])
    means = np.array([1.5, -1.0])
    sds = np.array([0.5, 1.0])
    covariances = Covariances.of(sds[:, None, None] ** 2, np.arange(2), np.eye(1))
    prior = Mixture(np.log(chances), means[:, None], covariances)
    prediction = prior.predict(Sums(np.ones((1, 1)), np.zeros((2, 1))))
    after = prior.after(prediction, 0.2**2, category, CUTS[kind], 0.05)
    total = np.linspace(-9, 9, 6001)[:, None]
    weights = chances * stats.norm.pdf(total, means, sds)
    weights *= likelihood(total, category, CUTS[kind], 0.2, 0.05)
    assert after.chances == pytest.approx(weights.sum(0) / weights.sum())
    weights /= weights.sum(0)
    mean = (weights * total).sum(0)
    assert after.means[:, 0] == pytest.approx(mean)
    assert after.covariances.times(np.eye(1)).ravel() == pytest.approx(
        (weights * (total - mean) ** 2).sum(0)
    )


def test_after_surprises_the_gp_equals_the_same_updates_of_a_dense_gaussian():
    rng = np.random.default_rng(0)
    belief = set_up(GaussianProcess())
    mean = np.zeros(14)
    covariance = np.exp(-0.5 * ((DIAL_C[:, None] - DIAL_C) / 4) ** 2)
    widened = 0
    for kind in rng.choice([*CUTS, "difference"], 60):
        query = question(kind, rng.integers(16, 26))
        cuts = CUTS.get(kind, ())
        value = rng.integers(len(cuts) + 1) if cuts else rng.normal()
        belief.update(eesim.Answer(query, value, cuts=cuts, careless=0.05), 0.3)
        row = query.weights @ (query.states["indoor_c"][:, None] == DIAL_C)
        moved = covariance @ row
        alpha, beta, _ = moment_update(row @ mean, row @ moved + 0.09, value, cuts, 0.05)
        mean = mean + alpha * moved
        covariance = covariance - beta * np.outer(moved, moved)
        widened += beta < 0
    assert widened >= 2
    assert belief.expected(at(DIAL_C)) == pytest.approx(mean, abs=1e-8)
    assert belief.spread(at(DIAL_C)) ** 2 == pytest.approx(covariance.diagonal(), abs=1e-8)
    drawn = belief.draw_utilities(at(DIAL_C), 50_000, rng)
    assert np.cov(drawn.T) == pytest.approx(covariance, abs=0.03 * covariance.max())


def test_thirty_answers_leave_the_gp_near_the_exact_posterior():
    rng = np.random.default_rng(0)
    belief = set_up(GaussianProcess())
    points = DIAL_C[2:-2:2]
    prior = np.exp(-0.5 * ((points[:, None] - points) / 4) ** 2)
    person, *people = rng.multivariate_normal(np.zeros(5), prior, 100_001)
    people = np.array(people)
    weights = 1.0
    for kind in list(CUTS) * 10:
        query = question(kind, rng.choice(points[1:-1]))
        cuts = CUTS[kind]
        row = query.weights @ (query.states["indoor_c"][:, None] == points)
        category = np.searchsorted(cuts, rng.normal(row @ person, 0.45))
        belief.update(eesim.Answer(query, category, cuts=cuts, careless=0.02), 0.45)
        weights = weights * likelihood(people @ row, category, cuts, 0.45, 0.02)
    mean = np.average(people, 0, weights)
    spread = np.average((people - mean) ** 2, 0, weights) ** 0.5
    assert (np.abs(belief.expected(at(points)) - mean) < 0.3 * spread).all()


@pytest.mark.parametrize("name", ["gp", "comfort"])
def test_draws_have_the_mean_and_spread_of_the_belief(name):
    rng = np.random.default_rng(0)
    belief = believer(name)
    states = house_states(rng, 4)
    for _ in range(2):
        drawn = belief.draw_utilities(states, 4000, rng)
        mean, spread = moments(belief, states)
        assert (np.abs(drawn.mean(axis=0) - mean) < 4 * spread / 4000**0.5).all()
        assert drawn.std(axis=0) == pytest.approx(spread, rel=0.15)
        belief.update(eesim.Answer(eesim.Query.value(states.take(0)), 1.0), 0.1)


@pytest.mark.parametrize("careless", [0, 0.02])
@pytest.mark.parametrize("name", ["gp", "one", "comfort"])
def test_contradictions_and_identical_states_leave_it_sound(name, careless):
    belief = believer(name)
    before = moments(belief, at(DIAL_C))
    for noise_sd in (0.0, 0.3):
        for kind, category in ANSWERS[:2] + ANSWERS[4:]:
            same = question(kind, 20.0, gap_k=0)
            belief.update(
                eesim.Answer(same, category, cuts=CUTS[kind], careless=careless), noise_sd
            )
    np.testing.assert_allclose(moments(belief, at(DIAL_C)), before, atol=1e-6)
    for noise_sd in (0.3, 0.0):
        for kind, category in ANSWERS * 5:
            query = question(kind, 20.0)
            belief.update(
                eesim.Answer(query, category, cuts=CUTS[kind], careless=careless), noise_sd
            )
        mean, spread = moments(belief, at(DIAL_C))
        assert np.isfinite(spread).all()
        assert spread[0] > 0
        assert (np.abs(mean - before[0]) < 5 * before[1]).all()


@pytest.mark.parametrize(("name", "count"), [("gp", 500), ("one", 5000)])
def test_many_equal_answers_leave_it_sound_and_able_to_change_its_mind(name, count):
    belief = believer(name)
    query = question("vote", 20.0)

    def told(category, times):
        for _ in range(times):
            belief.update(eesim.Answer(query, category, cuts=CUTS["vote"], careless=0.02), 0.45)
        assert (belief.spread(at(DIAL_C)) > 0).all()
        return query.weights @ belief.expected(query.states)

    # Only past 0.15 + 2 sd are nearly all the answers "warmer". Far past that, none says more.
    assert 1 < told(2, count) < 5
    belief.update(eesim.Answer(eesim.Query.difference(at(22.0), at(18.0)), -1.0), 0.01)
    assert query.weights @ belief.expected(query.states) < 0
