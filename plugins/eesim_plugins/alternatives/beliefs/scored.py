"""Beliefs with a Gaussian score for each alternative."""

import importlib
from abc import abstractmethod

import numpy as np

import eesim


class Scored(eesim.Belief):
    """What the policies for alternatives need. Each array has an entry for every alternative."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.special")

    def offers(self) -> tuple[str, ...]:
        return (*super().offers(), "scores")

    @abstractmethod
    def score_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The scores' means and variances."""

    @abstractmethod
    def draw_scores(self, rng: np.random.Generator) -> np.ndarray:
        """One joint draw."""

    @abstractmethod
    def knowledge_gradient(self, noise_sd: np.ndarray) -> np.ndarray:
        """How much one measurement is expected to raise the highest expected utility."""

    def gradient_of_run(self, count: int) -> np.ndarray | None:
        """The same for `count` measurements of one alternative. None if it cannot say."""
        return None

    def check_draws(self) -> None:
        """Raise `InputError` if there are too many alternatives for `draw_scores`."""

    def alike(self, row: int) -> np.ndarray:
        """The alternatives that it cannot tell from this one."""
        return np.array([row])


def blocks(count: int) -> list[slice]:
    """Runs of candidates short enough that each one's effect on all the others fits in cache."""
    size = max(1, 65536 // count)
    return [slice(start, start + size) for start in range(0, count, size)]
