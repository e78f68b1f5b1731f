"""A Gaussian process that learns from weighted sums of utilities."""

import importlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

import eesim
from eesim_plugins.general.beliefs.drawing import draw_gaussian
from eesim_plugins.general.beliefs.kernel_sums import KernelCentres, kernel
from eesim_plugins.general.beliefs.matching import category_previews, moment_update

_LEAST_NOISE = 1e-10
"""As a share of the query's prior scale. A repeated noise-free answer would make K singular."""


@dataclass(frozen=True)
class _Innovation:
    """What one more answer would bring, whatever its value."""

    points: np.ndarray
    mean: float
    variance: float
    """Of the answer, with its noise."""
    row: np.ndarray
    """The Cholesky factor's next row, without its diagonal."""
    weights: np.ndarray
    """(2, old and new points). They give any utility's mean, and its covariance with the answer."""


class GaussianProcess(eesim.Belief):
    """A zero-mean Gaussian process with a squared exponential kernel.

    Perrault and Boutilier's Eqs. 2 to 4, with each answer's own noise. An answer adds one row to
    the Cholesky factor, which equals refitting. A category is learned by matching moments.
    """

    learns_categories: ClassVar[bool] = True

    lengthscale: float = Field(default=0.1, gt=0)
    """In units of each feature's scale. Nothing wraps round."""
    variance: float = Field(default=1.0, gt=0)
    """The prior variance of a utility."""
    scales: dict[str, PositiveFloat] = {}
    """The difference in a feature that is a distance of 1, where it is not the world's own."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.spatial.distance")
        importlib.import_module("eesim_plugins.general.beliefs.grid_sums")
        importlib.import_module("eesim_plugins.general.beliefs.conditioning")

    def check(self, world: eesim.WorldInfo) -> None:
        if world.query_kinds == ("trial",):
            raise eesim.InputError("It learns from numbers, and this world answers 1 or 0.")
        if not world.scales(self.scales):
            raise eesim.InputError("No feature of this world has a scale. Give some in scales.")

    def setup(self, context: eesim.Context) -> None:
        scales = context.world.scales(self.scales)
        self._centres = KernelCentres(
            {name: scale * self.lengthscale for name, scale in scales.items()}
        )
        self._answer_of = np.empty(0, np.int64)  # these three have an entry for each point
        self._query_weights = np.empty(0)
        self._weights = np.empty(0)
        self._cholesky = np.empty(0)  # its rows, end to end
        self._pivot_signs = np.empty(0)  # S in K = L S L': -1 for an answer that widened the belief
        self._answers = 0

    def expected(self, states: eesim.States) -> np.ndarray:
        if not self._answers:
            return np.zeros(states.shape)
        return np.asarray(self._centres.sum(states, self._weights[None])[0])

    def spread(self, states: eesim.States) -> np.ndarray:
        rows = self._whitened_covariances(self._centres.locate(states))
        posterior = self.variance - np.array([(self._pivot_signs * row) @ row for row in rows])
        return np.asarray(np.sqrt(posterior.clip(0)).reshape(states.shape))

    def draw_utilities(
        self, states: eesim.States, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        points = self._centres.locate(states)
        rows = np.array(list(self._whitened_covariances(points)))
        posterior = self.variance * kernel(points, points) - (self._pivot_signs * rows) @ rows.T
        return draw_gaussian(
            np.broadcast_to(self.expected(states), states.shape), posterior, count, rng
        )

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        if not any(answer.query.weights.tolist()):
            return
        new = self._innovation(answer.query, noise_sd)
        gain, beta, _ = moment_update(
            np.array(new.mean), np.array(new.variance), answer.value, answer.cuts, answer.careless
        )
        variance = new.variance
        if answer.cuts:
            if max(abs(beta), gain**2) * variance < _LEAST_NOISE:  # it tells nothing
                return
            # A category tells as much as a number whose variance is 1 / beta.
            variance /= max(abs(float(beta)) * variance, _LEAST_NOISE)
        self._pivot_signs = np.concatenate([self._pivot_signs, [math.copysign(1.0, beta)]])
        self._weights = new.weights[0] + gain * new.weights[1]
        self._centres.extend(new.points)
        self._answer_of = np.concatenate([self._answer_of, [self._answers] * len(new.points)])
        self._query_weights = np.concatenate([self._query_weights, answer.query.weights])
        used = self._answers * (self._answers + 1) // 2
        self._answers += 1
        if used + self._answers > len(self._cholesky):
            self._cholesky = np.resize(self._cholesky, 2 * (used + self._answers))
        self._cholesky[used : used + len(new.row)] = new.row
        self._cholesky[used + len(new.row)] = variance**0.5

    def preview(self, what_if: eesim.WhatIf) -> eesim.Preview:
        new = self._innovation(what_if.query, what_if.noise_sd)
        count = what_if.samples
        if what_if.cuts:
            answers, chances, gains = category_previews(
                np.array(new.mean), np.array(new.variance or 1.0), what_if.cuts, what_if.careless
            )
        else:
            scores = what_if.rng.standard_normal(count)
            sd = new.variance**0.5
            answers = new.mean + sd * scores
            gains = scores / (sd or 1.0)
            chances = np.full(count, 1 / count)
        both = self._centres.sum(what_if.states, new.weights, new.points)
        # Each answer's table is the mean plus a multiple of the same effect.
        return eesim.Preview(
            answers=answers,
            probabilities=chances,
            rewards=both.transpose(*range(1, both.ndim), 0),
            blend=np.array([[1.0] * (1 + len(gains)), [0.0, *gains.tolist()]]),
        )

    def _whitened_covariances(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """For each point, the inverse of L times its covariances with the answers."""
        for each in kernel(points, self._centres.points) * self._query_weights:
            yield self._solve(self.variance * np.bincount(self._answer_of, each), transposed=False)

    def _innovation(self, query: eesim.Query, noise_sd: float) -> _Innovation:
        from eesim_plugins.general.beliefs.conditioning import mean_and_effect, prior_moments

        points = self._centres.locate(query)
        weights = query.weights
        earlier = self._weights, self._query_weights, self._answer_of
        covariances, prior, mean = prior_moments(
            points, weights, self._centres.points, *earlier, self._answers, self.variance
        )
        solved = self._solve(covariances, transposed=False)
        row = self._pivot_signs * solved
        least = _LEAST_NOISE * self.variance * math.hypot(*weights.tolist()) ** 2
        explained = self._solve(row, transposed=True)
        return _Innovation(
            points=points,
            mean=mean,
            variance=float(max(prior - row.dot(solved), 0) + max(noise_sd**2, least)),
            row=row,
            weights=mean_and_effect(weights, *earlier, explained, self.variance),
        )

    def _solve(self, vector: np.ndarray, transposed: bool) -> np.ndarray:
        from scipy.linalg.blas import dtpsv

        if not self._answers:
            return vector
        # The rows of L, end to end, are how BLAS packs the columns of its transpose.
        return np.asarray(dtpsv(self._answers, self._cholesky, vector, trans=not transposed))
