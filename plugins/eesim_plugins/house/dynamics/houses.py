"""A prior over houses of air and one further mass."""

import numpy as np

from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.dynamics.tracking import Prior
from eesim_plugins.house.weather.sun import FACINGS

_USUAL_CAPACITY_KW = 11.0
_USUAL = np.array([1.2, 4.0, 1.0, 0.15, 0.1])
"""The air's and the mass's kWh/K; and the kW/K between them, and from each to outdoors."""
_LOG_SDS = np.array([0.6, 0.7, 0.7, 0.5, 0.7])
_GAINS_KW = 1.0
_GAINS_SD_KW = 0.7
_SUN_M2 = 0.7
"""For each node and facing."""
_SUN_SD_M2 = 0.6
_SHARED = 0.3
"""The correlation between any two sizes, and between any two areas."""
_DRIFT_H = 20_000
"""In this time, a parameter wanders as far as the prior spreads."""


def prior_over_houses(capacity_kw: float) -> Prior:
    """Equipment is sized for its building, so all sizes go with the capacity."""
    scale = capacity_kw / _USUAL_CAPACITY_KW if capacity_kw else 1.0
    areas = 2 * len(FACINGS)
    mean = np.concatenate(
        [np.log(scale * _USUAL), scale * np.array([_GAINS_KW, *[_SUN_M2] * areas])]
    )
    sds = np.concatenate([_LOG_SDS, scale * np.array([_GAINS_SD_KW, *[_SUN_SD_M2] * areas])])
    groups = np.repeat([0, 1, 2], [len(_USUAL), 1, areas])
    correlation = _SHARED * (groups[:, None] == groups) + (1 - _SHARED) * np.eye(len(groups))
    return Prior(mean, correlation * np.outer(sds, sds), _networks, sds**2 / _DRIFT_H)


def _networks(parameters: np.ndarray) -> Network:
    sizes = np.exp(parameters[..., :5])
    return Network(
        c_kwh_per_k=sizes[..., :2],
        to_air_kw_per_k=sizes[..., 2:3] * [0, 1],
        to_outdoors_kw_per_k=sizes[..., 3:],
        gains_kw=parameters[..., 5:6] * [1, 0],
        sun_m2=parameters[..., 6:].reshape(*parameters.shape[:-1], 2, len(FACINGS)),
    )
