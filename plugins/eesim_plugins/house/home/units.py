"""Home Assistant's numbers, in eesim's units."""

import math
from collections.abc import Mapping
from typing import Any

_TEMPERATURES = {"°C": (0.0, 1.0), "°F": (32.0, 1.8), "K": (273.15, 1.0)}
"""Each one's reading at 0 C, and its degrees in a kelvin."""
_KW = {"W": 1e-3, "kW": 1.0}
_PER_KWH = {"wh": 1e3, "kwh": 1.0, "mwh": 1e-3}
_CENTS = ("¢", "c", "ct", "cent", "cents", "p", "öre", "øre")


def number(value: Any) -> float | None:
    """None for `unavailable`, and for anything else that is no finite number."""
    try:
        found = float(value)
    except (TypeError, ValueError):
        return None
    return found if math.isfinite(found) else None


def to_celsius(value: float, unit: str) -> float:
    zero, degrees = _TEMPERATURES[unit]
    return round((value - zero) / degrees, 3)


def from_celsius(value_c: float, unit: str) -> float:
    zero, degrees = _TEMPERATURES[unit]
    return zero + degrees * value_c


def temperature_c(state: Mapping[str, Any]) -> float | None:
    """Of a sensor, or of a weather entity. Each of these three gives None for an unknown unit."""
    value, unit = state["state"], state["attributes"].get("unit_of_measurement")
    if state["entity_id"].startswith("weather."):
        value, unit = (state["attributes"].get(key) for key in ("temperature", "temperature_unit"))
    found = number(value)
    return None if found is None or unit not in _TEMPERATURES else to_celsius(found, unit)


def power_kw(state: Mapping[str, Any]) -> float | None:
    found = number(state["state"])
    factor = _KW.get(state["attributes"].get("unit_of_measurement"))
    return None if found is None or factor is None else max(found * factor, 0.0)


def price_per_kwh(state: Mapping[str, Any]) -> float | None:
    found = number(state["state"])
    money, _, energy = str(state["attributes"].get("unit_of_measurement")).lower().partition("/")
    if found is None or energy.strip() not in _PER_KWH:
        return None
    return found * _PER_KWH[energy.strip()] * (0.01 if money.strip() in _CENTS else 1)
