"""What being asked costs."""

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.daytime import Span, within
from eesim_plugins.general.people.difficulty import Difficulty

_FATIGUE_TIME_CONSTANTS = 40
"""After this many time constants, a query's weight is lost in rounding."""


class _FatigueAndNight(eesim.Cost):
    """A cost that is multiplied after other queries, and at night."""

    fatigue: float = Field(default=0.0, ge=0)
    """Each earlier query adds this share of the cost, less as it fades."""
    fatigue_h: float = Field(default=12.0, gt=0)
    """The time in which that fades to 37%."""
    night_factor: float = Field(default=1.0, ge=0)
    """Multiplies the cost of a query asked at night."""
    night_hours: Span = (22, 7)
    """When the night starts and ends."""

    def requires(self) -> tuple[str, ...]:
        return self.needs if self.night_factor == 1 else (*self.needs, "hour")

    def _multiplier(self, past: eesim.Experience) -> float:
        factor = 1.0
        if self.fatigue and len(past.asked_h):
            first = past.asked_h.searchsorted(
                past.time_h - _FATIGUE_TIME_CONSTANTS * self.fatigue_h
            )
            ages_h = past.time_h - past.asked_h[first:]
            factor += self.fatigue * np.exp(-ages_h / self.fatigue_h).sum()
        if self.night_factor != 1 and within(past.now.number("hour"), self.night_hours):
            factor *= self.night_factor
        return factor


class ConstantCost(_FatigueAndNight):
    """The cost does not depend on what is asked."""

    per_query: float = Field(default=0.05, ge=0)
    """Money."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        return np.full(query.shape, self.per_query * self._multiplier(past))


class ExperientialCost(Difficulty, _FatigueAndNight):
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
        return np.asarray(cost * self._multiplier(past))
