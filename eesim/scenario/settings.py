"""A scenario with everything expanded: one value at each key."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from eesim.scenario.distributions import Draw
from eesim.scenario.keys import Key, Source
from eesim.scenario.values import DataFile, atoms, convert


@dataclass(frozen=True)
class Leaf:
    value: Any
    source: Source
    layer: int
    """The position of the layer that set it."""
    inherited: bool = False
    """It is an agent's assumption, copied from the user."""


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
        """Where a key, or anything in it, was last set; failing that, the table round it."""
        leaves = self.under(key).values()
        return max(leaves, key=lambda leaf: leaf.layer).source if leaves else self.source(key[:-1])

    def reading_from(self, copies: Mapping[Path, Path]) -> "Settings":
        """The same settings, with each data file read from its copy."""

        def moved(value: Any) -> Any:
            return convert(value, lambda draw: draw, lambda f: replace(f, path=copies[f.path]))

        return Settings({k: replace(v, value=moved(v.value)) for k, v in self.leaves.items()})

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
