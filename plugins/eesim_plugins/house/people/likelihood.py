"""The probit's chances for many people at once, compiled: for one vote, and for runs of them."""

import math

import numpy as np
from scipy.special import ndtr

from eesim_plugins.general.compiling import FLOAT, array, inlined, kernel
from eesim_plugins.house.people.probit import MOOD_CHANCES, MOODS

_REACH = 8
_PER_SD = 256
_NORMAL = ndtr(np.arange(-_REACH * _PER_SD, _REACH * _PER_SD + 2) / _PER_SD)
"""Read between its entries, this is within 5e-7 of the normal distribution, and much quicker."""
_TINY = 1e-250


@inlined
def _below(z: float) -> float:
    position = (min(max(z, -_REACH), _REACH) + _REACH) * _PER_SD
    entry = np.uint64(position)
    low = _NORMAL[entry]
    return float(low + (position - entry) * (_NORMAL[entry + np.uint64(1)] - low))


@kernel(FLOAT, array(2), array(1), FLOAT)
def chances_in_each_mood(
    indoor_c: float, people: np.ndarray, mood_shares: np.ndarray, careless: float
) -> np.ndarray:
    """(votes, shares, moods, H), for the neutrals, bands and noises (3, H) of some people."""
    chances = np.empty((3, len(mood_shares), len(MOODS), people.shape[1]))
    warmth = (indoor_c - people[0]) / people[2]
    half_band = people[1] / 2 / people[2]
    for kind, share in enumerate(mood_shares):
        sharpness = 1 / math.sqrt(1 - share)
        for mood in range(len(MOODS)):
            for person in range(people.shape[1]):
                felt = warmth[person] + math.sqrt(share) * MOODS[mood]
                cooler = _below(sharpness * (felt - half_band[person]))
                warmer = _below(sharpness * (-felt - half_band[person]))
                for vote, chance in enumerate((cooler, 1 - cooler - warmer, warmer)):
                    chances[vote, kind, mood, person] = (1 - careless) * chance + careless / 3
    return chances


@inlined
def _log_likelihood(
    indoor_c: np.ndarray,
    votes: np.ndarray,
    kept: np.ndarray,
    person: np.ndarray,
    mood_share: float,
    careless: float,
) -> float:
    noise_k = math.exp(person[2]) * math.sqrt(1 - mood_share)
    half_band = math.exp(person[1]) / 2 / noise_k
    mood_size = math.sqrt(mood_share / (1 - mood_share))
    joint = MOOD_CHANCES.copy()  # of the votes so far, and each mood
    total = 1.0
    taken_out = 0.0
    for row in range(len(votes)):
        warmth = (indoor_c[row] - person[0]) / noise_k
        fresh = (1 - kept[row]) * total
        total = 0.0
        for mood in range(len(MOODS)):
            felt = warmth + mood_size * MOODS[mood]
            if votes[row] == 1:
                chance = _below(half_band - felt) - _below(-half_band - felt)
            else:
                chance = _below((1 - votes[row]) * felt - half_band)
            before = kept[row] * joint[mood] + fresh * MOOD_CHANCES[mood]
            joint[mood] = before * ((1 - careless) * chance + careless / 3)
            total += joint[mood]
        if total < _TINY:
            taken_out += math.log(total)
            joint /= total
            total = 1.0
    return taken_out + math.log(total)


@kernel(array(1), array(1, "int64"), array(1), array(1, "int64"), array(3), FLOAT, FLOAT)
def log_likelihoods(
    indoor_c: np.ndarray,
    votes: np.ndarray,
    kept: np.ndarray,
    starts: np.ndarray,
    guesses: np.ndarray,
    mood_share: float,
    careless: float,
) -> np.ndarray:
    """For each person, and each guess at them: (P, G).

    Person p's votes are rows `starts[p]` to `starts[p + 1]`. `kept` is the chance that the mood of
    the vote before still holds. `guesses` (P, G, 3) has a neutral, a log band and a log noise.
    """
    logs = np.empty(guesses.shape[:2])
    for person in range(len(guesses)):
        own = slice(starts[person], starts[person + 1])
        for index, guess in enumerate(guesses[person]):
            logs[person, index] = _log_likelihood(
                indoor_c[own], votes[own], kept[own], guess, mood_share, careless
            )
    return logs
