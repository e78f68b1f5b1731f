"""What being asked costs."""

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.users.difficulty import Difficulty


class ConstantCost(eesim.Cost):
    """Every query costs the same."""

    per_query: float = Field(default=0.05, ge=0)
    """Money."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        return np.full(query.shape, self.per_query)


class ExperientialCost(Difficulty, eesim.Cost):
    """Dearer for states far from recent experience, far apart, or too alike to tell apart.

    Perrault and Boutilier's Eq. 7.
    """

    fixed: float = Field(default=0.05, ge=0)
    """What any interruption costs."""
    per_distance: float = Field(default=0.05, ge=0)
    """Money per unit of distance."""
    jnd: float = Field(default=2.5, ge=0)
    """The cost of a barely noticeable difference. Two identical states cost half of it."""
    jnd_scale: float = Field(default=40.0, gt=0)
    """Multiplies the distance in that term alone. In the house, 40 turns it back into degrees."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        apart, remote = self.distances(query, past)
        cost = self.fixed + self.per_distance * (apart + remote)
        if query.states.shape[-1] > 1:
            alike = np.exp(-self.jnd_scale * apart)
            cost = cost + self.jnd * alike / (1 + alike)
        return np.asarray(cost)
