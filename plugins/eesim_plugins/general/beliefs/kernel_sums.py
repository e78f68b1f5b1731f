"""Weighted sums of squared exponential kernels."""

import math
from collections.abc import Mapping

import numpy as np

import eesim

_BLOCK = 1 << 20
"""The most kernel values to hold at once for states that are not a grid."""


def kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """exp(-|a - b|^2 / 2) for rows (m, features) and (n, features), in lengthscales: (m, n)."""
    from scipy.spatial.distance import cdist

    return np.asarray(np.exp(-0.5 * cdist(a, b, "sqeuclidean")))


class KernelCentres:
    """A growing set of points."""

    def __init__(self, lengths: Mapping[str, float]) -> None:
        self._names = tuple(lengths)
        self._lengths = np.array(list(lengths.values()), float)
        self.points = np.empty((0, len(lengths)))

    def locate(self, states: eesim.States | eesim.Query) -> np.ndarray:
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
        if not len(points) or (grid := self._grid(states)) is None:
            rows = self.locate(states)
            blocks = np.array_split(rows, 1 + len(rows) * len(points) // _BLOCK)
            sums = np.concatenate([weights @ kernel(points, block) for block in blocks], axis=1)
            return sums.reshape(len(weights), *states.shape)

        from eesim_plugins.general.beliefs.grid_sums import grid_sums

        sums = grid_sums(weights, points, *grid, self._lengths, *(*states.shape, 1)[:3])
        sums = sums.transpose(1, 2, 0, 3)
        return sums if len(states.shape) == 3 else sums[..., 0]

    def _grid(self, states: eesim.States) -> tuple[np.ndarray, np.ndarray] | None:
        """The features' axes and values for `grid_sums`, if each varies along at most one axis."""
        shape = states.shape
        if len(shape) not in (2, 3) or not math.prod(shape):
            return None
        axis_of = []
        values = [states[name] for name in self._names]
        for value in values:
            if value.size == 1:
                axis_of.append(-1)
            elif value.size in value.shape:
                axis_of.append(len(shape) - value.ndim + value.shape.index(value.size))
            else:
                return None
        return np.array(axis_of, np.int64), np.concatenate(values, axis=None, dtype=float)
