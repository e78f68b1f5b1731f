"""Posteriors over a table of rewards. A query is its weights on that table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eesim_plugins.general.beliefs.matching import moment_update, normal_nodes

_ANSWERS_AT_ONCE = 2000
_ROUNDING = 1e-9
"""Relative to the size of a sum's terms: no answer is surer than this."""


class Form(NamedTuple):
    """Of an answer."""

    noise_sd: float
    cuts: tuple[float, ...]
    careless: float

    @property
    def finite(self) -> bool:
        """Under a finite prior, there are only so many answers."""
        return bool(self.cuts) or not self.noise_sd


@dataclass(frozen=True, eq=False)
class Finite:
    rewards: np.ndarray
    """(people, items)"""
    log_chances: np.ndarray
    """The greatest is 0."""

    @property
    def chances(self) -> np.ndarray:
        return _normalised(self.log_chances)

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.chances @ self.rewards)

    @property
    def variance(self) -> np.ndarray:
        return np.asarray(self.chances @ (self.rewards - self.mean) ** 2)

    def likelihoods(self, weights: np.ndarray, form: Form) -> tuple[np.ndarray, np.ndarray]:
        """For a finite form: the answers, and each person's chance of each (people, answers)."""
        from scipy.special import ndtr

        sums, slack = self.rewards @ weights, self._slack(weights)
        if not form.cuts:
            ordered = np.sort(sums)
            answers = ordered[np.diff(ordered, prepend=-np.inf) > slack]
            return answers, np.eye(len(answers))[answers.searchsorted(sums, "right") - 1]
        count = len(form.cuts) + 1
        if form.noise_sd:
            edges = (np.array([-np.inf, *form.cuts, np.inf]) - sums[:, None]) / form.noise_sd
            # Each chance is taken from its nearer tail, where it does not round to 0.
            meant = np.where(edges[:, :-1] > 0, -np.diff(ndtr(-edges)), np.diff(ndtr(edges)))
        else:
            meant = np.eye(count)[np.searchsorted(form.cuts, sums - slack)]
        return np.arange(float(count)), (1 - form.careless) * meant + form.careless / count

    def after(self, weights: np.ndarray, form: Form, value: float) -> "Finite":
        """An impossible category is ignored. An impossible number favours the nearest people."""
        logs = self._logs_after(weights, form, np.array([value]))[0]
        return self if logs.max() == -np.inf else Finite(self.rewards, logs - logs.max())

    def foresee(self, weights: np.ndarray, form: Form, samples: int) -> tuple[np.ndarray, ...]:
        """Answers, their chances, and the mean rewards after each (answers, items)."""
        if form.finite:
            answers, likelihoods = self.likelihoods(weights, form)
            odds = self.chances @ likelihoods
        else:
            nodes, rule = normal_nodes(samples)
            answers = ((self.rewards @ weights)[:, None] + form.noise_sd * nodes).ravel()
            odds = np.outer(self.chances, rule).ravel()
        answers, odds = answers[odds > 0], odds[odds > 0]
        parts = np.split(answers, range(_ANSWERS_AT_ONCE, len(answers), _ANSWERS_AT_ONCE))
        chances = (_normalised(self._logs_after(weights, form, part)) for part in parts)
        means = [each @ self.rewards for each in chances]
        return answers, odds, np.concatenate(means)

    def _logs_after(self, weights: np.ndarray, form: Form, values: np.ndarray) -> np.ndarray:
        if form.cuts:
            with np.errstate(divide="ignore"):
                fits = np.log(self.likelihoods(weights, form)[1].T[values.astype(int)])
            return np.asarray(self.log_chances + fits)
        misses = np.abs(values[:, None] - self.rewards @ weights)
        if form.noise_sd > self._slack(weights):
            return np.asarray(self.log_chances - 0.5 * (misses / form.noise_sd) ** 2)
        least = misses[:, self.log_chances > -np.inf].min(axis=1, keepdims=True)
        return np.where(misses <= least + self._slack(weights), self.log_chances, -np.inf)

    def _slack(self, weights: np.ndarray) -> float:
        return _ROUNDING * float((np.abs(self.rewards) @ np.abs(weights)).max())


def _normalised(logs: np.ndarray) -> np.ndarray:
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: np.ndarray
    covariance: np.ndarray
    prior_sds: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        return np.asarray(self.covariance.diagonal().clip(0))

    def after(self, weights: np.ndarray, form: Form, value: float) -> "Gaussian":
        moved, mean, variance = self._predict(weights, form)
        alpha, beta, _ = moment_update(mean, variance, value, form.cuts, form.careless)
        covariance = self.covariance - beta * np.outer(moved, moved)
        return Gaussian(self.mean + alpha * moved, covariance, self.prior_sds)

    def foresee(self, weights: np.ndarray, form: Form, samples: int) -> tuple[np.ndarray, ...]:
        moved, mean, variance = self._predict(weights, form)
        if form.cuts:
            answers = np.arange(len(form.cuts) + 1.0)
            alphas, _, logs = np.array(
                [moment_update(mean, variance, a, *form[1:]) for a in answers]
            ).T
            odds = np.exp(logs)
        else:
            nodes, odds = normal_nodes(samples)
            answers, alphas = mean + variance**0.5 * nodes, nodes / variance**0.5
        return answers, odds, self.mean + np.outer(alphas, moved)

    def _predict(self, weights: np.ndarray, form: Form) -> tuple[np.ndarray, ...]:
        """The sum's covariance with the rewards, and its mean and variance with the noise."""
        moved = self.covariance @ weights
        mean, variance = np.array(weights @ self.mean), weights @ moved
        rounding = 0 if form.noise_sd else 1e-13 * (self.prior_sds @ np.abs(weights)) ** 2
        if variance <= rounding:  # the sum is known
            return np.zeros_like(moved), mean, np.array(form.noise_sd**2 or _ROUNDING**2)
        return moved, mean, np.array(variance + form.noise_sd**2)
