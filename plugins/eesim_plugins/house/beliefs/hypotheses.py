"""What the `comfort` belief thinks possible before any answer.

Each hypothesis is a Gaussian over the weights of the curves. It says who the person is, whether
their wishes follow the time of day and week, whether they drift, and how noisily they answer. Sizes
are standard deviations of a curve's slope, in units of `slope_per_k`.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.daytime import within
from eesim_plugins.general.sharing import one_thread, read_only
from eesim_plugins.house.beliefs.covariances import Covariances
from eesim_plugins.house.beliefs.curves import (
    ASLEEP,
    BY_HOUR,
    BY_WEATHER,
    HOURS,
    KNOTS_K,
    OUTDOOR_C,
    SHAPE,
    WEEKEND,
    Curves,
)

_RANK = 160
"""Only this many directions among the weights are learned: those in which the doubt is greatest."""
_LIKE_THE_ROOM = 0.8
"""The share of people who are of their room's kind. The rest are anyone."""
_DAILY_SIZE = 0.7
_MONTHLY_DRIFT_SIZE = 0.4
_MONTH_H = 720
_USUAL_WEATHER_C = (10, 33)
_TREND_SD = 0.2
"""Beyond that weather, the doubt in how far the ideal moves with each degree outdoors."""
_INDOOR_C = 21 + np.array(sorted(np.arange(-11, 11.1, 0.25), key=abs))
"""From the middle outwards, so that an indifferent population is centred there."""


class _PersonType(NamedTuple):
    share: float
    """Among the strangers."""
    warmer_k: float
    """Than the population."""
    utility_scale: float
    """Multiplies the population's utilities."""
    ideal_sd_k: float
    """How far the ideal may stray from the population's way of following the weather."""
    shape_sd: float
    """How far the curve's shape may."""
    bumps_k: float = 0
    """The height of bumps that span a few degrees indoors and out, over `slope_per_k`."""


_USUAL = _PersonType(0, 0, 1, 0.5, 0.15)
_STRANGERS = (
    _PersonType(0.25, -4.5, 1, 1.0, 0.3),
    _PersonType(0.25, 4.5, 1, 1.0, 0.3),
    _PersonType(0.35, 0, 0, 0, 0.3, 1.4),  # owes nothing to the population
    _PersonType(0.15, 0, 4, 1.0, 3.0),
)
_KINDS = (_USUAL, *_STRANGERS)


class Doubts(eesim.Options):
    """The prior chance of each way in which a person may differ from the population."""

    stranger: float = Field(default=0.3, ge=0, le=1)
    """They like it much warmer or cooler, care much more, or have another shape of comfort."""
    daily: float = Field(default=0.25, ge=0, le=1)
    """What they like depends on the hour, on sleep or on the weekend."""
    drifting: float = Field(default=0.2, ge=0, le=1)
    """What they like changes over months. With 0, nothing is ever forgotten."""
    noisier: float = Field(default=0.2, ge=0, le=1)
    """Their answers are two or four times as noisy as the agent assumes."""


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Under hypothesis h the weights are `means[h] + basis @ z`, for a z of mean 0."""

    curves: Curves
    chances: np.ndarray
    """(H,)"""
    traits: np.ndarray
    """(H, 4): whether it holds each of the doubts to be true."""
    noise_factors: np.ndarray
    """(H,): how many times as noisy as assumed the answers are."""
    means: np.ndarray
    """(H, weights)"""
    basis: np.ndarray
    """(weights, R)"""
    covariances: Covariances
    """Of z. Each hour adds their `drift` to a drifting one's."""
    drifting: np.ndarray
    """(H,): 1 or 0."""
    rooms: np.ndarray
    """(kinds of person, H): the chance that its person shares a room with mostly that kind."""


def hypotheses(people: Sequence[eesim.Utility], doubts: Doubts, slope_per_k: float) -> Hypotheses:
    grid = _states_at(OUTDOOR_C, np.full(len(OUTDOOR_C), 12.0), _INDOOR_C)
    total = sum(_utilities(person, grid) for person in people)
    curves = Curves(_INDOOR_C[np.argmax(total, axis=1)])

    shifts_k = {person_type.warmer_k for person_type in _KINDS}
    samples = {warmer_k: _weights(people, curves, warmer_k).tobytes() for warmer_k in shifts_k}
    of_kinds = tuple(samples[person_type.warmer_k] for person_type in _KINDS)
    basis, means, matrices, drift = _gaussians(of_kinds, slope_per_k)

    shares = [
        1 - doubts.stranger,
        *(doubts.stranger * person_type.share for person_type in _STRANGERS),
    ]
    noises = {1: 1 - doubts.noisier, 2: doubts.noisier / 2, 4: doubts.noisier / 2}
    rows = []
    for kind, varies, drifts, factor in itertools.product(
        range(len(_KINDS)), (0, 1), (0, 1), noises
    ):
        chance = shares[kind] * (doubts.daily if varies else 1 - doubts.daily)
        chance *= (doubts.drifting if drifts else 1 - doubts.drifting) * noises[factor]
        if chance > 0:
            held = kind > 0, varies, drifts, factor > 1
            rows.append((chance, held, factor, kind, 2 * kind + varies, drifts))
    columns = (read_only(np.array(column)) for column in zip(*rows, strict=True))
    chances, traits, factors, kinds, which, drifting = columns
    means = read_only(means[kinds])
    covariances = Covariances.of(matrices, which, drift)
    alike = np.arange(len(_KINDS))[:, None] == kinds
    rooms = _LIKE_THE_ROOM * alike + (1 - _LIKE_THE_ROOM) * np.array(shares)[:, None]
    return Hypotheses(curves, chances, traits, factors, means, basis, covariances, drifting, rooms)


@lru_cache(maxsize=4)
def _gaussians(samples: tuple[bytes, ...], slope_per_k: float) -> tuple[np.ndarray, ...]:
    """The basis; each kind's mean; its covariances without and with a daily rhythm; the drift.

    `samples` holds the people's curves for each kind. They are the same in most runs of a study.
    """
    with one_thread():
        return tuple(map(read_only, _compute_gaussians(samples, slope_per_k)))


def _compute_gaussians(samples: tuple[bytes, ...], slope_per_k: float) -> tuple[np.ndarray, ...]:
    moments = [
        _moments(np.frombuffer(sample).reshape(-1, *SHAPE), person_type, slope_per_k)
        for sample, person_type in zip(samples, _KINDS, strict=True)
    ]
    daily = (_DAILY_SIZE * slope_per_k) ** 2 * np.kron(_time_covariance(), _curve_covariance(3))
    drift = (_MONTHLY_DRIFT_SIZE * slope_per_k) ** 2 * np.kron(
        _weather_correlation(10, 0.8), _curve_covariance(3)
    )
    basis, projection = _principal_basis(
        [moments[0][1], moments[1][1], moments[3][1], daily, drift]
    )
    daily, drift, *spreads = (
        projection @ c @ projection.T for c in (daily, drift, *(c for _, c in moments))
    )
    matrices = np.array([spread + varies * daily for spread in spreads for varies in (0, 1)])
    return basis, np.array([mean for mean, _ in moments]), matrices, drift / _MONTH_H


def _states_at(outdoor_c: np.ndarray, hour: np.ndarray, indoor_c: np.ndarray) -> eesim.States:
    """A row for each outdoor temperature and hour, on a weekday, awake, at the start of a run."""
    varying = {"outdoor_c": outdoor_c[:, None], "hour": hour[:, None], "indoor_c": indoor_c}
    return eesim.States(varying, time_h=0.0, day=180, weekday=2, home=1.0, awake=1.0)


def _utilities(person: eesim.Utility, states: eesim.States) -> np.ndarray:
    return eesim.checked(person, person(states), states.shape, "utilities")


def _weights(people: Sequence[eesim.Utility], curves: Curves, warmer_k: float) -> np.ndarray:
    """Each person's curves (people, *SHAPE). Those for times are differences from a mild noon."""
    mild = len(OUTDOOR_C) // 2 + 1
    row = np.arange(SHAPE[0])[:, None]
    outdoor_c = np.full(SHAPE[0], OUTDOOR_C[mild])
    hour = np.full(SHAPE[0], 12.0)
    outdoor_c[BY_WEATHER] = OUTDOOR_C
    hour[BY_HOUR] = HOURS
    indoor_c = curves.centre_c(outdoor_c)[:, None] + KNOTS_K - warmer_k
    states = _states_at(outdoor_c, hour, indoor_c).replace(
        awake=np.where(row == ASLEEP, 0.0, 1.0), weekday=np.where(row == WEEKEND, 5, 2)
    )
    weights = np.array([_utilities(person, states) for person in people])
    weights[:, BY_WEATHER.stop :] -= weights[:, mild, None]
    return weights


def _moments(
    sample: np.ndarray, person_type: _PersonType, slope_per_k: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of one kind of person's weights."""
    count = len(sample)
    flat = np.ones((SHAPE[1], SHAPE[1]))
    weights = person_type.utility_scale * sample.reshape(count, -1)
    slopes = person_type.utility_scale * np.gradient(sample, KNOTS_K, axis=-1).reshape(count, -1)
    apart = weights - weights.mean(axis=0)
    ideal_covariance = (
        person_type.ideal_sd_k**2 * _weather_correlation(7, 0) + _TREND_SD**2 * _trend_covariance()
    )
    shift = slopes.T @ slopes / count * np.kron(ideal_covariance, flat)
    shape = person_type.shape_sd**2 * np.kron(
        _weather_correlation(10, 0.7), (_curve_covariance(2) + _curve_covariance(6)) / 2
    )
    level = 5 * np.kron(
        _weather_correlation(10, 0.8), flat
    )  # no plan depends on it, but a value does
    bumps = person_type.bumps_k**2 * np.kron(
        _weather_correlation(6, 0.3), _squared_exponential(KNOTS_K, 2)
    )
    covariance = apart.T @ apart / count + shift + slope_per_k**2 * (shape + bumps + level)
    return weights.mean(axis=0), covariance


def _squared_exponential(points: np.ndarray, length: float) -> np.ndarray:
    return np.asarray(np.exp(-0.5 * ((points[:, None] - points) / length) ** 2))


def _curve_covariance(length_k: float) -> np.ndarray:
    """The covariance of a curve that is 0 at 0 K, and whose slope is a unit Gaussian process."""
    middles_k = (KNOTS_K[1:] + KNOTS_K[:-1]) / 2
    widths_k = np.diff(KNOTS_K)
    rise = ((KNOTS_K[:, None] > middles_k) - (middles_k < 0).astype(float)) * widths_k
    return np.asarray(rise @ _squared_exponential(middles_k, length_k) @ rise.T)


def _weather_correlation(length_k: float, shared: float) -> np.ndarray:
    """A correlation between the curves for the weather, of which some is common to all."""
    matrix = np.zeros((SHAPE[0], SHAPE[0]))
    matrix[BY_WEATHER, BY_WEATHER] = shared + (1 - shared) * _squared_exponential(
        OUTDOOR_C, length_k
    )
    return matrix


def _trend_covariance() -> np.ndarray:
    """The covariance of two independent trends: one in colder weather, and one in hotter."""
    beyond_k = np.zeros(SHAPE[0])
    beyond_k[BY_WEATHER] = OUTDOOR_C - OUTDOOR_C.clip(*_USUAL_WEATHER_C)
    return np.asarray(np.outer(beyond_k, beyond_k).clip(0))


def _time_covariance() -> np.ndarray:
    """Hours are alike if they are within about three of each other, or both at night."""
    matrix = np.zeros((SHAPE[0], SHAPE[0]))
    night = within(HOURS, (22, 7))
    turn = 2 * np.pi * (HOURS[:, None] - HOURS) / 24
    length = 2 * np.pi * 3 / 24
    matrix[BY_HOUR, BY_HOUR] = (np.exp((np.cos(turn) - 1) / length**2) + np.outer(night, night)) / 2
    matrix[ASLEEP, ASLEEP] = 0.3
    matrix[WEEKEND, WEEKEND] = 0.2
    return matrix


def _principal_basis(covariances: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A basis (weights, R) that serves them all, and the projection (R, weights) onto it.

    Knots far from comfort vary most and matter least, so they are scaled down first.
    """
    scale = np.tile((1 + np.abs(KNOTS_K)) ** 1.5, SHAPE[0])
    scaled = (each / np.outer(scale, scale) for each in covariances)
    vectors = np.linalg.eigh(sum(each / np.trace(each) for each in scaled))[1][:, -_RANK:]
    return vectors * scale[:, None], vectors.T / scale
