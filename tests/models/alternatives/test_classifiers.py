"""The classifiers against optimisers and quadrature that know nothing of their shortcuts."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.integrate import quad
from sklearn.linear_model import LogisticRegression

from eesim_plugins import BatchLaplace, DiagLaplace, FullAdf, FullLaplace, Kg, Link
from eesim_plugins.alternatives.beliefs.posteriors import Diagonal
from eesim_plugins.general.policies.evoi import expected_gain
from samples import among, trials

BELIEFS = [DiagLaplace, FullLaplace, FullAdf, BatchLaplace]
NOISE = {"logistic": stats.logistic, "probit": stats.norm}
ROWS = np.random.default_rng(0).uniform(-2, 2, (7, 3))
HISTORY = [(0, 1), (3, 0), (3, 1), (5, 1), (0, 1)]


def informed(belief, policy=None, rows=ROWS, **options):
    lab = among(rows, belief, policy, **options)
    for row, result in HISTORY:
        lab.tell(row, result)
    return lab


def covariance(posterior):
    if isinstance(posterior, Diagonal):
        return np.diag(1 / posterior.precisions)
    return posterior.root @ posterior.root.T


def laplace(link, mean, cov, outcomes):
    """The mode by a d-dimensional search, and the Hessian there by differences."""

    def loss(w):
        fit = sum(NOISE[link].logcdf(y * x @ w) for x, y in outcomes)
        return (w - mean) @ np.linalg.solve(cov, w - mean) / 2 - fit

    mode = optimize.minimize(loss, mean, method="BFGS", jac="3-point", tol=1e-10).x
    steps = 1e-3 * np.eye(len(mean))
    hessian = [
        [
            loss(mode + a + b) - loss(mode + a - b) - loss(mode - a + b) + loss(mode - a - b)
            for a in steps
        ]
        for b in steps
    ]
    return mode, np.array(hessian) / 4e-6


@pytest.mark.parametrize("link", NOISE)
@pytest.mark.parametrize("kind", [DiagLaplace, FullLaplace])
@pytest.mark.parametrize("y", [-1, 1])
def test_a_laplace_step_finds_the_mode_and_its_hessian(kind, link, y):
    before = informed(kind(link=link)).belief.posterior
    mode, hessian = laplace(link, before.mean, covariance(before), [(ROWS[1], y)])
    after = before.after(ROWS[1], y)
    kept = np.diag(hessian.diagonal()) if kind is DiagLaplace else hessian
    np.testing.assert_allclose(after.mean, mode, atol=1e-6)
    np.testing.assert_allclose(np.linalg.inv(covariance(after)), kept, atol=1e-4)


@pytest.mark.parametrize("link", NOISE)
def test_batch_laplace_is_the_joint_mode_and_hessian(link):
    posterior = informed(BatchLaplace(link=link, precision=0.5)).belief.posterior
    outcomes = [(ROWS[row], 2 * result - 1) for row, result in HISTORY]
    mode, hessian = laplace(link, np.zeros(3), 2 * np.eye(3), outcomes)
    np.testing.assert_allclose(posterior.mean, mode, atol=1e-6)
    np.testing.assert_allclose(np.linalg.inv(covariance(posterior)), hessian, atol=1e-4)


@pytest.mark.parametrize("y", [-1, 1])
def test_probit_filtering_matches_the_exact_moments(y):
    before = informed(FullAdf(link="probit")).belief.posterior
    x = ROWS[1]
    after = before.after(ROWS[1], y)
    prior = stats.norm(x @ before.mean, np.sqrt(x @ covariance(before) @ x))
    mass, first, second = (
        prior.expect(lambda f, k=k: f**k * stats.norm.cdf(y * f)) for k in range(3)
    )
    assert before.link.probability(y * before.ranks(x)) == pytest.approx(mass)
    assert x @ after.mean == pytest.approx(first / mass)
    assert x @ covariance(after) @ x == pytest.approx(second / mass - (first / mass) ** 2)


def general_evoi(lab):
    view = lab.view()
    queries = [view.lookahead.menu().take(row) for row in range(len(view.world.actions))]
    return [
        expected_gain(query, view, view.lookahead, 1, np.random.default_rng(0)) for query in queries
    ]


@pytest.mark.parametrize("link", NOISE)
@pytest.mark.parametrize("kind", BELIEFS)
def test_kg_equals_general_evoi(kind, link):
    lab = informed(kind(link=link), Kg(), np.vstack([ROWS, ROWS[2]]), value=40)
    np.testing.assert_allclose(lab.policy.gains(lab.view()), general_evoi(lab), atol=1e-9)


@pytest.mark.parametrize("kind", [DiagLaplace, FullAdf])
def test_kg_is_the_same_across_its_blocks(kind):
    lab = informed(kind(), Kg(), np.random.default_rng(1).normal(size=(300, 2)))
    np.testing.assert_allclose(lab.policy.gains(lab.view()), general_evoi(lab), atol=1e-10)


def test_the_evoi_policy_measures_as_kg_does():
    agents = {
        "agents.general": {"belief": "diag_laplace", "policy": "evoi"},
        "steps": 3,
        "world.value": 7,
    }
    results = trials(["kg", "general"], agents)
    fast = results.queries(agent="kg")
    general = results.queries(agent="general")
    assert list(fast.a_alternative) == list(general.a_alternative)
    np.testing.assert_allclose(fast.evoi, general.evoi)


class Laplacian(Link):
    """The double exponential distribution's link."""

    c = 0.5

    def log_probability(self, f):
        return stats.laplace.logcdf(f)

    def log_slope(self, f):
        return stats.laplace.logpdf(f) - stats.laplace.logcdf(f)

    def decay(self, f):
        return np.exp(self.log_slope(f)) + np.sign(f)


class OwnLink(FullLaplace):
    def make_link(self):
        return Laplacian()


class OwnStep(FullAdf):
    def prior(self, link, size):
        return self.rank_one_prior(link, size, lambda link, mu, v, y: (y / (1 + v), 0.5 / (1 + v)))


@dataclass(frozen=True, eq=False)
class Perceptron(Diagonal):
    def after(self, x, y):
        return replace(self, mean=self.mean + 0.3 * y * x, precisions=self.precisions + 1)


class OwnPosterior(DiagLaplace):
    def prior(self, link, size):
        return Perceptron(link, np.zeros(size), np.ones(size))


@pytest.mark.parametrize("kind", [OwnLink, OwnStep, OwnPosterior])
def test_kg_follows_a_link_or_an_update_of_ones_own(kind):
    lab = informed(kind(), Kg())
    chances = lab.estimates()
    by_trying = []
    for row in range(len(ROWS)):
        best = []
        for result in (0, 1):
            other = informed(kind())
            other.tell(row, result)
            best.append(other.estimates().max())
        by_trying.append(np.dot([1 - chances[row], chances[row]], best) - chances.max())
    np.testing.assert_allclose(lab.policy.gains(lab.view()), by_trying, atol=1e-10)
    assert lab.ask() == np.argmax(by_trying)
    assert not np.allclose(chances, informed(kind.__base__()).estimates(), atol=1e-3)


@pytest.mark.parametrize("kind", [DiagLaplace, FullAdf])
def test_draws_have_the_beliefs_covariance(kind):
    posterior = informed(kind()).belief.posterior
    rng = np.random.default_rng(0)
    draws = np.array([posterior.draw(rng) for _ in range(8000)])
    np.testing.assert_allclose(draws.mean(axis=0), posterior.mean, atol=0.04)
    np.testing.assert_allclose(np.cov(draws.T), covariance(posterior), atol=0.04)


def test_the_truth_from_labels_is_a_penalised_fit_with_a_perturbation(write):
    rng = np.random.default_rng(0)
    raw = rng.normal(50, [1, 20, 5], (40, 3))
    scaled = np.column_stack([np.ones(40), stats.zscore(raw)])
    labels = rng.random(40) < stats.logistic.cdf(scaled @ [0.5, 2, -1, 0])
    text = "".join(
        f"{a!r},{b!r},7,{c!r},{int(y)}\n" for (a, b, c), y in zip(raw.tolist(), labels, strict=True)
    )
    table = {"path": str(write("t.csv", text)), "label": -1}
    drawn = {"world.table": table, "replications": 120, "steps": 9}
    queries = trials(["random"], drawn, plugins=()).queries()
    weights = np.array(
        [
            np.linalg.lstsq(scaled[rows.a_alternative.astype(int)], stats.logistic.ppf(rows.truth))[
                0
            ]
            for _, rows in queries.groupby("replication")
        ]
    )
    fit = LogisticRegression(fit_intercept=False, tol=1e-10).fit(scaled, labels).coef_[0]
    exact = trials(["random"], {"world.table": table, "user.utility.weight_sd": 0}).queries()
    np.testing.assert_allclose(
        stats.logistic.ppf(exact.truth), scaled[exact.a_alternative.astype(int)] @ fit, atol=1e-5
    )
    assert stats.kstest((weights - fit).ravel(), stats.norm(0, 0.5).cdf).pvalue > 0.001


def test_entropy_and_curvature_agree_with_their_definitions():
    for name, noise in NOISE.items():
        link = among(ROWS, FullAdf(link=name)).belief.posterior.link
        f = np.linspace(-6, 6, 13)
        np.testing.assert_allclose(
            link.entropy(f), stats.bernoulli(noise.cdf(f)).entropy(), rtol=1e-5
        )
        area, _ = quad(lambda t, link=link: float(link.curvature(np.array(t))), -3, 2)
        assert area == pytest.approx(noise.pdf(-3) / noise.cdf(-3) - noise.pdf(2) / noise.cdf(2))
