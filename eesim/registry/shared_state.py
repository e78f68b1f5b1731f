"""The values outside an instance that a plugin's code can reach, and putting them back.

They are the variables of its modules, the attributes of its classes, its functions' defaults and
closures, and all that those hold. Containers and the plugin's own objects are mended in place. Any
other object, such as a random generator or a frame, is replaced by a copy from its pickle.
"""

import ast
import copyreg
import functools
import gc
import io
import itertools
import pickle
import random
import sys
import warnings
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Enum
from types import (
    BuiltinMethodType,
    FunctionType,
    GeneratorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from eesim.errors import InputError
from eesim.registry import containers
from eesim.registry.containers import Container, names_in

_IMMUTABLE = {type(None), bool, int, float, complex, str, bytes, range}
_METHODS = (MethodType, BuiltinMethodType, MethodWrapperType)
_GLOBAL_GENERATORS = (np.random.mtrand._rand, random.random.__self__)  # type: ignore[attr-defined]

Held = tuple[str, Any]
"""A value, and what to call it."""


class SharedState:
    """As it was when this was made. Putting it back is what a new process would do."""

    def __init__(self, classes: Collection[type], packages: Collection[str]) -> None:
        """`packages` are the top-level names of the plugins' code."""
        self._packages = set(packages) - {"__main__"}
        modules = [(n, m) for n, m in list(sys.modules.items()) if _top(n) in self._packages]
        self._roots: list[Held] = [*modules, *((cls.__name__, cls) for cls in classes)]
        self._classes = set(classes)
        self._save()

    def changed(self) -> list[str]:
        names = [name for name, array, saved in self._arrays if not _same_array(array, saved)]
        names += [name for name, value, saved in self._pickles if self._pickled(value) != saved]
        for container, saved in self._containers:
            names += map(container.name_of, container.differences(saved))
        return list(dict.fromkeys(names))

    def require_restorable(self) -> None:
        for name in self._iterators:
            raise InputError(
                f"A plugin's variable '{name}' holds an iterator, which one run would leave partly "
                "used for the next. Make it in `setup`, and keep it on `self`."
            )

    def newly_imported(self) -> list[str]:
        """The plugins' modules that were not yet there to be saved."""
        new = (name for name in sys.modules.keys() - self._imported if _top(name) in self._packages)
        return [n for n in new if str(getattr(sys.modules[n], "__file__", "")).endswith(".py")]

    def restore(self) -> None:
        for name in self.newly_imported():
            del sys.modules[name]
        copies = {
            id(value): self._unpickled(saved)
            for _, value, saved in self._pickles
            if self._pickled(value) != saved
        }
        for container, saved in self._containers:
            wanted = {key: _with_copies(v, copies) for key, v in saved.items()} if copies else saved
            if container.differences(wanted):
                container.refill(wanted)
        for _, array, contents in self._arrays:
            if not _same_array(array, contents):
                array[...] = contents
        for cached, misses in self._caches:
            if copies or cached.cache_info().misses != misses:
                cached.cache_clear()
        if copies:
            self._save()

    def _save(self) -> None:
        self._imported = set(sys.modules)
        self._containers: list[tuple[Container, dict[Any, Any]]] = []
        self._arrays: list[tuple[str, np.ndarray, np.ndarray]] = []
        self._pickles: list[tuple[str, object, bytes]] = []
        self._iterators: list[str] = []
        self._caches: list[tuple[Any, int]] = []
        self._by_reference: dict[int, object] = {}
        self._seen: dict[int, object] = {}
        waiting = deque(self._roots)
        while waiting:
            name, value = waiting.popleft()
            if self._is_new(value):
                waiting += (held for held in self._take(name, value) if _mutable(held[1]))

    def _is_new(self, value: object) -> bool:
        new = id(value) not in self._seen
        self._seen[id(value)] = value
        return new

    def _take(self, name: str, value: Any) -> Iterator[Held]:
        """Save one value, and give those that it holds."""
        if isinstance(value, ModuleType):
            own = value.__name__ != "__main__" and self._is_own(value.__name__, vars(value))
            if own and self._is_new(vars(value)):
                yield from self._keep(containers.variables(vars(value)))
        elif isinstance(value, type):
            if self._is_own_class(value):
                yield from self._keep(containers.class_attributes(value))
                yield from ((base.__name__, base) for base in value.__bases__)
                fields = vars(value).get("__pydantic_fields__", {})
                yield from ((f"{value.__name__}.{k}", f.default) for k, f in fields.items())
        elif isinstance(value, FunctionType):
            yield from self._take_function(value)
        elif isinstance(value, functools._lru_cache_wrapper):
            if self._is_own(value.__module__, getattr(value.__wrapped__, "__globals__", None)):
                self._caches.append((value, value.cache_info().misses))
                yield from _cached_values(name, value)
        elif isinstance(value, _METHODS):
            yield from ((name, getattr(value, part, None)) for part in ("__self__", "__func__"))
        elif isinstance(value, staticmethod | classmethod | property | functools.cached_property):
            yield from ((name, getattr(value, part, None)) for part in ("__func__", "fget", "func"))
        elif isinstance(value, tuple | frozenset):
            yield from ((name, item) for item in value)
        else:
            yield from self._take_object(name, value)

    def _take_function(self, function: FunctionType) -> Iterator[Held]:
        scope = function.__globals__
        if scope.get("__name__") == "__main__":  # a notebook's other variables are no plugin's
            yield from self._keep(containers.variables(scope, set(names_in(function.__code__))))
        elif not self._is_own(scope.get("__name__"), scope):
            yield function.__name__, vars(function).get("__wrapped__")
            return
        elif self._is_new(scope):
            yield from self._keep(containers.variables(scope))
        yield from self._keep(containers.defaults(function))
        yield from self._keep(containers.attributes(function.__name__, function))
        yield from zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)

    def _take_object(self, name: str, value: Any) -> Iterator[Held]:
        container = containers.builtin(name, value)
        own = isinstance(value, SimpleNamespace) or self._is_own_class(type(value))
        if own and hasattr(value, "__dict__"):
            yield from self._keep(containers.attributes(name, value))
            yield name, type(value)
        if container is not None:
            yield from self._keep(container)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            if value.flags.writeable and not isinstance(value, np.memmap):
                self._arrays.append((name, value, value.copy()))
        elif not (own and hasattr(value, "__dict__")):
            self._take_by_pickle(name, value)

    def _take_by_pickle(self, name: str, value: Any) -> None:
        library = _top(type(value).__module__)
        if library in ("typing", "pydantic_core") or (library == "numba" and callable(value)):
            return
        if (saved := self._pickled(value)) is not None:
            self._pickles.append((name, value, saved))
        elif _is_running_iterator(value):
            self._iterators.append(name)

    def _keep(self, container: Container) -> Iterator[Held]:
        contents = container.contents()
        self._containers.append((container, contents))
        yield from ((container.name_of(key), value) for key, value in contents.items())

    def _is_own(self, module: str | None, variables: dict[str, Any] | None) -> bool:
        """Code that came as a pickle has variables that belong to no module."""
        if _top(module) in self._packages or module == "__main__":
            return True
        known = sys.modules.get(str(module))
        return variables is not None and (known is None or vars(known) is not variables)

    def _is_own_class(self, cls: type) -> bool:
        return cls in self._classes or _top(cls.__module__) in (*self._packages, "__main__")

    def _pickled(self, value: object) -> bytes | None:
        pickler = pickle.Pickler(file := io.BytesIO())
        pickler.persistent_id = self._reference  # type: ignore[method-assign]
        pickler.dispatch_table = copyreg.dispatch_table | {itertools.count: _count_as_pickled}
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            pickler.dump(value)
            return file.getvalue()
        return None

    def _unpickled(self, saved: bytes) -> object:
        unpickler = pickle.Unpickler(io.BytesIO(saved))
        unpickler.persistent_load = self._by_reference.__getitem__  # type: ignore[method-assign]
        with warnings.catch_warnings(action="ignore"):
            return unpickler.load()

    def _reference(self, value: object) -> int | None:
        if isinstance(value, type | FunctionType | ModuleType) or _is_global_generator(value):
            self._by_reference[id(value)] = value
            return id(value)
        return None


def _top(module: object) -> str:
    return str(module).partition(".")[0]


def _mutable(value: object) -> bool:
    if type(value) in _IMMUTABLE or isinstance(value, np.generic | Enum):
        return False
    return value is not sys.modules and not _is_global_generator(value)


def _is_global_generator(value: object) -> bool:
    return any(value is each for each in _GLOBAL_GENERATORS)


def _is_running_iterator(value: object) -> bool:
    if isinstance(value, GeneratorType):
        return value.gi_frame is not None
    return type(value).__module__ == "itertools"


def _count_as_pickled(count: object) -> tuple[type, tuple[Any, ...]]:
    """From Python 3.14, only its text says where it has got to."""
    return itertools.count, ast.literal_eval(repr(count).removeprefix("count").replace(")", ",)"))


def _cached_values(name: str, cached: object) -> Iterator[Held]:
    for held in gc.get_referents(cached):
        yield from ((name, each) for each in (held.values() if type(held) is dict else [held]))


def _same_array(array: np.ndarray, saved: np.ndarray) -> bool:
    return array.tobytes() == saved.tobytes()


def _with_copies(value: Any, copies: dict[int, object]) -> Any:
    """The value; or another, if it is or holds an object that has been replaced by a copy."""
    if isinstance(value, tuple):
        items = [_with_copies(item, copies) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return tuple.__new__(type(value), items)
    elif isinstance(value, _METHODS) and id(value.__self__) in copies:
        return getattr(copies[id(value.__self__)], value.__name__)
    return copies.get(id(value), value)
