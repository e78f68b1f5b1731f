"""The physics: one thermal mass, and the machines that heat or cool it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Field

import eesim

ACTIONS = {"off": 0.0} | {
    f"{mode}_{percent}": sign * percent / 100
    for percent in (20, 40, 60, 80, 100)
    for mode, sign in (("heat", 1), ("cool", -1))
}
"""Each action's share of the capacity. Ties go to the earlier: the cheaper, then heating."""

_SHARES = np.array(list(ACTIONS.values()))
_HEATS = _SHARES > 0

Curve = np.ndarray
"""Three rows: outdoor temperatures, and the multipliers there on the rated COP and capacity."""

# OCHRE's single-speed curves. The coldest point continues their line until no capacity is left.
HEATING = np.array(
    [[-39.0, -8.3, 0.0, 8.3, 15.0], [0.22, 0.74, 0.88, 1.01, 1.08], [0.0, 0.63, 0.80, 1.00, 1.17]]
)
COOLING = np.array([[25.0, 35.0, 45.0], [1.33, 0.99, 0.72], [1.08, 0.99, 0.89]])


class ModelError(eesim.Options):
    """How wrong the agent's model of the house is. With 0.1, it takes a value as 10% too high."""

    ua: float = Field(default=0.0, gt=-1)
    """In the heat loss."""
    c: float = Field(default=0.0, gt=-1)
    """In the thermal mass."""
    capacity: float = Field(default=0.0, ge=-1)
    """In the capacity, without the backup."""
    cop: float = Field(default=0.0, gt=-1)
    """In the efficiency."""
    gains: float = Field(default=0.0, ge=-1)
    """In the internal gains."""


@dataclass(frozen=True)
class Building:
    """Its methods take numbers or arrays."""

    ua_kw_per_k: float
    c_kwh_per_k: float
    capacity_kw: float
    cop: float
    heat_pump: bool = False
    backup_kw: float = 0.0
    gains_kw: float = 0.0

    def misjudged(self, error: ModelError) -> "Building":
        return replace(
            self,
            ua_kw_per_k=self.ua_kw_per_k * (1 + error.ua),
            c_kwh_per_k=self.c_kwh_per_k * (1 + error.c),
            capacity_kw=self.capacity_kw * (1 + error.capacity),
            cop=self.cop * (1 + error.cop),
            gains_kw=self.gains_kw * (1 + error.gains),
        )

    def indoor_after(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any, hours: float) -> Any:
        """The exact solution of C dT/dt = UA (outdoor - T) + heat + gains, with the inputs held."""
        equilibrium = outdoor_c + (heat_kw + self.gains_kw) / self.ua_kw_per_k
        covered = -np.expm1(-self.ua_kw_per_k * hours / self.c_kwh_per_k)
        return indoor_c + (equilibrium - indoor_c) * covered

    def rating(self, curve: Curve, outdoor_c: Any) -> tuple[Any, Any]:
        """The main machine's COP and capacity. No weather makes it worse than a resistor."""
        if not self.heat_pump:
            return self.cop, self.capacity_kw
        cop, capacity = (np.interp(outdoor_c, curve[0], values) for values in curve[1:])
        return np.maximum(self.cop * cop, min(self.cop, 1)), self.capacity_kw * capacity

    def reach_c(self, outdoor_c: Any) -> tuple[Any, Any]:
        """Where the house would settle under full cooling, and under full heating."""
        cooling_kw, heating_kw = (self.rating(curve, outdoor_c)[1] for curve in (COOLING, HEATING))
        coolest_c = self.indoor_after(0.0, outdoor_c, -cooling_kw, np.inf)
        return coolest_c, self.indoor_after(0.0, outdoor_c, heating_kw + self.backup_kw, np.inf)


@lru_cache(maxsize=4)
def running(building: Building, outdoor_c: float) -> tuple[np.ndarray, np.ndarray]:
    """For each action in this weather, the heat delivered and the electricity drawn, in kW.

    An action is a share of all that the machines can give. The backup gives only what the main
    machine cannot.
    """
    cop, most_kw = building.rating(HEATING, outdoor_c)
    cooling_cop, cooling_kw = building.rating(COOLING, outdoor_c)
    heat_kw = _SHARES * np.where(_HEATS, most_kw + building.backup_kw, cooling_kw)
    backup_kw = np.maximum(heat_kw - most_kw, 0)
    return heat_kw, (abs(heat_kw) - backup_kw) / np.where(_HEATS, cop, cooling_cop) + backup_kw


def holding(
    building: Building, outdoor_c: np.ndarray, indoor_c: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By (outdoor, indoor): the kW drawn to stay at that temperature, and whether the house can.

    In any weather it can stay at one of them at least: the nearest to where it would settle.
    """
    needed_kw = building.ua_kw_per_k * (indoor_c - outdoor_c[:, None]) - building.gains_kw
    drawn_kw, short_kw = np.empty((2, *needed_kw.shape))
    for row, needed in enumerate(needed_kw):
        heat, drawn = (each[_SHARES.argsort()] for each in running(building, float(outdoor_c[row])))
        drawn_kw[row] = np.interp(needed, heat, drawn)
        short_kw[row] = np.abs(needed - needed.clip(heat[0], heat[-1]))
    return drawn_kw, short_kw == short_kw.min(axis=1, keepdims=True)


def thermostat_action(after_c: np.ndarray, low_c: float, high_c: float) -> str:
    """Given where each action leads, `off` if that ends in the range, or else the nearest to it."""
    target_c = np.clip(after_c[0], low_c, high_c)
    return list(ACTIONS)[int(np.abs(after_c - target_c).argmin())]
