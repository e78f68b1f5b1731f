"""What being asked costs."""

import numpy as np
from pydantic import Field

import eesim


class Interruption(eesim.Cost):
    """The first question of a sitting also pays for the interruption."""

    interruption: float = Field(default=2.0, ge=0)
    """Money, for getting the person's attention."""
    per_question: float = Field(default=0.05, ge=0)
    """Money, for each question."""
    gap_minutes: float = Field(default=10.0, gt=0)
    """A question this soon after the last belongs to the same sitting."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        seated = len(past.asked_h) and past.time_h - past.asked_h[-1] <= self.gap_minutes / 60
        return np.full(query.shape, self.per_question + (0 if seated else self.interruption))
