"""The values outside an instance that a plugin's code can reach, and putting them back.

They are the variables of its modules, the attributes of its classes, its functions' defaults and
closures, and all that those hold. Containers, arrays, generators and objects written in Python are
restored in place. Any other object, such as a frame, is replaced by a copy from its pickle.
"""

import functools
import sys
import threading
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from eesim.concepts.component import Component
from eesim.errors import InputError
from eesim.registry import containers, generators
from eesim.registry.origins import is_local
from eesim.registry.pickled_copies import with_copies
from eesim.registry.saved_values import NamedValue, SavedValues, cached_values
from eesim.registry.value_kinds import IMMUTABLE, METHODS, OwnCode, top_level

_BYTES_AT_ONCE = 1 << 16


class SharedState:
    """As it was when this was made. Putting it back is what a new process would do."""

    def __init__(
        self, classes: Collection[type], packages: Collection[str], bundled: Collection[str]
    ) -> None:
        """`packages` are the top-level names of the plugins' code, and `bundled` of eesim's."""
        self._own = OwnCode(frozenset(classes), frozenset(packages) - {"__main__"})
        self._bundled = {"eesim", *bundled}
        self._save()

    @property
    def generators(self) -> Collection[generators.NamedGenerator]:
        return self._saved.generators.values()

    def is_current(self, classes: Collection[type]) -> bool:
        """Whether it can stand for one that is made now, for the classes."""
        covered = all(id(cls) in self._saved.seen for cls in classes)
        if self._thread != threading.get_ident() or not covered:
            return False
        imported = self._own.modules()
        if imported != self._saved.own_modules or self._used_caches() or self.changed():
            return False
        self._imported = set(sys.modules)
        self._saved.save_positions()
        return True

    def changed(self) -> list[str]:
        names = [name for name, array, saved in self._saved.arrays if not _same_array(array, saved)]
        pickled = self._saved.copier.pickled
        names += [name for name, value, saved in self._saved.pickles if pickled(value) != saved]
        names += [data.name for data in self._saved.plain if not data.holds(data.saved)]
        for generator, state in self._saved.generator_states:
            if not generators.is_at(generator, state):
                names.append(self._saved.generators[id(generator)].variable)
        for container, saved in self._saved.containers:
            names += map(container.name_of, container.differences(saved))
        return list(dict.fromkeys(names))

    def require_restorable(self) -> None:
        for name, what in self._saved.refused:
            raise InputError(
                f"A plugin's variable '{name}' holds {what} for the next. Make it in `setup`, and "
                "keep it on `self`."
            )

    def require_no_new_generator(self) -> None:
        """One that each run makes again from a fixed seed would give each the same draws."""
        waiting = deque(self._new_values())
        known = self._saved.generators
        seen = set()
        while waiting:
            name, value = waiting.popleft()
            if type(value) in IMMUTABLE or id(value) in self._saved.seen or id(value) in seen:
                continue
            seen.add(id(value))
            generator = generators.behind(value)
            if generator is None:
                waiting += ((name, each) for each in self._parts(value))
            elif id(generator) not in known and not generators.is_spawned(generator):
                raise InputError(
                    f"A plugin's variable '{name}' holds a random generator that was made within "
                    "a run, so every replication could get the same draws. Draw from "
                    "`context.rng`; or make it, or import its module, at the top of the plugin."
                )

    def require_sequences_unused(self) -> None:
        """A quasi-random sequence is fixed when it is made, so no run can have its own."""
        for name, engine, count in self._saved.sequences:
            if engine.num_generated != count:
                raise InputError(
                    f"A plugin's variable '{name}' holds a quasi-random sequence, from which every "
                    "replication would get the same points. Make it in `setup`, from `context.rng`."
                )

    def newly_imported(self) -> list[str]:
        """The plugins' modules that were not yet there to be saved."""
        new = sys.modules.keys() - self._imported
        helpers = {name for name in new - self._bundled if "." not in name and is_local(name)}
        packages = self._own.packages | helpers
        own = (name for name in new if top_level(name) in packages)
        return [n for n in own if str(getattr(sys.modules[n], "__file__", "")).endswith(".py")]

    def restore(self) -> None:
        for name in self.newly_imported():
            del sys.modules[name]
        for _, array, contents in self._saved.arrays:
            if not _same_array(array, contents):
                array[...] = contents
        for generator, state in self._saved.generator_states:
            generators.set_state(generator, state)
        for file, position in self._saved.positions:
            if not file.closed:
                file.seek(position)
        copies = self._copies()
        for container, saved in self._saved.containers:
            wanted = {key: with_copies(v, copies) for key, v in saved.items()} if copies else saved
            if container.differences(wanted):
                container.refill(wanted)
        for data in self._saved.plain:
            items = [with_copies(each, copies) for each in data.saved] if copies else data.saved
            if not data.holds(items):
                data.refill(items)
                data.settle()
        for cached in list(self._saved.caches) if copies else self._used_caches():
            cached.cache_clear()
            self._saved.caches[cached] = 0
        if copies:
            self._saved.arrays.clear()  # or their copies would be in memory twice
            self._save()

    def _copies(self) -> dict[int, object]:
        """By the id of each pickled object that has changed."""
        return {
            id(value): self._saved.copier.unpickled(saved)
            for _, value, saved in self._saved.pickles
            if self._saved.copier.pickled(value) != saved
        }

    def _used_caches(self) -> list[Any]:
        return [
            each
            for each, misses in self._saved.caches.items()
            if each.cache_info().misses != misses
        ]

    def _new_values(self) -> Iterator[NamedValue]:
        for container, saved in self._saved.containers:
            now = container.contents()
            yield from ((container.name_of(k), now.get(k)) for k in container.differences(saved))
        for data in self._saved.plain:
            if not data.holds(data.saved):
                yield from ((data.name, item) for item in data.items())
        for cached in self._used_caches():
            yield from cached_values(cached.__name__, cached)
        for module in self.newly_imported():
            variables = containers.variables(vars(sys.modules[module])).contents()
            yield from ((f"{module}.{name}", value) for name, value in variables.items())

    def _parts(self, value: Any) -> Iterable[object]:
        """Not a component's, which is a run's own; nor a fitted model's, which is a cache."""
        if isinstance(value, dict):
            return value.values()
        if isinstance(value, list | tuple | set | deque):
            return value
        if isinstance(value, METHODS):
            return [value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if self._own.has_class(type(value)) and not isinstance(value, Component):
            return getattr(value, "__dict__", {}).values()
        if top_level(type(value).__module__) == "scipy":
            return [getattr(value, "random_state", None)]
        return ()

    def _save(self) -> None:
        self._thread = threading.get_ident()
        self._imported = set(sys.modules)
        self._saved: SavedValues = SavedValues(self._own)


def _same_array(array: np.ndarray, saved: np.ndarray) -> bool:
    """By its bytes, so that NaN equals NaN; a part at a time, which spares copying it whole."""
    if array.shape != saved.shape:
        return False
    now = np.asarray(array).ravel("K")
    then = np.asarray(saved).ravel("K")
    step = _BYTES_AT_ONCE // max(array.itemsize, 1) + 1
    parts = (slice(start, start + step) for start in range(0, array.size, step))
    return all(now[part].tobytes() == then[part].tobytes() for part in parts)
