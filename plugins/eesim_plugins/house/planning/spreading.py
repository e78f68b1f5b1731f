"""Sharing a normal distribution among evenly spaced buckets, compiled."""

import math
from functools import lru_cache

import numpy as np

from eesim_plugins.general.compiling import FLOAT, array, inlined, kernel
from eesim_plugins.general.sharing import Keyed, read_only

_NEGLIGIBLE = 1e-7
"""A chance under this becomes 0, which the planner skips."""
_FAR = 9.0
"""So many standard deviations away, a normal's tail is lost in rounding."""


@inlined
def _excess(above: float, sd: float) -> float:
    """E max(X, 0) for a normal X with this mean."""
    z = above / sd
    if abs(z) > _FAR:
        return max(above, 0.0)
    density = math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
    return above * 0.5 * math.erfc(-z / math.sqrt(2)) + sd * density


@inlined
def _split(mean: float, sd: float, centres: np.ndarray, shares: np.ndarray) -> float:
    """Fill in each centre's share if every draw is split linearly. Gives their variance."""
    width = centres[1] - centres[0]
    left = 1.0
    variance = 0.0
    excess = _excess(mean - centres[0], sd)
    for c in range(len(centres)):
        beyond = 0.0
        if c + 1 < len(centres):
            next_excess = _excess(mean - centres[c + 1], sd)
            beyond = (excess - next_excess) / width
            excess = next_excess
        shares[c] = left - beyond
        left = beyond
        variance += shares[c] * (mean - centres[c]) ** 2
    return variance


def spread(means: np.ndarray, sds: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Bucket probabilities (N, buckets) for N normal distributions."""
    given = means, sds, centres
    if len(means) <= len(centres):
        return _spread(*given)
    return _shared_spread(Keyed(tuple(each.tobytes() for each in given), given))


@lru_cache(maxsize=2)
def _shared_spread(given: Keyed[tuple[np.ndarray, ...]]) -> np.ndarray:
    """The agents of a replication foresee the same weather."""
    return read_only(_spread(*given.value))


@kernel(array(1), array(1), array(1))
def _spread(means: np.ndarray, sds: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Matches each normal's variance.

    Splitting the mean alone gives too little variance, and splitting every draw too much. This
    blends the two to match it, so that many short steps spread as far as one long one.
    """
    chances = np.empty((len(means), len(centres)))
    narrow = np.empty(len(centres))
    wide = np.empty(len(centres))
    for n in range(len(means)):
        sd = max(sds[n], 1e-9)
        total = 0.0
        least = _split(means[n], 1e-100, centres, narrow)
        most = _split(means[n], sd, centres, wide)
        blend = min(max((sd**2 - least) / max(most - least, 1e-12), 0.0), 1.0)
        for c in range(len(centres)):
            chance = narrow[c] + blend * (wide[c] - narrow[c])
            chances[n, c] = chance if chance >= _NEGLIGIBLE else 0.0
            total += chances[n, c]
        for c in range(len(centres)):
            chances[n, c] /= total
    return chances


@kernel(array(1), array(3))
def carry_forward(first: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(1 + T, buckets): the chances at first, and after each of T moves (buckets, buckets)."""
    chances = np.zeros((1 + len(moves), len(first)))
    for bucket in range(len(first)):
        chances[0, bucket] = first[bucket]
    for t in range(len(moves)):
        for bucket in range(len(first)):
            for to in range(len(first)):
                chances[t + 1, to] += chances[t, bucket] * moves[t, bucket, to]
    return chances


@kernel(array(2), array(1))
def mean_and_sd(chances: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(2, T): of each of T distributions over the buckets."""
    found = np.empty((2, len(chances)))
    for t in range(len(chances)):
        mean = variance = 0.0
        for c in range(len(centres)):
            mean += chances[t, c] * centres[c]
        for c in range(len(centres)):
            variance += chances[t, c] * (centres[c] - mean) ** 2
        found[0, t] = mean
        found[1, t] = math.sqrt(variance)
    return found


@kernel(array(2), array(2), FLOAT, array(1))
def values_ahead(
    values: np.ndarray, moves: np.ndarray, outdoor_c: float, centres: np.ndarray
) -> np.ndarray:
    """(I,): the mean of `values` (O, I) after `moves` (O, O), from between two buckets."""
    outdoors, indoors = values.shape
    where = min(max((outdoor_c - centres[0]) / (centres[1] - centres[0]), 0.0), outdoors - 1.0)
    found = np.zeros(indoors)
    for start in range(int(where), min(int(where) + 2, outdoors)):
        for to in range(outdoors):
            chance = (1 - abs(where - start)) * moves[start, to]
            for i in range(indoors if chance else 0):
                found[i] += chance * values[to, i]
    return found
