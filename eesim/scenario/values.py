"""The values that settings hold: plain ones, distributions and data files."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from eesim.concepts.distributions import FORMS, Distribution, is_distribution
from eesim.errors import suggest
from eesim.scenario.annotations import core, item_type, table_class
from eesim.scenario.draws import Draw
from eesim.scenario.keys import Key, Source

# What pandas reads from a CSV file as a missing value, in lower case.
_MISSING = {"", "na", "n/a", "#na", "#n/a", "#n/a n/a", "<na>", "nan", "-nan", "null", "none"}
_MISSING |= {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}


@dataclass(frozen=True)
class DataFile:
    """A file that an option names."""

    path: Path
    spelled: str


def parse_value(value: Any, key: Key, annotation: Any, source: Source) -> Any:
    """A value as written, with its distributions and paths recognised."""
    wanted = core(annotation)
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None:
        raise source.error(key, "None is not a value that a scenario can hold.")
    if isinstance(value, Mapping):
        return _parse_table(value, key, wanted, source)
    if isinstance(value, list | tuple):
        items = item_type(wanted)
        return [parse_value(item, (*key, str(i)), items, source) for i, item in enumerate(value)]
    if wanted is Path and isinstance(value, str | os.PathLike):
        return DataFile((source.folder / Path(value).expanduser()).resolve(), os.fspath(value))
    return float(value) if wanted is float and type(value) is int else value


def reads_as_missing(name: str) -> bool:
    return name.strip().lower() in _MISSING


def is_table(value: Any) -> bool:
    """With entries, and not a distribution. { normal = 1 } has an entry of that name."""
    if not isinstance(value, Mapping) or not value:
        return False
    listed = any(isinstance(value.get(form), list | tuple | np.ndarray) for form in FORMS)
    return not (listed and is_distribution(value))


def _parse_table(table: Mapping[str, Any], key: Key, wanted: Any, source: Source) -> Any:
    if is_distribution(table) and Distribution not in get_args(wanted):
        if key[0] not in ("world", "user", "occupants"):
            raise source.error(
                key, "Only numbers in [world], [user] and [occupants] can be distributions."
            )
        numbers = list[float] if wanted is float else Any
        plain = {name: parse_value(each, key, numbers, source) for name, each in table.items()}
        with source.locating(key):
            return Draw(key, Distribution.parse(plain))
    if wanted in (float, int):
        hint = suggest(next(iter(table)), FORMS) if len(table) == 1 else "Give just one."
        raise source.error(key, f"It must be a number or a distribution. {hint}")
    cls = table_class(wanted)
    types = {name: field.annotation for name, field in cls.model_fields.items()} if cls else {}
    return {k: parse_value(v, (*key, k), types.get(k, Any), source) for k, v in table.items()}


def convert(value: Any, draw: Callable[[Draw], Any], file: Callable[[DataFile], Any]) -> Any:
    """A copy of a value with each distribution and data file replaced."""
    if isinstance(value, (float, str, int)):
        return value
    if isinstance(value, Draw):
        return draw(value)
    if isinstance(value, DataFile):
        return file(value)
    if isinstance(value, list):
        return [convert(item, draw, file) for item in value]
    if isinstance(value, dict):
        return {name: convert(item, draw, file) for name, item in value.items()}
    return value


def atoms(value: Any) -> Iterator[Any]:
    """All that a value holds, inside any lists and tables."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from atoms(item)
    else:
        yield value
