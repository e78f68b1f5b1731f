"""The search for the experience that a query is nearest to, compiled."""

import math

import numpy as np

from eesim_plugins.general.compiling import FLOAT, INT, array, inlined, kernel

NEGLIGIBLE = 1e-12
"""Distances under this are rounding error."""


@inlined
def _gap(a: float, b: float, scale: float, period: float) -> float:
    gap = abs(a - b)
    if gap >= period:
        gap %= period
    return min(gap, period - gap) / scale


@kernel(
    array(3), array(1), INT, array(2), array(1, "int64"), array(1), FLOAT, array(1), array(1), FLOAT
)
def distances(
    points: np.ndarray,
    now: np.ndarray,
    include_now: int,
    history: np.ndarray,
    columns: np.ndarray,
    times_h: np.ndarray,
    time_h: float,
    scales: np.ndarray,
    periods: np.ndarray,
    rate: float,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """For queries (Q, terms, features): |a - b|, and the least exp(rate age) (|a - x| + |b - x|).

    The third result is whether any query's states are all alike.

    With other than two terms, the first is the largest distance between any two of them, and the
    sum in the second is twice the terms' mean distance from x.

    By the triangle inequality no x is nearer than the states are to each other. So the search goes
    back in time only until age alone would make even such an x too remote.
    """
    queries, terms, features = points.shape
    apart = np.zeros(queries)
    remote = np.zeros(queries)
    for q in range(queries):
        for a in range(terms):
            for b in range(a):
                between = 0.0
                for f in range(features):
                    between += _gap(points[q, a, f], points[q, b, f], scales[f], periods[f])
                apart[q] = max(apart[q], between)
        nearest_possible = max(apart[q] * 2 / terms, NEGLIGIBLE)
        best = np.inf
        for row in range(len(times_h) - 1 + include_now, -1, -1):  # after the last is the present
            present = row == len(times_h)
            weight = 1.0 if present else math.exp(min(rate * (time_h - times_h[row]), 600.0))
            if weight * nearest_possible >= best:
                break
            total = 0.0
            for f in range(features):
                x = now[f] if present else history[row, columns[f]]
                for a in range(terms):
                    total += _gap(points[q, a, f], x, scales[f], periods[f])
            best = min(best, weight * total * 2 / terms)
        remote[q] = best
    return apart, remote, bool((apart < NEGLIGIBLE).any())
