"""Priors over houses: of air and one further mass, or round a fitted one."""

from functools import partial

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
_FITTED_LOG_SD = 0.25
_FITTED_GAINS_SD_K = 1.5
"""As the degrees that the heat would add in the end."""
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


def prior_around(fitted: Network) -> Prior:
    """Each of a fitted building's sizes may be off by a factor, and its gains by an amount."""
    nodes = len(fitted.c_kwh_per_k)
    sds = np.array([*[_FITTED_LOG_SD] * (3 * nodes + 1), _FITTED_GAINS_SD_K * fitted.ua_kw_per_k])
    networks = partial(_scaled, fitted)
    return Prior(np.zeros(len(sds)), np.diag(sds**2), networks, sds**2 / _DRIFT_H)


def _scaled(fitted: Network, parameters: np.ndarray) -> Network:
    nodes = len(fitted.c_kwh_per_k)
    capacity, inner, outer, sun = np.split(
        np.exp(parameters[..., :-1]), nodes * np.arange(1, 4), -1
    )
    return Network(
        c_kwh_per_k=capacity * fitted.c_kwh_per_k,
        to_air_kw_per_k=inner * fitted.to_air_kw_per_k,
        to_outdoors_kw_per_k=outer * fitted.to_outdoors_kw_per_k,
        gains_kw=fitted.gains_kw + parameters[..., -1:] * np.eye(nodes)[0],
        sun_m2=sun[..., None] * fitted.sun_m2,
    )


def _networks(parameters: np.ndarray) -> Network:
    sizes = np.exp(parameters[..., :5])
    return Network(
        c_kwh_per_k=sizes[..., :2],
        to_air_kw_per_k=sizes[..., 2:3] * [0, 1],
        to_outdoors_kw_per_k=sizes[..., 3:],
        gains_kw=parameters[..., 5:6] * [1, 0],
        sun_m2=parameters[..., 6:].reshape(*parameters.shape[:-1], 2, len(FACINGS)),
    )
