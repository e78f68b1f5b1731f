"""The water in a building's air."""

from typing import NamedTuple

from eesim_plugins.house.weather.moist_air import humidity_ratio

AIR_KG_PER_M3 = 1.2
AIR_KWH_PER_KG_K = 1.006 / 3600
_COIL_DROP_K = 14.0
"""From the room's air to the cooling coil."""


class Moisture(NamedTuple):
    """The terms of its balance, in the order in which `stepping.py` reads them."""

    stored_kg: float
    """Of air, with what else takes up water counted as more air."""
    infiltration_kg_per_h: float
    source_kg_per_h: float
    coil_ratio: float = float(humidity_ratio(10.0))
    """Of the air that has touched the coil, which leaves it saturated at 10 C."""
    coil_kg_per_kwh: float = 1 / (AIR_KWH_PER_KG_K * _COIL_DROP_K)
    """The air that each kWh of cooling takes."""
