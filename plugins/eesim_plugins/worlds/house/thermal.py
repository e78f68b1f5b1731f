"""The physics: one thermal mass, and a machine that heats or cools it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

ACTIONS = {"off": 0.0} | {
    f"{mode}_{percent}": sign * percent / 100
    for percent in (20, 40, 60, 80, 100)
    for mode, sign in (("heat", 1), ("cool", -1))
}
"""Each action's share of the capacity. Ties go to the earlier: the cheaper, then heating."""


@dataclass(frozen=True)
class Building:
    """Its methods take numbers or arrays."""

    ua_kw_per_k: float
    c_kwh_per_k: float
    capacity_kw: float
    cop: float

    def indoor_after(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any, hours: float) -> Any:
        """The exact solution of C dT/dt = UA (outdoor - T) + heat, with both inputs held."""
        equilibrium = outdoor_c + heat_kw / self.ua_kw_per_k
        covered = -np.expm1(-self.ua_kw_per_k * hours / self.c_kwh_per_k)
        return indoor_c + (equilibrium - indoor_c) * covered

    def energy_kwh(self, heat_kw: Any, hours: float) -> Any:
        return abs(heat_kw) * hours / self.cop
