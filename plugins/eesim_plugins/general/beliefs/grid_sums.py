"""Weighted sums of squared exponential kernels on a grid with three axes, compiled.

The kernel is a product over features, and each feature varies along one axis. So a point has a
factor for each axis, and points with equal coordinates share it.
"""

import math

import numpy as np

from eesim_plugins.general.compiling import INT, array, kernel

_INDICES = array(1, "int64")
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@kernel(array(2), _INDICES)
def _distinct(points: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of points that agree in some features, and each point's set."""
    bits = points.view(np.uint64)
    size = np.uint64(2 ** math.ceil(math.log2(2 * len(points))))
    table = np.full(size, -1)  # of sets, by a hash of their coordinates
    firsts = np.empty(len(points), np.uint64)
    which = np.empty(len(points), np.uint64)
    count = 0
    for p in range(len(points)):
        slot = np.uint64(0)
        for f in features:
            slot = (slot ^ bits[p, f] ^ (bits[p, f] >> np.uint64(32))) * _HASH_MULTIPLIER
        slot >>= np.uint64(32)
        while True:
            slot = (slot + np.uint64(1)) & (size - np.uint64(1))
            if table[slot] < 0:
                table[slot] = count
                firsts[count] = p
                count += 1
            same = True
            for f in features:
                same &= bits[p, f] == bits[firsts[table[slot]], f]
            if same:
                break
        which[p] = table[slot]
    return firsts[:count], which


@kernel(array(2), _INDICES, array(2), INT)
def _factors(
    points: np.ndarray, features: np.ndarray, grid: np.ndarray, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct factors (L, length) over some features, and which of them each point has."""
    firsts, which = _distinct(points, features)
    factors = np.empty((len(firsts), length))
    for level in range(len(firsts)):
        last = latest = np.nan
        for k in range(length):
            squares = 0.0
            for f in features:
                squares += (grid[f, k] - points[firsts[level], f]) ** 2
            if squares != last:  # a day lasts many steps
                last = squares
                latest = math.exp(-0.5 * squares)
            factors[level, k] = latest
    return factors, which


@kernel(array(2), array(2), _INDICES, array(1), array(1), INT, INT, INT)
def grid_sums(
    weights: np.ndarray,
    points: np.ndarray,
    axis_of: np.ndarray,
    values: np.ndarray,
    lengths: np.ndarray,
    times: int,
    rows: int,
    columns: int,
) -> np.ndarray:
    """(rows, S, times, columns), for weights (S, P) and points (P, F) in lengthscales.

    `values` has each feature's values along its axis, end to end. A constant has the axis -1.
    """
    grid = np.empty((len(axis_of), max(times, rows, columns)))
    start = 0
    for f in range(len(axis_of)):
        count = (times, rows, columns)[axis_of[f]] if axis_of[f] >= 0 else 1
        for k in range(grid.shape[1]):
            grid[f, k] = values[start + min(k, count - 1)] / lengths[f]
        start += count

    # One feature at a time, because a few hours and days make many times.
    timed = [_factors(points, np.array([f]), grid, times) for f in np.flatnonzero(axis_of <= 0)]
    by_time = np.ones((len(points), times))
    for factors, which in timed:
        for p in range(len(points)):
            level = which[p]
            for t in range(times):
                by_time[p, t] *= factors[level, t]

    firsts, cell_of = _distinct(points, np.flatnonzero(axis_of > 0))
    by_cell = np.zeros((len(firsts), len(weights), times))
    for p in range(len(points)):
        for s in range(len(weights)):
            cell = cell_of[p]
            weight = weights[s, p]
            for t in range(times):
                by_cell[cell, s, t] += weight * by_time[p, t]

    cells = points[firsts]
    terms = by_cell.reshape(len(firsts), -1)
    by_row, row_of = _factors(cells, np.flatnonzero(axis_of == 1), grid, rows)
    by_column, column_of = _factors(cells, np.flatnonzero(axis_of == 2), grid, columns)
    partial = np.empty((len(by_row), terms.shape[1], columns))
    for level in range(len(by_row)):
        group = np.flatnonzero(row_of == level)
        np.dot(terms[group].T, by_column[column_of[group]], partial[level])
    sums: np.ndarray = by_row.T @ partial.reshape(len(by_row), -1)
    return sums.reshape(rows, len(weights), times, columns)
