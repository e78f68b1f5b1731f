"""The policies for alternatives against their definitions."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from eesim_plugins import (
    DiagLaplace,
    Disc,
    Ei,
    FullAdf,
    Greedy,
    GuardedKg,
    Kg,
    MostUncertain,
    Random,
    Thompson,
    Ucb,
)
from eesim_plugins.alternatives.beliefs.posteriors import Diagonal
from samples import among

ROWS = np.random.default_rng(2).uniform(-2, 2, (8, 3))
HISTORY = [(0, 1), (3, 0), (3, 1), (5, 1), (6, 0)]


def informed(policy, history=HISTORY, belief=DiagLaplace, **options):
    lab = among(ROWS, belief(), policy, **options)
    for row, result in history:
        lab.tell(row, result)
    return lab


def moments(lab):
    posterior = lab.belief.posterior
    return ROWS @ posterior.mean, np.sqrt(ROWS**2 @ (1 / posterior.precisions))


def with_prior(mean, precisions):
    class Given(DiagLaplace):
        def prior(self, link, size):
            return Diagonal(link, np.array(mean, float), np.array(precisions, float))

    return Given


def test_the_simple_rules():
    mu, sd = moments(informed(Random()))
    assert informed(MostUncertain()).ask() == np.abs(mu).argmin()
    assert informed(Greedy()).ask() == (mu / np.sqrt(1 + np.pi / 8 * sd**2)).argmax()
    lab = informed(Ucb(alpha=3))
    np.testing.assert_allclose(lab.policy.scores(lab.view()), mu + 3 * sd)


def frequencies(lab, count=1500):
    view = lab.view()
    picks = [int(lab.policy.ask(view).query.states["alternative"][0]) for _ in range(count)]
    return np.bincount(picks, minlength=len(view.world.actions)) / count


def test_thompson_measures_each_alternative_as_often_as_it_may_be_best():
    lab = informed(Thompson())
    posterior = lab.belief.posterior
    weights = np.random.default_rng(1).normal(
        posterior.mean, posterior.precisions**-0.5, (20_000, 3)
    )
    best = np.bincount((weights @ ROWS.T).argmax(axis=1), minlength=8) / 20_000
    np.testing.assert_allclose(frequencies(lab), best, atol=0.04)


@pytest.mark.parametrize(
    ("policy", "history"), [(Random(), HISTORY), (Ei(), HISTORY[:4]), (Greedy(), [])]
)
def test_ties_are_broken_uniformly(policy, history):
    np.testing.assert_allclose(frequencies(informed(policy, history)), 1 / 8, atol=0.035)


def test_expected_improvement_is_its_integral():
    lab = informed(Ei())
    best = lab.estimates().max()
    integrals = [
        stats.norm(mu, sd).expect(lambda f: expit(f) - best, lb=stats.logistic.ppf(best))
        for mu, sd in zip(*moments(lab), strict=True)
    ]
    np.testing.assert_allclose(lab.policy.scores(lab.view()), integrals, atol=1e-7)


@pytest.mark.parametrize("belief", [DiagLaplace, FullAdf])
@pytest.mark.parametrize("history", [[], HISTORY, [(row, row % 2) for row in range(8)]])
def test_disc_is_its_definition(history, belief):
    fresh = [row for row in range(8) if row not in dict(history)]

    def score(row, result):
        outcomes = [*history, (row, result)]
        chances = expit(ROWS @ informed(Random(), outcomes, belief).belief.posterior.mean)
        fit = sum(stats.bernoulli(chances[r]).logpmf(y) for r, y in outcomes)
        return fit - sum(
            stats.bernoulli(chances[other]).entropy() for other in fresh if other != row
        )

    lab = informed(Disc(), history, belief)
    candidates = fresh or list(range(8))
    expected = [max(score(row, 0), score(row, 1)) for row in candidates]
    np.testing.assert_allclose(lab.policy.scores(lab.view())[candidates], expected)
    assert lab.ask() == candidates[np.argmax(expected)]


def test_the_guard_takes_a_thompson_step_only_when_no_gradient_is_positive():
    rows = [[2.0, 0.0], [-0.7, 0.0], [-2.0, -0.3]]
    stuck = with_prior([4, 0], [1, 1])
    plain, guarded = (among(rows, stuck(), policy) for policy in (Kg(), GuardedKg()))
    gains = plain.policy.gains(plain.view())
    assert gains.max() < 0
    assert gains.argmax() != 0
    assert frequencies(plain, 20)[gains.argmax()] == 1
    assert frequencies(guarded, 100)[0] > 0.95
    assert informed(GuardedKg()).ask() == informed(Kg()).ask()


def test_kg_stops_when_no_measurement_pays():
    lab = informed(Kg(), value=100)
    best = lab.policy.gains(lab.view()).max()
    assert informed(GuardedKg(), value=100, cost=0.99 * best).ask() is not None
    assert informed(Kg(), value=100, cost=1.01 * best).ask() is None


def test_a_run_of_trials_gains_what_the_exact_posterior_would():
    rows = np.array([[1.0], [-1.0]])
    lab = among(rows, FullAdf(link="probit"), GuardedKg())
    weights = np.linspace(-8, 8, 4001)
    prior = stats.norm.pdf(weights) / stats.norm.pdf(weights).sum()
    chances = stats.norm.cdf(rows * weights)
    for count in (2, 3, 7):
        joint = prior * stats.binom.pmf(np.arange(count + 1)[:, None], count, chances[0])
        exact = (joint @ chances.T).max(axis=1).sum() - 0.5
        assert lab.belief.gradient_of_run(count) == pytest.approx([exact, exact], rel=0.02)


def test_it_goes_on_where_no_single_trial_could_change_its_mind():
    def after_two_wins(policy):
        lab = among([[1.0], [-1.0]], FullAdf(), policy, cost=0.001)
        lab.tell(0, 1)
        lab.tell(0, 1)
        return lab

    one_ahead = after_two_wins(GuardedKg(runs=[]))
    assert one_ahead.ask() is None
    assert after_two_wins(GuardedKg()).ask() is not None


def test_the_recommendation_goes_by_score_where_chances_round_to_one():
    sure = with_prior([1], [1e6])
    lab = among([[40.0], [60.0], [60.0], [50.0]], sure(link="probit"), Greedy())
    assert set(lab.estimates()) == {1.0}
    assert lab.recommend() == 1
    assert lab.ask() in (1, 2)
