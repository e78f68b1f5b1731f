"""Solving a discounted MDP, by policy iteration."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class MarkovDynamics:
    """`gains` are what each action earns at once in each state: (..., states, actions)."""

    transitions: np.ndarray
    """(actions, states, next states). A row of zeros ends the process."""
    discount: float

    def ahead(self, values: np.ndarray) -> np.ndarray:
        """The discounted mean of the next state's values (..., states), in the shape of `gains`."""
        return np.asarray(self.discount * np.tensordot(values, self.transitions.T, 1))

    def follow(self, actions: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Each state's value under a policy (..., states)."""
        count = actions.shape[-1]
        moves = self.transitions[actions, np.arange(count)]
        earned = np.take_along_axis(gains, actions[..., None], -1)
        return np.asarray(np.linalg.solve(np.eye(count) - self.discount * moves, earned)[..., 0])

    def action_values(self, gains: np.ndarray) -> np.ndarray:
        """Of each action followed by the best ones, in the shape of `gains`."""
        actions = gains.argmax(axis=-1)
        while True:
            values = self.follow(actions, gains)
            tried: np.ndarray = gains + self.ahead(values)
            held = np.take_along_axis(tried, actions[..., None], -1)[..., 0]
            better = tried.max(axis=-1) > held + 1e-11 * np.abs(values).max(axis=-1, keepdims=True)
            if not better.any():
                return tried
            actions = np.where(better, tried.argmax(axis=-1), actions)
