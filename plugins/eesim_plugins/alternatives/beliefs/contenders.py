"""The highest z after each possible outcome, compiled. It is nearly all of a KG decision."""

import math

import numpy as np

from eesim_plugins.general.compiling import FLOAT, array, inlined, kernel

_TILE = 256
"""The correlations of this many rows with as many others fit in the cache."""


@inlined
def _bar(z: float, c: float, shrink: float) -> tuple[float, float]:
    """To beat z, a mean's signed square must reach the first, plus the second times v[j]."""
    bar = z * abs(z)
    return bar, bar * c * (min(shrink, 1.0) if z > 0 else max(shrink, 1.0))


@inlined
def _hopeless(z: float, c: float, shrink: float, lead: float, widest: float) -> bool:
    """No score can beat z, if its mean is under `lead` sds and its variance under `widest`."""
    bar, slope = _bar(z, c, shrink)
    return z > 0 and max(lead * abs(lead) - slope, 0.0) * widest < bar


@kernel(
    array(2), array(1, "int64"), array(1), FLOAT, array(2), array(2), array(2), array(2), array(3)
)
def best_after(
    whitened: np.ndarray,
    order: np.ndarray,
    mu: np.ndarray,
    c: float,
    alpha: np.ndarray,
    beta: np.ndarray,
    shrink: np.ndarray,
    squares: np.ndarray,
    inverses: np.ndarray,
) -> np.ndarray:
    """(2, M): the highest mean / sqrt(1 + c variance) after the outcome y at the row i.

    Rows i and j have the covariance C = whitened[i] . whitened[j], and j's mean is then mu[j] +
    alpha[y, i] C. Its variance is squares[j] . inverses[y, i]; or, if `squares` has no columns,
    v[j] - beta[y, i] C^2. Either lies between v[j] and shrink[y, i] v[j].

    That bound, on correlations in single precision, rules out nearly every j. The rest are worked
    out in full, so the result is exact. `order` has the rows by falling mean over sd, so that
    the search can stop where even a perfect correlation would not do.
    """
    count, size = whitened.shape
    v = (whitened**2).sum(axis=1)
    sds, slack = np.sqrt(v), (size + 4) * 2.0**-23
    directions = (whitened / np.maximum(sds, 1e-300).reshape(-1, 1)).astype(np.float32)
    best, spare = np.full((2, count), -np.inf), np.empty(_TILE * _TILE, np.float32)
    reach, widest = np.empty(_TILE), v.max()
    ranked, ranked_mu, ranked_sds, ranked_v = directions[order], mu[order], sds[order], v[order]
    for top in range(0, count, _TILE):
        these, searching = directions[top : top + _TILE], True
        for first in range(0, count, _TILE):
            if not searching:
                break
            others, searching = slice(first, first + _TILE), False
            means, spreads, variances = ranked_mu[others], ranked_sds[others], ranked_v[others]
            tile = spare[: len(these) * len(means)].reshape(len(these), len(means))
            np.dot(these, ranked[others].T, tile)
            lead = means[0] / max(spreads[0], 1e-300)
            for row in range(len(tile)):
                for y in range(2):
                    i, contenders = top + row, 0
                    z, step = best[y, i], alpha[y, i] * sds[i]
                    (bar, slope), margin = _bar(z, c, shrink[y, i]), abs(step) * slack
                    if _hopeless(z, c, shrink[y, i], lead + abs(step) + margin, widest):
                        continue
                    searching = True
                    for j in range(len(means)):  # with no branch, so that it is vectorised
                        most = means[j] + (step * tile[row, j] + margin) * spreads[j]
                        reach[j] = most * abs(most)
                        contenders += not reach[j] < bar + slope * variances[j]
                    for j in range(len(means) if contenders else 0):
                        if reach[j] < bar + slope * variances[j]:
                            continue
                        covariance = variance = 0.0
                        for k in range(size):
                            covariance += whitened[i, k] * whitened[order[first + j], k]
                        for k in range(squares.shape[1]):
                            variance += squares[order[first + j], k] * inverses[y, i, k]
                        if not squares.size:
                            variance = max(variances[j] - beta[y, i] * covariance**2, 0.0)
                        mean = means[j] + alpha[y, i] * covariance
                        z = max(z, mean / math.sqrt(1 + c * variance))
                        bar, slope = _bar(z, c, shrink[y, i])
                    best[y, i] = z
    return best
