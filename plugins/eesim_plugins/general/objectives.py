"""What a shared room can be run for."""

import numpy as np
from pydantic import Field, NonNegativeFloat

import eesim


class Sum(eesim.Objective):
    """The sum of the utilities of those who are there."""

    weights: dict[str, NonNegativeFloat] = {}
    """By name, how many times a person counts. The others count once."""

    def check(self, world: eesim.WorldInfo) -> None:
        for name in self.weights.keys() - set(world.occupants):
            hint = eesim.suggest(name, world.occupants)
            raise eesim.InputError(f"There is no occupant '{name}' to weight. {hint}")

    def setup(self, context: eesim.Context) -> None:
        self._weights = np.array([self.weights.get(name, 1) for name in context.world.occupants])

    def __call__(self, utilities: np.ndarray, presence: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("p,p...,p...->...", self._weights, presence, utilities))


class Fair(Sum):
    """The sum, in which whoever is worst off at each moment counts more.

    It compares people's utilities, so give them all the same best one, as `band` does.
    """

    extra_weight: float = Field(default=3.0, ge=0)
    """The worst-off person of those who are there counts so many times more."""

    def __call__(self, utilities: np.ndarray, presence: np.ndarray) -> np.ndarray:
        """In a plan, a person is the worst off if they are there, and nobody lower is."""
        order = utilities.argsort(axis=0)
        there = np.take_along_axis(presence, order, axis=0)
        is_worst = there.copy()
        is_worst[1:] *= np.cumprod(1 - there[:-1], axis=0)
        worst = (is_worst * np.take_along_axis(utilities, order, axis=0)).sum(axis=0)
        return np.asarray(super().__call__(utilities, presence) + self.extra_weight * worst)
