"""An extended Kalman filter over a building's temperatures, its weather and its parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.house.buildings.network import Network

_CLOUD_SD = 0.4
"""Of the sun, as a share of the usual."""
_UPSET_SD_K = 1.2
"""Of the heat that comes and goes unexplained, as the degrees that it would add in the end."""
_UPSET_H = 6.0
"""How long both last."""
_MASS_SD_K = 1.5
"""At the first reading."""
_SENSOR_SD_K = 0.05
_HEAT_ERROR = 0.05
"""A share of the heat is taken as noise, since it need not come evenly through a step."""
_NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Estimate:
    """What an agent believes of a building with several masses, at one instant."""

    network: Network
    nodes_c: np.ndarray
    """The air's temperature, and each mass's."""
    cloud: float
    """How much more sun there is than usual, as a share."""
    upset_kw: float
    """Heat in the air that nothing explains."""

    def free_kw(self, sun_w_per_m2: np.ndarray, ahead_h: np.ndarray) -> np.ndarray:
        """(steps, nodes): all heat but the equipment's, from the usual sun (steps, facings)."""
        fading = np.exp(-ahead_h / _UPSET_H)
        return _free_kw(self.network, sun_w_per_m2, fading * self.cloud, fading * self.upset_kw)


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gaussian over parameters, and the networks that a batch of them stand for."""

    mean: np.ndarray
    covariance: np.ndarray
    networks: Callable[[np.ndarray], Network]
    drift_per_h: np.ndarray
    """The variance that each gains."""


class Tracker:
    """Its state has the nodes' temperatures, the cloud, the upset, and then any parameters."""

    def __init__(self, prior: Prior) -> None:
        self._prior = prior
        network = prior.networks(prior.mean)
        self._nodes = nodes = len(network.c_kwh_per_k)
        self._upset_sd_kw = _UPSET_SD_K * network.ua_kw_per_k
        self._mean = np.concatenate([np.zeros(nodes + 2), prior.mean])
        self._covariance = np.zeros((len(self._mean),) * 2)
        self._covariance[nodes + 2 :, nodes + 2 :] = prior.covariance

    @property
    def network(self) -> Network:
        return self._prior.networks(self._mean[self._nodes + 2 :])

    def estimate(self, network: Network) -> Estimate:
        cloud, upset_kw = self._mean[self._nodes : self._nodes + 2].tolist()
        return Estimate(network, self._mean[: self._nodes].copy(), max(cloud, -1), upset_kw)

    def begin(self, indoor_c: float, outdoor_c: float) -> None:
        """With no past to go by, the masses are taken to have settled."""
        network = self.network
        known = self._nodes + 2
        inner = network.to_air_kw_per_k[1:]
        outer = network.to_outdoors_kw_per_k[1:]
        masses_c = (inner * indoor_c + outer * outdoor_c + network.gains_kw[1:]) / (inner + outer)
        self._mean[:known] = indoor_c, *masses_c, 0, 0
        self._covariance[:known] = 0
        self._covariance[:, :known] = 0
        sds = _SENSOR_SD_K, *[_MASS_SD_K] * len(masses_c), _CLOUD_SD, self._upset_sd_kw
        self._covariance[:known, :known] = np.diag(np.square(sds))

    def follow(
        self, seen: eesim.Transition, heat_kw: float, heat_sd_kw: float, sun_w_per_m2: np.ndarray
    ) -> float:
        """Move through a transition. Gives how much warmer it ended than was predicted."""
        nodes = self._nodes
        points = self._mean + _NUDGE * np.eye(len(self._mean) + 1, len(self._mean), k=-1)
        network = self._prior.networks(points[:, nodes + 2 :])
        kept, per_kw = network.response(seen.hours)
        heats_kw = _free_kw(network, sun_w_per_m2, points[:, nodes], points[:, nodes + 1])
        heats_kw[:, 0] += heat_kw
        above_k = kept @ (points[:, :nodes, None] - seen.outdoor_c) + per_kw @ heats_kw[..., None]
        fading = math.exp(-seen.hours / _UPSET_H)
        points[:, :nodes] = seen.outdoor_c + above_k[..., 0]
        points[:, nodes : nodes + 2] *= fading
        slopes = (points[1:] - points[0]).T / _NUDGE

        renewed = (1 - fading**2) * np.square([_CLOUD_SD, self._upset_sd_kw])
        added = np.diag([*[0] * nodes, *renewed, *self._prior.drift_per_h * seen.hours])
        by_heat = per_kw.reshape(-1, nodes, nodes)[0, :, 0]
        variance = heat_sd_kw**2 + (_HEAT_ERROR * heat_kw) ** 2 + self._upset_sd_kw**2 / 10
        added[:nodes, :nodes] = np.outer(by_heat, by_heat) * variance
        covariance = slopes @ self._covariance @ slopes.T + added

        error_k = seen.after_c - float(points[0, 0])
        spread = covariance.item(0) + _SENSOR_SD_K**2
        # A surprise, such as an open door, moves the air's temperature and little else.
        surprise = max(error_k**2 / 9 - spread, 0)
        covariance[0, 0] += surprise
        gain = covariance[0] / (spread + surprise)
        self._mean = points[0] + gain * error_k
        covariance -= np.outer(gain, covariance[0])
        self._covariance = (covariance + covariance.T) / 2
        return error_k


def _free_kw(
    network: Network, sun_w_per_m2: np.ndarray, cloud: np.ndarray, upset_kw: np.ndarray
) -> np.ndarray:
    sun_kw = (network.sun_m2 @ sun_w_per_m2[..., None])[..., 0] / 1000
    heats_kw = network.gains_kw + sun_kw * (1 + cloud[:, None])
    heats_kw[:, 0] += upset_kw
    return np.asarray(heats_kw)
