"""The covariances (H, R, R) of a mixture's hypotheses, kept as the sums that they are.

Written out they take 12 MB, and reading that is most of the work of weighing a query. But many
hypotheses start from one matrix, time adds a multiple of another, and an answer takes one vector's
square from each.
"""

from dataclasses import dataclass, replace

import numpy as np

_MOST_VECTORS = 32


@dataclass(frozen=True, eq=False)
class Covariances:
    """Hypothesis h has `matrices[which[h]] + widened[h] * drift`, less each signed square."""

    matrices: np.ndarray
    """(K, R, R)"""
    which: np.ndarray
    """(H,)"""
    drift: np.ndarray
    """(R, R)"""
    widened: np.ndarray
    """(H,)"""
    vectors: np.ndarray
    """(H, N, R)"""
    signs: np.ndarray
    """(H, N)"""

    @classmethod
    def of(cls, matrices: np.ndarray, which: np.ndarray, drift: np.ndarray) -> "Covariances":
        none = np.empty((len(which), 0, len(drift)))
        return cls(matrices, which, drift, np.zeros(len(which)), none, none[..., 0])

    def times(self, rows: np.ndarray) -> np.ndarray:
        """`rows` (Q, R) times each: (H, Q, R)."""
        products: np.ndarray = (rows @ self.matrices)[self.which]
        if len(drifted := np.flatnonzero(self.widened)):
            products[drifted] += np.multiply.outer(self.widened[drifted], rows @ self.drift)
        if self.signs.size:
            shares = self.vectors.reshape(self.signs.size, -1) @ rows.T
            shares = shares.reshape(*self.signs.shape, -1) * self.signs[..., None]
            products -= shares.transpose(0, 2, 1) @ self.vectors
        return products

    def widen(self, multiples: np.ndarray) -> "Covariances":
        return replace(self, widened=self.widened + multiples)

    def less(self, vectors: np.ndarray, factors: np.ndarray) -> "Covariances":
        """Each less its factor (H, 1) times the square of its vector (H, 1, R)."""
        scaled = np.sqrt(np.abs(factors))[..., None] * vectors
        return replace(
            self,
            vectors=np.concatenate([self.vectors, scaled], axis=1),
            signs=np.concatenate([self.signs, np.sign(factors)], axis=1),
        )

    def compact(self) -> "Covariances":
        """The same, written out if there are many vectors, so that its size has a limit."""
        if self.signs.shape[1] < _MOST_VECTORS:
            return self
        whole = self.matrices[self.which]
        whole -= (self.vectors * self.signs[..., None]).transpose(0, 2, 1) @ self.vectors
        return Covariances.of(whole, np.arange(len(whole)), self.drift).widen(self.widened)
