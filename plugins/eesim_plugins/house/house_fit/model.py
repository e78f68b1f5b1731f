"""The family of buildings that is searched, and how likely each is beforehand.

Every quantity is relative to the building's conductance to outdoors, so one prior suits a test cell
and a school. The fit's unknowns are scores: how many of the prior's sds each lies from its middle.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.house_fit.forecasts import House
from eesim_plugins.house.logs.log import Machine, Stage
from eesim_plugins.house.weather.sun import FACINGS

_START_SD_K = 3.0
_MASS_H = ((25.0,), (30.0, 5.0))
"""Heat stored by one mass or by two, over the conductance."""
_WALLS = np.array([0.375, 0.375, 0.375, 0.375, 1.0])
"""The sun on the outer faces, by facing, relative to that on the roof."""


@dataclass(frozen=True, eq=False)
class Model:
    masses: int
    stages: tuple[Stage, ...]
    known_kw: Mapping[Machine, float]
    """At full output. One at least is needed, as it sets the scale. The others' are fitted."""
    facings: np.ndarray
    """(facings,): whether the sun on each is known."""
    effective: bool = True
    """If not, the equipment has no effect."""

    @cached_property
    def priors(self) -> dict[str, tuple[float, float]]:
        """Each unknown's median, and the sd of its logarithm."""
        priors = {"reach_k": (30.0, 1.5), "air_h": (3.0, 1.5), "gains_k": (3.0, 1.0)}
        priors |= {"trust": (0.5, 1.0), "memory_h": (6.0, 1.0)}
        for mass, hours in enumerate(_MASS_H[self.masses - 1]):
            priors[f"mass_h {mass}"] = (hours, 1.5)
            priors[f"to_air {mass}"] = (5.0, 1.5)
            priors[f"loss_odds {mass}"] = (0.7, 1.5)
            priors[f"sun_odds {mass}"] = (1.0, 1.5)
        for facing in np.array(FACINGS)[self.facings]:
            priors[f"windows_k {facing}"] = (3.0, 1.5)  # for each kW/m2
        priors["walls_k"] = (2.0, 1.5)
        for machine, number in self.stages:
            if machine not in self.known_kw:
                priors[f"size {machine}"] = (1.0, 0.7)
            if number > 1:
                priors[f"stage {machine} {number}"] = (0.5, 0.5)
        return priors

    @property
    def names(self) -> list[str]:
        return [*self.priors, "start"]

    def house(self, scores: np.ndarray) -> House:
        medians, sds = np.array(list(self.priors.values())).T
        found = dict(zip(self.priors, medians * np.exp(sds * scores[:-1]), strict=True))

        def of_masses(name: str) -> np.ndarray:
            return np.array([found[f"{name} {mass}"] for mass in range(self.masses)])

        def shares(odds: str) -> np.ndarray:
            return np.asarray(softmax(np.log(np.append(1, of_masses(odds)))))

        kw_per_k = self._scale_kw / found["reach_k"]
        windows_k = np.array([found.get(f"windows_k {facing}", 0.0) for facing in FACINGS])
        sun_k = np.outer(shares("sun_odds"), windows_k)
        sun_k[1] += found["walls_k"] * _WALLS * self.facings
        network = Network(
            kw_per_k * np.append(found["air_h"], of_masses("mass_h")),
            kw_per_k * np.append(0, of_masses("to_air")),
            kw_per_k * shares("loss_odds"),
            kw_per_k * np.append(found["gains_k"], np.zeros(self.masses)),
            kw_per_k * sun_k,
        )
        return House(
            network,
            kw_per_k * windows_k,
            shares("sun_odds"),
            self._stage_kw(found) * self.effective,
            _START_SD_K * scores[-1],
            found["trust"],
            found["memory_h"],
        )

    @property
    def _scale_kw(self) -> float:
        return max(self.known_kw.values())

    def _stage_kw(self, found: Mapping[str, float]) -> np.ndarray:
        machines = np.array([stage.machine for stage in self.stages])
        parts = np.array([found.get(f"stage {name} {number}", 1.0) for name, number in self.stages])
        stage_kw = np.empty(len(parts))
        for machine in {stage.machine for stage in self.stages}:
            full_kw = self.known_kw.get(machine) or self._scale_kw * found[f"size {machine}"]
            own = machines == machine
            stage_kw[own] = full_kw * parts[own] / parts[own].sum()
        return stage_kw
