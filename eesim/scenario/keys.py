"""Dotted keys, and where a setting came from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eesim.errors import InputError
from eesim.scenario.sizes import MOST_DEPTH, TOO_DEEP
from eesim.simulation.options import AgentOptions

Key = tuple[str, ...]

_LONGEST_NAME = 200
"""An agent's name is part of the names of files."""


@dataclass(frozen=True)
class Source:
    """A file, the command line, a variant or a preset."""

    label: str
    folder: Path
    """What its data paths are relative to."""
    last_wins: bool = False
    """It may give a key twice, as a command line may."""
    bundled: bool = False
    """It comes with eesim, and so its names mean the bundled kinds."""

    def error(self, key: Key, problem: str) -> InputError:
        return InputError(
            f"{self.label}: {join(key)}: {problem}" if key else f"{self.label}: {problem}"
        )

    @contextmanager
    def locating(self, key: Key) -> Iterator[None]:
        """Say where an `InputError` raised inside belongs."""
        try:
            yield
        except InputError as error:
            raise self.error(key, str(error)) from None

    def one(self, key: Key, given: Sequence[Any]) -> Any:
        """The value for a key that may have been spelled in several ways."""
        if not self.last_wins and any(value != given[-1] for value in given[:-1]):
            raise self.error(key, "It is given twice, with different values. Keep one.")
        return given[-1]


def split(dotted: str) -> Key:
    """The parts of a dotted key. A part in quotes may itself hold dots."""
    parts = re.findall(r'\s*"([^"]*)"|([^.]+)', dotted)
    return tuple(quoted or bare.strip() for quoted, bare in parts) or (dotted,)


def join(key: Key) -> str:
    return ".".join(f'"{part}"' if "." in part else part for part in key)


def nest(key: Key, value: Any) -> Any:
    for part in reversed(key):
        value = {part: value}
    return value


def by_key(
    tables: Sequence[Any], key: Key, source: Source, *, names: bool = False
) -> dict[str, list[Any]]:
    """All that some tables give for each of their keys.

    A dotted key reaches into an inner table, except in a table of `names`, where a dot is a dot.
    """
    given: dict[str, list[Any]] = {}
    for table in tables:
        if not isinstance(table, Mapping):
            raise source.error(key, f"It must be a table, not {table!r}.")
        for spelled, value in table.items():
            head, *rest = (str(spelled),) if names else split(str(spelled))
            if len(key) + 1 + len(rest) > MOST_DEPTH:
                raise source.error((*key, head), TOO_DEEP)
            given.setdefault(head, []).append(nest(tuple(rest), value))
    return given


def agent_tables(tables: Sequence[Any], source: Source) -> dict[str, list[Any]]:
    """All that some `[agents]` tables give for each agent.

    A dot belongs to the name, as in "gp_0.2", unless one of an agent's parts follows it.
    """
    given: dict[str, list[Any]] = {}
    for spelled, values in by_key(tables, ("agents",), source, names=True).items():
        name, *rest = re.split(
            rf"\.(?=(?:{'|'.join(AgentOptions.model_fields)})(?:\.|$))", spelled, maxsplit=1
        )
        if len(name) > _LONGEST_NAME:
            problem = f"Its name has {len(name):,} characters, and the limit is {_LONGEST_NAME}."
            raise source.error(("agents", name[:30]), problem)
        given.setdefault(name, []).extend(nest(tuple(rest), value) for value in values)
    return given
