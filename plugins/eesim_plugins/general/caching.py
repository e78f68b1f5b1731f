"""A cache that belongs to one instance."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class Cached(Generic[Result]):
    """`lru_cache` round a bound method. Unlike that, it can be pickled, and is then empty."""

    def __init__(self, method: Callable[..., Result], size: int) -> None:
        self._method = method
        self._size = size
        self._cached = lru_cache(size)(method)

    def __call__(self, *arguments: Any) -> Result:
        return self._cached(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cached, (self._method, self._size)
