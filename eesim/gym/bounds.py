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


def require_within(space: spaces.Dict, seen: Observation) -> None:
    """A learner may scale or clip by the bounds, so a value beyond them must not pass."""
    if seen.keys() != space.keys():
        names = ", ".join(sorted(seen.keys() ^ space.keys()))
        raise PluginError(f"The world gives {names} at some steps and not at others.")
    for name, box in space.items():
        value = seen[name]
        if value.shape != box.shape:
            raise InputError(
                f"The observation '{name}' had the shape {box.shape}, and now has {value.shape}. "
                "An option that sets a size, such as a horizon, cannot be drawn here."
            )
        if isinstance(box, spaces.Box) and (beyond := (value < box.low) | (value > box.high)).any():
            raise PluginError(
                f"The observation '{name}' has {value[beyond][0]:g}, beyond the bounds of "
                f"{box.low[beyond][0]:g} to {box.high[beyond][0]:g} that the world declares."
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
