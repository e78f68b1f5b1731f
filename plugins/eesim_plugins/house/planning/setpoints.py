"""The setpoints that carry out a plan's first step."""

import numpy as np

import eesim

DIAL_ENDS_C = (5.0, 40.0)
"""The setpoints that stand for no heating and for no cooling."""
_ROUNDING = 1e-12


def best_setpoints(
    tried_c: np.ndarray, values: np.ndarray, after_c: np.ndarray, costs: np.ndarray
) -> eesim.Setpoints:
    """Heat to where a further degree stops paying for itself, and cool likewise.

    `values` are those of ending the step at each of `tried_c`. The actions, in order of heat, lead
    to `after_c` at `costs`. A setpoint that the house is not expected to meet guards against error.
    """
    off = len(after_c) // 2
    heat_to_c, heating = _limit(tried_c, values, after_c[off:], costs[off:])
    mirrored_c, cooling = _limit(-tried_c[::-1], values[::-1], -after_c[off::-1], costs[off::-1])
    heat_to_c, cool_to_c = np.clip([heat_to_c, -mirrored_c], *DIAL_ENDS_C)
    if heat_to_c > cool_to_c:
        heat_to_c = cool_to_c = heat_to_c if heating >= cooling else cool_to_c
    return eesim.Setpoints(heat_to_c, cool_to_c)


def _limit(
    tried_c: np.ndarray, values: np.ndarray, after_c: np.ndarray, costs: np.ndarray
) -> tuple[float, float]:
    """The temperature to heat to, and what that is worth. The actions run from off to full."""
    coasting_c = after_c[0]
    coasting = float(np.interp(coasting_c, tried_c, values))
    if after_c[-1] <= coasting_c:
        return -np.inf, coasting
    reached_c = np.sort(
        np.append(after_c, tried_c[(tried_c > coasting_c) & (tried_c < after_c[-1])])
    )
    worth = np.interp(reached_c, tried_c, values) - np.interp(reached_c, after_c, costs)
    if best := eesim.best_action(worth):
        return float(reached_c[best]), float(worth[best])
    lower = np.flatnonzero(tried_c < coasting_c)[::-1]
    saved = costs[1] * (coasting_c - tried_c[lower]) / (after_c[1] - coasting_c)
    losing = np.diff(np.append(coasting, values[lower] + saved)) < -_ROUNDING
    if not losing.any():
        return -np.inf, coasting
    return float(np.append(coasting_c, tried_c[lower])[losing.argmax()]), coasting
