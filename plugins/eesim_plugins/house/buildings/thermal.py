"""The physics: one thermal mass, and the machines that heat or cool it."""

import bisect
import math
from dataclasses import dataclass, replace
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


class Curve(NamedTuple):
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
        width, past = knots[k + 1] - knots[k], outdoor_c - knots[k]
        return (
            (cop[k + 1] - cop[k]) / width * past + cop[k],
            (capacity[k + 1] - capacity[k]) / width * past + capacity[k],
        )


# OCHRE's single-speed curves. The coldest point continues their line until no capacity is left.
HEATING = Curve((-39, -8.3, 0, 8.3, 15), (0.22, 0.74, 0.88, 1.01, 1.08), (0, 0.63, 0.8, 1, 1.17))
COOLING = Curve((25, 35, 45), (1.33, 0.99, 0.72), (1.08, 0.99, 0.89))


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
        covered = -math.expm1(-self.ua_kw_per_k * hours / self.c_kwh_per_k)
        return indoor_c + (equilibrium - indoor_c) * covered

    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        """The heat delivered and the electricity drawn, in kW, at a share of all it can give.

        The backup gives only what the main machine cannot.
        """
        return _power(share, *self._machines(share > 0, outdoor_c))

    def reach_c(self, outdoor_c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the house would settle under full cooling, and under full heating."""
        cooling_kw, heating_kw = (
            self.capacity_kw
            * (np.interp(outdoor_c, c.outdoor_c, c.capacity) if self.heat_pump else 1)
            for c in (COOLING, HEATING)
        )
        coolest_c = self.indoor_after(0.0, outdoor_c, -cooling_kw, np.inf)
        return coolest_c, self.indoor_after(0.0, outdoor_c, heating_kw + self.backup_kw, np.inf)

    def _machines(self, heating: bool, outdoor_c: float) -> tuple[float, float, float]:
        """The main one's COP and capacity, and the backup's. None is worse than a resistor."""
        backup_kw = self.backup_kw if heating else 0.0
        if not self.heat_pump:
            return self.cop, self.capacity_kw, backup_kw
        cop, capacity = (HEATING if heating else COOLING).at(outdoor_c)
        return max(self.cop * cop, min(self.cop, 1)), self.capacity_kw * capacity, backup_kw

    def running(self, outdoor_c: float) -> np.ndarray:
        """`power` for every action: (2, actions)."""
        machines = self._machines(False, outdoor_c), self._machines(True, outdoor_c)
        heat_kw, drawn_kw = zip(*[_power(s, *machines[s > 0]) for s in SHARES], strict=True)
        return np.array([heat_kw, drawn_kw])


def _power(share: float, cop: float, most_kw: float, backup_kw: float) -> tuple[float, float]:
    heat_kw = share * (most_kw + backup_kw)
    if heat_kw > most_kw:
        return heat_kw, most_kw / cop + (heat_kw - most_kw)
    return heat_kw, abs(heat_kw) / cop


def holding(
    building: Building, outdoor_c: np.ndarray, indoor_c: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By (outdoor, indoor): the kW drawn to stay at that temperature, and whether the house can.

    In any weather it can stay at one of them at least: the nearest to where it would settle.
    """
    needed_kw = building.ua_kw_per_k * (indoor_c - outdoor_c[:, None]) - building.gains_kw
    drawn_kw, short_kw = np.empty((2, *needed_kw.shape))
    for row, needed in enumerate(needed_kw):
        heat, drawn = building.running(float(outdoor_c[row]))[:, np.argsort(SHARES)]
        drawn_kw[row] = np.interp(needed, heat, drawn)
        short_kw[row] = np.abs(needed - needed.clip(heat[0], heat[-1]))
    return drawn_kw, short_kw == short_kw.min(axis=1, keepdims=True)
