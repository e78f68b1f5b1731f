"""The values outside an instance that a class's code can reach, and so could change."""

import copy
import functools
import pickle
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from eesim.concepts.component import Component
from eesim.registry.packing import names_in

_PLAIN = (list, dict, set, np.ndarray, int, float, str, tuple, type(None))


class SharedState:
    """Class attributes, and the globals and default arguments of its methods, as they were.

    Putting them back is what a new process would do.
    """

    def __init__(self, cls: type[Component]) -> None:
        self._saved: dict[str, tuple[Any, str, Any, Any]] = {}
        self._caches: list[Any] = []
        self._seen: set[object] = set()
        for each in cls.__mro__:
            if issubclass(each, Component) and each.__module__.partition(".")[0] != "eesim":
                self._scan_class(each)

    def changed(self) -> list[str]:
        return [
            title
            for title, (owner, name, _, before) in self._saved.items()
            if _bytes(_get(owner, name)) != _bytes(before)
        ]

    def restore(self) -> None:
        for cache in self._caches:
            cache.cache_clear()
        for title in self.changed():
            owner, name, value, before = self._saved[title]
            _refill(value, copy.deepcopy(before))
            if isinstance(owner, MutableMapping):
                owner[name] = value
            else:
                setattr(owner, name, value)

    def _scan_class(self, cls: type) -> None:
        for name, value in vars(cls).items():
            if not name.startswith(("__", "model_", "_abc_")) or isinstance(value, FunctionType):
                self._scan(f"{cls.__name__}.{name}", cls, name, cls.__module__)

    def _scan(self, title: str, owner: Any, name: str, module: str) -> None:
        value = _get(owner, name)
        if isinstance(value, _PLAIN):
            with suppress(Exception):  # what cannot be copied cannot be put back
                _bytes(before := copy.deepcopy(value))
                self._saved[title] = owner, name, value, before
        if isinstance(value, functools._lru_cache_wrapper):
            self._caches.append(value)
        for function in _functions_in(value):
            if function not in self._seen and function.__module__ == module:
                self._seen.add(function)
                self._scan_function(function)

    def _scan_function(self, function: FunctionType) -> None:
        module, scope = function.__module__, function.__globals__
        for name in set(names_in(function.__code__)) & scope.keys():
            self._scan(name, scope, name, module)
        defaults = {str(k): value for k, value in enumerate(function.__defaults__ or ())}
        for name in (defaults := defaults | (function.__kwdefaults__ or {})):
            self._scan(f"default argument {name} of {function.__name__}", defaults, name, module)


def _functions_in(value: Any) -> Iterator[FunctionType]:
    inner = (getattr(value, name, None) for name in ("__wrapped__", "fget", "func"))
    yield from (each for each in (value, *inner) if isinstance(each, FunctionType))


def _get(owner: Any, name: str) -> Any:
    return (owner if isinstance(owner, MutableMapping) else vars(owner)).get(name)


def _bytes(value: Any) -> bytes:
    try:
        return pickle.dumps(copy.deepcopy(value))
    except Exception:  # it has come to hold something odd, so it has changed
        return b""


def _refill(value: Any, content: Any) -> None:
    if isinstance(value, dict | set):
        value.clear()
        value.update(content)
    elif isinstance(value, list):
        value[:] = content
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        value[...] = content
