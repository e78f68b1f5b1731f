"""A scenario with everything expanded: one value at each key."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from eesim.scenario.distributions import Draw
from eesim.scenario.keys import Key, Source
from eesim.scenario.values import DataFile, atoms, convert


@dataclass(frozen=True)
class Leaf:
    value: Any
    source: Source


@dataclass
class Settings:
    """Leaves by key. An option with no leaf takes its class's default."""

    leaves: dict[Key, Leaf] = field(default_factory=dict)

    def get(self, key: Key) -> Any:
        leaf = self.leaves.get(key)
        return None if leaf is None else leaf.value

    def under(self, prefix: Key) -> dict[Key, Leaf]:
        return {key: leaf for key, leaf in self.leaves.items() if key[: len(prefix)] == prefix}

    def names(self, prefix: Key) -> list[str]:
        """The keys of the table at `prefix`."""
        return list(dict.fromkeys(key[len(prefix)] for key in self.under(prefix) if key != prefix))

    def remove(self, prefix: Key) -> None:
        for key in self.under(prefix):
            del self.leaves[key]

    def source(self, key: Key) -> Source:
        """Where a key was set; failing that, where the nearest table round it was."""
        nearby = self.leaves.get(key) or self.leaves.get((*key, "kind"))
        nearby = nearby or next(iter(self.under(key).values()), None)
        return nearby.source if nearby else self.source(key[:-1])

    def draws(self) -> list[Draw]:
        found = (atom for leaf in self.leaves.values() for atom in atoms(leaf.value))
        return list(dict.fromkeys(atom for atom in found if isinstance(atom, Draw)))

    def files(self) -> Iterator[tuple[Key, DataFile]]:
        for key, leaf in self.leaves.items():
            yield from ((key, atom) for atom in atoms(leaf.value) if isinstance(atom, DataFile))

    def drawn(self, replication: int) -> dict[Key, Any]:
        """Each key's value in one replication."""
        seed = self.get(("seed",))
        return {
            key: convert(
                leaf.value, lambda draw: draw.draw(seed, replication), lambda file: file.path
            )
            for key, leaf in self.leaves.items()
        }


def as_tree(values: dict[Key, Any]) -> dict[str, Any]:
    """Nested tables from values by key."""
    tree: dict[str, Any] = {}
    for (*parents, name), value in values.items():
        table = tree
        for parent in parents:
            table = table.setdefault(parent, {})
        table[name] = value
    return tree
