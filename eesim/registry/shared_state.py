"""The values outside an instance that a plugin's code can reach, and putting them back.

They are the variables of its modules, the attributes of its classes, its functions' defaults and
closures, and all that those hold. Containers, arrays, generators and objects written in Python are
mended in place. Any other object, such as a frame, is replaced by a copy from its pickle.
"""

import ast
import copyreg
import functools
import gc
import io
import itertools
import pickle
import queue
import socket
import sys
import threading
import warnings
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from enum import Enum
from pathlib import Path
from types import (
    BuiltinMethodType,
    FunctionType,
    GeneratorType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, Generic

import numpy as np

from eesim.concepts.component import Component
from eesim.errors import InputError
from eesim.registry import containers, generators
from eesim.registry.containers import Container, PlainData, names_in
from eesim.registry.origins import is_local

_IMMUTABLE = {type(None), bool, int, float, complex, str, bytes, range}
_METHODS = (MethodType, BuiltinMethodType, MethodWrapperType)
_LEFT_ALONE = {"asyncio", "concurrent", "logging", "multiprocessing", "socket", "subprocess"}
_LEFT_ALONE |= {"sqlite3", "threading", "pathlib", "pydantic_core", "typing", "numba"}
_LEFT_ALONE |= {"_pytest", "pluggy", "IPython", "ipykernel", "distributed"}
"""Their objects stand for code, for something outside memory, or for the program around eesim."""
_IMMUTABLE_TYPE = 1 << 8
_HEAP_TYPE = 1 << 9
_BYTES_AT_ONCE = 1 << 16

Held = tuple[str, Any]
"""A value, and what to call it."""


class SharedState:
    """As it was when this was made. Putting it back is what a new process would do."""

    def __init__(
        self, classes: Collection[type], packages: Collection[str], bundled: Collection[str]
    ) -> None:
        """`packages` are the top-level names of the plugins' code, and `bundled` of eesim's."""
        self._packages = set(packages) - {"__main__"}
        self._bundled = {"eesim", *bundled}
        self._classes = set(classes)
        self._save()

    def is_current(self, classes: Collection[type]) -> bool:
        """Whether it can stand for one that is made now, for the classes."""
        if self._thread != threading.get_ident() or any(id(c) not in self._seen for c in classes):
            return False
        imported = self._modules()
        if imported != self._own_modules or self._used_caches() or self.changed():
            return False
        self._imported = set(sys.modules)
        self._save_positions()
        return True

    def changed(self) -> list[str]:
        names = [name for name, array, saved in self._arrays if not _same_array(array, saved)]
        names += [name for name, value, saved in self._pickles if self._pickled(value) != saved]
        names += [data.name for data in self._plain if not data.holds(data.saved)]
        for generator, state in self._generator_states:
            if not generators.is_at(generator, state):
                names.append(self.generators[id(generator)].variable)
        for container, saved in self._containers:
            names += map(container.name_of, container.differences(saved))
        return list(dict.fromkeys(names))

    def require_restorable(self) -> None:
        for name, what in self._refused:
            raise InputError(
                f"A plugin's variable '{name}' holds {what} for the next. Make it in `setup`, and "
                "keep it on `self`."
            )

    def require_no_new_generator(self) -> None:
        """One that each run makes again from a fixed seed would give each the same draws."""
        waiting = deque(self._new_values())
        seen = set()
        while waiting:
            name, value = waiting.popleft()
            if type(value) in _IMMUTABLE or id(value) in self._seen or id(value) in seen:
                continue
            seen.add(id(value))
            generator = generators.behind(value)
            if generator is None:
                waiting += ((name, each) for each in self._parts(value))
            elif id(generator) not in self.generators and not generators.is_spawned(generator):
                raise InputError(
                    f"A plugin's variable '{name}' holds a random generator that was made within "
                    "a run, so every replication could get the same draws. Draw from "
                    "`context.rng`; or make it, or import its module, at the top of the plugin."
                )

    def require_sequences_unused(self) -> None:
        """A quasi-random sequence is fixed when it is made, so no run can have its own."""
        for name, engine, count in self._sequences:
            if engine.num_generated != count:
                raise InputError(
                    f"A plugin's variable '{name}' holds a quasi-random sequence, from which every "
                    "replication would get the same points. Make it in `setup`, from `context.rng`."
                )

    def newly_imported(self) -> list[str]:
        """The plugins' modules that were not yet there to be saved."""
        new = sys.modules.keys() - self._imported
        helpers = {name for name in new - self._bundled if "." not in name and is_local(name)}
        own = (name for name in new if _top(name) in self._packages or _top(name) in helpers)
        return [n for n in own if str(getattr(sys.modules[n], "__file__", "")).endswith(".py")]

    def restore(self) -> None:
        for name in self.newly_imported():
            del sys.modules[name]
        for _, array, contents in self._arrays:
            if not _same_array(array, contents):
                array[...] = contents
        for generator, state in self._generator_states:
            generators.set_state(generator, state)
        for file, position in self._positions:
            if not file.closed:
                file.seek(position)
        copies = self._copies()
        for container, saved in self._containers:
            wanted = {key: _with_copies(v, copies) for key, v in saved.items()} if copies else saved
            if container.differences(wanted):
                container.refill(wanted)
        for data in self._plain:
            items = [_with_copies(each, copies) for each in data.saved] if copies else data.saved
            if not data.holds(items):
                data.refill(items)
                data.settle()
        for cached in list(self._caches) if copies else self._used_caches():
            cached.cache_clear()
            self._caches[cached] = 0
        if copies:
            self._save()

    def _copies(self) -> dict[int, object]:
        """By the id of each pickled object that has changed."""
        return {
            id(value): self._unpickled(saved)
            for _, value, saved in self._pickles
            if self._pickled(value) != saved
        }

    def _used_caches(self) -> list[Any]:
        return [each for each, misses in self._caches.items() if each.cache_info().misses != misses]

    def _new_values(self) -> Iterator[Held]:
        for container, saved in self._containers:
            now = container.contents()
            yield from ((container.name_of(k), now.get(k)) for k in container.differences(saved))
        for data in self._plain:
            if not data.holds(data.saved):
                yield from ((data.name, item) for item in data.items())
        for cached in self._used_caches():
            yield from _cached_values(cached.__name__, cached)
        for module in self.newly_imported():
            variables = containers.variables(vars(sys.modules[module])).contents()
            yield from ((f"{module}.{name}", value) for name, value in variables.items())

    def _parts(self, value: Any) -> Iterable[object]:
        """Not a component's, which is a run's own; nor a fitted model's, which is a cache."""
        if isinstance(value, dict):
            return value.values()
        if isinstance(value, list | tuple | set | deque):
            return value
        if isinstance(value, _METHODS):
            return [value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if self._is_own_class(type(value)) and not isinstance(value, Component):
            return getattr(value, "__dict__", {}).values()
        if _top(type(value).__module__) == "scipy":
            return [getattr(value, "random_state", None)]
        return ()

    def _modules(self) -> list[ModuleType]:
        return [m for name, m in list(sys.modules.items()) if m and _top(name) in self._packages]

    def _save(self) -> None:
        self._thread = threading.get_ident()
        self._imported = set(sys.modules)
        self._own_modules: list[ModuleType] = self._modules()
        self._containers: list[tuple[Container, dict[Any, Any]]] = []
        self._plain: list[PlainData] = []
        self._arrays: list[tuple[str, np.ndarray, np.ndarray]] = []
        self._opaque: list[Held] = []
        self._sequences: list[tuple[str, Any, int]] = []
        self._files: list[Held] = []
        self._refused: list[tuple[str, str]] = []
        self._caches: dict[Any, int] = {}
        self._by_reference: dict[int, object] = {}
        self._seen: dict[int, object] = {}
        self._pickles: list[tuple[str, object, bytes]] = []
        self._namesakes = Counter[str]()
        self.generators: dict[int, generators.Kept] = {}
        """By id."""
        # A generator is named after the module that it is first found in. So a helper comes
        # before the plugin files that import from it, which differ from agent to agent.
        modules = sorted(self._own_modules, key=lambda module: not is_local(module.__name__))
        for module in modules:
            self._walk(Path(getattr(module, "__file__", None) or "").name, "", module)
        for cls in sorted(self._classes, key=lambda cls: cls.__qualname__):
            self._walk("", cls.__name__, cls)
        for name, value in self._opaque:
            self._take_by_pickle(name, value)
        self._save_positions()

    def _save_positions(self) -> None:
        self._generator_states = [
            (each.generator, generators.state_of(each.generator))
            for each in self.generators.values()
        ]
        self._positions: list[tuple[Any, int]] = []
        for name, file in self._files:
            try:
                if not file.closed:
                    self._positions.append((file, file.tell()))
            except OSError:
                self._refused.append((name, "a file, which one run would leave partly read"))

    def _walk(self, origin: str, name: str, root: object) -> None:
        waiting = deque([(name, root)])
        while waiting:
            name, value = waiting.popleft()
            if (generator := generators.behind(value)) is not None:
                self._take_generator(origin, name, generator)
            elif self._is_new(value):
                waiting += (held for held in self._take(name, value) if _mutable(held[1]))

    def _take_generator(self, origin: str, name: str, generator: generators.Generator) -> None:
        if id(generator) not in self.generators:
            place = f"{origin} {name}"
            self._namesakes[place] += 1
            stream = f"variable {place} {self._namesakes[place]}"
            self.generators[id(generator)] = generators.Kept(name, stream, generator)

    def _is_new(self, value: object) -> bool:
        new = id(value) not in self._seen
        self._seen[id(value)] = value
        return new

    def _take(self, name: str, value: Any) -> Iterator[Held]:
        """Save one value, and give those that it holds."""
        if type(value) in PlainData.TYPES:
            yield from self._take_plain(name, value)
        elif isinstance(value, ModuleType):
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
                yield from self._take_cache(name, value)
        elif isinstance(value, _METHODS):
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

    def _take_plain(self, name: str, value: object) -> Iterator[Held]:
        """A table may have millions of rows, so each depth of it is saved as one."""
        level = [value]
        while level:
            self._plain.append(data := PlainData(name, level))
            held = [each for each in data.saved if type(each) not in _IMMUTABLE]
            yield from ((name, each) for each in held if type(each) not in PlainData.TYPES)
            level = [each for each in held if type(each) in PlainData.TYPES and self._is_new(each)]

    def _take_cache(self, name: str, cached: Any) -> Iterator[Held]:
        """One with no `maxsize` is a dict. One with it can only be emptied."""
        yield name, cached.__wrapped__
        if cached.cache_info().maxsize is None:
            held = gc.get_referents(cached)
            yield from ((name, d) for d in held if type(d) is dict and d is not vars(cached))
        else:
            self._caches[cached] = cached.cache_info().misses
            yield from _cached_values(name, cached)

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
        if isinstance(value, io.StringIO | io.BytesIO):
            self._opaque.append((name, value))
        elif isinstance(value, io.IOBase):
            if _is_input(value):
                self._files.append((name, value))
        elif isinstance(value, ContextVar):
            try:
                yield from self._keep(containers.context_variable(name, value))
            except LookupError:
                self._refused.append((name, "a ContextVar with no default, which a run would set"))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            if value.flags.writeable and not isinstance(value, np.memmap):
                self._arrays.append((name, value, value.copy("K")))
        elif self._is_own_class(type(value)) or not _is_left_alone(value):
            container = containers.builtin(name, value)
            if container is not None:
                yield from self._keep(container)
            if self._is_own_class(type(value)) or _is_plain_object(value):
                yield from self._take_attributes(name, value)
            elif container is None:
                self._opaque.append((name, value))

    def _take_attributes(self, name: str, value: Any) -> Iterator[Held]:
        if any(cls.__name__ == "QMCEngine" for cls in type(value).__mro__):  # SciPy's
            self._sequences.append((name, value, value.num_generated))
        if hasattr(value, "__dict__"):
            yield from self._keep(containers.attributes(name, value))
        if hasattr(type(value), "__slots__"):
            yield from self._keep(containers.slots(name, value))
        yield name, type(value)

    def _take_by_pickle(self, name: str, value: Any) -> None:
        """After the walk, so that what it shares with other variables stays shared."""
        known = len(self._by_reference)
        saved = self._pickled(value)
        for held in itertools.islice(self._by_reference.values(), known, None):
            if (generator := generators.behind(held)) is not None:
                self._take_generator("", name, generator)
        if saved is not None:
            self._pickles.append((name, value, saved))
        elif _is_running_iterator(value):
            self._refused.append((name, "an iterator, which one run would leave partly used"))
        elif isinstance(value, queue.SimpleQueue):
            self._refused.append((name, "a SimpleQueue, which one run would leave filled"))
        else:
            for held in self._take_attributes(name, value):
                self._walk("", *held)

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
        if type(value) in _IMMUTABLE:
            return None
        shared = type | FunctionType | ModuleType | np.random.Generator | generators.Generator
        if isinstance(value, shared) or self._is_mended_in_place(value):
            self._by_reference[id(value)] = value
            return id(value)
        return None

    def _is_mended_in_place(self, value: object) -> bool:
        if id(value) not in self._seen:
            return False
        if isinstance(value, np.ndarray):
            return not value.dtype.hasobject
        if isinstance(value, io.IOBase):
            return any(value is file for _, file in self._files)
        return isinstance(value, dict | list | set | deque) or _is_plain_object(value)


def _top(module: object) -> str:
    return str(module).partition(".")[0]


def _mutable(value: object) -> bool:
    if type(value) in _IMMUTABLE or isinstance(value, np.generic):
        return False
    return value is not sys.modules and not generators.is_global(value)


def _is_input(file: io.IOBase) -> bool:
    """A log is not, though it may be readable."""
    is_output = str(getattr(file, "mode", "")).startswith(("w", "a", "x"))
    return not file.closed and file.readable() and not is_output and file is not sys.stdin


def _is_left_alone(value: object) -> bool:
    """So is a client that a thread or a connection keeps changing."""
    if isinstance(value, threading.Event | threading.Semaphore):
        return False
    if _top(type(value).__module__) in _LEFT_ALONE:
        return True
    held = vars(value).values() if type(value).__dictoffset__ else ()
    return any(isinstance(each, threading.Thread | socket.socket) for each in held)


def _is_plain_object(value: object) -> bool:
    """Whether its attributes are all its state. One with `__del__` owns something beyond them."""
    if isinstance(value, SimpleNamespace | threading.local | Enum):
        return True
    classes = [cls for cls in type(value).__mro__ if cls not in (object, Generic)]
    if hasattr(type(value), "__del__") or _top(type(value).__module__) == "pandas":
        return False
    return all(map(_is_written_in_python, classes))


def _is_written_in_python(cls: type) -> bool:
    if cls.__flags__ & _IMMUTABLE_TYPE or not cls.__flags__ & _HEAP_TYPE:
        return False
    return not isinstance(vars(cls).get("__new__"), BuiltinMethodType)


def _is_running_iterator(value: object) -> bool:
    if isinstance(value, GeneratorType):
        return value.gi_frame is not None
    return isinstance(value, Iterator)


def _count_as_pickled(count: object) -> tuple[type, tuple[Any, ...]]:
    """From Python 3.14, only its text says where it has got to."""
    return itertools.count, ast.literal_eval(repr(count).removeprefix("count").replace(")", ",)"))


def _cached_values(name: str, cached: object) -> Iterator[Held]:
    for held in gc.get_referents(cached):
        yield from ((name, each) for each in (held.values() if type(held) is dict else [held]))


def _same_array(array: np.ndarray, saved: np.ndarray) -> bool:
    """By its bytes, so that NaN equals NaN; a part at a time, which spares copying it whole."""
    if array.shape != saved.shape:
        return False
    now = np.asarray(array).ravel("K")
    then = np.asarray(saved).ravel("K")
    step = _BYTES_AT_ONCE // max(array.itemsize, 1) + 1
    parts = (slice(start, start + step) for start in range(0, array.size, step))
    return all(now[part].tobytes() == then[part].tobytes() for part in parts)


def _with_copies(value: Any, copies: dict[int, object]) -> Any:
    """The value; or another, if it is or holds an object that has been replaced by a copy."""
    if isinstance(value, tuple):
        items = [_with_copies(item, copies) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return tuple.__new__(type(value), items)
    elif isinstance(value, functools.partial):
        parts = value.func, value.args
        if (new := _with_copies(parts, copies)) is not parts:
            return functools.partial(new[0], *new[1], **value.keywords)
    elif isinstance(value, _METHODS) and id(value.__self__) in copies:
        return getattr(copies[id(value.__self__)], value.__name__)
    return copies.get(id(value), value)
