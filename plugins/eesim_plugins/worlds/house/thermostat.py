"""The rule of a thermostat, whether an agent or an overriding person has set it."""

import numpy as np

from eesim_plugins.worlds.house.thermal import ACTIONS

_NAMES = tuple(ACTIONS)


def thermostat_action(after_c: np.ndarray, low_c: float, high_c: float) -> str:
    """Given where each action leads, `off` if that ends in the range, or else the nearest to it."""
    target_c = min(max(float(after_c[0]), low_c), high_c)
    return _NAMES[int(np.abs(after_c - target_c).argmin())]
