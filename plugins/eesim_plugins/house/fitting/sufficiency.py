"""Refusing votes from which no population can be told."""

import numpy as np

import eesim
from eesim_plugins.house.people import probit
from eesim_plugins.house.votes.votes import REPLIES, Votes

_LEAST_PEOPLE = 8
_LEAST_EACH = 5
"""Votes from each of those people; and votes of each kind in all."""
_LEAST_VOTES = 150
_LEAST_SD_K = 0.5
_LEAST_SD_WITHIN_K = 0.25
_LEAST_SCORE = 3.0
"""Standard errors by which the votes must follow the temperature."""


def require_enough(votes: Votes) -> None:
    _, who, counts = np.unique(votes.person, return_inverse=True, return_counts=True)
    if (regulars := int((counts >= _LEAST_EACH).sum())) < _LEAST_PEOPLE:
        raise eesim.InputError(
            f"Too few people: a fit needs {_LEAST_PEOPLE} who each voted at least {_LEAST_EACH} "
            f"times, to tell how people differ from their noise. The file has {regulars}."
        )
    if len(votes) < _LEAST_VOTES:
        raise eesim.InputError(
            f"Too few votes: a fit needs {_LEAST_VOTES}, and the file has {len(votes)}."
        )

    def within_people(values: np.ndarray) -> np.ndarray:
        return np.asarray(values - (np.bincount(who, values) / counts)[who])

    warmer_k = within_people(votes.indoor_c)
    if votes.indoor_c.std() < _LEAST_SD_K or warmer_k.std() < _LEAST_SD_WITHIN_K:
        raise eesim.InputError(
            f"The indoor temperature hardly varies: its sd is {votes.indoor_c.std():.2f} K, and "
            f"{warmer_k.std():.2f} K within a person. To show a band's width in degrees, a fit "
            f"needs {_LEAST_SD_K:g} and {_LEAST_SD_WITHIN_K:g} K."
        )
    for reply, count in zip(REPLIES, np.bincount(votes.vote, minlength=3), strict=True):
        if count < _LEAST_EACH:
            raise eesim.InputError(
                f"Too few votes for '{reply}': a fit needs {_LEAST_EACH} of each kind, to place "
                f"both edges of the band. The file has {count}."
            )
    _require_trend(warmer_k * within_people(probit.SAME - votes.vote))


def _require_trend(products: np.ndarray) -> None:
    """`products` are positive where a person is warmer than usual, and wants it cooler."""
    score = products.sum() / max(np.sqrt(products @ products), 1e-12)
    if score < -_LEAST_SCORE:
        raise eesim.InputError(
            "The votes run the wrong way: the warmer it is, the more people want it warmer. Check "
            "--scale. 'Warm' is a sensation, and 'warmer' is the opposite wish."
        )
    if score < _LEAST_SCORE:
        raise eesim.InputError(
            "People's votes do not clearly follow the indoor temperature, so no band can be "
            "fitted. Check the columns, or gather more votes over a wider range of temperatures."
        )
