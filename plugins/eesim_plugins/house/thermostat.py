"""A thermostat, whether an agent or an overriding person has set it."""

import math
from functools import lru_cache
from typing import ClassVar, Self

from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.daytime import Span, within
from eesim_plugins.house.buildings.equipment import ACTIONS
from eesim_plugins.house.buildings.thermal import ThermalMass

_HEATING = [(name, share) for name, share in ACTIONS.items() if share > 0]
_COOLING = [(name, -share) for name, share in ACTIONS.items() if share < 0]
_setpoints = lru_cache(maxsize=8)(eesim.Setpoints)
_DIAL_ENDS_C = (5.0, 40.0)


def on_the_dial(heat_to_c: float, cool_to_c: float, action: str = "setpoints") -> eesim.Setpoints:
    """The dial's two ends stand for no heating and for no cooling."""
    low_c, high_c = _DIAL_ENDS_C
    heat_to_c = min(max(heat_to_c, low_c), high_c)
    return eesim.Setpoints(heat_to_c, min(max(cool_to_c, low_c), high_c), action)


def thermostat_action(
    model: eesim.Dynamics | ThermalMass,
    now: eesim.States,
    hours: float,
    range_c: tuple[float, float],
) -> str | None:
    """`off` if a step of it ends in the range, or else the action that ends nearest to that.

    None if the model predicts no number.
    """
    indoor_c, outdoor_c = now.row(("indoor_c", "outdoor_c"))
    coasting_c = model.indoor_after(indoor_c, outdoor_c, 0.0, hours)
    low_c, high_c = range_c
    if low_c <= coasting_c <= high_c:
        return "off"
    cold = coasting_c < low_c
    target_c = low_c if cold else high_c
    full_kw, _ = model.power(1.0 if cold else -1.0, outdoor_c)
    chosen = "off"
    least_k = abs(coasting_c - target_c)
    for name, share in _HEATING if cold else _COOLING:
        miss_k = abs(model.indoor_after(indoor_c, outdoor_c, share * full_kw, hours) - target_c)
        if not math.isfinite(miss_k + least_k):
            return None
        if miss_k > least_k:
            break
        if miss_k < least_k:
            chosen = name
            least_k = miss_k
    return chosen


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

    def act(self, view: eesim.View) -> str | eesim.Setpoints:
        now = view.state
        slack_k = 0.0
        if not view.past.present:
            weekday, hour = now.row(("weekday", "hour"))
            if weekday < 5 and within(hour, self.setback_hours):
                slack_k = self.setback_k
        return towards(view, (self.heat_c - slack_k, self.cool_c + slack_k))


def towards(view: eesim.View, range_c: tuple[float, float]) -> str | eesim.Setpoints:
    """Setpoints; or where the house is driven by rates, the one that a thermostat would choose."""
    if view.world.prefers_setpoints:
        return _setpoints(*range_c)
    if view.dynamics is None:
        raise eesim.PluginError("A thermostat needs a view that has `dynamics`.")
    action = thermostat_action(view.dynamics, view.state, view.world.timing.step_h, range_c)
    if action is None:
        raise eesim.PluginError(f"The {eesim.label(view.dynamics)} gave NaN or infinity.")
    return action
