"""Intervals and tests. Replications run along the first axis of every array."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit  # scipy.stats takes a second to load

LEVEL = 0.95
_ROUNDING = 1e-12
"""Numbers that differ by less than this share of their size are equal."""


@dataclass(frozen=True)
class Estimate:
    """A mean with its standard error and Student's interval. One replication gives only a mean."""

    mean: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Paired:
    difference: Estimate
    above: np.ndarray
    """In how many replications the first was the greater."""
    below: np.ndarray
    p_value: np.ndarray


def estimate(samples: np.ndarray) -> Estimate:
    count, missing = len(samples), np.full(samples.shape[1:], np.nan)
    if count < 2:
        return Estimate(samples[0] if count else missing, missing, missing, missing)
    # From the first sample, so that equal samples have exactly their own mean, and no spread.
    shifted = samples - samples[0]
    mean, se = samples[0] + shifted.mean(axis=0), shifted.std(axis=0, ddof=1) / count**0.5
    half = se * stdtrit(count - 1, (1 + LEVEL) / 2)
    return Estimate(mean, se, mean - half, mean + half)


def paired(first: np.ndarray, second: np.ndarray) -> Paired:
    """The paired t-test of `first - second`, for arrays of shape (replications, comparisons).

    A difference that is the same every time has no t. It gets the sign test, so that two equal
    differences do not pass for certainty.
    """
    slack = _ROUNDING * np.maximum(np.abs(first), np.abs(second))
    differences = np.where(np.abs(first - second) <= slack, 0.0, first - second)
    count, p_value = len(differences), np.full(first.shape[1], np.nan)
    if count > 1:
        varies = np.ptp(differences, axis=0) > slack.max(axis=0)
        p_value[:] = np.where(differences.all(axis=0), 2 * 0.5**count, 1.0)
        if varies.any():
            found = estimate(differences[:, varies])
            p_value[varies] = 2 * stdtr(count - 1, -np.abs(found.mean / found.se))
    above, below = (differences > 0).sum(axis=0), (differences < 0).sum(axis=0)
    return Paired(estimate(differences), above, below, p_value)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction, over one family of tests."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]  # NaN is no test, and sorts last
    adjusted = np.full_like(p_values, np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1.0))
