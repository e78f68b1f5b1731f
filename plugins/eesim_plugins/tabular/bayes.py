"""The belief itself, for either form of prior."""

import copy
import importlib
from typing import ClassVar

import numpy as np

import eesim
from eesim_plugins.tabular.instance import instance_in
from eesim_plugins.tabular.posteriors import AnswerModel, FinitePosterior, GaussianPosterior
from eesim_plugins.tabular.prior import FinitePrior, Prior

_FEW_ANSWERS = 2000

_ExactQuery = tuple[bytes, AnswerModel]
"""A query without noise, which would be answered the same again. A Gaussian cannot hold that."""


class Bayes(eesim.Belief):
    """Bayes's rule on a tabular world's prior. A Gaussian learns a category by matching moments."""

    needs: ClassVar[tuple[str, ...]] = ("tabular",)
    learns_categories: ClassVar[bool] = True

    prior: Prior | None = None
    """A prior of its own, in place of the world's."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.special")

    def setup(self, context: eesim.Context) -> None:
        instance = instance_in(context)
        self._instance = instance
        prior = instance.prior if self.prior is None else self.prior.over(instance.items)
        self._exact_answers: dict[_ExactQuery, float] = {}
        self.posterior: FinitePosterior | GaussianPosterior
        if isinstance(prior, FinitePrior):
            with np.errstate(divide="ignore"):
                self.posterior = FinitePosterior(
                    prior.rewards, np.log(prior.chances / prior.chances.max())
                )
        else:
            sds = prior.covariance.diagonal().clip(0) ** 0.5
            self.posterior = GaussianPosterior(prior.mean, prior.covariance, sds)

    def expected(self, states: eesim.States) -> np.ndarray:
        return self._instance.look_up(self.posterior.mean, states)

    def spread(self, states: eesim.States) -> np.ndarray:
        return self._instance.look_up(self.posterior.variance**0.5, states)

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        weights = self._instance.weights_of(answer.query)
        model = AnswerModel(noise_sd, answer.cuts, answer.careless)
        if (exact := (weights.tobytes(), model)) not in self._exact_answers:
            self.posterior = self.posterior.after(weights, model, answer.value)
        if not model.noise_sd and not model.careless:
            self._exact_answers = self._exact_answers | {exact: answer.value}

    def supposing(self, answer: eesim.Answer, noise_sd: float) -> "Bayes":
        other = copy.copy(self)
        other.update(answer, noise_sd)
        return other

    def preview(self, what_if: eesim.WhatIf) -> eesim.Preview:
        weights = self._instance.weights_of(what_if.query)
        model = AnswerModel(what_if.noise_sd, what_if.cuts, what_if.careless)
        if (known := self._exact_answers.get((weights.tobytes(), model))) is not None:
            same = self.expected(what_if.states)[..., None]
            return eesim.Preview(np.array([known]), np.ones(1), same)
        answers, probabilities, means = self.posterior.preview(weights, model, what_if.samples)
        # The present belief is the answers' mean, so that a quadrature's error is no information.
        if len(probabilities) > max(
            _FEW_ANSWERS, means.shape[1]
        ):  # a table for each item is then smaller
            tables = np.eye(means.shape[1])
            blend = np.column_stack([probabilities @ means, means.T])
        else:
            tables = means.T
            blend = np.column_stack([probabilities, np.eye(len(probabilities))])
        return eesim.Preview(
            answers, probabilities, self._instance.look_up(tables, what_if.states), blend
        )
