"""What the agent learns."""

from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim

_PREFERRED_C, _BIAS = np.mgrid[14:28:29j, 0:0.4:5j].reshape(2, -1)
_ROUNDING_K = 1.5


class PeopleGrid(eesim.Belief):
    """The person is one of a grid: each has an ideal, which follows the weather more or less."""

    needs: ClassVar[tuple[str, ...]] = ("indoor_c", "outdoor_c")

    slope_per_k: float = Field(default=0.5, gt=0)
    """What a degree far from the ideal costs them, in money per hour."""

    def setup(self, context: eesim.Context) -> None:
        self.chances = np.full(len(_BIAS), 1 / len(_BIAS))

    def expected(self, states: eesim.States) -> np.ndarray:
        return np.asarray(self._utilities(states) @ self.chances)

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        self.chances = self._after(answer.query, answer.value, noise_sd)

    def draw_utilities(
        self, states: eesim.States, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        return self._utilities(states)[:, rng.choice(len(_BIAS), count, p=self.chances)].T

    def preview(self, what_if: eesim.WhatIf) -> eesim.Preview:
        """With this, the bundled policies that weigh an answer's value can use the belief too."""
        query = what_if.query
        noise_sd = what_if.noise_sd
        count = what_if.samples
        truths = query.weights @ self._utilities(query.states)
        answers = what_if.rng.normal(what_if.rng.choice(truths, count, p=self.chances), noise_sd)
        after = np.column_stack([self._after(query, value, noise_sd) for value in answers])
        rewards = self._utilities(what_if.states) @ after
        return eesim.Preview(answers, np.full(count, 1 / count), rewards)

    def _utilities(self, states: eesim.States) -> np.ndarray:
        """Each person's, on a new last axis."""
        ideal_c = _PREFERRED_C + _BIAS * (states["outdoor_c"][..., None] - _PREFERRED_C)
        off_k = states["indoor_c"][..., None] - ideal_c
        return np.asarray(-self.slope_per_k * np.sqrt(off_k**2 + _ROUNDING_K**2))

    def _after(self, query: eesim.Query, value: float, noise_sd: float) -> np.ndarray:
        """Bayes's rule. Nobody fits the grid exactly, which counts as a little more noise."""
        misses = value - query.weights @ self._utilities(query.states)
        logs = np.log(self.chances + 1e-300) - 0.5 * misses**2 / (noise_sd**2 + 0.1**2)
        weights = np.exp(logs - logs.max())
        return np.asarray(weights / weights.sum())
