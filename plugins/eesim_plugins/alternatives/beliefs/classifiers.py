"""Beliefs that an alternative succeeds with the chance sigma(w . x)."""

import importlib
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.alternatives.beliefs.posteriors import (
    BatchPosterior,
    Correlated,
    Diagonal,
    Posterior,
    RankOne,
    StepRule,
)
from eesim_plugins.alternatives.beliefs.runs_of_trials import gradient_of_run
from eesim_plugins.alternatives.beliefs.scored import Scored
from eesim_plugins.alternatives.rows import INTERCEPT, indices, measured_row
from eesim_plugins.general.beliefs.links import LINKS, Link
from eesim_plugins.general.beliefs.steps import laplace_step, moment_step

_QUANTILES = 500
_ROWS_AT_ONCE = 2000


class Classifier(Scored):
    """A Gaussian belief about the weights. For an update of your own, write `prior`."""

    needs: ClassVar[tuple[str, ...]] = ("alternatives", "binary outcomes")
    learns_categories: ClassVar[bool] = True

    link: Literal["logistic", "probit"] = "logistic"
    """From a score to a chance."""
    precision: float = Field(default=1.0, gt=0)
    """The prior gives each weight a mean of 0 and one over this as its variance."""

    @classmethod
    def prepare(cls) -> None:
        super().prepare()
        importlib.import_module("eesim_plugins.alternatives.beliefs.contenders")

    @abstractmethod
    def prior(self, link: Link, size: int) -> Posterior:
        """The belief about `size` weights before any outcome."""

    def make_link(self) -> Link:
        """Override this for a link of your own."""
        return LINKS[self.link]

    def offers(self) -> tuple[str, ...]:
        return (*super().offers(), "classifier")

    def check(self, world: eesim.WorldInfo) -> None:
        if not set(world.scales({})) - {INTERCEPT} and len(world.actions) > 1:
            raise eesim.InputError("The alternatives have no features to tell them apart by.")

    def setup(self, context: eesim.Context) -> None:
        assert context.states is not None
        self.rows = context.states.matrix(list(context.world.scales({})))
        self.posterior = self.prior(self.make_link(), self.rows.shape[1])
        vars(self).pop("_distinct", None)
        self.outcomes: list[tuple[int, float]] = []
        self._ranks = self.posterior.ranks(self.rows)

    def ranks(self, states: eesim.States) -> np.ndarray:
        return np.asarray(self._ranks[indices(states)])

    def expected(self, states: eesim.States) -> np.ndarray:
        return self.posterior.link.probability(self.ranks(states))

    def spread(self, states: eesim.States) -> np.ndarray:
        """Of the chance, over evenly spaced quantiles of each alternative's score."""
        from scipy.special import ndtri

        rows = indices(states)
        mean, variance = (moment[rows].reshape(-1, 1) for moment in self.score_moments())
        quantiles = ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        spreads = np.empty(rows.size)
        for start in range(0, rows.size, _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            scores = mean[some] + np.sqrt(variance[some]) * quantiles
            spreads[some] = self.posterior.link.probability(scores).std(axis=-1)
        return spreads.reshape(rows.shape)

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        row = measured_row(answer.query)
        y = 2 * answer.value - 1
        self.posterior = self.posterior.after(self.rows[row], y)
        self.outcomes.append((row, y))
        self._ranks = self.posterior.ranks(self.rows)

    def preview(self, what_if: eesim.WhatIf) -> eesim.Preview:
        row = measured_row(what_if.query)
        chance = self.posterior.link.probability
        after = [self.posterior.after(self.rows[row], y).ranks(self.rows) for y in (-1, 1)]
        return eesim.Preview(
            answers=np.array([0.0, 1.0]),
            probabilities=chance(np.array([-1, 1]) * self._ranks[row]),
            rewards=chance(np.column_stack(after)[indices(what_if.states)]),
        )

    def score_moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self.rows @ self.posterior.mean, self.posterior.variances(self.rows)

    def draw_scores(self, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self.rows @ self.posterior.draw(rng))

    def knowledge_gradient(self, noise_sd: np.ndarray) -> np.ndarray:
        distinct, which = self._distinct
        return np.asarray(self.posterior.knowledge_gradient(distinct)[which])

    def gradient_of_run(self, count: int) -> np.ndarray | None:
        usual_link = type(self.posterior.link).moderated is Link.moderated
        if not (usual_link and isinstance(self.posterior, Correlated)):
            return None
        distinct, which = self._distinct
        return np.asarray(gradient_of_run(self.posterior, distinct, count)[which])

    def alike(self, row: int) -> np.ndarray:
        which = self._distinct[1]
        return np.flatnonzero(which == which[row])

    def rank_one_prior(self, link: Link, size: int, step: StepRule) -> RankOne:
        """A prior with a full covariance, which each outcome changes by `step`."""
        return RankOne(link, np.zeros(size), np.eye(size) / self.precision**0.5, step)

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        distinct, which = np.unique(self.rows, axis=0, return_inverse=True)
        return distinct, which.ravel()


class DiagLaplace(Classifier):
    """Wang, Wang and Powell's belief: a Laplace step per outcome, with independent weights."""

    def prior(self, link: Link, size: int) -> Posterior:
        return Diagonal(link, np.zeros(size), np.full(size, self.precision))


class FullLaplace(Classifier):
    """A Laplace step per outcome, with the weights' full covariance."""

    def prior(self, link: Link, size: int) -> Posterior:
        return self.rank_one_prior(link, size, laplace_step)


class FullAdf(Classifier):
    """Matches the posterior's mean and full covariance after each outcome. Start with this one."""

    def prior(self, link: Link, size: int) -> Posterior:
        return self.rank_one_prior(link, size, moment_step)


class BatchLaplace(Classifier):
    """The joint mode and full Hessian, refitted on all the outcomes. It makes KG slow."""

    def prior(self, link: Link, size: int) -> Posterior:
        root = np.eye(size) / self.precision**0.5
        none = np.empty((0, size))
        return BatchPosterior(link, np.zeros(size), root, self.precision, none, np.empty(0))
