"""Weighted sums of squared-exponential bumps, evaluated fast on grids.

The kernel is a product over features. On a grid whose first axis is time, it splits into a factor
for the time and a factor for the rest (in the house, outdoor x indoor). The rest's grid stays the
same from step to step, so each point's factor is worked out once. Points that differ only in
time share it.
"""

import math
from collections.abc import Mapping

import numpy as np

import eesim

_BLOCK = 1 << 20
"""The most kernel values to hold at once for states that are not such a grid."""


def kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """exp(-|a - b|^2 / 2) for rows (m, features) and (n, features), in lengthscales: (m, n)."""
    from scipy.spatial.distance import cdist

    return np.asarray(np.exp(-0.5 * cdist(a, b, "sqeuclidean")))


class Bumps:
    """A growing set of points."""

    def __init__(self, lengths: Mapping[str, float]) -> None:
        self._names = tuple(lengths)
        self._lengths = np.array(list(lengths.values()), float)
        self.points = np.empty((0, len(lengths)))
        self._plane: _Plane | None = None

    def locate(self, states: eesim.States) -> np.ndarray:
        """States as rows, in lengthscales."""
        return np.asarray(states.matrix(self._names).reshape(-1, len(self._names)) / self._lengths)

    def extend(self, points: np.ndarray) -> None:
        self.points = np.concatenate([self.points, points])

    def sum(
        self, states: eesim.States, weights: np.ndarray, extra: np.ndarray | None = None
    ) -> np.ndarray:
        """At each state, the sum over the points of weight x kernel.

        `weights` is (sums, points), and the result (sums, *states.shape). Any `extra` points count
        after this set's own, and are not kept.
        """
        points = self.points if extra is None else np.concatenate([self.points, extra])
        timed = self._time_features(states)
        if timed is None:
            rows = self.locate(states)
            blocks = np.array_split(rows, 1 + len(rows) * len(points) // _BLOCK)
            sums = np.concatenate([weights @ kernel(points, block) for block in blocks], axis=1)
            return sums.reshape(len(weights), *states.shape)

        plane = self._plane_of(states, ~timed)
        plane.extend(self.points[len(plane.row_of) :, ~timed])
        times = np.empty((states.shape[0], timed.sum()))
        for column, feature in enumerate(np.flatnonzero(timed)):
            times[:, column] = states[self._names[feature]].ravel() / self._lengths[feature]
        terms = weights[:, None, :] * kernel(times, points[:, timed])  # (sums, time, points)
        sums = plane.sum(terms.reshape(-1, len(points)), points[len(self.points) :, ~timed])
        return sums.reshape(len(weights), *states.shape)

    def _time_features(self, states: eesim.States) -> np.ndarray | None:
        """Which features vary along the first axis alone; None unless the others do not at all."""
        shape, values = states.shape, [states[name] for name in self._names]
        if len(shape) < 2 or not math.prod(shape):
            return None
        timed = np.array([value.ndim == len(shape) and len(value) > 1 for value in values])
        pure = all(
            value.size == shape[0] for value, flag in zip(values, timed, strict=True) if flag
        )
        return timed if pure and timed.any() and not timed.all() else None

    def _plane_of(self, states: eesim.States, features: np.ndarray) -> "_Plane":
        rest = [states[name] for name, flag in zip(self._names, features, strict=True) if flag]
        key = (
            states.shape[1:],
            features.tobytes(),
            *((v.shape, v.dtype, v.tobytes()) for v in rest),
        )
        if self._plane is None or self._plane.key != key:
            self._plane = _Plane(key, self.locate(states.take(0))[:, features])
        return self._plane


class _Plane:
    """Each point's factor over the grid without its time axis."""

    def __init__(self, key: object, cells: np.ndarray) -> None:
        self.key = key
        self.row_of = np.empty(0, np.intp)
        self._cells = cells
        self._rows: dict[bytes, int] = {}
        self._factors = np.empty((0, len(cells)))

    def extend(self, points: np.ndarray) -> None:
        for point in points:
            row = self._rows.setdefault(point.tobytes(), len(self._rows))
            if row == len(self._factors):
                self._factors = np.concatenate([self._factors, kernel(point[None], self._cells)])
            self.row_of = np.append(self.row_of, row)

    def sum(self, terms: np.ndarray, extra: np.ndarray) -> np.ndarray:
        """terms (n, points + extra) times the points' factors: (n, cells)."""
        kept, rows = len(self.row_of), len(self._factors) + len(extra)
        row_of = np.append(self.row_of, np.arange(len(self._factors), rows))
        bins = (np.arange(len(terms))[:, None] * rows + row_of).ravel()
        shared = np.bincount(bins, terms.ravel(), len(terms) * rows).reshape(len(terms), rows)
        factors = self._factors
        if terms.shape[1] > kept:
            factors = np.concatenate([factors, kernel(extra, self._cells)])
        return np.asarray(shared @ factors)
