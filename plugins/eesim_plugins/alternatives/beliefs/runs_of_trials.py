"""What several trials of one alternative would gain together, as in Frazier and Powell's KG(*)."""

import numpy as np

from eesim_plugins.alternatives.beliefs.posteriors import Correlated

_SCORES = np.linspace(-4.5, 4.5, 61)
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_TINY = 1e-300


def gradient_of_run(posterior: Correlated, rows: np.ndarray, count: int) -> np.ndarray:
    """For each row, the rise in the best chance that `count` trials of it are expected to bring.

    Each number of successes gives the row's score a new mean and variance, by quadrature.
    """
    from scipy.special import comb

    chance = posterior.link.probability
    mean = rows @ posterior.mean
    sd = np.sqrt(np.maximum(posterior.variances(rows), _TINY))
    scores = mean[:, None] + sd[:, None] * _SCORES
    wins = np.arange(count + 1)[:, None, None]
    likelihood = comb(count, wins) * chance(scores) ** wins * chance(-scores) ** (count - wins)
    joint = likelihood * _WEIGHTS
    chances = joint.sum(axis=-1) + _TINY
    shift = joint @ _SCORES / chances
    shrink = (joint @ _SCORES**2 / chances - shift**2).clip(1e-6, 1)
    best = posterior.best_after_steps(rows, shift / sd, (1 - shrink) / sd**2)
    failure = (chances * chance(-best)).sum(axis=0)
    return np.asarray(chance(-posterior.ranks(rows).max()) - failure)
