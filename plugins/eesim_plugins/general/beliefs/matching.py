"""What one answer does to a Gaussian belief, whether it is a number or a category."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from eesim_plugins.general.beliefs.links import LINKS
from eesim_plugins.general.beliefs.steps import moment_step

_PROBIT = LINKS["probit"]
MOST_NODES = 64


class MomentUpdate(NamedTuple):
    """Whatever has the covariance C with the noisy sum gains alpha C, and loses beta C^2."""

    alpha: np.ndarray
    beta: np.ndarray
    log_chance: np.ndarray
    """Of the answer; for a number, its log density less a constant."""


def moment_update(
    mean: np.ndarray,
    variance: np.ndarray,
    value: np.ndarray | float,
    cuts: Sequence[float],
    careless: float = 0.0,
) -> MomentUpdate:
    """`mean` and `variance` are the noisy sum's, before the answer. They broadcast.

    After a category the belief is no longer Gaussian, and this matches its mean and variance.
    If the category may be a careless one, a surprise can widen the belief: beta is then negative.
    """
    if not cuts:
        alpha = (value - mean) / variance
        return MomentUpdate(alpha, 1 / variance, -0.5 * (alpha * (value - mean) + np.log(variance)))
    careful = _between(mean, variance, int(value), cuts)
    if not careless:
        return careful
    with np.errstate(divide="ignore"):
        log_careful = np.log1p(-careless) + careful.log_chance
    log_chance = np.logaddexp(log_careful, np.log(careless / (len(cuts) + 1)))
    p_careful = np.exp(log_careful - log_chance)
    beta = p_careful * (careful.beta - (1 - p_careful) * careful.alpha**2)
    return MomentUpdate(p_careful * careful.alpha, beta, log_chance)


def category_previews(
    mean: np.ndarray, variance: np.ndarray, cuts: Sequence[float], careless: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For one noisy sum: each category, its probability, and the alpha that it would bring."""
    answers = np.arange(len(cuts) + 1.0)
    updates = [moment_update(mean, variance, each, cuts, careless) for each in answers]
    alphas, _, log_chances = np.array(updates).T
    return answers, np.exp(log_chances), alphas


@cache
def normal_nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Hermite nodes of a unit normal, and their weights, which sum to 1."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(min(count, MOST_NODES))
    return nodes, weights / weights.sum()


def _between(
    mean: np.ndarray, variance: np.ndarray, category: int, cuts: Sequence[float]
) -> MomentUpdate:
    sd = np.sqrt(variance)
    if category == 0:
        return _beyond(cuts[0], -1.0, mean, sd)
    if category == len(cuts):
        return _beyond(cuts[-1], 1.0, mean, sd)
    # Between two cuts is beyond the nearer and not beyond the farther. Looking away from the mean
    # keeps the two chances from rounding to the same number.
    low, high = cuts[category - 1 : category + 1]
    up = mean < (low + high) / 2
    side = np.where(up, 1.0, -1.0)
    near = _beyond(np.where(up, low, high), side, mean, sd)
    far = _beyond(np.where(up, high, low), side, mean, sd)
    share = np.minimum(np.exp(far.log_chance - near.log_chance), 1 - 1e-12)
    odds = share / (1 - share)
    apart = near.alpha - far.alpha
    beta = near.beta + odds * (near.beta - far.beta + apart**2 / (1 - share))
    return MomentUpdate(
        near.alpha + odds * apart, beta.clip(0, 1 / variance), near.log_chance + np.log1p(-share)
    )


def _beyond(
    cut: np.ndarray | float, side: np.ndarray | float, mean: np.ndarray, sd: np.ndarray
) -> MomentUpdate:
    """The sum lay above the cut for a side of 1, and below it for -1: a probit's outcome."""
    score = np.asarray((mean - cut) / sd)
    alpha, beta = moment_step(_PROBIT, score, np.zeros(()), side)
    return MomentUpdate(alpha / sd, beta / sd**2, _PROBIT.log_probability(side * score))
