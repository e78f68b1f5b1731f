"""What people want."""

from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.daytime import Span, within


class _Adaptive(eesim.Utility):
    """An ideal temperature that leans towards the outdoor one."""

    needs: ClassVar[tuple[str, ...]] = ("indoor_c", "outdoor_c")

    preferred_c: float = 20.0
    """The ideal when it is that warm outdoors too."""
    height: float = Field(default=1.5, ge=0)
    """Money per hour at the ideal."""
    bias: float = 0.2
    """Degrees that the ideal moves for each degree outdoors."""
    adapts_within_c: tuple[float, float] | None = None
    """Outdoor temperatures beyond these two move the ideal no further. Eq. 8 has no such limit."""

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.adapts_within_c and self.adapts_within_c[0] > self.adapts_within_c[1]:
            raise ValueError("adapts_within_c must have the lower temperature first.")
        return self

    def _ideal_c(self, states: eesim.States) -> Any:
        outdoor_c: Any = states["outdoor_c"]
        low_c, high_c = self.adapts_within_c or (-np.inf, np.inf)
        if outdoor_c.shape:
            outdoor_c = outdoor_c.clip(low_c, high_c)
        else:  # for one number, Python is many times as fast as NumPy
            outdoor_c = min(max(outdoor_c.item(), low_c), high_c)
        return self.preferred_c + self.bias * (outdoor_c - self.preferred_c)


class Bell(_Adaptive):
    """Comfort is a bell round an ideal temperature that leans towards the outdoor one.

    Perrault and Boutilier's Eq. 8, with h as the bell's height: height * exp(-d**2 / width), where
    d = indoor - (preferred + bias * (outdoor - preferred)).
    """

    width: float = Field(default=10.0, gt=0)
    """In square degrees: comfort falls to 37% at its square root from the ideal."""

    def __call__(self, states: eesim.States) -> np.ndarray:
        off_k = states["indoor_c"] - self._ideal_c(states)
        return np.asarray(self.height * np.exp(-(off_k**2) / self.width))


class Hyperbola(_Adaptive):
    """Comfort has a rounded peak, and keeps falling on both sides of it.

    It is height - slope * (sqrt(d**2 + rounding**2) - rounding), at d degrees from the ideal.
    """

    needs: ClassVar[tuple[str, ...]] = ("indoor_c", "outdoor_c", "hour", "time_h")

    adapts_within_c: tuple[float, float] = (10.0, 33.0)
    """Outdoor temperatures beyond these two move the ideal no further."""
    slope_per_k: float = Field(default=0.5, ge=0)
    """Money per hour lost to each further degree, far from the ideal."""
    rounding_k: float = Field(default=1.5, ge=0)
    """Within about this distance of the ideal, a degree matters much less."""
    cold_factor: float = Field(default=1.0, ge=0)
    """A lopsided person minds the cold this many times as much as the heat."""
    night_k: float = 0.0
    """Added to the ideal at night: -3 for someone who likes it cooler then."""
    night_hours: Span = (22, 7)
    """When the night starts and ends."""
    drift_k: float = 0.0
    """The ideal drifts this far and back, and then as far the other way, along a sine."""
    drift_period_days: float = Field(default=360.0, gt=0)
    """From the run's start, the ideal takes a quarter of this to move by `drift_k`."""

    def __call__(self, states: eesim.States) -> np.ndarray:
        ideal_c = self._ideal_c(states)
        if self.night_k:
            ideal_c = ideal_c + self.night_k * within(states["hour"], self.night_hours)
        if self.drift_k:
            turns = states["time_h"] / (24 * self.drift_period_days)
            ideal_c = ideal_c + self.drift_k * np.sin(2 * np.pi * turns)
        off_k = states["indoor_c"] - ideal_c
        slope: np.ndarray | float = self.slope_per_k
        if self.cold_factor != 1:
            slope = slope * np.where(off_k < 0, self.cold_factor, 1)
        distance_k = np.sqrt(off_k**2 + self.rounding_k**2) - self.rounding_k
        return np.asarray(self.height - slope * distance_k)
