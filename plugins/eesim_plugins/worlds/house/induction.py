"""Backward induction over the planning grid, compiled.

With T stages, O outdoor and I indoor buckets, and A actions, the arguments are:

    weather  (T - 1, O, O)  the chance of each outdoor bucket at the next stage
    prices   (T - 1,)       money per kWh
    lower    (O, I, A)      the indoor bucket just below where an action leads
    share    (O, I, A)      how much of the chance goes to the bucket above that one
    energy   (O, A)         kWh per step

The last stage has a reward and no action. Both kernels give the values of the first stage.
"""

import numpy as np

from eesim_plugins.compiling import BOOL, FLOAT, array, kernel
from eesim_plugins.worlds.house.lanes import WIDTH, add_scaled, fill, load, maximum, store

_MODEL = (array(3), array(1), array(3, "int32"), array(3), array(2), FLOAT, FLOAT)


@kernel(array(4), *_MODEL)
def optimal_values(
    rewards: np.ndarray,
    weather: np.ndarray,
    prices: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    step_h: float,
    discount: float,
) -> np.ndarray:
    """Optimal values (O, I, B) for a batch of reward tables (T, O, I, B), one to a lane."""
    stages, outdoors, indoors, batch = rewards.shape
    result = np.empty((outdoors, indoors, batch))
    ahead = np.empty((indoors, WIDTH))
    for first in range(0, batch, WIDTH):
        used = min(WIDTH, batch - first)
        value, later = np.zeros((outdoors * indoors, WIDTH)), np.zeros((outdoors * indoors, WIDTH))
        for t in range(stages - 1, -1, -1):
            value, later = later, value
            for o in range(outdoors if t < stages - 1 else 0):
                ahead[:] = 0.0
                for o_next in range(outdoors):
                    chance = discount * weather[t, o, o_next]
                    for i in range(indoors if chance > 0 else 0):
                        row = load(later, o_next * indoors + i)
                        store(ahead, i, add_scaled(load(ahead, i), chance, row))
                for i in range(indoors):
                    best = fill(-np.inf)
                    for a in range(energy.shape[1]):
                        below, above = lower[o, i, a], share[o, i, a]
                        q = add_scaled(
                            fill(-prices[t] * energy[o, a]), 1 - above, load(ahead, below)
                        )
                        best = maximum(add_scaled(q, above, load(ahead, below + 1)), best)
                    store(value, o * indoors + i, best)
            stage = rewards[t].reshape(outdoors * indoors, batch)
            for cell in range(outdoors * indoors):
                for b in range(used):
                    value[cell, b] += step_h * stage[cell, np.uint64(first + b)]
        result[:, :, first : first + used] = value.reshape(outdoors, indoors, WIDTH)[:, :, :used]
    return result


@kernel(array(3), array(3, "int64", written=True), BOOL, *_MODEL)
def plan_values(
    rewards: np.ndarray,
    plan: np.ndarray,
    improve: bool,
    weather: np.ndarray,
    prices: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    step_h: float,
    discount: float,
) -> np.ndarray:
    """The values (O, I) of following `plan` (T, O, I). `improve` first makes the plan optimal."""
    stages, outdoors, indoors = rewards.shape
    value = step_h * rewards[-1]
    for t in range(stages - 2, -1, -1):
        ahead = discount * (weather[t] @ value)
        for o in range(outdoors):
            for i in range(indoors):
                best, given = -np.inf, plan[t, o, i]
                for a in range(energy.shape[1]) if improve else range(given, given + 1):
                    below, above = lower[o, i, a], share[o, i, a]
                    q = (1 - above) * ahead[o, below] + above * ahead[o, below + 1]
                    q -= prices[t] * energy[o, a]
                    if q > best:
                        best, plan[t, o, i] = q, a
                value[o, i] = step_h * rewards[t, o, i] + best
    return value
