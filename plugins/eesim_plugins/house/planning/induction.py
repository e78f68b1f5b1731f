"""Backward induction over the planning grid, compiled.

With T stages, O outdoor and I indoor buckets, and A actions, each solver ends with these arguments:

    starts, lower, share, energy    the `Moves`
    weather      (T - 1, O, O)      the chance of each outdoor bucket at the next stage
    prices       (T - 1,)           money per kWh
    hours        (T,)               how long each stage's reward is expected to be enjoyed
    discount                        for one step
    now_outdoor  (O,)               the chance of each outdoor bucket at the first stage
    now_lower, now_share, now_cost  (A,) where each action taken now leads, and for what money

The last stage has a reward and no action. Each solver gives the values of the actions taken now.
Nothing checks an index, so the caller must check the shapes. Loops stand where array expressions
would do, because those take seconds to compile.
"""

import numpy as np

from eesim_plugins.general.compiling import FLOAT, INT, array, kernel
from eesim_plugins.house.planning.vectors import (
    WIDTH,
    add,
    add_scaled,
    fill,
    load,
    maximum,
    store,
    subtract,
    zero_rows,
)

IGNORE_PLAN, WRITE_PLAN, FOLLOW_PLAN = range(3)

_INDICES = array(1, "uint32")
_MODEL = (_INDICES, _INDICES, array(1), array(1), array(3), array(1), array(1), FLOAT)
_NOW = (array(1), _INDICES, array(1), array(1))
_ROUNDING = 1e-15
"""An outdoor bucket that a stage is less likely to be in than this is not solved for."""
_TIE = 1e-12
"""As in `eesim.best_action`, a plan takes the earliest of the actions that are this close."""
_ONE = np.uint64(1)
"""numba tests a signed index for being negative. That costs more than the work it indexes."""


@kernel(array(1), FLOAT)
def _support(chances: np.ndarray, negligible: float) -> tuple[int, int]:
    """The range outside which none is more than `negligible`."""
    low = 0
    high = len(chances)
    while low < high - 1 and chances[low] <= negligible:
        low += 1
    while low < high - 1 and chances[high - 1] <= negligible:
        high -= 1
    return low, high


@kernel(INT, _INDICES, _INDICES, array(3), array(1), _INDICES)
def _reachable(
    indoors: int,
    starts: np.ndarray,
    lower: np.ndarray,
    weather: np.ndarray,
    now_outdoor: np.ndarray,
    now_lower: np.ndarray,
) -> np.ndarray:
    """(T, 4): the range of outdoor buckets that each stage can be in, then that of indoor ones."""
    ranges = np.empty((len(weather) + 1, 4), np.int64)
    chances = now_outdoor
    low = indoors
    high = 0
    for bucket in now_lower:
        low = min(low, int(bucket))
        high = max(high, int(bucket) + 2)
    for t in range(len(ranges)):
        cold, hot = _support(chances, _ROUNDING)
        ranges[t, 0] = cold
        ranges[t, 1] = hot
        ranges[t, 2] = low
        ranges[t, 3] = high
        if t < len(weather):
            chances = chances @ weather[t]
            # A warmer start never ends cooler, so only the two outermost are tried.
            for o in range(cold, hot if high - low < indoors else cold):
                for cell in (o * indoors + ranges[t, 2], o * indoors + ranges[t, 3] - 1):
                    for move in range(starts[cell], starts[cell + 1]):
                        low = min(low, int(lower[move]))
                        high = max(high, int(lower[move]) + 2)
    return ranges


@kernel(array(1), INT, INT, FLOAT, *_NOW, array(1, written=True))
def _first_values(
    value: np.ndarray,
    element: int,
    width: int,
    discount: float,
    outdoor: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    cost: np.ndarray,
    result: np.ndarray,
) -> None:
    """Fill `result` (A,) from one lane of the first stage's values (O x I x width)."""
    row = len(value) // len(outdoor)
    for a in range(len(cost)):
        below = above = 0.0
        for o in range(len(outdoor)):
            below += outdoor[o] * value[o * row + lower[a] * width + element]
            above += outdoor[o] * value[o * row + (lower[a] + 1) * width + element]
        result[a] = discount * (below + share[a] * (above - below)) - cost[a]


@kernel(array(2), INT, array(3, written=True))
def _keep(value: np.ndarray, stage: int, kept: np.ndarray) -> None:
    for o in range(len(value) if stage < len(kept) else 0):
        for i in range(value.shape[1]):
            kept[stage, o, i] = value[o, i]


@kernel(
    array(3, strided=True),
    array(3, "int64", written=True),
    INT,
    array(3, written=True),
    *_MODEL,
    *_NOW,
)
def one_table_values(
    rewards: np.ndarray,
    plan: np.ndarray,
    mode: int,
    kept: np.ndarray,
    starts: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    weather: np.ndarray,
    prices: np.ndarray,
    hours: np.ndarray,
    discount: float,
    now_outdoor: np.ndarray,
    now_lower: np.ndarray,
    now_share: np.ndarray,
    now_cost: np.ndarray,
) -> np.ndarray:
    """(A,) for one reward table (T, O, I).

    `mode` says what `plan` (T, O, I) is for. With a plan, the moves must be those of all actions.
    `kept` (K, O, I) is filled with the values of the first K stages.
    """
    stages, outdoors, indoors = rewards.shape
    ranges = _reachable(indoors, starts, lower, weather, now_outdoor, now_lower)
    for t in range(stages if mode == WRITE_PLAN or len(kept) else 0):  # for every state
        ranges[t, 0] = 0
        ranges[t, 1] = outdoors
        ranges[t, 2] = 0
        ranges[t, 3] = indoors
    value = np.empty((outdoors, indoors))
    ahead = np.empty((outdoors, indoors))
    for o in range(outdoors):
        for i in range(indoors):
            value[o, i] = hours[-1] * rewards[-1, o, i]
    _keep(value, stages - 1, kept)
    for t in range(stages - 2, -1, -1):
        np.dot(weather[t], value, ahead)
        price = prices[t]
        reward_hours = hours[t]
        for o in range(outdoors):
            for i in range(indoors):
                ahead[o, i] *= discount
        for o in range(np.uint64(ranges[t, 0]), np.uint64(ranges[t, 1])):
            for i in range(np.uint64(ranges[t, 2]), np.uint64(ranges[t, 3])):
                cell = o * np.uint64(indoors) + i
                first = np.uint64(starts[cell])
                end = np.uint64(starts[cell + _ONE])
                if mode == FOLLOW_PLAN:
                    first += np.uint64(plan[t, o, i])
                    end = first + _ONE
                best = -np.inf
                chosen = 0
                for move in range(first, end):
                    below = ahead[o, lower[move]]
                    above = ahead[o, lower[move] + _ONE]
                    worth = below + share[move] * (above - below) - price * energy[move]
                    if mode == WRITE_PLAN and worth - _TIE * abs(worth) > best:
                        chosen = int(move - first)
                    best = worth if worth > best else best
                if mode == WRITE_PLAN:
                    plan[t, o, i] = chosen
                value[o, i] = reward_hours * rewards[t, o, i] + best
        _keep(value, t, kept)
    result = np.empty(len(now_cost))
    now = (now_outdoor, now_lower, now_share, now_cost)
    _first_values(value.reshape(-1), 0, 1, discount, *now, result)
    return result


@kernel(array(1), array(1), FLOAT, INT, INT, array(1, written=True), array(1, written=True))
def _average(
    value: np.ndarray,
    chances: np.ndarray,
    discount: float,
    low: int,
    high: int,
    ahead: np.ndarray,
    rise: np.ndarray,
) -> None:
    """For a range of indoor buckets, the discounted mean of `value` over the next outdoor one.

    That goes in `ahead`, and its difference from each bucket to the next in `rise`.
    """
    first, last = _support(chances, 0.0)
    row = len(ahead)
    before = fill(0.0)
    for start in range(low * WIDTH, high * WIDTH, WIDTH):
        total = fill(0.0)
        for to in range(first, last):
            total = add_scaled(total, chances[np.uint64(to)], load(value, to * row + start))
        total = add_scaled(fill(0.0), discount, total)
        store(ahead, start, total)
        if start:
            store(rise, start - WIDTH, subtract(total, before))
        before = total


@kernel(array(4, strided=True), array(2), *_MODEL, *_NOW)
def blended_values(
    tables: np.ndarray,
    blend: np.ndarray,
    starts: np.ndarray,
    lower: np.ndarray,
    share: np.ndarray,
    energy: np.ndarray,
    weather: np.ndarray,
    prices: np.ndarray,
    hours: np.ndarray,
    discount: float,
    now_outdoor: np.ndarray,
    now_lower: np.ndarray,
    now_share: np.ndarray,
    now_cost: np.ndarray,
) -> np.ndarray:
    """(B, A) for B blends (N, B) of N reward tables (T, O, I, N). A blend is one vector element."""
    stages, outdoors, indoors, count = tables.shape
    batch = blend.shape[1]
    ranges = _reachable(indoors, starts, lower, weather, now_outdoor, now_lower)
    value = zero_rows(outdoors * indoors)
    later = zero_rows(outdoors * indoors)
    ahead = zero_rows(indoors)
    rise = zero_rows(indoors)
    result = np.empty((batch, len(now_cost)))
    for first in range(0, batch, WIDTH):
        used = min(WIDTH, batch - first)
        weights = zero_rows(count)
        for n in range(count):
            for element in range(used):
                weights[n * WIDTH + element] = blend[n, first + element]
        for t in range(stages - 1, -1, -1):
            value, later = later, value
            acts = t < stages - 1
            reward_hours = hours[t]
            price = prices[t] if acts else 0.0
            for o in range(np.uint64(ranges[t, 0]), np.uint64(ranges[t, 1])):
                if acts:
                    low = ranges[t + 1, 2]
                    high = ranges[t + 1, 3]
                    _average(later, weather[t, o], discount, low, high, ahead, rise)
                for i in range(np.uint64(ranges[t, 2]), np.uint64(ranges[t, 3])):
                    cell = o * np.uint64(indoors) + i
                    best = fill(-np.inf if acts else 0.0)
                    for move in range(starts[cell], starts[cell + np.uint64(acts)]):
                        below = lower[move] * WIDTH
                        worth = add(load(ahead, below), fill(-price * energy[move]))
                        best = maximum(add_scaled(worth, share[move], load(rise, below)), best)
                    for n in range(count):
                        reward = reward_hours * tables[np.uint64(t), o, i, n]
                        best = add_scaled(best, reward, load(weights, n * WIDTH))
                    store(value, np.int64(cell) * WIDTH, best)
        for element in range(used):
            now = now_outdoor, now_lower, now_share, now_cost
            _first_values(value, element, WIDTH, discount, *now, result[first + element])
    return result
