"""How a person with a band of comfort votes: an ordered probit.

They feel the temperature's distance above their neutral, plus noise. They want it cooler if that is
over half their band, and warmer if it is under minus half. A share of the noise is a *mood*, which
lasts a random time and is then drawn afresh.
"""

from typing import Any

import numpy as np

COOLER, SAME, WARMER = range(3)

MOODS, _weights = np.polynomial.hermite_e.hermegauss(5)
MOOD_CHANCES = _weights / _weights.sum()
"""These five moods stand for all, in standard deviations."""


def vote_chances(warmth: Any, band: Any, noise: Any) -> np.ndarray:
    """Of cooler, no change and warmer, along a new first axis."""
    from scipy.special import ndtr

    half = np.divide(band, 2)
    cooler = ndtr((warmth - half) / noise)
    warmer = ndtr(-(warmth + half) / noise)
    return np.stack([cooler, (1 - cooler - warmer).clip(0), warmer])


def cast(warmth: Any, band: Any, noise: Any, mood_share: float, mood: Any, luck: Any) -> np.ndarray:
    """Votes, given a mood and each vote's own luck, in standard deviations."""
    felt = warmth + noise * (np.sqrt(mood_share) * mood + np.sqrt(1 - mood_share) * luck)
    return np.where(np.abs(felt) <= band / 2, SAME, np.where(felt > 0, COOLER, WARMER))


def with_carelessness(chances: np.ndarray, careless: float) -> np.ndarray:
    return np.asarray((1 - careless) * chances + careless / 3)


def discomfort(warmth: Any, band: Any, noise: Any) -> np.ndarray:
    """The chance of wanting a change, as a multiple of that at the band's edge."""
    cooler, _, warmer = vote_chances(warmth, band, noise)
    at_edge = 1 - vote_chances(np.divide(band, 2), band, noise)[1]
    return np.asarray((cooler + warmer) / at_edge)
