"""Utility as a sum of curves over the indoor temperature, each weighted by the circumstances.

A curve is a natural cubic spline, given by its values at `KNOTS_K`. Those are degrees from what
the population likes in the present weather, so the curves move with the outdoor temperature.
There is one for each outdoor knot, one for each hour knot, one for sleep and one for weekends.
"""

import math
from functools import cache
from typing import Any

import numpy as np

import eesim

_SIDE_K = np.array([1.5, 3, 4.5, 6.5, 8.5, 11, 16, 26])
KNOTS_K = np.concatenate([-_SIDE_K[::-1], [0], _SIDE_K])
OUTDOOR_C = np.array([-15.0, -3, 4, 10, 16, 22, 28, 33, 42])
HOURS = np.arange(0.0, 24, 2)

BY_WEATHER = slice(0, len(OUTDOOR_C))
BY_HOUR = slice(BY_WEATHER.stop, BY_WEATHER.stop + len(HOURS))
ASLEEP = BY_HOUR.stop
WEEKEND = BY_HOUR.stop + 1
SHAPE = (WEEKEND + 1, len(KNOTS_K))
"""Of the weights: (curves, knots)."""
SIZE = SHAPE[0] * SHAPE[1]


class Curves:
    def __init__(self, centres_c: np.ndarray) -> None:
        """`centres_c` is the indoor temperature that counts as 0 K, at each of `OUTDOOR_C`."""
        self._centres_c = centres_c
        self._grid: tuple[object, np.ndarray, np.ndarray] | None = None

    def centre_c(self, outdoor_c: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(outdoor_c, OUTDOOR_C, self._centres_c))

    def features(self, states: eesim.States) -> np.ndarray:
        """What each weight adds to each state's utility: (*states.shape, weights)."""
        by_weather = _by_weather(states)
        by_time = _by_time(states)
        shares = np.empty((*states.shape, SHAPE[0]))
        shares[..., BY_WEATHER] = by_weather
        shares[..., BY_WEATHER.stop :] = by_time
        products: np.ndarray = shares[..., None] * self._knots(states)[..., None, :]
        return products.reshape(*states.shape, SIZE)

    def utilities(self, states: eesim.States, weights: np.ndarray) -> np.ndarray:
        """`features(states) @ weights` for weights (weights, batch), without the features."""
        curves = weights.reshape(SHAPE[0], -1)
        split = BY_WEATHER.stop
        if weights.shape[1] == 1 and _is_grid(states):
            by_weather, knots = self._on_grid(states)
            by_time = _by_time(states).reshape(-1, SHAPE[0] - split) @ curves[split:]
            steady = knots @ (by_weather @ curves[:split])[..., None]
            varying = by_time @ knots.reshape(-1, SHAPE[1]).T
            return np.asarray(varying.reshape(-1, *steady.shape) + steady)
        curve = _by_weather(states) @ curves[:split] + _by_time(states) @ curves[split:]
        curve = curve.reshape(*curve.shape[:-1], SHAPE[1], -1)
        knots = self._knots(states)
        if curve.ndim > 2 and curve.shape[-3] == 1 and knots.ndim > 1:  # one curve for a whole row
            return np.asarray(knots @ curve[..., 0, :, :])
        return np.asarray((knots[..., None, :] @ curve)[..., 0, :])

    def _on_grid(self, states: eesim.States) -> tuple[np.ndarray, np.ndarray]:
        """The shares (outdoor, curves) and (outdoor, indoor, knots), which time does not change."""
        key = states["outdoor_c"].tolist(), states["indoor_c"].tolist()
        grid = self._grid  # read once, as runs in other threads may share these curves
        if grid is None or grid[0] != key:
            grid = self._grid = key, _by_weather(states)[0, :, 0], self._knots(states)[0]
        return grid[1:]

    def _knots(self, states: eesim.States) -> np.ndarray:
        """Each knot's share in a state's utility. Beyond the last knots, a curve is straight."""
        off_k = states["indoor_c"] - self.centre_c(states["outdoor_c"])
        inside_k = off_k.clip(KNOTS_K[0], KNOTS_K[-1])
        spline, end_slopes = _splines()
        shares: np.ndarray = spline(inside_k)
        if (beyond_k := off_k - inside_k).any():
            shares += beyond_k[..., None] * end_slopes[(beyond_k > 0).astype(int)]
        return shares


def _is_grid(states: eesim.States) -> bool:
    """As the planner's are: (time, outdoor, indoor)."""
    if len(states.shape) != 3:
        return False
    _, outdoors, indoors = states.shape
    timed = (states[name] for name in ("hour", "weekday", "awake") if name in states)
    return (
        states["outdoor_c"].shape == (1, outdoors, 1)
        and states["indoor_c"].shape == (1, 1, indoors)
        and all(math.prod(each.shape[-2:]) == 1 for each in timed)
    )


@cache
def _splines() -> tuple[Any, np.ndarray]:
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(KNOTS_K, np.eye(len(KNOTS_K)), bc_type="natural")
    return spline, spline(KNOTS_K[[0, -1]], 1)


def _by_weather(states: eesim.States) -> np.ndarray:
    knots = np.arange(len(OUTDOOR_C))
    position = np.interp(states["outdoor_c"], OUTDOOR_C, knots)
    return np.asarray(np.maximum(1 - np.abs(position[..., None] - knots), 0))


def _by_time(states: eesim.States) -> np.ndarray:
    hour = states["hour"]
    weekend = states["weekday"] >= 5
    asleep = 1 - states["awake"] if "awake" in states else np.zeros(())
    shares = np.empty((*np.broadcast(hour, weekend, asleep).shape, len(HOURS) + 2))
    apart_h = np.abs((hour[..., None] - HOURS + 12) % 24 - 12)
    shares[..., :-2] = np.maximum(1 - apart_h / HOURS[1], 0)
    shares[..., -2] = asleep
    shares[..., -1] = weekend
    return shares
