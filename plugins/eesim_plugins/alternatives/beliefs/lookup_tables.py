"""Lookup tables: a Gaussian for each alternative's value, from real-valued measurements."""

import importlib
from typing import ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat

import eesim
from eesim_plugins.alternatives.beliefs.scored import Scored, blocks
from eesim_plugins.alternatives.rows import INTERCEPT, indices, measured_row
from eesim_plugins.general.beliefs.drawing import draw_gaussian
from eesim_plugins.general.beliefs.kernel_sums import kernel
from eesim_plugins.general.sizes import MOST_PAIRED, require_at_most

_MOST_DRAWN = 5000
"""A joint draw takes the root of the whole covariance matrix."""


class LookupTable(Scored):
    """Each alternative's value is independent of the others."""

    needs: ClassVar[tuple[str, ...]] = ("alternatives", "real outcomes")

    least_noise: ClassVar[float] = 0.0
    """As a share of `prior_sd`."""

    prior_mean: float | list[float]
    """One for all alternatives, or one for each. There is no default: no scale suits all data."""
    prior_sd: NonNegativeFloat | list[NonNegativeFloat]
    """One for all alternatives, or one for each."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("eesim_plugins.alternatives.beliefs.envelope")

    def check(self, world: eesim.WorldInfo) -> None:
        for name, given in {"prior_mean": self.prior_mean, "prior_sd": self.prior_sd}.items():
            if isinstance(given, list) and len(given) != len(world.actions):
                raise eesim.InputError(f"{name} needs one number, or {len(world.actions)}.")

    def setup(self, context: eesim.Context) -> None:
        self._mean = np.full(len(context.world.actions), self.prior_mean, float)
        self._sd = np.full(len(context.world.actions), self.prior_sd, float)
        self._variance = self._sd**2

    def expected(self, states: eesim.States) -> np.ndarray:
        return np.asarray(self._mean[indices(states)])

    def spread(self, states: eesim.States) -> np.ndarray:
        return np.asarray(np.sqrt(self._variance[indices(states)]))

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        row = measured_row(answer.query)
        slopes, sd = self._slopes(row, noise_sd)
        if sd > 0:
            # As a product, which does not cancel as the difference below does.
            remaining = self._variance[row] * self._noise(noise_sd)[row] / sd**2
            self._mean = self._mean + slopes * (answer.value - self._mean[row]) / sd
            self._variance = np.maximum(self._variance - slopes**2, 0)
            self._variance[row] = remaining
            self._downdate(slopes)

    def preview(self, what_if: eesim.WhatIf) -> eesim.Preview:
        row = measured_row(what_if.query)
        count = what_if.samples
        slopes, sd = self._slopes(row, what_if.noise_sd)
        scores = what_if.rng.standard_normal(count)
        return eesim.Preview(
            answers=self._mean[row] + sd * scores,
            probabilities=np.full(count, 1 / count),
            rewards=np.column_stack([self._mean, slopes])[indices(what_if.states)],
            blend=np.array([np.ones(1 + count), np.append(0, scores)]),
        )

    def score_moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self._mean, self._variance

    def draw_scores(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(self._mean, np.sqrt(self._variance))

    def knowledge_gradient(self, noise_sd: np.ndarray) -> np.ndarray:
        from eesim_plugins.alternatives.beliefs.envelope import gains_of_two_lines

        if len(self._mean) == 1:
            return np.zeros(1)
        second, best = np.sort(self._mean)[-2:]
        gaps = np.abs(self._mean - np.where(self._mean == best, second, best))
        return gains_of_two_lines(gaps, self._variance * self._per_sd(noise_sd))

    def _covariances(self, rows: slice) -> np.ndarray:
        """Of some alternatives with all: shape (some, all)."""
        chosen = np.arange(len(self._mean))[rows]
        return np.where(chosen[:, None] == np.arange(len(self._mean)), self._variance, 0)

    def _downdate(self, slopes: np.ndarray) -> None:
        """The covariance has lost the outer product of `slopes`."""

    def _noise(self, noise_sd: np.ndarray | float) -> np.ndarray:
        """Each measurement's noise variance."""
        return np.asarray(np.maximum(noise_sd, self.least_noise * self._sd) ** 2)

    def _per_sd(self, noise_sd: np.ndarray | float) -> np.ndarray:
        """One over each measurement's standard deviation; 0 where it can tell nothing."""
        unknown = self._variance > 0
        total = np.where(unknown, self._variance + self._noise(noise_sd), 1)
        return np.asarray(unknown / np.sqrt(total))

    def _slopes(self, row: int, noise_sd: float) -> tuple[np.ndarray, float]:
        """How far each mean moves per standard deviation of one measurement; and that deviation."""
        slopes = self._covariances(slice(row, row + 1))[0] * self._per_sd(noise_sd)[row]
        return slopes, float(np.sqrt(self._variance[row] + self._noise(noise_sd)[row]))


class CorrelatedTable(LookupTable):
    """Alternatives with similar features have similar values, so a measurement tells of many."""

    least_noise: ClassVar[float] = 1e-6  # below it, the covariances would be rounding error

    lengthscale: float = Field(default=1.0, gt=0)
    """Of the squared exponential correlation between two alternatives' features."""
    correlations: list[list[float]] | None = None
    """The prior correlation matrix itself, in place of that."""

    @classmethod
    def prepare(cls) -> None:
        super().prepare()
        importlib.import_module("scipy.spatial.distance")

    def check(self, world: eesim.WorldInfo) -> None:
        super().check(world)
        count = len(world.actions)
        advice = "Lower world.generator.count, or cut the table, or take lookup_table."
        require_at_most(MOST_PAIRED, count, "It would correlate {} alternatives", advice)
        if self.correlations is None:
            if not set(world.scales({})) - {INTERCEPT}:
                raise eesim.InputError("The alternatives have no features. Give correlations.")
            return
        square = [len(row) for row in self.correlations] == [count] * count
        matrix = np.array(self.correlations) if square else np.zeros((1, 1))
        valid = np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)
        if not (valid and np.linalg.eigvalsh(matrix)[0] > -1e-9):
            raise eesim.InputError(
                f"correlations must be a symmetric, positive semidefinite {count} x {count} "
                "matrix with ones on its diagonal."
            )

    def setup(self, context: eesim.Context) -> None:
        super().setup(context)
        assert context.states is not None
        self._points = context.states.matrix(list(context.world.scales({}))) / self.lengthscale
        self._given = None if self.correlations is None else np.array(self.correlations)
        self._explained = np.empty((0, len(self._mean)))

    def check_draws(self) -> None:
        what = "It would draw {} alternatives at once from a correlated_table"
        advice = "Lower world.generator.count, or cut the table, or take a policy such as kg."
        require_at_most(_MOST_DRAWN, len(self._mean), what, advice)

    def draw_scores(self, rng: np.random.Generator) -> np.ndarray:
        self.check_draws()
        covariance = self._covariances(slice(None))
        return np.asarray(draw_gaussian(self._mean, covariance, 1, rng)[0])

    def knowledge_gradient(self, noise_sd: np.ndarray) -> np.ndarray:
        from eesim_plugins.alternatives.beliefs.envelope import gains_of_lines

        per_sd = self._per_sd(noise_sd)
        slopes = (self._covariances(rows) * per_sd[rows, None] for rows in blocks(len(per_sd)))
        return np.concatenate([gains_of_lines(self._mean, block) for block in slopes])

    def _covariances(self, rows: slice) -> np.ndarray:
        prior = (
            kernel(self._points[rows], self._points) if self._given is None else self._given[rows]
        )
        return np.asarray(
            self._sd[rows, None] * prior * self._sd - self._explained[:, rows].T @ self._explained
        )

    def _downdate(self, slopes: np.ndarray) -> None:
        self._explained = np.vstack([self._explained, slopes])
        if len(self._explained) > 2 * len(slopes):  # the same product from fewer rows
            self._explained = np.linalg.qr(self._explained).R
