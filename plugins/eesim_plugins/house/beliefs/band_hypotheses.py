"""Whom the `comfort` belief thinks possible, among people with a band.

Each of H people has a neutral, a band and a noise. Each may have any of K kinds of mood.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import eesim
from eesim_plugins.general.sharing import Keyed, read_only
from eesim_plugins.house.beliefs.hypotheses import Doubts
from eesim_plugins.house.people import probit
from eesim_plugins.house.people.voters import Band

LEARNED = ("preferred_c", "band_k", "noise_k")

_USUAL = 1536
_NOISIER = 512
_STRANGERS_SDS = np.array([3.0, 0.8, 0.8])
"""Of their neutral, log band and log noise, besides twice the population's variance."""
_OTHER_MOODS = ((0.4, 48.0), (0.8, 1.5))
"""Their shares and hours: one that lasts days, and a strong one that soon passes."""
_ALONE = 0.15
"""The share of strangers who are in a room of usual people."""
_ROOM_SCORES = np.linspace(-1.8, 1.8, 7)
_STEP_K = 0.25
_TABLED_C = np.arange(-5, 55 + _STEP_K, _STEP_K)


@dataclass(frozen=True, eq=False)
class BandHypotheses:
    people: np.ndarray
    """(3, H): their neutrals, bands and noises."""
    moods: np.ndarray
    """(2, K): each kind's share of the noise's variance, and its hours."""
    chances: np.ndarray
    """(K, H)"""
    strangers: slice
    noisier: slice

    def __deepcopy__(self, memo: Any) -> "BandHypotheses":
        return self

    def discomfort(self, indoor_c: np.ndarray) -> np.ndarray:
        """Each person's, along a new last axis."""
        return _between(_discomfort_table(self), *_rows(indoor_c))

    def mean_discomfort(self, indoor_c: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For weights (H, columns): (*indoor_c.shape, columns). Only the rows in use are summed."""
        below, share = _rows(indoor_c)
        rows = np.unique([below, below + (share[..., 0] > 0)])
        means = np.zeros((len(_TABLED_C), weights.shape[1]))
        means[rows] = _some_rows(self, rows.tobytes()) @ weights
        return _between(means, below, share)


@lru_cache(maxsize=1)
def vote_chances(hypotheses: BandHypotheses, indoor_c: float, careless: float) -> np.ndarray:
    """(3, K, M, H). Kept, as one vote is often previewed twice and then learned."""
    from eesim_plugins.house.people.likelihood import chances_in_each_mood

    chances = chances_in_each_mood(indoor_c, hypotheses.people, hypotheses.moods[0], careless)
    return read_only(chances)


@lru_cache(maxsize=4)
def kinds_of_room(hypotheses: BandHypotheses) -> np.ndarray:
    """(G, H): the chance of each kind, for each person. The first holds the usual people.

    Most strangers have company. A room of them has a neutral and a band of its own, and those take
    half of the strangers' variance.
    """
    neutral_c, band_k, _ = hypotheses.people[:, hypotheses.strangers]
    by_neutral, by_band = (
        _rooms_along((each - each.mean()) / each.std()) for each in (neutral_c, np.log(band_k))
    )
    unlike = (by_neutral[:, None] * by_band).reshape(-1, len(neutral_c))
    rooms = np.zeros((1 + len(unlike), hypotheses.people.shape[1]))
    rooms[1:, hypotheses.strangers] = (1 - _ALONE) * unlike
    rooms[0] = 1 - rooms.sum(axis=0)
    return rooms


def _rooms_along(scores: np.ndarray) -> np.ndarray:
    """Given a person's standard score, their room's has half that as its mean, and an sd of 0.5."""
    weights = np.exp(-2 * (_ROOM_SCORES[:, None] - scores / 2) ** 2)
    return np.asarray(weights / weights.sum(axis=0))


def _rows(indoor_c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table's row below each temperature, and the next row's share."""
    position = np.clip((indoor_c - _TABLED_C[0]) / _STEP_K, 0, len(_TABLED_C) - 1)
    below = np.minimum(position.astype(np.int64), len(_TABLED_C) - 2)
    return below, (position - below)[..., None]


def _between(table: np.ndarray, below: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.asarray((1 - share) * table[below] + share * table[below + 1])


@lru_cache(maxsize=4)
def _some_rows(hypotheses: BandHypotheses, rows: bytes) -> np.ndarray:
    """A planner asks for the same ones again and again."""
    return np.asarray(_discomfort_table(hypotheses)[np.frombuffer(rows, np.int64)])


@lru_cache(maxsize=4)
def _discomfort_table(hypotheses: BandHypotheses) -> np.ndarray:
    neutral_c, band_k, noise_k = hypotheses.people
    return probit.discomfort(_TABLED_C[:, None] - neutral_c, band_k, noise_k)


def band_hypotheses(population: eesim.Population, doubts: Doubts) -> BandHypotheses:
    typical = population.utility
    assert isinstance(typical, Band)
    values = _values(Keyed(repr(population.ranges), population))
    usual = np.array([np.full(_USUAL, values.get(n, getattr(typical, n))) for n in LEARNED])
    chances = doubts.stranger, doubts.noisier, doubts.daily
    return _hypotheses(usual.tobytes(), (typical.mood_share, typical.mood_h), *chances)


@lru_cache(maxsize=4)
def _values(population: Keyed[eesim.Population]) -> dict[str, np.ndarray]:
    return population.value.values(_USUAL)


@lru_cache(maxsize=4)
def _hypotheses(
    people: bytes, mood: tuple[float, float], stranger: float, noisier: float, daily: float
) -> BandHypotheses:
    """The runs of a study share these, and with them the table of their discomfort."""
    usual = np.frombuffer(people).reshape(3, -1)
    louder = usual[:, :: _USUAL // _NOISIER].copy()
    louder[2] *= np.resize([2, 4], _NOISIER)
    groups = usual, _strangers(usual), louder
    shares = (1 - stranger) * (1 - noisier), stranger, (1 - stranger) * noisier
    of_people = [np.full(g.shape[1], s / g.shape[1]) for g, s in zip(groups, shares, strict=True)]
    of_moods = [1 - daily, daily / 2, daily / 2]
    return BandHypotheses(
        people=np.hstack(groups),
        moods=np.array([mood, *_OTHER_MOODS]).T.copy(),
        chances=np.outer(of_moods, np.concatenate(of_people)),
        strangers=slice(_USUAL, 2 * _USUAL),
        noisier=slice(2 * _USUAL, None),
    )


def _strangers(usual: np.ndarray) -> np.ndarray:
    scores = np.vstack([usual[:1], np.log(usual[1:])]).T
    mean = scores.mean(axis=0)
    half = np.random.default_rng(0).standard_normal((_USUAL // 2, 3))
    unlike = np.concatenate([half, -half[::-1]])  # mirrored, as the population's people are
    wider = (mean + np.sqrt(2) * (scores - mean) + _STRANGERS_SDS * unlike).T
    return np.vstack([wider[:1], np.exp(wider[1:])])
