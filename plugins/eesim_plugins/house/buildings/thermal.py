"""A house as it is rated: one thermal mass, and its equipment."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.house.buildings.equipment import Equipment
from eesim_plugins.house.buildings.network import Network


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


@dataclass(frozen=True, kw_only=True)
class ThermalMass(Equipment):
    """A house with one thermal mass. Its fields are the `[world]` options of the same names."""

    ua_kw_per_k: float
    c_kwh_per_k: float
    gains_kw: float = 0.0
    network: Network | None = None
    """The several masses that it stands for, if the building has them."""

    def misjudged(self, error: ModelError) -> "ThermalMass":
        def scaled(value: float | None, by: float) -> float | None:
            return None if value is None else value * (1 + by)

        network = self.network and replace(
            self.network,
            to_outdoors_kw_per_k=self.network.to_outdoors_kw_per_k * (1 + error.ua),
            c_kwh_per_k=self.network.c_kwh_per_k * (1 + error.c),
            gains_kw=self.network.gains_kw * (1 + error.gains),
            sun_m2=self.network.sun_m2 * (1 + error.gains),
        )
        return replace(
            self,
            ua_kw_per_k=self.ua_kw_per_k * (1 + error.ua),
            c_kwh_per_k=self.c_kwh_per_k * (1 + error.c),
            capacity_kw=self.capacity_kw * (1 + error.capacity),
            cooling_capacity_kw=scaled(self.cooling_capacity_kw, error.capacity),
            cop=self.cop * (1 + error.cop),
            cooling_cop=scaled(self.cooling_cop, error.cop),
            gains_kw=self.gains_kw * (1 + error.gains),
            network=network,
        )

    def indoor_after(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any, hours: float) -> Any:
        """The exact solution of C dT/dt = UA (outdoor - T) + heat + gains, with the inputs held."""
        equilibrium = outdoor_c + (heat_kw + self.gains_kw) / self.ua_kw_per_k
        covered = -math.expm1(-self.ua_kw_per_k * hours / self.c_kwh_per_k)
        return indoor_c + (equilibrium - indoor_c) * covered

    def reach_c(self, outdoor_c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the house would settle under full cooling, and under full heating."""
        distinct_c, positions = np.unique(outdoor_c.round(1), return_inverse=True)
        full_kw = np.array([[self.power(s, each)[0] for each in distinct_c] for s in (-1, 1)])
        coolest_c, warmest_c = self.indoor_after(0.0, outdoor_c, full_kw[:, positions], np.inf)
        return coolest_c, warmest_c
