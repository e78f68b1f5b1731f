"""How many replications it takes to know each paired difference to a given amount.

A sample that lacks a skewed measure's rare large values looks more precise than it is, and to stop
at the first narrow interval would pick just those samples. So the first narrow look only fixes a
number of replications to go on to, which grows with the skewness that it saw.
docs/results/statistics.md has the coverage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eesim.analysis.intervals import Limits, is_constant, paired

FIRST_LOOK = 30
USUAL_CAP = 1000
_GROWTH = (1.25, 2.0)
"""The least and the most, from one look to the next."""
_PER_SQUARED_SKEWNESS = 50
"""Twice Cochran's rule, since a small sample understates its skewness."""
_MOST_FOR_SKEWNESS = 300


@dataclass(frozen=True)
class Goal:
    amount: float
    """Both ends of each interval must be this near its mean."""
    baseline: str | None = None
    measure: str | None = None
    cap: int = USUAL_CAP


@dataclass(frozen=True)
class Stop:
    """How a study with a goal ended."""

    goal: Goal
    replications: int
    shortfall: str | None
    """Why, if it did not reach the goal."""


@dataclass(frozen=True)
class Look:
    """What one pair's replications show so far."""

    margin: float
    """From the mean to the interval's further end. Infinite where there is no interval."""
    skewness: float

    @classmethod
    def at(cls, first: np.ndarray, second: np.ndarray, limits: Limits = None) -> "Look | None":
        """None for a difference that never varies, since no more runs would give it an interval."""
        if limits is None and is_constant(first, second):
            return None
        found = paired(first, second, limits).difference
        margin = float(np.maximum(found.high - found.mean, found.mean - found.low))
        deviations = first - second - found.mean
        cubed_sd = float(np.mean(deviations**2) ** 1.5)
        skewness = float(np.mean(deviations**3)) / cubed_sd if cubed_sd else 0.0
        return cls(math.inf if math.isnan(margin) else margin, abs(skewness))


class StoppingRule:
    """It depends on nothing but the looks, so a study that is resumed stops at the same place."""

    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self._least: float | None = None
        self.margin = math.inf
        """The widest, at the last look."""
        self.needed = math.inf
        """About how many replications it will take."""

    def next_look(self, count: int, looks: Sequence[Look]) -> int | None:
        """The number of replications to go on to. None to stop."""
        self.margin = max((each.margin for each in looks), default=0.0)
        ratio = self.margin / self._goal.amount
        if ratio <= 1 and self._least is None:
            self._least = _to_confirm(count, max((each.skewness for each in looks), default=0.0))
        self.needed = max(count * ratio * ratio, self._least or 0)
        if self.needed <= count or count >= self._goal.cap:
            return None
        least, most = (count * each for each in _GROWTH)
        return min(math.ceil(min(max(self.needed, least), most)), self._goal.cap)


def _to_confirm(count: int, skewness: float) -> float:
    for_skewness = min(_PER_SQUARED_SKEWNESS * skewness**2, _MOST_FOR_SKEWNESS)
    return max(for_skewness, count * min(max(skewness / 2, 1), 2))
