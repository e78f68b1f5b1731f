import numpy as np
import pytest
from scipy import stats

from eesim_plugins import CorrelatedTable, Kg, LookupTable, OnlineKg
from eesim_plugins.general.policies.evoi import expected_gain
from samples import among


def problem(seed, correlated):
    """An experiment after a few results, and its posterior by plain Gaussian conditioning."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(6, 2))
    rows[5] = rows[4]
    mean = rng.normal(size=6)
    sd = rng.uniform(0.5, 2, 6)
    noise_sd = rng.uniform(0.3, 1.5, 6)
    sd[5] = sd[4]
    prior = {"prior_mean": mean.tolist(), "prior_sd": sd.tolist()}
    belief = CorrelatedTable(lengthscale=1.5, **prior) if correlated else LookupTable(**prior)
    lab = among(rows, belief, Kg(), noise_sd=noise_sd.tolist())
    squared = ((rows[:, None] - rows) ** 2).sum(axis=-1)
    cov = np.outer(sd, sd) * (np.exp(-squared / 4.5) if correlated else np.eye(6))
    measured = rng.integers(6, size=5 * seed)
    results = rng.normal(size=len(measured))
    for row, result in zip(measured, results, strict=True):
        lab.tell(row, result)
    gain = cov[:, measured] @ np.linalg.inv(
        cov[np.ix_(measured, measured)] + np.diag(noise_sd[measured] ** 2)
    )
    return lab, mean + gain @ (results - mean[measured]), cov - gain @ cov[measured], noise_sd


@pytest.mark.parametrize("correlated", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_update_is_conditioning_and_kg_is_its_integral(seed, correlated):
    lab, mean, cov, noise_sd = problem(seed, correlated)
    np.testing.assert_allclose(lab.belief.score_moments(), [mean, cov.diagonal()], atol=1e-10)
    z = np.linspace(-9, 9, 60_001)
    slopes = cov / np.sqrt(cov.diagonal() + noise_sd**2)[:, None]
    integrals = [
        np.trapezoid((mean + z[:, None] * b).max(axis=1) * stats.norm.pdf(z), z) for b in slopes
    ]
    np.testing.assert_allclose(lab.policy.gains(lab.view()), integrals - mean.max(), atol=1e-7)


@pytest.mark.parametrize("correlated", [False, True])
def test_sampled_evoi_and_draws_agree_with_the_exact_forms(correlated):
    lab, _, cov, _ = problem(1, correlated)
    view = lab.view()
    rng = np.random.default_rng(0)
    menu = view.lookahead.menu()
    sampled = [
        expected_gain(menu.take(row), view, view.lookahead, 200_000, rng) for row in range(6)
    ]
    np.testing.assert_allclose(sampled, lab.policy.gains(view), atol=0.01)
    draws = np.array([lab.belief.draw_scores(rng) for _ in range(4000)])
    np.testing.assert_allclose(np.cov(draws.T), cov, atol=0.08 * cov.max())


def test_the_online_score_weighs_the_gradient_by_the_measurements_left():
    belief = LookupTable(prior_mean=[1, 0], prior_sd=[0, 2])
    slope = 4 / np.sqrt(5)
    gradient = slope * stats.norm.pdf(1 / slope) - stats.norm.sf(1 / slope)
    for budget, choice in {1: 0, 10: 1}.items():
        lab = among(np.eye(2), belief, OnlineKg(), noise_sd=1.0, budget=budget)
        np.testing.assert_allclose(lab.policy.scores(lab.view()), [1, budget * gradient])
        assert lab.ask() == choice
        # An open measurement leaves one fewer, and not two.
        left = budget - 1
        np.testing.assert_allclose(lab.policy.scores(lab.view()), [1, left * gradient], atol=1e-12)


@pytest.mark.parametrize("kind", [LookupTable, CorrelatedTable])
@pytest.mark.parametrize(("prior_sd", "noise_sd"), [(1e6, 0.1), (1e7, 1), (1e4, 1e-3)])
def test_under_a_diffuse_prior_the_estimate_is_the_mean_of_the_results(kind, prior_sd, noise_sd):
    lab = among(np.eye(2), kind(prior_mean=0, prior_sd=prior_sd), noise_sd=noise_sd)
    for result in [10] + [20] * 9:
        lab.tell(0, result)
    assert lab.estimates()[0] == pytest.approx(19, rel=1e-3)
