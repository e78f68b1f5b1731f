"""Keeping one run's doings from the next, where the code is a plugin's and not eesim's."""

import random
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from eesim.concepts.randomness import stream
from eesim.registry.registry import Registry
from eesim.registry.shared_state import SharedState
from eesim.studies.code import Code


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
        return SharedState(self.classes, self.pieces)

    @contextmanager
    def isolated(self, seed: int = 0, replication: int = 0) -> Iterator[None]:
        """Whatever the code changes outside its instances is put back afterwards."""
        if not self.classes:
            yield
            return
        state = self.state()
        try:
            with _global_generators(stream(seed, replication, "global")):
                yield
            # A module that is imported within a run is read from its file each time.
            if imported := state.newly_imported():
                pieces = {name.partition(".")[0] for name in imported}
                self.code.require_unchanged(pieces)
        finally:
            state.restore()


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
