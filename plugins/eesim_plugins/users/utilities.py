"""What people want."""

from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

import eesim


class Bell(eesim.Utility):
    """Comfort is a bell round an ideal temperature that leans towards the outdoor one.

    Perrault and Boutilier's Eq. 8, with h as the bell's height: height * exp(-d**2 / width), where
    d = indoor - (preferred + bias * (outdoor - preferred)).
    """

    needs: ClassVar[tuple[str, ...]] = ("indoor_c", "outdoor_c")

    preferred_c: float = 20.0
    """The ideal when it is that warm outdoors too."""
    width: float = Field(default=10.0, gt=0)
    """In square degrees: comfort falls to 37% at its square root from the ideal."""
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

    def __call__(self, states: eesim.States) -> np.ndarray:
        outdoor_c = states["outdoor_c"]
        if self.adapts_within_c:
            outdoor_c = outdoor_c.clip(*self.adapts_within_c)
        ideal_c = self.preferred_c + self.bias * (outdoor_c - self.preferred_c)
        return np.asarray(self.height * np.exp(-((states["indoor_c"] - ideal_c) ** 2) / self.width))
