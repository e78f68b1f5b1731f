"""The observation space, with bounds that hold in every replication."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from eesim.concepts.description import WorldInfo
from eesim.errors import InputError, PluginError
from eesim.gym.episode import Episode, Observation


def observation_space(
    episode: Episode, worlds: Sequence[WorldInfo], max_per_step: int
) -> spaces.Dict:
    """`worlds` are the descriptions in a sample of replications."""
    low = _agreed([[feature.low for feature in each.features] for each in worlds], -math.inf)
    high = _agreed([[feature.high for feature in each.features] for each in worlds], math.inf)
    (steps,) = _agreed([[each.timing.steps] for each in worlds], math.inf)
    bounds: dict[str, tuple[ArrayLike, ArrayLike]] = {
        "state": (low, high),
        "states": (low, high),
        "wanted": (np.minimum(low, 0), np.maximum(high, 0)),
        "person": (0, 1),
        "occupants": (0, 1),
        "steps_left": (0, steps),
        "spent": (-math.inf, math.inf),
        "allowance": (0, math.inf),
        "answers": _answer_bounds(episode),
        "answered": (0, steps * max(max_per_step, 1)),
        "open": (0, steps * max(max_per_step, 1)),
        "costs": (0, math.inf),
        "noise_sds": (0, math.inf),
    }
    bounds |= {name: (each.low, each.high) for name, each in episode.outlook.items()}
    return spaces.Dict(
        {
            name: spaces.MultiBinary(len(value))
            if name == "action_mask"
            else _box(*bounds[name], value.shape)
            for name, value in episode.observation.items()
        }
    )


class Bounds:
    """A learner may scale or clip by the space's bounds, so a value beyond them must not pass."""

    def __init__(self, space: spaces.Dict) -> None:
        self._shapes = {name: each.shape for name, each in space.items()}
        boxes = {name: each for name, each in space.items() if isinstance(each, spaces.Box)}
        self._names = [name for name, box in boxes.items() for _ in range(box.low.size)]
        self._boxes = list(boxes)
        self._low = np.concatenate([box.low for box in boxes.values()], axis=None)
        self._high = np.concatenate([box.high for box in boxes.values()], axis=None)

    def check(self, seen: Observation) -> None:
        if seen.keys() != self._shapes.keys():
            names = ", ".join(sorted(seen.keys() ^ self._shapes.keys()))
            raise PluginError(f"The world gives {names} at some steps and not at others.")
        for name, shape in self._shapes.items():
            if seen[name].shape != shape:
                raise InputError(
                    f"The observation '{name}' had the shape {shape}, and now has "
                    f"{seen[name].shape}. An option that sets a size, such as a horizon, cannot be "
                    "drawn here."
                )
        values = np.concatenate([seen[name] for name in self._boxes], axis=None)
        for at in ((values < self._low) | (values > self._high)).nonzero()[0]:
            raise PluginError(
                f"The observation '{self._names[at]}' has {values[at]:g}, beyond the bounds of "
                f"{self._low[at]:g} to {self._high[at]:g} that the world declares."
            )


def _agreed(given: Sequence[Sequence[float | None]], unbounded: float) -> np.ndarray:
    """A bound that differs between replications follows a drawn option, and so is no bound."""
    table = np.array(given, float)
    return np.where((table == table[0]).all(axis=0), table[0], unbounded)


def _answer_bounds(episode: Episode) -> tuple[np.ndarray, np.ndarray]:
    """Categories count from 0. A number may be any."""
    kinds = episode.run.parts[0].user.queries
    cuts = np.array([len(kinds[name].cuts()) if name else 0 for name in episode.menu.kinds()])
    return np.where(cuts > 0, 0, -math.inf), np.where(cuts > 0, cuts, math.inf)


def _box(low: ArrayLike, high: ArrayLike, shape: tuple[int, ...]) -> spaces.Box:
    lows = np.full(shape, low, float)
    highs = np.full(shape, high, float)
    # Gymnasium warns of equal bounds, and a learner that scales by them would divide by 0.
    margin = 0.5 * (lows == highs)
    return spaces.Box(lows - margin, highs + margin, shape, np.float64)
