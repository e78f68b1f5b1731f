"""Maximum marginal likelihood for a population of probit voters.

Each person's neutral, band and noise are integrated out by importance sampling, on guesses that
follow that person's posterior. A round scores the guesses once. It then maximises a local model of
the likelihood, which is exact in the population's mean and spread, and quadratic in the rest.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc, special_ortho_group

from eesim_plugins.house.fitting.panel import Panel
from eesim_plugins.house.fitting.parameters import DOUBTS, TYPICAL, WITHIN_A_PERSON, Parameters

_GUESSES = (32, 128)
"""It settles with each number in turn, so that most rounds are cheap."""
_GUESSES_IF_FEW_VOTES = (256,)
_FEW_VOTES = 20_000
_MANY_VOTES = 100_000
"""With more, the errors shrink but the integrals' noise does not, so it settles no more finely."""
_WIDER = 1.3
"""Guesses spread this much more than the posterior, so that they reach its tails."""
_WARM_UP_ROUNDS = 5
_MOST_ROUNDS = 30
_LONGEST_MOVE = np.array([2, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4, 0.1, 0.7, 0.7, 0.7])
_SETTLED = 0.1
_ROUGHLY_SETTLED = 0.5
_NUDGE = 1e-3


class Maximum(NamedTuple):
    point: np.ndarray
    """The parameters, on their unbounded scales."""
    covariance: np.ndarray
    people: np.ndarray
    """(P, 3): the posterior mean of each person's neutral, log band and log noise."""


def maximise(panel: Panel) -> Maximum | None:
    """None if it does not settle."""
    start = TYPICAL._replace(neutral_c=float(panel.indoor_c.mean()))
    point = start.unbounded()
    counts = _GUESSES_IF_FEW_VOTES if len(panel.votes) <= _FEW_VOTES else _GUESSES
    guesses = _Guesses(len(panel.starts) - 1, counts[0], start)
    for _ in range(_WARM_UP_ROUNDS):
        fits = panel.log_likelihoods(guesses.values, point)
        guesses.follow(_weights(fits + guesses.log_weights(panel, point))[0])
    for count in counts[1:]:
        point, _ = _settle(panel, guesses, point, _ROUGHLY_SETTLED)
        guesses.number(count)
    point, covariance = _settle(panel, guesses, point, _SETTLED)
    return None if covariance is None else Maximum(point, covariance, guesses.means)


def _settle(
    panel: Panel, guesses: "_Guesses", point: np.ndarray, settled: float
) -> tuple[np.ndarray, np.ndarray | None]:
    """The last point, and its covariance if no estimate then moved by `settled` standard errors."""
    settled *= max(len(panel.votes) / _MANY_VOTES, 1) ** 0.5
    reach = _LONGEST_MOVE
    move = np.zeros_like(point)
    for _ in range(_MOST_ROUNDS):
        local = _LocalModel(panel, guesses, point)
        bounds = np.column_stack([point - reach, point + reach])
        best = minimize(local.loss, point, jac=True, bounds=bounds, options={"ftol": 1e-12}).x
        curvature = approx_fprime(best, lambda x, model: model.loss(x)[1], 1e-5, local)
        curvature = (curvature + curvature.T) / 2
        guesses.follow(local.weights(best)[0])
        turned_back = move * (best - point) < 0
        reach = np.where(turned_back, reach / 2, np.minimum(1.2 * reach, _LONGEST_MOVE))
        move = best - point
        point = best
        if np.linalg.eigvalsh(curvature)[0] > 0:
            covariance = np.linalg.inv(curvature)
            if (np.abs(move) < settled * np.sqrt(covariance.diagonal())).all():
                return point, covariance
    return point, None


class _Guesses:
    """Points (P, G, 3) for each person, spread evenly through a Gaussian of their own."""

    def __init__(self, people: int, count: int, start: Parameters) -> None:
        self.means = np.tile(start.mean(), (people, 1))
        self._covariances = np.tile(2 * start.covariance(), (people, 1, 1))
        self.number(count)

    def number(self, count: int) -> None:
        """Have so many for each person."""
        half = ndtri(qmc.Sobol(3, seed=0).random(count // 2))
        # Each person's points are turned another way, so that the integrals' errors cancel.
        turns = special_ortho_group.rvs(3, len(self.means), random_state=0)
        self._standard = np.concatenate([half, -half]) @ turns
        self._place()

    def follow(self, weights: np.ndarray) -> None:
        """Move to the posterior. Some of the old spread stays, in case one guess has all weight."""
        self.means = np.einsum("pg,pgi->pi", weights, self.values)
        apart = self.values - self.means[:, None]
        covariances = (weights[..., None] * apart).mT @ apart
        self._covariances = 0.85 * covariances + 0.15 * self._covariances
        self._place()

    def apart(self, panel: Panel, given: Parameters) -> np.ndarray:
        """From what the population expects of each person."""
        expected = np.tile(given.mean(), (len(self.means), 1))
        expected[:, 0] += given.outdoor_slope * panel.outdoor_between_k
        return np.asarray(self.values - expected[:, None])

    def log_weights(self, panel: Panel, point: np.ndarray) -> np.ndarray:
        """The population's density at each guess, over that with which the guesses were placed."""
        given = Parameters.from_unbounded(point)
        root = np.linalg.cholesky(given.covariance())
        standard = self.apart(panel, given) @ np.linalg.inv(root).T
        return np.asarray(_log_density(standard, root) - self._log_densities)

    def _place(self) -> None:
        roots = _WIDER * np.linalg.cholesky(self._covariances)
        self.values = self.means[:, None] + self._standard @ roots.mT
        self._log_densities = _log_density(self._standard, roots[:, None])


class _LocalModel:
    """Minus the log posterior, near a point."""

    def __init__(self, panel: Panel, guesses: _Guesses, point: np.ndarray) -> None:
        self._panel = panel
        self._guesses = guesses
        self._point = point
        self._fits, self._slopes, self._bends = _expansion(panel, guesses.values, point)

    def weights(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        move = (point - self._point)[WITHIN_A_PERSON]
        bent = np.tensordot(np.outer(move, move) / 2, self._bends)
        fits = self._fits + np.tensordot(move, self._slopes, 1) + bent
        return _weights(fits + self._guesses.log_weights(self._panel, point))

    def loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """With its gradient."""
        weights, value = self.weights(point)
        gradient = self._population_gradient(weights, point)
        move = (point - self._point)[WITHIN_A_PERSON]
        gradient[WITHIN_A_PERSON] += np.tensordot(self._slopes, weights)
        gradient[WITHIN_A_PERSON] += np.tensordot(self._bends, weights) @ move
        unusual = (point - TYPICAL.unbounded()) / DOUBTS
        return float(unusual @ unusual / 2 - value), unusual / DOUBTS - gradient

    def _population_gradient(self, weights: np.ndarray, point: np.ndarray) -> np.ndarray:
        """By Fisher's identity: the posterior mean of the log density's gradient."""
        given = Parameters.from_unbounded(point)
        precision = np.linalg.inv(given.covariance())
        pulls = self._guesses.apart(self._panel, given) @ precision
        weighted = weights[..., None] * pulls
        by_mean = weighted.sum(axis=1)
        by_covariance = (
            np.tensordot(weighted, pulls, ((0, 1), (0, 1))) - len(pulls) * precision
        ) / 2

        def linear(near: np.ndarray) -> float:
            other = Parameters.from_unbounded(near)
            trend = other.outdoor_slope * self._panel.outdoor_between_k @ by_mean[:, 0]
            spread = np.sum(by_covariance * other.covariance())
            return float(by_mean.sum(axis=0) @ other.mean() + trend + spread)

        nudges = _NUDGE * np.eye(len(point))
        changes = [linear(point + each) - linear(point - each) for each in nudges]
        return np.divide(changes, 2 * _NUDGE, dtype=float)


def _expansion(panel: Panel, guesses: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, ...]:
    """The log likelihoods (P, G), and their first and second derivatives within a person."""
    sizes = _LONGEST_MOVE[WITHIN_A_PERSON] / 20
    nudges = np.eye(len(point))[WITHIN_A_PERSON] * sizes[:, None]
    here = panel.log_likelihoods(guesses, point)
    slopes = np.empty((len(sizes), *here.shape))
    bends = np.empty((len(sizes), *slopes.shape))
    above = [panel.log_likelihoods(guesses, point + each) for each in nudges]
    for i, size in enumerate(sizes):
        below = panel.log_likelihoods(guesses, point - nudges[i])
        slopes[i] = (above[i] - below) / (2 * size)
        bends[i, i] = (above[i] + below - 2 * here) / size**2
    for i, j in combinations(range(len(sizes)), 2):
        both = panel.log_likelihoods(guesses, point + nudges[i] + nudges[j])
        bends[i, j] = bends[j, i] = (both - above[i] - above[j] + here) / (sizes[i] * sizes[j])
    return here, slopes, bends


def _weights(logs: np.ndarray) -> tuple[np.ndarray, float]:
    """Normalised for each person; and the sum of the logs of what they summed to."""
    totals = logsumexp(logs, axis=1, keepdims=True)
    return np.exp(logs - totals), float(totals.sum())


def _log_density(standard: np.ndarray, root: np.ndarray) -> np.ndarray:
    """A Gaussian's, but for a constant, from standardised points and its Cholesky factor."""
    scale = np.log(np.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
    return np.asarray(-np.einsum("...i,...i->...", standard, standard) / 2 - scale)
