"""The temperatures to which it pays to heat and to cool, compiled.

`values` are those of ending a stage at each of `tried_c`. The actions, in order of heat and with
`off` in the middle, lead to `after_c` at `costs`.
"""

import numpy as np

from eesim_plugins.general.compiling import FLOAT, array, kernel

_ROUNDING = 1e-12
_ROW = array(1, strided=True)


@kernel(FLOAT, _ROW, _ROW, FLOAT)
def _interpolated(at: float, xs: np.ndarray, ys: np.ndarray, sign: float) -> float:
    """`sign * xs` increases."""
    for k in range(len(xs)):
        if sign * xs[k] >= sign * at:
            share = (xs[k] - at) / (xs[k] - xs[k - 1]) if k else 0.0
            return float(ys[k] + share * (ys[k - 1] - ys[k]))
    return float(ys[-1])


@kernel(_ROW, _ROW, _ROW, _ROW, FLOAT)
def _limit(
    tried_c: np.ndarray, values: np.ndarray, after_c: np.ndarray, costs: np.ndarray, sign: float
) -> tuple[float, float]:
    """With 1, the temperature to heat to, and its worth. With -1 and all reversed, to cool to."""
    coasting_c = after_c[0]
    coasting = _interpolated(coasting_c, tried_c, values, sign)
    if sign * after_c[-1] <= sign * coasting_c:
        return -sign * np.inf, coasting
    best_c = coasting_c
    best = coasting
    for k in range(len(after_c) + len(tried_c)):
        reached_c = after_c[k] if k < len(after_c) else tried_c[k - len(after_c)]
        if sign * coasting_c < sign * reached_c <= sign * after_c[-1]:
            worth = _interpolated(reached_c, tried_c, values, sign)
            worth -= _interpolated(reached_c, after_c, costs, sign)
            if worth - _ROUNDING * abs(worth) > best:
                best_c = reached_c
                best = worth
    if best_c != coasting_c:
        return best_c, best
    for k in range(len(tried_c) - 1, -1, -1):
        if sign * tried_c[k] < sign * coasting_c:
            worth = values[k] + costs[1] * (coasting_c - tried_c[k]) / (after_c[1] - coasting_c)
            if worth < best - _ROUNDING:
                return best_c, coasting
            best_c = tried_c[k]
            best = worth
    return -sign * np.inf, coasting


@kernel(array(1), array(1), array(1), array(1))
def best_range(
    tried_c: np.ndarray, values: np.ndarray, after_c: np.ndarray, costs: np.ndarray
) -> tuple[float, float]:
    """Heat to where a further degree stops paying for itself, and cool likewise.

    An end that the house is not expected to meet guards against error. It may be infinite.
    """
    off = len(after_c) // 2
    low_c, heating = _limit(tried_c, values, after_c[off:], costs[off:], 1.0)
    high_c, cooling = _limit(tried_c[::-1], values[::-1], after_c[off::-1], costs[off::-1], -1.0)
    if low_c <= high_c:
        return low_c, high_c
    return (low_c, low_c) if heating >= cooling else (high_c, high_c)
