"""The belief of an agent that needs to learn nothing."""

from typing import ClassVar

import numpy as np

import eesim


class Oracle(eesim.Belief):
    """Knows the user's true utility. `runs` marks the agent as privileged."""

    privileged: ClassVar[bool] = True
    learns_categories: ClassVar[bool] = True

    def setup(self, context: eesim.Context) -> None:
        assert context.true_utility is not None
        self._utility = context.true_utility

    def expected(self, states: eesim.States) -> np.ndarray:
        return self._utility(states)

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        pass
