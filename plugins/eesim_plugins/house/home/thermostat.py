"""A climate entity: what it is set to, and what it can be set to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import eesim
from eesim_plugins.house.home.settings import Limits
from eesim_plugins.house.home.units import from_celsius, number, to_celsius

HEAT = "heat"
COOL = "cool"

_LEFT_ALONE = ("away", "vacation", "holiday")
"""Presets that a person chooses for longer than any hold."""
_ACTIONS = {
    **{each: each for each in ("heating", "cooling", "idle", "off")},
    **{"preheating": "heating", "fan": "idle"},
}
_NUDGE = 1e-6

Setting = dict[str, float]
"""`HEAT`, `COOL` or both, in the thermostat's unit."""


@dataclass(frozen=True)
class Thermostat:
    unit: str
    mode: str
    preset: str
    setting: Setting
    """Empty if it is off, or in a mode that has no setpoint to drive."""
    has_range: bool
    step: float
    ends: tuple[float, float]
    indoor_c: float | None
    hvac_action: str | None

    @property
    def is_left_alone(self) -> bool:
        return self.preset in _LEFT_ALONE

    @classmethod
    def of(cls, state: Mapping[str, Any] | None, unit: str) -> "Thermostat | None":
        """None while it is unavailable."""
        if state is None or state["state"] in ("unavailable", "unknown"):
            return None
        mode = state["state"]
        given = state["attributes"]
        names = ("temperature", "target_temp_low", "target_temp_high", "current_temperature")
        single, low, high, indoor = (number(given.get(name)) for name in names)
        setting = {}
        if single is not None and mode in (HEAT, COOL):
            setting = {mode: single}
        elif low is not None and high is not None and mode in (HEAT, COOL, "heat_cool"):
            setting = {HEAT: low, COOL: high}
        least_step = 1.0 if unit == "°F" else 0.5  # many round to this, whatever they advertise
        step = number(given.get("target_temp_step")) or least_step
        lowest, highest = number(given.get("min_temp")), number(given.get("max_temp"))
        return cls(
            unit,
            mode,
            str(given.get("preset_mode")).lower(),
            setting,
            has_range=len(setting) == 2,
            step=abs(step) * math.ceil(least_step / abs(step) - _NUDGE),
            ends=(
                -math.inf if lowest is None else lowest,
                math.inf if highest is None else highest,
            ),
            indoor_c=None if indoor is None else to_celsius(indoor, unit),
            hvac_action="off" if mode == "off" else _ACTIONS.get(str(given.get("hvac_action"))),
        )

    def celsius(self, setting: Setting) -> Setting:
        return {side: to_celsius(value, self.unit) for side, value in setting.items()}

    def nearest(self, wanted: eesim.Setpoints, limits: Limits, step: float) -> Setting | None:
        """On its steps, and within its range and the limits. None if there is no such setting."""
        wanted_c = {HEAT: wanted.heat_to_c, COOL: wanted.cool_to_c}
        spans = {side: self.span(side, limits, step) for side in self.setting}
        if not spans or any(low > high for low, high in spans.values()):
            return None
        steps = {
            side: min(max(round(from_celsius(wanted_c[side], self.unit) / step), low), high)
            for side, (low, high) in spans.items()
        }
        if self.has_range:
            degrees = from_celsius(limits.least_gap_k, self.unit) - from_celsius(0, self.unit)
            gap = math.ceil(degrees / step - _NUDGE)
            # The side that is further from the room's temperature gives way.
            middle_c = (wanted.heat_to_c + wanted.cool_to_c) / 2
            if self.indoor_c is not None and self.indoor_c > middle_c:
                steps[HEAT] = max(min(steps[HEAT], steps[COOL] - gap), spans[HEAT][0])
            steps[COOL] = min(max(steps[COOL], steps[HEAT] + gap), spans[COOL][1])
            steps[HEAT] = min(steps[HEAT], steps[COOL] - gap)
            if steps[HEAT] < spans[HEAT][0]:
                return None
        return {side: round(count * step, 2) for side, count in steps.items()}

    def span(self, side: str, limits: Limits, step: float) -> tuple[int, int]:
        """The least and the most steps that one setpoint may have."""
        low_c, high_c = limits.heat_c if side == HEAT else limits.cool_c
        low = max(from_celsius(low_c, self.unit), self.ends[0])
        high = min(from_celsius(high_c, self.unit), self.ends[1])
        return math.ceil(low / step - _NUDGE), math.floor(high / step + _NUDGE)

    def service_data(self, setting: Setting) -> dict[str, float]:
        """For `climate.set_temperature`. It never has a mode, so it switches nothing on."""
        if self.has_range:
            return {"target_temp_low": setting[HEAT], "target_temp_high": setting[COOL]}
        return {"temperature": setting[self.mode]}

    def in_words(self, setting: Setting) -> str:
        return " and ".join(f"{side} to {value:g} {self.unit}" for side, value in setting.items())
