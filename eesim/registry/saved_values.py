"""Finding all the values outside an instance that a plugin's code can reach, and saving each."""

import functools
import gc
import io
import itertools
import queue
from collections import Counter, deque
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from types import (
    FunctionType,
    MappingProxyType,
    ModuleType,
)
from typing import Any

import numpy as np

from eesim.registry import containers, generators
from eesim.registry.containers import Container, PlainData, names_in
from eesim.registry.origins import is_local
from eesim.registry.pickled_copies import Copier
from eesim.registry.value_kinds import (
    IMMUTABLE,
    METHODS,
    OwnCode,
    is_input,
    is_left_alone,
    is_mutable,
    is_plain_object,
    is_running_iterator,
)

NamedValue = tuple[str, Any]
"""A value, and what to call it."""


class SavedValues:
    """Each value as it is now, listed by the way in which it can be restored."""

    def __init__(self, own: OwnCode) -> None:
        self._own = own
        self.own_modules: list[ModuleType] = own.modules()
        self.containers: list[tuple[Container, dict[Any, Any]]] = []
        self.plain: list[PlainData] = []
        self.arrays: list[tuple[str, np.ndarray, np.ndarray]] = []
        self._opaque: list[NamedValue] = []
        self.sequences: list[tuple[str, Any, int]] = []
        self._files: list[NamedValue] = []
        self.refused: list[tuple[str, str]] = []
        self.caches: dict[Any, int] = {}
        self.seen: dict[int, object] = {}
        self.copier = Copier(self.seen, self._files)
        self.pickles: list[tuple[str, object, bytes]] = []
        self._namesakes = Counter[str]()
        self.generators: dict[int, generators.NamedGenerator] = {}
        """By id."""
        # A generator is named after the module that it is first found in. So a helper comes
        # before the plugin files that import from it, which differ from agent to agent.
        modules = sorted(self.own_modules, key=lambda module: not is_local(module.__name__))
        for module in modules:
            self._walk(Path(getattr(module, "__file__", None) or "").name, "", module)
        for cls in sorted(own.classes, key=lambda cls: cls.__qualname__):
            self._walk("", cls.__name__, cls)
        for name, value in self._opaque:
            self._take_by_pickle(name, value)
        self.save_positions()

    def save_positions(self) -> None:
        """Note where each generator and each open file has got to."""
        self.generator_states = [
            (each.generator, generators.state_of(each.generator))
            for each in self.generators.values()
        ]
        self.positions: list[tuple[Any, int]] = []
        for name, file in self._files:
            try:
                if not file.closed:
                    self.positions.append((file, file.tell()))
            except OSError:
                self.refused.append((name, "a file, which one run would leave partly read"))

    def _walk(self, origin: str, name: str, root: object) -> None:
        waiting = deque([(name, root)])
        while waiting:
            name, value = waiting.popleft()
            if (generator := generators.behind(value)) is not None:
                self._take_generator(origin, name, generator)
            elif self._is_new(value):
                waiting += (held for held in self._take(name, value) if is_mutable(held[1]))

    def _take_generator(self, origin: str, name: str, generator: generators.Generator) -> None:
        if id(generator) not in self.generators:
            place = f"{origin} {name}"
            self._namesakes[place] += 1
            stream = f"variable {place} {self._namesakes[place]}"
            self.generators[id(generator)] = generators.NamedGenerator(name, stream, generator)

    def _is_new(self, value: object) -> bool:
        new = id(value) not in self.seen
        self.seen[id(value)] = value
        return new

    def _take(self, name: str, value: Any) -> Iterator[NamedValue]:
        """Save one value, and give those that it holds."""
        if type(value) in PlainData.TYPES:
            yield from self._take_plain(name, value)
        elif isinstance(value, ModuleType):
            own = value.__name__ != "__main__" and self._own.has_module(value.__name__, vars(value))
            if own and self._is_new(vars(value)):
                yield from self._keep(containers.variables(vars(value)))
        elif isinstance(value, type):
            if self._own.has_class(value):
                yield from self._keep(containers.class_attributes(value))
                yield from ((base.__name__, base) for base in value.__bases__)
                fields = vars(value).get("__pydantic_fields__", {})
                yield from ((f"{value.__name__}.{k}", f.default) for k, f in fields.items())
        elif isinstance(value, FunctionType):
            yield from self._take_function(value)
        elif isinstance(value, functools._lru_cache_wrapper):
            if self._own.has_module(
                value.__module__, getattr(value.__wrapped__, "__globals__", None)
            ):
                yield from self._take_cache(name, value)
        elif isinstance(value, METHODS):
            yield from ((name, getattr(value, part, None)) for part in ("__self__", "__func__"))
        elif isinstance(value, staticmethod | classmethod | property | functools.cached_property):
            yield from ((name, getattr(value, part, None)) for part in ("__func__", "fget", "func"))
        elif isinstance(value, functools.partial):
            yield from ((name, part) for part in (value.func, value.args, value.keywords))
        elif isinstance(value, tuple | frozenset):
            yield from ((name, item) for item in value)
        elif isinstance(value, MappingProxyType):
            yield from ((name, mapping) for mapping in gc.get_referents(value))
        else:
            yield from self._take_object(name, value)

    def _take_plain(self, name: str, value: object) -> Iterator[NamedValue]:
        """A table may have millions of rows, so each depth of it is saved as one."""
        level = [value]
        while level:
            self.plain.append(data := PlainData(name, level))
            held = [each for each in data.saved if type(each) not in IMMUTABLE]
            yield from ((name, each) for each in held if type(each) not in PlainData.TYPES)
            level = [each for each in held if type(each) in PlainData.TYPES and self._is_new(each)]

    def _take_cache(self, name: str, cached: Any) -> Iterator[NamedValue]:
        """One with no `maxsize` is a dict. One with it can only be emptied."""
        yield name, cached.__wrapped__
        if cached.cache_info().maxsize is None:
            held = gc.get_referents(cached)
            yield from ((name, d) for d in held if type(d) is dict and d is not vars(cached))
        else:
            self.caches[cached] = cached.cache_info().misses
            yield from cached_values(name, cached)

    def _take_function(self, function: FunctionType) -> Iterator[NamedValue]:
        scope = function.__globals__
        if scope.get("__name__") == "__main__":  # a notebook's other variables are no plugin's
            yield from self._keep(containers.variables(scope, set(names_in(function.__code__))))
        elif not self._own.has_module(scope.get("__name__"), scope):
            yield function.__name__, vars(function).get("__wrapped__")
            return
        elif self._is_new(scope):
            yield from self._keep(containers.variables(scope))
        yield from self._keep(containers.defaults(function))
        yield from self._keep(containers.attributes(function.__name__, function))
        yield from zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)

    def _take_object(self, name: str, value: Any) -> Iterator[NamedValue]:
        if isinstance(value, io.StringIO | io.BytesIO):
            self._opaque.append((name, value))
        elif isinstance(value, io.IOBase):
            if is_input(value):
                self._files.append((name, value))
        elif isinstance(value, ContextVar):
            try:
                yield from self._keep(containers.context_variable(name, value))
            except LookupError:
                self.refused.append((name, "a ContextVar with no default, which a run would set"))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            if value.flags.writeable and not isinstance(value, np.memmap):
                self.arrays.append((name, value, value.copy("K")))
        elif self._own.has_class(type(value)) or not is_left_alone(value):
            container = containers.builtin(name, value)
            if container is not None:
                yield from self._keep(container)
            if self._own.has_class(type(value)) or is_plain_object(value):
                yield from self._take_attributes(name, value)
            elif container is None:
                self._opaque.append((name, value))

    def _take_attributes(self, name: str, value: Any) -> Iterator[NamedValue]:
        if any(cls.__name__ == "QMCEngine" for cls in type(value).__mro__):  # SciPy's
            self.sequences.append((name, value, value.num_generated))
        if hasattr(value, "__dict__"):
            yield from self._keep(containers.attributes(name, value))
        if hasattr(type(value), "__slots__"):
            yield from self._keep(containers.slots(name, value))
        yield name, type(value)

    def _take_by_pickle(self, name: str, value: Any) -> None:
        """After the walk, so that what it shares with other variables stays shared."""
        known = len(self.copier.shared)
        saved = self.copier.pickled(value)
        for held in itertools.islice(self.copier.shared.values(), known, None):
            if (generator := generators.behind(held)) is not None:
                self._take_generator("", name, generator)
        if saved is not None:
            self.pickles.append((name, value, saved))
        elif is_running_iterator(value):
            self.refused.append((name, "an iterator, which one run would leave partly used"))
        elif isinstance(value, queue.SimpleQueue):
            self.refused.append((name, "a SimpleQueue, which one run would leave filled"))
        else:
            for held in self._take_attributes(name, value):
                self._walk("", *held)

    def _keep(self, container: Container) -> Iterator[NamedValue]:
        contents = container.contents()
        self.containers.append((container, contents))
        yield from ((container.name_of(key), value) for key, value in contents.items())


def cached_values(name: str, cached: object) -> Iterator[NamedValue]:
    for held in gc.get_referents(cached):
        yield from ((name, each) for each in (held.values() if type(held) is dict else [held]))
