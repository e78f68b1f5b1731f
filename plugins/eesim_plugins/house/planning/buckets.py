"""Sharing a continuous temperature among buckets, so that its mean is kept."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

import eesim

_USUAL_C = (5.0, 45.0)
_USUAL_K = 2.0
_LIVABLE_C = (5.0, 40.0)
_FINE_K = 0.5
_MOST_BUCKETS = 500

_Celsius = Annotated[float, Field(ge=-300, le=300)]


class FineBuckets(eesim.Options):
    """Narrower indoor buckets, in the range where people's comfort is decided."""

    low_c: _Celsius = 14.0
    """The lowest centre."""
    high_c: _Celsius = 30.0
    """No centre is higher."""
    bucket_k: float = Field(default=1.0, ge=0.001)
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

    horizon_h: float = Field(default=24.0, gt=0, le=1_000_000)
    """How far ahead the planner looks."""
    stage_minutes: float = Field(default=60.0, ge=0, le=1440)
    """Shorter steps are planned for in stages of about this length. With 0, each is a stage."""
    replan_h: float | None = Field(default=None, ge=0, le=1_000_000)
    """The longest that a plan is kept. Unset: 6 with joined steps or setpoints, and else 0."""
    bucket_k: float | None = Field(default=None, ge=0.001, le=300)
    """The width of a bucket, indoors and out. Unset: 2 K, but 0.5 K indoors from 5 to 40 C."""
    low_c: _Celsius | None = None
    """The grid's lower edge. Unset: 5 C, or lower to cover the climate and the first state."""
    high_c: _Celsius | None = None
    """The grid's upper edge. Unset: 45 C, or higher to cover the same."""
    indoor: FineBuckets | None = None
    """Finer buckets of your own, for part of the indoor range."""

    @property
    def width_k(self) -> float:
        """Of an outdoor bucket."""
        return self.bucket_k or _USUAL_K

    def centres(self, coldest_c: float, hottest_c: float) -> np.ndarray:
        """The outdoor buckets' centres, given the temperatures that unset edges must cover."""
        low = self.low_c
        high = self.high_c
        if low is None:
            low = _USUAL_C[0] - self.width_k * max(0, self._count(_USUAL_C[0] - coldest_c))
        count = self._count((max(_USUAL_C[1], hottest_c) if high is None else high) - low)
        _require_count("planning", count)
        return low + self.width_k * (np.arange(count) + 0.5)

    def indoor_centres(self, outdoor_c: np.ndarray) -> np.ndarray:
        """A plan can aim only at one of these, so by default they are close together."""
        if self.indoor is not None:
            return self.indoor.within(outdoor_c)
        if self.bucket_k is not None:
            return outdoor_c
        low_c = max(_LIVABLE_C[0], float(outdoor_c[0]) - self.width_k / 2)
        high_c = min(_LIVABLE_C[1], float(outdoor_c[-1]) + self.width_k / 2)
        if high_c - low_c < _FINE_K:
            return outdoor_c
        return FineBuckets(low_c=low_c, high_c=high_c, bucket_k=_FINE_K).within(outdoor_c)

    def least_shape(self) -> tuple[int, int]:
        """How many outdoor and indoor buckets there are, before the climate widens the grid."""
        # An edge that is set beyond the usual range leaves the other to the climate.
        coldest_c = _USUAL_C[0] if self.high_c is None else self.high_c - 2 * self.width_k
        hottest_c = _USUAL_C[1] if self.low_c is None else self.low_c + 2 * self.width_k
        outdoor_c = self.centres(coldest_c, hottest_c)
        return len(outdoor_c), len(self.indoor_centres(outdoor_c))

    def _count(self, kelvin: float) -> int:
        return math.ceil(round(kelvin / self.width_k, 9))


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


def read_at(tables: np.ndarray, centres: np.ndarray, shifts_k: np.ndarray) -> np.ndarray:
    """Tables (stages, outdoor, indoor, ...), read so much above the indoor centres, by stage."""
    lower, share = split(centres + shifts_k[:, None], centres)
    stages = np.arange(len(shifts_k))[:, None]
    below = tables[stages, :, lower]
    share = share.reshape(share.shape + (1,) * (tables.ndim - 2))
    return np.ascontiguousarray(
        (below + share * (tables[stages, :, lower + 1] - below)).swapaxes(1, 2)
    )
