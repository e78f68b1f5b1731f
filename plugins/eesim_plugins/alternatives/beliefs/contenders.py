"""The highest z after each possible outcome, compiled. It is nearly all of a KG decision."""

import math

import numpy as np

from eesim_plugins.general.compiling import FLOAT, array, inlined, kernel

_TILE = 256
"""The correlations of this many rows with as many others fit in the cache."""


@inlined
def _threshold(z: float, c: float, shrink: float) -> tuple[float, float]:
    """To beat z, a mean's signed square must reach the first, plus the second times v[j]."""
    threshold = z * abs(z)
    return threshold, threshold * c * (min(shrink, 1.0) if z > 0 else max(shrink, 1.0))


@inlined
def _cannot_beat(z: float, c: float, shrink: float, top_ratio: float, top_variance: float) -> bool:
    """Whether z beats every score whose mean over sd, and whose variance, are under these."""
    threshold, slope = _threshold(z, c, shrink)
    return z > 0 and max(top_ratio * abs(top_ratio) - slope, 0.0) * top_variance < threshold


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
    sds = np.sqrt(v)
    slack = (size + 4) * 2.0**-23
    directions = (whitened / np.maximum(sds, 1e-300).reshape(-1, 1)).astype(np.float32)
    best = np.full((2, count), -np.inf)
    buffer = np.empty(_TILE * _TILE, np.float32)
    bounds = np.empty(_TILE)
    top_variance = v.max()
    ranked = directions[order]
    ranked_mu = mu[order]
    ranked_sds = sds[order]
    ranked_v = v[order]
    for top in range(0, count, _TILE):
        these = directions[top : top + _TILE]
        searching = True
        for first in range(0, count, _TILE):
            if not searching:
                break
            others = slice(first, first + _TILE)
            searching = False
            means = ranked_mu[others]
            spreads = ranked_sds[others]
            variances = ranked_v[others]
            tile = buffer[: len(these) * len(means)].reshape(len(these), len(means))
            np.dot(these, ranked[others].T, tile)
            top_ratio = means[0] / max(spreads[0], 1e-300)
            for row in range(len(tile)):
                for y in range(2):
                    i = top + row
                    contenders = 0
                    z = best[y, i]
                    step = alpha[y, i] * sds[i]
                    threshold, slope = _threshold(z, c, shrink[y, i])
                    margin = abs(step) * slack
                    if _cannot_beat(
                        z, c, shrink[y, i], top_ratio + abs(step) + margin, top_variance
                    ):
                        continue
                    searching = True
                    for j in range(len(means)):  # with no branch, so that it is vectorised
                        most = means[j] + (step * tile[row, j] + margin) * spreads[j]
                        bounds[j] = most * abs(most)
                        contenders += not bounds[j] < threshold + slope * variances[j]
                    for j in range(len(means) if contenders else 0):
                        if bounds[j] < threshold + slope * variances[j]:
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
                        threshold, slope = _threshold(z, c, shrink[y, i])
                    best[y, i] = z
    return best
