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
        log_meant = np.log1p(-careless) + careful.log_chance
    log_chance = np.logaddexp(log_meant, np.log(careless / (len(cuts) + 1)))
    meant = np.exp(log_meant - log_chance)
    beta = meant * (careful.beta - (1 - meant) * careful.alpha**2)
    return MomentUpdate(meant * careful.alpha, beta, log_chance)


@cache
def normal_nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Numeric answers that stand for all: Gauss-Hermite nodes of a unit normal, and their odds."""
    nodes, rule = np.polynomial.hermite_e.hermegauss(min(count, MOST_NODES))
    return nodes, rule / rule.sum()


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
    odds, apart = share / (1 - share), near.alpha - far.alpha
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
