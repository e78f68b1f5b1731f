"""The likely course of a building in the mean weather, and what its heat is worth. Compiled.

The building is split into modes that decay independently. A round solves for the slowest mode by
backward induction, with the faster ones held to their course in the round before, and credited at
the prices that its adjoint gave. They soon forget, so a few rounds suffice.

A heavy building remembers for longer than the horizon. So each round ends with the values that the
round before found for the same time of day, `like_the_end` steps from now, and sees a day further.

With T actions ahead, N modes with the slowest first, and A actions in order of heat:

    rewards   (T, G)   money for ending each step with the air at G evenly spaced temperatures
    heats_kw  (T, A)
    costs     (T, A)
    kept      (N,)     the modes become `kept * modes + per_kw * heat + free[t]`
    per_kw    (N,)
    free      (T, N)
    in_air    (N,)     the air's temperature is `in_air @ modes`, with `in_air[0]` = 1
"""

import numpy as np

from eesim_plugins.general.compiling import FLOAT, INT, array, kernel

_ROUNDS = 3
_POINTS = 81
_SPACING_K = 0.4
"""The slowest mode's points, round where it is now."""


@kernel(array(1), FLOAT)
def _at(values: np.ndarray, position: float) -> float:
    inside = min(max(position, 0.0), len(values) - 1.000001)
    below = np.uint64(inside)
    return float(values[below] + (inside - below) * (values[below + np.uint64(1)] - values[below]))


@kernel(array(1), FLOAT)
def _rise(values: np.ndarray, position: float) -> float:
    return _at(values, position + 0.5) - _at(values, position - 0.5)


@kernel(*[array(1), FLOAT, FLOAT] * 2, array(1), array(1))
def _best(
    rewards: np.ndarray,
    air: float,
    air_per_kw: float,
    values: np.ndarray,
    slow: float,
    slow_per_kw: float,
    heats_kw: np.ndarray,
    gains: np.ndarray,
) -> tuple[float, int]:
    """`air` and `slow` are the positions among the rewards and the values that no heat leads to."""
    best = -np.inf
    chosen = 0
    for action, heat_kw in enumerate(heats_kw):
        reward = _at(rewards, air + air_per_kw * heat_kw)
        worth = reward + _at(values, slow + slow_per_kw * heat_kw) + gains[action]
        if worth > best:
            best = worth
            chosen = action
    return best, chosen


@kernel(array(1), array(1))
def _fast_dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for mode in range(1, len(first)):
        total += first[mode] * second[mode]
    return total


@kernel(
    array(2),
    FLOAT,
    FLOAT,
    array(2),
    array(2),
    array(1),
    array(1),
    array(2),
    array(1),
    array(1),
    FLOAT,
    INT,
)
def nominal_course(
    rewards: np.ndarray,
    lowest_c: float,
    spacing_k: float,
    heats_kw: np.ndarray,
    costs: np.ndarray,
    kept: np.ndarray,
    per_kw: np.ndarray,
    free: np.ndarray,
    in_air: np.ndarray,
    now: np.ndarray,
    discount: float,
    like_the_end: int,
) -> tuple[np.ndarray, np.ndarray]:
    """(T + 1, N) each, from now: the modes, and what a unit more of each would earn afterwards."""
    steps, actions = heats_kw.shape
    modes = len(now)
    lowest = now[0] - _SPACING_K * (_POINTS // 2)
    air_per_kw = (per_kw[0] + _fast_dot(in_air, per_kw)) / spacing_k
    slow_per_kw = per_kw[0] / _SPACING_K
    kept_in_air = in_air * kept
    course = np.empty((steps + 1, modes))
    for t in range(steps + 1):
        for mode in range(modes):
            course[t, mode] = now[mode]
    prices = np.zeros((steps + 1, modes))
    values = np.zeros((steps + 1, _POINTS))
    gains = np.empty((steps, actions))  # in the money of the step's end
    chosen = np.empty(steps, np.int64)

    def best_from(t: int, slow: float) -> tuple[float, int]:
        after = kept[0] * slow + free[t, 0]
        air_c = after + _fast_dot(kept_in_air, course[t]) + _fast_dot(in_air, free[t])
        air = (air_c - lowest_c) / spacing_k
        position = (after - lowest) / _SPACING_K
        return _best(
            rewards[t], air, air_per_kw, values[t + 1], position, slow_per_kw, heats_kw[t], gains[t]
        )

    for turn in range(_ROUNDS):
        for point in range(_POINTS):
            values[steps, point] = values[like_the_end, point]
        for t in range(steps - 1, -1, -1):
            credit = _fast_dot(prices[t + 1], per_kw)
            for action in range(actions):
                gains[t, action] = credit * heats_kw[t, action] - costs[t, action] / discount
            for point in range(_POINTS):
                values[t, point] = discount * best_from(t, lowest + _SPACING_K * point)[0]

        for t in range(steps):
            chosen[t] = best_from(t, course[t, 0])[1]
            for mode in range(modes):
                heated = per_kw[mode] * heats_kw[t, chosen[t]]
                course[t + 1, mode] = kept[mode] * course[t, mode] + heated + free[t, mode]

        later = np.zeros(modes)
        prices[steps, 0] = (
            _rise(values[steps], (course[steps, 0] - lowest) / _SPACING_K) / _SPACING_K
        )
        for t in range(steps - 1, -1, -1):
            air_c = course[t + 1, 0] + _fast_dot(in_air, course[t + 1])
            rise = _rise(rewards[t], (air_c - lowest_c) / spacing_k)
            # Warmer air is worth no more than more heat would cost, and no less than less saves.
            for other in range(max(chosen[t] - 1, 0), min(chosen[t] + 2, actions)):
                more_kw = heats_kw[t, other] - heats_kw[t, chosen[t]]
                if more_kw:
                    dearer = (costs[t, other] - costs[t, chosen[t]]) / discount / more_kw
                    stored = prices[t + 1, 0] * per_kw[0] + _fast_dot(later, per_kw)
                    marginal = (dearer - stored) / air_per_kw
                    rise = min(rise, marginal) if more_kw > 0 else max(rise, marginal)
            prices[t, 0] = _rise(values[t], (course[t, 0] - lowest) / _SPACING_K) / _SPACING_K
            for mode in range(1, modes):
                later[mode] = (
                    discount * kept[mode] * (in_air[mode] * rise / spacing_k + later[mode])
                )
                prices[t, mode] += (later[mode] - prices[t, mode]) / max(turn, 1)
    return course, prices
