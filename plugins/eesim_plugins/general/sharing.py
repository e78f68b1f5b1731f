"""Keeping results that several runs have in common, such as the agents of one replication.

It is only for pure functions of eesim's own. A plugin's methods are called anew in every run.
"""

import pickle
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

import eesim

Result = TypeVar("Result")

_DRAWS_KEPT = 2
"""Runs come in the order of their replications, so few are needed at once."""


@dataclass(frozen=True)
class Keyed(Generic[Result]):
    """An argument that `lru_cache` tells from others by `key` alone."""

    key: Hashable
    value: Result = field(compare=False)


def shared_draw(draw: Callable[..., Result]) -> Callable[..., Result]:
    """Caches `draw(rng, *arguments)` by the generator's state, and moves that on as it would."""

    @lru_cache(_DRAWS_KEPT)
    def with_state(rng: Keyed[np.random.Generator], *arguments: Hashable) -> tuple[Result, Any]:
        return draw(rng.value, *arguments), rng.value.bit_generator.state

    def shared(rng: np.random.Generator, *arguments: Hashable) -> Result:
        before = Keyed(pickle.dumps(rng.bit_generator.state), rng)
        result, rng.bit_generator.state = with_state(before, *arguments)
        return result

    return shared


def kept_with_series(derive: Callable[..., Result]) -> Callable[..., Result]:
    """Keeps the latest `derive(series, *arguments)` for as long as that `Series` is in use.

    A `Series` cannot change, so this is safe for one from a plugin too.
    """
    kept: WeakKeyDictionary[eesim.Series, tuple[object, Result]] = WeakKeyDictionary()

    def shared(series: eesim.Series, *arguments: object) -> Result:
        latest = kept.get(series)
        if latest is None or latest[0] != arguments:
            latest = kept[series] = arguments, derive(series, *arguments)
        return latest[1]

    return shared


def read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


def one_thread() -> AbstractContextManager[Any]:
    """For NumPy's BLAS. Otherwise a result's last bits would depend on who worked it out."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
