"""Keeping one run's doings from the next, where the code is a plugin's and not eesim's."""

import random
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import chain, islice
from weakref import WeakKeyDictionary

import numpy as np

from eesim.concepts.randomness import stream
from eesim.registry import generators
from eesim.registry.origins import distribution_of, is_local, roots_of
from eesim.registry.registry import Registry
from eesim.registry.shared_state import SharedState
from eesim.studies.code import Code

_MOST_HELPER_FILES = 20
_CONCURRENCY = {"asyncio", "ctypes", "multiprocessing", "threading"}

_SAVED: WeakKeyDictionary[Registry, dict[frozenset[str], SharedState]] = WeakKeyDictionary()
"""By the packages that it covers. Saving costs far more than seeing that nothing has changed."""


class PluginCode:
    """The code behind some classes, without what is bundled, which keeps no state."""

    def __init__(self, code: Code, classes: Collection[type]) -> None:
        self.code = code
        self.classes = {cls for cls in classes if not code.registry.is_bundled(cls)}
        self.pieces = code.behind(self.classes) - code.registry.bundled_packages

    @classmethod
    def all_in(cls, registry: Registry) -> "PluginCode":
        values = (entry.value for kinds in registry.families.values() for entry in kinds.values())
        return cls(Code(registry), [value for value in values if isinstance(value, type)])

    def state(self) -> SharedState:
        """As it is now."""
        registry = self.code.registry
        saved = _SAVED.setdefault(registry, {})
        state = saved.get(self._packages)
        if state is None or not state.is_current(self.classes):
            state = SharedState(self.classes, self._packages, registry.bundled_packages)
            saved[self._packages] = state
        return state

    @cached_property
    def _packages(self) -> frozenset[str]:
        """The pieces, the modules that they may import by name, and small installed helpers."""
        imports = set[str]().union(*map(self.code.imports, self.pieces))
        found = self.pieces | {name for name in imports if self._is_small_helper(name)}
        if "importlib" in imports:
            names = {name.partition(".")[0] for name in list(sys.modules)}
            found |= {n for n in names if is_local(n) and self.code.quotes(self.pieces, n)}
        return frozenset(found - {"eesim", *self.code.registry.bundled_packages})

    def _is_small_helper(self, name: str) -> bool:
        """A large or compiled library might not survive having its variables put back."""
        return _is_small_and_plain(name) and not _CONCURRENCY & self.code.imports(name)

    @contextmanager
    def isolated(self, seed: int = 0, replication: int = 0) -> Iterator[None]:
        """Whatever the code changes outside its instances is put back afterwards.

        Meanwhile the generators that it keeps there draw from the replication's seed.
        """
        if not self.classes:
            yield
            return
        state = self.state()
        try:
            for each in state.generators:
                generators.reseed(each.generator, stream(seed, replication, each.stream))
            with _global_generators(stream(seed, replication, "global")):
                yield
            state.require_no_new_generator()
            state.require_sequences_unused()
            # A module that is imported within a run is read from its file each time.
            if imported := state.newly_imported():
                pieces = {name.partition(".")[0] for name in imported}
                self.code.require_unchanged(pieces)
        finally:
            state.restore()


@cache
def _is_small_and_plain(name: str) -> bool:
    """Of an installed package: it has a few files of Python, and no compiled code."""
    if distribution_of(name) is None:
        return False
    files = (path for root in roots_of(name) for path in chain([root], root.rglob("*")))
    code = (path.suffix for path in files if path.suffix in (".py", ".so", ".pyd"))
    suffixes = list(islice(code, _MOST_HELPER_FILES + 1))
    return len(suffixes) <= _MOST_HELPER_FILES and set(suffixes) == {".py"}


@contextmanager
def _global_generators(rng: np.random.Generator) -> Iterator[None]:
    """Those of `random` and `np.random` start from the replication's seed."""
    python_state = random.getstate()
    numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
    random.seed(int(rng.integers(2**63)))
    np.random.seed(int(rng.integers(2**32)))  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
