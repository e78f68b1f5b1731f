"""Backward induction over the planning grid, compiled.

With T stages, O outdoor and I indoor buckets, and A actions, the arguments are:

    weather  (T - 1, O, O)  the chance of each outdoor bucket at the next stage
    prices   (T - 1,)       money per kWh
    lower    (O, I, A)      the indoor bucket just below where an action leads
    share    (O, I, A)      how much of the chance goes to the bucket above that one
    energy   (O, A)         kWh per step
    hours    (T,)           how long each stage's reward is expected to be enjoyed

The last stage has a reward and no action. Both solvers give the first stage's values.
"""

import numpy as np

from eesim_plugins.compiling import FLOAT, INT, array, kernel
from eesim_plugins.worlds.house.lanes import (
    WIDTH,
    add_scaled,
    fill,
    load,
    maximum,
    store,
    zero_rows,
)

IGNORE_PLAN, WRITE_PLAN, FOLLOW_PLAN = range(3)

_MODEL = (array(3), array(1), array(3, "int32"), array(3), array(2), array(1), FLOAT)


@kernel(array(1), array(2), FLOAT, array(1, written=True))
def _average(value: np.ndarray, weather: np.ndarray, discount: float, ahead: np.ndarray) -> None:
    """Fill `ahead` with the discounted mean of `value` over the next outdoor bucket."""
    outdoors = len(weather)
    row = len(value) // outdoors
    for o in range(outdoors):
        low, high = 0, outdoors - 1
        while low < high and weather[o, low] == 0:
            low += 1
        while low < high and weather[o, high] == 0:
            high -= 1
        for start in range(0, row, WIDTH):
            total = fill(0.0)
            for to in range(low, high + 1):
                total = add_scaled(total, weather[o, np.uint64(to)], load(value, to * row + start))
            store(ahead, o * row + start, add_scaled(fill(0.0), discount, total))


@kernel(array(1), FLOAT, array(3, "int32"), array(3), array(2), array(1, written=True))
def _choose(
    ahead: np.ndarray,
    price: float,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    value: np.ndarray,
) -> None:
    """Fill `value` with what the best action leads to, less its cost."""
    outdoors, indoors, actions = lower.shape
    for o in range(outdoors):
        for i in range(indoors):
            best = fill(-np.inf)
            for a in range(actions):
                below, above = (o * indoors + lower[o, i, a]) * WIDTH, share[o, i, a]
                q = add_scaled(fill(-price * energy[o, a]), 1 - above, load(ahead, below))
                best = maximum(add_scaled(q, above, load(ahead, below + WIDTH)), best)
            store(value, (o * indoors + i) * WIDTH, best)


@kernel(array(2), array(1), FLOAT, array(1, written=True))
def _earn(tables: np.ndarray, weights: np.ndarray, hours: float, value: np.ndarray) -> None:
    """Add one stage's tables (N, O x I) to `value`, each with its row of `weights`."""
    for table in range(len(tables)):
        row = add_scaled(fill(0.0), hours, load(weights, table * WIDTH))
        for cell in range(tables.shape[1]):
            start = cell * WIDTH
            store(value, start, add_scaled(load(value, start), tables[table, cell], row))


@kernel(array(3), array(2), *_MODEL)
def blended_values(
    tables: np.ndarray,
    blend: np.ndarray,
    weather: np.ndarray,
    prices: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    hours: np.ndarray,
    discount: float,
) -> np.ndarray:
    """Optimal values (O x I, B) for B blends (N, B) of N reward tables (T, N, O x I).

    Each blend takes one lane.
    """
    (stages, count, cells), batch = tables.shape, blend.shape[1]
    result, ahead = np.empty((cells, batch)), zero_rows(cells)
    for first in range(0, batch, WIDTH):
        used = min(WIDTH, batch - first)
        value, weights = zero_rows(cells), zero_rows(count)
        weights.reshape(count, WIDTH)[:, :used] = blend[:, first : first + used]
        for t in range(stages - 1, -1, -1):
            if t < stages - 1:
                _average(value, weather[t], discount, ahead)
                _choose(ahead, prices[t], lower, share, energy, value)
            _earn(tables[t], weights, hours[t], value)
        result[:, first : first + used] = value.reshape(cells, WIDTH)[:, :used]
    return result


@kernel(array(3), array(3, "int64", written=True), INT, *_MODEL)
def one_table_values(
    rewards: np.ndarray,
    plan: np.ndarray,
    mode: int,
    weather: np.ndarray,
    prices: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    hours: np.ndarray,
    discount: float,
) -> np.ndarray:
    """Values (O, I) for one reward table (T, O, I). `mode` says what `plan` (T, O, I) is for."""
    stages, outdoors, indoors = rewards.shape
    value: np.ndarray = hours[-1] * rewards[-1]
    q = np.empty(energy.shape[1])
    for t in range(stages - 2, -1, -1):
        ahead = discount * (weather[t] @ value)
        for o in range(outdoors):
            for i in range(indoors):
                best = -np.inf
                for a in range(len(q)):
                    below, above = np.uint32(lower[o, i, a]), share[o, i, a]
                    reached = (1 - above) * ahead[o, below] + above * ahead[o, below + np.uint32(1)]
                    q[a] = worth = reached - prices[t] * energy[o, a]
                    best = worth if worth > best else best
                if mode == FOLLOW_PLAN:
                    best = q[plan[t, o, i]]
                elif mode == WRITE_PLAN:
                    plan[t, o, i] = q.argmax()
                value[o, i] = hours[t] * rewards[t, o, i] + best
    return value
