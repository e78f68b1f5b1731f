"""The physics: one thermal mass, and the machines that heat or cool it."""

import bisect
import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

import eesim

ACTIONS = {"off": 0.0} | {
    f"{mode}_{percent}": sign * percent / 100
    for percent in (20, 40, 60, 80, 100)
    for mode, sign in (("heat", 1), ("cool", -1))
}
"""Each action's share of the capacity. Ties go to the earlier: the cheaper, then heating."""

SHARES = tuple(ACTIONS.values())


class PumpCurve(NamedTuple):
    """Outdoor temperatures, and the multipliers there on the rated COP and capacity."""

    outdoor_c: tuple[float, ...]
    cop: tuple[float, ...]
    capacity: tuple[float, ...]

    def at(self, outdoor_c: float) -> tuple[float, float]:
        """Straight between the points, and level beyond them."""
        knots, cop, capacity = self
        k = max(bisect.bisect(knots, outdoor_c) - 1, 0)
        if outdoor_c <= knots[0] or k == len(knots) - 1:
            return cop[k], capacity[k]
        width = knots[k + 1] - knots[k]
        past = outdoor_c - knots[k]
        return (
            (cop[k + 1] - cop[k]) / width * past + cop[k],
            (capacity[k + 1] - capacity[k]) / width * past + capacity[k],
        )


# OCHRE's single-speed curves. The coldest point continues their line until no capacity is left.
HEATING = PumpCurve(
    (-39, -8.3, 0, 8.3, 15), (0.22, 0.74, 0.88, 1.01, 1.08), (0, 0.63, 0.8, 1, 1.17)
)
COOLING = PumpCurve((25, 35, 45), (1.33, 0.99, 0.72), (1.08, 0.99, 0.89))


@lru_cache(maxsize=2)
def _pump_factors(heating: bool, outdoor_c: float) -> tuple[float, float]:
    """Kept, as a step asks about many actions in the same weather."""
    return (HEATING if heating else COOLING).at(outdoor_c)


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
class ThermalMass:
    """A house with one thermal mass. Its fields are the `[world]` options of the same names."""

    ua_kw_per_k: float
    c_kwh_per_k: float
    capacity_kw: float
    cop: float
    heat_pump: bool = False
    backup_kw: float = 0.0
    gains_kw: float = 0.0

    def misjudged(self, error: ModelError) -> "ThermalMass":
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
        covered = -math.expm1(-self.ua_kw_per_k * hours / self.c_kwh_per_k)
        return indoor_c + (equilibrium - indoor_c) * covered

    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        """The heat delivered and the electricity drawn, in kW, at a share of all it can give.

        The backup gives only what the main machine cannot.
        """
        if not share:
            return 0.0, 0.0
        cop = self.cop
        most_kw = self.capacity_kw
        if self.heat_pump:
            cop_factor, capacity_factor = _pump_factors(bool(share > 0), float(outdoor_c))
            cop = max(cop * cop_factor, min(cop, 1))  # none is worse than a resistor
            most_kw *= capacity_factor
        heat_kw = share * (most_kw + self.backup_kw) if share > 0 else share * most_kw
        if heat_kw > most_kw:
            return heat_kw, most_kw / cop + (heat_kw - most_kw)
        return heat_kw, abs(heat_kw) / cop

    def reach_c(self, outdoor_c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the house would settle under full cooling, and under full heating."""
        cooling_kw, heating_kw = (
            self.capacity_kw
            * (np.interp(outdoor_c, c.outdoor_c, c.capacity) if self.heat_pump else 1)
            for c in (COOLING, HEATING)
        )
        coolest_c = self.indoor_after(0.0, outdoor_c, -cooling_kw, np.inf)
        return coolest_c, self.indoor_after(0.0, outdoor_c, heating_kw + self.backup_kw, np.inf)
