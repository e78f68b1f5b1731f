"""What a Gaussian process makes of one more weighted sum, compiled."""

import math

import numpy as np

from eesim_plugins.general.compiling import FLOAT, INT, array, inlined, kernel

_INDICES = array(1, "int64")


@inlined
def _with_sum(point: np.ndarray, points: np.ndarray, weights: np.ndarray) -> float:
    """The covariance of the utility at a point with a weighted sum, for a variance of 1."""
    total = 0.0
    for term in range(len(points)):
        squares = 0.0
        for f in range(len(point)):
            squares += (point[f] - points[term, f]) ** 2
        total += weights[term] * math.exp(-0.5 * squares)
    return total


@kernel(array(2), array(1), array(2), array(1), array(1), _INDICES, INT, FLOAT)
def prior_moments(
    points: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    mean_weights: np.ndarray,
    query_weights: np.ndarray,
    answer_of: np.ndarray,
    answers: int,
    scale: float,
) -> tuple[np.ndarray, float, float]:
    """For a sum over `points`: its covariances with the answers, its variance, and its mean now.

    The three arrays after `centres` have an entry for each of those. `scale` is the prior variance
    of one utility.
    """
    covariances = np.zeros(answers)
    mean = 0.0
    for c in range(len(centres)):
        covariance = _with_sum(centres[c], points, weights)
        covariances[answer_of[c]] += scale * covariance * query_weights[c]
        mean += covariance * mean_weights[c]
    variance = 0.0
    for term in range(len(points)):
        variance += weights[term] * _with_sum(points[term], points, weights)
    return covariances, scale * variance, mean


@kernel(array(1), array(1), array(1), _INDICES, array(1), FLOAT)
def mean_and_effect(
    weights: np.ndarray,
    mean_weights: np.ndarray,
    query_weights: np.ndarray,
    answer_of: np.ndarray,
    explained: np.ndarray,
    scale: float,
) -> np.ndarray:
    """(2, centres + terms): weights that give the mean, and the covariance with the new sum.

    `explained` is how much of each earlier answer the sum is expected to repeat.
    """
    both = np.zeros((2, len(mean_weights) + len(weights)))
    for c in range(len(mean_weights)):
        both[0, c] = mean_weights[c]
        both[1, c] = -scale * explained[answer_of[c]] * query_weights[c]
    for term in range(len(weights)):
        both[1, len(mean_weights) + term] = scale * weights[term]
    return both
