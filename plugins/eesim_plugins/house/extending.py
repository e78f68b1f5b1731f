"""Writing a scenario that extends another."""

import json
import os
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import eesim


class Base:
    """The scenario that is extended."""

    def __init__(self, name: str, out: Path) -> None:
        self._scenario = eesim.read_scenario(name)
        self._variant = self._scenario.variants[0]
        self.files = self._scenario.files
        self.agents = self._scenario.agents(self._variant)
        self.absolute = str(self.files[-1]) if Path(name).expanduser().is_file() else name
        self.spelled = name
        """As the written file must name it."""
        if self.absolute != name or Path(name).is_absolute():
            self.spelled = path_from(out, self.absolute)
        if self.setting("world.kind") not in ("house", "eesim:house"):
            raise eesim.InputError(f"--extends {name}: Its world is not the house.")

    def setting(self, key: str) -> Any:
        return self._scenario.setting(key, self._variant)


def path_from(out: Path, file: str | Path) -> str:
    """A file's path, as the scenario `out` must give it."""
    return Path(os.path.relpath(file, out.resolve().parent)).as_posix()


def as_comments(notes: Iterable[str]) -> Iterator[str]:
    for note in notes:
        printable = "".join(each if each.isprintable() else " " for each in note)
        yield from textwrap.wrap(printable, 100, initial_indent="# - ", subsequent_indent="#   ")


def toml_key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else quoted(name)


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{toml_key(name)} = {toml_value(each)}" for name, each in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
