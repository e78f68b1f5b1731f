"""When people take control."""

from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.house.description import at_indoor

_DIAL_C = np.arange(10.0, 32.01, 0.25)
_DIAL_AND_ONE_MORE = np.append(_DIAL_C, np.nan)


class Uncomfortable(eesim.Override):
    """Sooner or later, an uncomfortable person sets the thermostat to about what they like."""

    needs: ClassVar[tuple[str, ...]] = ("overrides", "indoor_c")

    tolerance: float = Field(default=0.5, ge=0)
    """They put up with this much less than the best temperature gives, in money per hour."""
    patience_h: float = Field(default=2.0, ge=0)
    """The mean time for which they put up with more."""
    setpoint_sd_k: float = Field(default=1.0, ge=0)
    """The error in the temperature that they choose. It is a whole degree, from 10 to 32 C."""
    hold_h: float = Field(default=3.0, gt=0)
    """How long their setting holds."""
    override_cost: float = Field(default=0.5, ge=0)
    """Money, for the trouble."""

    def setup(self, context: eesim.Context) -> None:
        self._key = int(context.rng.integers(2**63))
        self._step_h = context.world.timing.step_h
        self._chance = -np.expm1(-self._step_h / self.patience_h) if self.patience_h else 1.0

    def __call__(self, past: eesim.Experience, utility: eesim.Valuation) -> eesim.Hold | None:
        indoor_c = past.now.number("indoor_c")
        tried_c = _DIAL_AND_ONE_MORE.copy()
        tried_c[-1] = indoor_c
        comfort = utility(at_indoor(past.now, tried_c))
        if comfort.item(comfort.argmax()) - comfort.item(-1) <= self.tolerance:
            return None
        # Luck goes by the step, so the person is as patient at that moment with every agent.
        rng = np.random.default_rng([self._key, round(past.time_h / self._step_h)])
        if rng.random() >= self._chance:
            return None
        best_c = _DIAL_C[comfort[:-1] == comfort.max()]
        ideal_c = best_c[np.abs(best_c - indoor_c).argmin()]
        setpoint_c = np.rint(rng.normal(ideal_c, self.setpoint_sd_k)).clip(*_DIAL_C[[0, -1]])
        if (setpoint_c - indoor_c) * (ideal_c - indoor_c) <= 0:  # nobody turns it the wrong way
            return None
        return eesim.Hold(at_indoor(past.now, setpoint_c), self.hold_h, self.override_cost)
