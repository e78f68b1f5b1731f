"""Intervals and tests. Replications run along the first axis of every array.

Student's interval fails on a skewed measure, because a sample tends to lack the rare large values.
So each end of ours is Student's for the sample with one imagined replication added on that side.
That is how Gaffke's bound allows for what has not been seen, and where a measure has known limits,
the imagined replication is at them too. Otherwise its place follows from the sample.
docs/results/statistics.md has the coverage.
"""

from dataclasses import dataclass

import numpy as np

Limits = tuple[float, float] | None

LEVEL = 0.95
LEAST_REPLICATIONS = 8
_SLIGHT_TIE = 0.15
_LEAST_UNTIED = 20
"""If more than a slight share have one value, as with a mostly-zero measure, so many must not."""
_ROUNDING = 1e-12
"""Numbers that differ by less than this share of their size are equal."""

_TINY = 1e-200

_TAIL = 15
"""How many of the values furthest from the median it takes to judge a tail."""
_EXPONENTIAL_TAIL = 6.0
"""The furthest of 30 exponential values is about this many times as far out as the fifteenth."""
_MOST_TAIL_FACTOR = 6.0
_AMPLE = 30
"""With fewer untied values than this, the imagined one moves further out."""


@dataclass(frozen=True)
class Estimate:
    """The interval and the test are NaN where the replications cannot support them."""

    mean: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    """Of a true mean of zero. It is under 0.05 just where the interval leaves zero out."""


@dataclass(frozen=True)
class Paired:
    difference: Estimate
    above: np.ndarray
    """In how many replications the first was the greater."""
    below: np.ndarray


def estimate(
    samples: np.ndarray, limits: Limits = None, slack: np.ndarray | None = None
) -> Estimate:
    """Means with the 95% intervals that eesim prints, which hold on skewed measures.

    Args:
        samples: Independent ones, along the first axis. An interval needs at least 8.
        limits: The least and the most that one could be, if those are known.
        slack: Values that are this close are ties. By default, it allows for rounding.

    Example:
        >>> import numpy as np
        >>> found = eesim.estimate(np.arange(31.0))
        >>> float(found.mean), bool(found.low < 15 < found.high)
        (15.0, True)
    """
    from scipy.special import stdtr, stdtrit  # scipy.stats takes a second to load

    samples = np.asarray(samples)
    count = len(samples)
    missing = np.full(samples.shape[1:], np.nan)
    if count < 2:
        return Estimate(samples[0] if count else missing, missing, missing, missing, missing)
    # Along a contiguous last axis, a mean's last bits do not depend on what stands beside it.
    values = np.ascontiguousarray(np.moveaxis(samples, 0, -1), float)
    # From the first sample, so that equal samples have exactly their own mean, and no spread.
    shifted = values - values[..., :1]
    mean = values[..., 0] + shifted.mean(axis=-1)
    variance = shifted.var(axis=-1, ddof=1)
    se = np.sqrt(variance / count)
    if count < LEAST_REPLICATIONS:
        return Estimate(mean, se, missing, missing, missing)

    if slack is None:
        slack = _ROUNDING * np.abs(values).max(axis=-1)
    if limits is None or (values < limits[0]).any() or (values > limits[1]).any():
        limits = None
        distances = _imagined_distances(values, mean, slack)
    else:
        distances = np.stack([limits[0] - mean, limits[1] - mean])
    # The first entry of each of these is for the low end, and the second for the high one.
    means = mean + distances / (count + 1)
    squares = (count - 1) * variance + distances**2 * count / (count + 1)
    errors = np.sqrt(squares / count / (count + 1))
    margins = errors * stdtrit(count, (1 + LEVEL) / 2)
    scores = means / np.maximum(errors, _TINY)  # there is no error if all are at one limit
    p_value = np.minimum(2 * stdtr(count, -np.maximum(scores[0], -scores[1])), 1.0)
    least, most = limits or (-np.inf, np.inf)
    low = np.maximum(means[0] - margins[0], least)
    high = np.minimum(means[1] + margins[1], most)
    return Estimate(mean, se, low, high, p_value)


def _imagined_distances(values: np.ndarray, mean: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """From the mean to the imagined replication below, and to that above. NaN if too many tie."""
    count = values.shape[-1]
    ordered = np.sort(values, axis=-1)
    untied = count + 1 - _largest_tie(ordered, slack)
    enough = (untied > (1 - _SLIGHT_TIE) * count) | (untied > _LEAST_UNTIED)

    median = np.median(ordered, axis=-1)
    apart = np.sort(np.abs(values - median[..., None]), axis=-1)
    tail_start = np.where(enough, apart[..., -min(_TAIL, count // 2)], np.nan)
    extremes = np.stack([ordered[..., 0], ordered[..., -1]])
    tail_lengths = np.abs(extremes - median) / tail_start
    tail_factor = np.clip(tail_lengths / _EXPONENTIAL_TAIL, 1.0, _MOST_TAIL_FACTOR)
    few_factor = np.maximum(_AMPLE / untied, 1.0) ** 1.5
    # Where many values tie and few do not, the share that do not is uncertain both ways.
    tied_share = 1 - untied / count
    least = 2 * tied_share * np.minimum(_LEAST_UNTIED / untied, 1) * (extremes[1] - extremes[0])
    below, above = np.maximum(np.abs(extremes - mean), least) * tail_factor * few_factor
    return np.stack([-below, above])


def _largest_tie(ordered: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """How many have the commonest value."""
    places = np.arange(1, ordered.shape[-1])
    rises = np.diff(ordered, axis=-1) > np.asarray(slack)[..., None]
    tie_starts = np.maximum.accumulate(np.where(rises, places, 0), axis=-1)
    return np.asarray((places - tie_starts).max(axis=-1) + 1)


def paired(first: np.ndarray, second: np.ndarray, limits: Limits = None) -> Paired:
    """The mean of `first - second`, each within `limits`. A rounding error is a tie."""
    slack = _ROUNDING * np.maximum(np.abs(first), np.abs(second))
    differences = np.where(np.abs(first - second) <= slack, 0.0, first - second)
    widest = limits and (limits[0] - limits[1], limits[1] - limits[0])
    found = estimate(differences, widest, slack.max(axis=0, initial=0.0))
    return Paired(found, (differences > 0).sum(axis=0), (differences < 0).sum(axis=0))


def is_constant(first: np.ndarray, second: np.ndarray | float = 0.0) -> bool:
    """Whether `first - second` is the same, but for rounding, in two or more replications."""
    if len(first) < 2:
        return False
    slack = _ROUNDING * np.maximum(np.abs(first), np.abs(second)).max()
    return bool(_largest_tie(np.sort(first - second), slack) == len(first))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value of wins being as likely as losses. It says nothing of a mean."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction, over one family of tests."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]  # NaN is no test, and sorts last
    adjusted = np.full_like(p_values, np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1.0))
