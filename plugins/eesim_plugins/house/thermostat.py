"""A thermostat, whether an agent or an overriding person has set it."""

from typing import ClassVar, Self, cast

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.daytime import Span, within
from eesim_plugins.house.buildings.thermal import ACTIONS
from eesim_plugins.house.planning.lookahead import HouseLookahead

_NAMES = tuple(ACTIONS)


def thermostat_action(after_c: np.ndarray, low_c: float, high_c: float) -> str:
    """Given where each action leads, `off` if that ends in the range, or else the nearest to it."""
    target_c = min(max(float(after_c[0]), low_c), high_c)
    return _NAMES[int(np.abs(after_c - target_c).argmin())]


class Thermostat(eesim.Controller):
    """Heats to one setpoint and cools to another, with a setback while the house is empty."""

    needs: ClassVar[tuple[str, ...]] = ("house",)

    heat_c: float = 17.75
    """It heats to this."""
    cool_c: float = 21.25
    """It cools to this."""
    setback_k: float = Field(default=4.0, ge=0)
    """How far both move outwards during the setback."""
    setback_hours: Span = (7, 14)
    """The setback holds in these hours, Monday to Friday, while nobody is at home."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.heat_c > self.cool_c:
            raise ValueError("heat_c must be at most cool_c.")
        return self

    def act(self, view: eesim.View) -> str:
        now = view.state
        due = now["weekday"] < 5 and within(now["hour"], self.setback_hours)
        slack_k = self.setback_k if due and not view.past.present else 0.0
        after_c = cast(HouseLookahead, view.lookahead).indoor_after_c
        return thermostat_action(after_c, self.heat_c - slack_k, self.cool_c + slack_k)
