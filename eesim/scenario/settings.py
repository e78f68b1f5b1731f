"""A scenario with everything expanded: one value at each key."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from eesim.scenario.draws import Draw
from eesim.scenario.keys import Key, Source
from eesim.scenario.values import DataFile, atoms, convert


@dataclass(frozen=True)
class Leaf:
    value: Any
    source: Source
    layer: int
    """The position of the layer that set it."""
    inherited: bool = False
    """It is a copy of another key's leaf, as an agent's assumptions are of the user's."""


class Settings:
    """Leaves by key. An option with no leaf takes its class's default."""

    def __init__(self, leaves: Mapping[Key, Leaf] | None = None) -> None:
        self._by_prefix: dict[Key, dict[Key, Leaf]] = {(): {}}
        """Each leaf is listed under every prefix of its key."""
        self._draws: list[Draw] | None = None
        for key, leaf in (leaves or {}).items():
            self.put(key, leaf)

    def __reduce__(self) -> tuple[Any, ...]:
        return Settings, (self.leaves,)

    @property
    def leaves(self) -> Mapping[Key, Leaf]:
        return self._by_prefix[()]

    def get(self, key: Key) -> Any:
        leaf = self.leaves.get(key)
        return None if leaf is None else leaf.value

    def put(self, key: Key, leaf: Leaf) -> None:
        self._draws = None
        for length in range(len(key) + 1):
            self._by_prefix.setdefault(key[:length], {})[key] = leaf

    def remove(self, prefix: Key) -> None:
        self._draws = None
        for key in self.under(prefix):
            for length in range(len(key) + 1):
                del self._by_prefix[key[:length]][key]

    def under(self, prefix: Key) -> dict[Key, Leaf]:
        return dict(self._by_prefix.get(prefix, {}))

    def names(self, prefix: Key) -> list[str]:
        """The keys of the table at `prefix`."""
        depth = len(prefix)
        keys = self._by_prefix.get(prefix, ())
        return list({key[depth]: None for key in keys if len(key) > depth})

    def source(self, key: Key) -> Source:
        """Where a key, or anything in it, was last set; failing that, the table round it."""
        leaves = self.under(key).values()
        return max(leaves, key=attrgetter("layer")).source if leaves else self.source(key[:-1])

    def reading_from(self, copies: Mapping[Path, Path]) -> "Settings":
        """The same settings, with each data file read from its copy."""

        def moved(value: Any) -> Any:
            return convert(value, lambda draw: draw, lambda f: replace(f, path=copies[f.path]))

        return Settings({k: replace(v, value=moved(v.value)) for k, v in self.leaves.items()})

    def draws(self) -> list[Draw]:
        if self._draws is None:
            found = (atom for leaf in self.leaves.values() for atom in atoms(leaf.value))
            self._draws = list(dict.fromkeys(atom for atom in found if isinstance(atom, Draw)))
        return self._draws

    def files(self) -> Iterator[tuple[Key, DataFile]]:
        for key, leaf in self.leaves.items():
            yield from ((key, atom) for atom in atoms(leaf.value) if isinstance(atom, DataFile))

    def tree(self, replication: int, prefixes: Iterable[Key]) -> dict[str, Any]:
        """The values under some prefixes in one replication, as nested tables."""
        leaves = dict(item for prefix in prefixes for item in self.under(prefix).items())
        return self.values(replication, leaves)

    def values(self, replication: int, leaves: Mapping[Key, Leaf]) -> dict[str, Any]:
        """Those of some leaves in one replication, as nested tables."""
        seed = self.get(("seed",))

        def drawn(draw: Draw) -> float:
            return draw.draw(seed, replication)

        path_of = attrgetter("path")
        return as_tree({key: convert(leaf.value, drawn, path_of) for key, leaf in leaves.items()})


def as_tree(values: dict[Key, Any]) -> dict[str, Any]:
    """Nested tables from values by key."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        table = tree
        for parent in key[:-1]:
            table = table.setdefault(parent, {})
        table[key[-1]] = value
    return tree
