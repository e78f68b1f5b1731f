"""Water vapour in air at sea level, by Magnus's formula (Alduchov and Eskridge, 1996)."""

import math
from typing import Any

import numpy as np

_AT_ZERO_PA = 610.94
_SLOPE = 17.625
_OFFSET_K = 243.04
_PRESSURE_PA = 101_325.0
_WATER_TO_AIR = 0.62195
"""The ratio of their molar masses."""
_DRIEST_PCT = 0.1


def dew_point_c(air_c: Any, humidity_pct: Any) -> Any:
    level = np.log(np.maximum(humidity_pct, _DRIEST_PCT) / 100 * _saturated_pa(air_c) / _AT_ZERO_PA)
    return _OFFSET_K * level / (_SLOPE - level)


def humidity_ratio(dew_c: Any) -> Any:
    """Kilograms of water in each of dry air."""
    vapour_pa = _saturated_pa(dew_c)
    return _WATER_TO_AIR * vapour_pa / (_PRESSURE_PA - vapour_pa)


def humidity_pct(air_c: Any, ratio: Any) -> Any:
    """Relative. It is over 100 if the air cannot hold that much."""
    return 100 * _PRESSURE_PA * ratio / (_WATER_TO_AIR + ratio) / _saturated_pa(air_c)


def _saturated_pa(air_c: Any) -> Any:
    exp = math.exp if type(air_c) is float else np.exp  # for one number, it is far quicker
    return _AT_ZERO_PA * exp(_SLOPE * air_c / (air_c + _OFFSET_K))
