"""Where the actions lead from each pair of buckets, as the planner's kernels read it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eesim_plugins.general.sharing import Keyed

_ROUNDING = 1e-13


class Moves(NamedTuple):
    """One list, in order of outdoor bucket, then indoor bucket, then action."""

    starts: np.ndarray
    """Where each pair of buckets begins in the list, and then the list's length."""
    lower: np.ndarray
    """The indoor bucket just below where the move leads."""
    share: np.ndarray
    """How much of the chance goes to the bucket above that one."""
    energy: np.ndarray
    """kWh."""

    @classmethod
    def of_all(cls, lower: np.ndarray, share: np.ndarray, energy: np.ndarray) -> "Moves":
        """From arrays that broadcast to (..., actions)."""
        starts = np.arange(0, lower.size + 1, lower.shape[-1], dtype=np.uint32)
        energy = np.full(lower.shape, energy)
        return cls(starts, lower.astype(np.uint32).ravel(), share.ravel(), energy.ravel())


def contending(every: Moves) -> Moves:
    """Without the moves that are a mixture of two others, and so never better than both.

    Between two buckets' centres, a move's value is linear in its share and its energy. So this
    holds for any rewards and any price.
    """
    kept = _contending(Keyed(tuple(each.tobytes() for each in every), every))
    return Moves(*(each.copy() for each in kept))


@lru_cache(maxsize=2)
def _contending(moves: Keyed[Moves]) -> Moves:
    """The agents of a replication mostly have the same model of the house."""
    every = moves.value
    cells = len(every.starts) - 1
    columns = [each.reshape(cells, -1) for each in every[1:]]
    order = np.lexsort(columns[::-1])
    lower, share, energy = (np.take_along_axis(each, order, axis=1) for each in columns)
    further = np.diff(share)
    dearer = np.diff(energy)
    bend = further[:, :-1] * dearer[:, 1:] - further[:, 1:] * dearer[:, :-1]
    between = (lower[:, :-2] == lower[:, 2:]) & (further[:, :-1] > 0) & (further[:, 1:] > 0)
    straight = np.abs(bend) <= _ROUNDING * (further[:, :-1] + further[:, 1:]) * energy.max()
    kept = np.ones(lower.shape, bool)
    np.put_along_axis(kept, order[:, 1:-1], ~(between & straight), axis=1)
    starts = np.append(0, kept.sum(axis=1).cumsum()).astype(np.uint32)
    return Moves(starts, *(each[kept] for each in columns))
