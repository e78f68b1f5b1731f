"""Open-loop forecasts of a building's air, from every reading at once.

The building is linear. So a forecast is one free run through the whole log, plus the decay of how
far that run was from the building's state when the forecast was made.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.house_fit.history import History


@dataclass(frozen=True, eq=False)
class House:
    network: Network
    windows_m2: np.ndarray
    """(facings,): the part of the network's `sun_m2` that comes through windows."""
    sun_shares: np.ndarray
    """(nodes,): of that."""
    stage_kw: np.ndarray
    """(stages,): what each gives at full output."""
    start_k: float
    """How much warmer the masses are at the log's start than if they were at rest."""
    trust: float
    """The share of the air's recent surprises that a forecast puts down to the masses."""
    memory_h: float
    """How long a surprise stays recent."""


class Forecasts:
    def __init__(self, house: House, history: History) -> None:
        network = house.network
        self._step_h = history.step_h
        root = np.sqrt(network.c_kwh_per_k)
        self._rates, vectors = np.linalg.eigh(network.conductances / np.outer(root, root))
        shapes = vectors / root[:, None]
        to_modes = vectors.T * root

        by_stage = np.outer(np.eye(len(root))[0], house.stage_kw)
        per_input = [network.gains_kw, network.to_outdoors_kw_per_k, network.sun_m2, by_stage]
        settled = (shapes.T @ np.column_stack(per_input) / self._rates[:, None]) @ history.inputs
        starts = to_modes @ _first_state(house, history)
        modes = np.array(
            [self._lag(*each) for each in zip(settled, self._rates, starts, strict=True)]
        )
        self._free_c = shapes[0] @ modes

        one_step = (shapes[0] * np.exp(-self._rates * self._step_h)) @ to_modes
        misses_k = self._misses(house, history, one_step)
        self._misses_k = (shapes[0][:, None] * to_modes) @ misses_k

    def indoor_c(self, origins: np.ndarray, steps_ahead: int | np.ndarray) -> np.ndarray:
        """So many steps after each origin, with no reading taken from after it."""
        ahead = np.atleast_1d(steps_ahead)
        kept = np.exp(-np.outer(self._rates, np.arange(ahead.max() + 1) * self._step_h))
        left_k = (kept.take(ahead, axis=1) * self._misses_k.take(origins, axis=1)).sum(axis=0)
        return np.asarray(self._free_c[origins + steps_ahead] + left_k)

    def _misses(self, house: House, history: History, one_step: np.ndarray) -> np.ndarray:
        """(nodes, N): how much warmer each node is than in the free run, judged from the past.

        `one_step` is what a degree at each node adds to the air, a step later.
        """
        network = house.network
        air_k = history.air_c - self._free_c
        mean_k = (air_k[:-1] + air_k[1:]) / 2
        # A mass meets only the air and outdoors, so the air's readings give its temperature.
        totals = network.conductances.diagonal()[1:]
        pulls = network.to_air_kw_per_k[1:] / totals
        rates = totals / network.c_kwh_per_k[1:]
        masses_k = [
            self._lag(pull * mean_k, rate, 0) for pull, rate in zip(pulls, rates, strict=True)
        ]
        misses_k = np.array([air_k, *masses_k])
        surprises_k = (air_k[1:] - one_step @ misses_k[:, :-1]) * history.complete
        recent_k = self._lag(surprises_k, 1 / house.memory_h, 0)
        misses_k[1:] += recent_k * (house.trust / one_step[1:].sum())
        return misses_k

    def _lag(self, targets: np.ndarray, rate_per_h: float, start: float) -> np.ndarray:
        """(N,): something that nears each step's target at a rate."""
        covered = -np.expm1(-rate_per_h * self._step_h)
        later, _ = lfilter([covered], [1, covered - 1], targets, zi=[(1 - covered) * start])
        return np.append(start, later)


def _first_state(house: House, history: History) -> np.ndarray:
    network = house.network
    to_air = network.to_air_kw_per_k[1:]
    to_outdoors = network.to_outdoors_kw_per_k[1:]
    air_c = history.air_c[0]
    at_rest_c = (to_air * air_c + to_outdoors * history.inputs[1, 0]) / (to_air + to_outdoors)
    return np.append(air_c, at_rest_c + house.start_k)
