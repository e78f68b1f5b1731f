"""The water in a building's air."""

import math
from dataclasses import dataclass

from eesim_plugins.house.weather.moist_air import humidity_ratio

AIR_KG_PER_M3 = 1.2
AIR_KWH_PER_KG_K = 1.006 / 3600
_COIL_DROP_K = 14.0
"""From the room's air to the cooling coil. It gives the air that each kWh of cooling takes."""
_COIL_RATIO = float(humidity_ratio(10.0))
"""Of the air that has touched the coil, which leaves it saturated at 10 C."""


@dataclass(frozen=True)
class Moisture:
    """With w as the humidity ratio, and the coil's air in proportion to the cooling:

    stored dw/dt = source + infiltration (outdoor - w) - coil's air * max(w - coil's w, 0).
    """

    stored_kg: float
    """Of air, with what else takes up water counted as more air."""
    infiltration_kg_per_h: float
    source_kg_per_h: float

    def after(self, ratio: float, outdoor_ratio: float, cooling_kw: float, hours: float) -> float:
        """The exact solution, with the inputs held. The coil may become wet or dry on the way."""
        excess = ratio - _COIL_RATIO
        inflow, dry_rate, wet_rate = self._terms(outdoor_ratio, cooling_kw)
        rate = wet_rate if excess > 0 else dry_rate
        if excess * inflow < 0:
            crossing_h = -excess / inflow
            crossing_h = math.log1p(rate * crossing_h) / rate if rate else crossing_h
            if crossing_h >= hours:
                return _COIL_RATIO + _relaxed(excess, inflow, rate, hours)
            hours -= crossing_h
            excess = 0.0
        if not excess:
            rate = wet_rate if inflow > 0 else dry_rate
        return _COIL_RATIO + _relaxed(excess, inflow, rate, hours)

    def settled(self, outdoor_ratio: float, cooling_kw: float) -> float:
        """In the long run. A sealed room with no cooling never settles, and is as outdoors."""
        inflow, dry_rate, wet_rate = self._terms(outdoor_ratio, cooling_kw)
        rate = wet_rate if inflow > 0 else dry_rate
        return _COIL_RATIO + inflow / rate if rate else outdoor_ratio

    def _terms(self, outdoor_ratio: float, cooling_kw: float) -> tuple[float, float, float]:
        """For the excess x over the coil's ratio, dx/dt = inflow - rate x: dry, and wet."""
        leaking = self.infiltration_kg_per_h
        inflow = self.source_kg_per_h + leaking * (outdoor_ratio - _COIL_RATIO)
        through_coil = cooling_kw / (AIR_KWH_PER_KG_K * _COIL_DROP_K)
        stored = self.stored_kg
        return inflow / stored, leaking / stored, (leaking + through_coil) / stored


def _relaxed(value: float, inflow: float, rate: float, hours: float) -> float:
    span_h = -math.expm1(-rate * hours) / rate if rate else hours
    return value + (inflow - rate * value) * span_h
