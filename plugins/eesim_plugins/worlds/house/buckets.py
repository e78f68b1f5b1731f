"""Sharing a continuous temperature among buckets, so that its mean is kept."""

import math

import numpy as np
from pydantic import Field

import eesim

_USUAL_C = (5.0, 45.0)
_MOST_BUCKETS = 500


class FineBuckets(eesim.Options):
    """Narrower indoor buckets, in the range where people's comfort is decided."""

    low_c: float = 14.0
    """The lowest centre."""
    high_c: float = 30.0
    """No centre is higher."""
    bucket_k: float = Field(default=1.0, gt=0)
    """The distance between centres."""

    def within(self, coarse: np.ndarray) -> np.ndarray:
        """These centres, and the coarse ones that are clear of them."""
        count = math.floor(round((self.high_c - self.low_c) / self.bucket_k, 9)) + 1
        _require_count("planning.indoor", count)
        fine = self.low_c + self.bucket_k * np.arange(count)
        clear = (coarse <= fine[0] - self.bucket_k) | (coarse >= fine[-1] + self.bucket_k)
        return np.sort(np.append(coarse[clear], fine))


class Planning(eesim.Options):
    """How far the agent looks ahead, and the temperature buckets that it plans on."""

    horizon_h: float = Field(default=24.0, gt=0)
    """How far ahead the planner looks."""
    bucket_k: float = Field(default=2.0, gt=0)
    """The width of a bucket, indoors and out."""
    low_c: float | None = None
    """The grid's lower edge. Unset: 5 C, or lower to cover the climate and the first state."""
    high_c: float | None = None
    """The grid's upper edge. Unset: 45 C, or higher to cover the same."""
    indoor: FineBuckets | None = None
    """Finer buckets for part of the indoor range."""

    def centres(self, coldest_c: float, hottest_c: float) -> np.ndarray:
        """The buckets' centres, given the temperatures that unset edges must cover."""
        low, high = self.low_c, self.high_c
        if low is None:
            low = _USUAL_C[0] - self.bucket_k * max(0, self._count(_USUAL_C[0] - coldest_c))
        count = self._count((max(_USUAL_C[1], hottest_c) if high is None else high) - low)
        _require_count("planning", count)
        return low + self.bucket_k * (np.arange(count) + 0.5)

    def _count(self, kelvin: float) -> int:
        return math.ceil(round(kelvin / self.bucket_k, 9))


def _require_count(key: str, count: int) -> None:
    if not 2 <= count <= _MOST_BUCKETS:
        raise eesim.InputError(
            f"{key} must have from 2 to {_MOST_BUCKETS} buckets, not {max(count, 0)}. "
            "Check its low_c, high_c and bucket_k."
        )


def split(temperatures: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre below each temperature, and the share that goes to the next one up.

    Beyond the grid, all of it goes to the edge bucket.
    """
    position = np.interp(temperatures, centres, np.arange(len(centres)))
    lower = np.minimum(position.astype(np.uint32), len(centres) - 2)
    return lower, position - lower
