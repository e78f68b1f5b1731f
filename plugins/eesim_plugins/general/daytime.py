"""A stretch of each day, as an option."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

_Hour = Annotated[float, Field(ge=0, le=24)]


def _not_empty(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] == span[1] or span == (24, 0):
        raise ValueError("Its two hours must differ. For the whole day, give [0, 24].")
    return span


Span = Annotated[tuple[_Hour, _Hour], AfterValidator(_not_empty)]
"""From the first hour until just before the second. [22, 7] runs through midnight."""


def within(hour: Any, span: tuple[float, float]) -> np.ndarray:
    start, end = span
    after = hour >= start
    before = hour < end
    return np.asarray(after & before if start < end else after | before)
