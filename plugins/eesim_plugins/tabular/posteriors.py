"""Posteriors over a table of rewards. A query is its weights on that table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eesim_plugins.general.beliefs.matching import category_previews, moment_update, normal_nodes

_ANSWERS_AT_ONCE = 2000
_ROUNDING = 1e-9
"""Relative to the size of a sum's terms: no answer is surer than this."""


class AnswerModel(NamedTuple):
    """How a weighted sum becomes an answer: its noise, any categories, and carelessness."""

    noise_sd: float
    cuts: tuple[float, ...]
    careless: float

    @property
    def finite(self) -> bool:
        """Under a finite prior, there are only so many answers."""
        return bool(self.cuts) or not self.noise_sd


@dataclass(frozen=True, eq=False)
class FinitePosterior:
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

    def likelihoods(self, weights: np.ndarray, model: AnswerModel) -> tuple[np.ndarray, np.ndarray]:
        """If they are finite: the answers, and each person's chance of each (people, answers)."""
        from scipy.special import ndtr

        sums = self.rewards @ weights
        slack = self._slack(weights)
        if not model.cuts:
            ordered = np.sort(sums)
            answers = ordered[np.diff(ordered, prepend=-np.inf) > slack]
            return answers, np.eye(len(answers))[answers.searchsorted(sums, "right") - 1]
        count = len(model.cuts) + 1
        if model.noise_sd:
            edges = (np.array([-np.inf, *model.cuts, np.inf]) - sums[:, None]) / model.noise_sd
            # Each chance is taken from its nearer tail, where it does not round to 0.
            careful = np.where(edges[:, :-1] > 0, -np.diff(ndtr(-edges)), np.diff(ndtr(edges)))
        else:
            careful = np.eye(count)[np.searchsorted(model.cuts, sums - slack)]
        return np.arange(float(count)), (1 - model.careless) * careful + model.careless / count

    def after(self, weights: np.ndarray, model: AnswerModel, value: float) -> "FinitePosterior":
        """An impossible category is ignored. An impossible number favours the nearest people."""
        logs = self._logs_after(weights, model, np.array([value]))[0]
        return self if logs.max() == -np.inf else FinitePosterior(self.rewards, logs - logs.max())

    def preview(
        self, weights: np.ndarray, model: AnswerModel, samples: int
    ) -> tuple[np.ndarray, ...]:
        """Answers, their chances, and the mean rewards after each (answers, items)."""
        if model.finite:
            answers, likelihoods = self.likelihoods(weights, model)
            probabilities = self.chances @ likelihoods
        else:
            nodes, rule = normal_nodes(samples)
            answers = ((self.rewards @ weights)[:, None] + model.noise_sd * nodes).ravel()
            probabilities = np.outer(self.chances, rule).ravel()
        answers = answers[probabilities > 0]
        probabilities = probabilities[probabilities > 0]
        parts = np.split(answers, range(_ANSWERS_AT_ONCE, len(answers), _ANSWERS_AT_ONCE))
        chances = (_normalised(self._logs_after(weights, model, part)) for part in parts)
        means = [each @ self.rewards for each in chances]
        return answers, probabilities, np.concatenate(means)

    def _logs_after(
        self, weights: np.ndarray, model: AnswerModel, values: np.ndarray
    ) -> np.ndarray:
        if model.cuts:
            with np.errstate(divide="ignore"):
                fits = np.log(self.likelihoods(weights, model)[1].T[values.astype(int)])
            return np.asarray(self.log_chances + fits)
        misses = np.abs(values[:, None] - self.rewards @ weights)
        if model.noise_sd > self._slack(weights):
            return np.asarray(self.log_chances - 0.5 * (misses / model.noise_sd) ** 2)
        least = misses[:, self.log_chances > -np.inf].min(axis=1, keepdims=True)
        return np.where(misses <= least + self._slack(weights), self.log_chances, -np.inf)

    def _slack(self, weights: np.ndarray) -> float:
        return _ROUNDING * float((np.abs(self.rewards) @ np.abs(weights)).max())


def _normalised(logs: np.ndarray) -> np.ndarray:
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class GaussianPosterior:
    mean: np.ndarray
    covariance: np.ndarray
    prior_sds: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        return np.asarray(self.covariance.diagonal().clip(0))

    def after(self, weights: np.ndarray, model: AnswerModel, value: float) -> "GaussianPosterior":
        moved, mean, variance = self._predict(weights, model)
        alpha, beta, _ = moment_update(mean, variance, value, model.cuts, model.careless)
        covariance = self.covariance - beta * np.outer(moved, moved)
        return GaussianPosterior(self.mean + alpha * moved, covariance, self.prior_sds)

    def preview(
        self, weights: np.ndarray, model: AnswerModel, samples: int
    ) -> tuple[np.ndarray, ...]:
        moved, mean, variance = self._predict(weights, model)
        if model.cuts:
            answers, probabilities, alphas = category_previews(
                mean, variance, model.cuts, model.careless
            )
        else:
            nodes, probabilities = normal_nodes(samples)
            answers = mean + variance**0.5 * nodes
            alphas = nodes / variance**0.5
        return answers, probabilities, self.mean + np.outer(alphas, moved)

    def _predict(self, weights: np.ndarray, model: AnswerModel) -> tuple[np.ndarray, ...]:
        """The sum's covariance with the rewards, and its mean and variance with the noise."""
        moved = self.covariance @ weights
        mean = np.array(weights @ self.mean)
        variance = weights @ moved
        rounding = 0 if model.noise_sd else 1e-13 * (self.prior_sds @ np.abs(weights)) ** 2
        if variance <= rounding:  # the sum is known
            return np.zeros_like(moved), mean, np.array(model.noise_sd**2 or _ROUNDING**2)
        return moved, mean, np.array(variance + model.noise_sd**2)
