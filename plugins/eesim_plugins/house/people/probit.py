"""How a person with a band of comfort votes: an ordered probit.

They feel the temperature's distance above their neutral, plus noise. They want it cooler if that is
over half their band, and warmer if it is under minus half. A share of the noise is a *mood*, which
lasts a random time and is then drawn afresh.
"""

import numpy as np
from numpy.typing import ArrayLike

MOODS, _weights = np.polynomial.hermite_e.hermegauss(5)
MOOD_CHANCES = _weights / _weights.sum()
"""These five moods stand for all, in standard deviations."""


def vote_chances(warmth: ArrayLike, band: ArrayLike, noise: ArrayLike) -> np.ndarray:
    """Of cooler, no change and warmer, along a new first axis."""
    from scipy.special import ndtr

    half = np.divide(band, 2)
    cooler = ndtr((warmth - half) / noise)
    warmer = ndtr(-(warmth + half) / noise)
    return np.stack([cooler, (1 - cooler - warmer).clip(0), warmer])


def with_carelessness(chances: np.ndarray, careless: float) -> np.ndarray:
    return (1 - careless) * chances + careless / 3


def discomfort(warmth: ArrayLike, band: ArrayLike, noise: ArrayLike) -> np.ndarray:
    """The chance of wanting a change, as a multiple of that at the band's edge."""
    cooler, _, warmer = vote_chances(warmth, band, noise)
    at_edge = 1 - vote_chances(np.divide(band, 2), band, noise)[1]
    return np.asarray((cooler + warmer) / at_edge)
