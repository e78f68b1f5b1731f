"""How large and how deeply nested a scenario may be, as docs/background/sizes.md lists."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eesim.errors import InputError

MOST_BYTES = 100_000_000
"""In a scenario file and those that it extends."""
MOST_FILES = 50
"""In a chain of `extends`."""
MOST_DEPTH = 32
MOST_VALUES = 2_000_000
MOST_DIGITS = 100

_LEAST_TOO_LONG = 10**MOST_DIGITS
TOO_DEEP = f"It is nested more than {MOST_DEPTH} deep, which is the limit."
_TOO_MANY = f"It has more than {MOST_VALUES:,} values, which is the limit."
_TOO_LONG = f"It has a whole number of more than {MOST_DIGITS} digits, which is the limit."
_LONG_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{4 * MOST_DEPTH}}}"""
)


@dataclass
class Extent:
    """How much some tables hold."""

    keys: int = 0
    """Those that hold something other than a table."""
    values: int = 0
    """With every table and list, and every entry of one."""


def parse_toml(text: str) -> dict[str, Any]:
    """`tomllib.loads`, with an `InputError` for text that would exhaust it."""
    if _LONG_DOTTED_KEY.search(text):  # tomllib's memory grows with the square of a key's parts
        raise InputError(TOO_DEEP)
    if max(text.count(","), text.count("="), text.count("[")) > MOST_VALUES:
        raise InputError(_TOO_MANY)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:  # Python converts only so many digits
        raise InputError(_TOO_LONG) from None


def check_extent(table: Mapping[Any, Any]) -> None:
    check_entries(table.items())


def check_entries(entries: Iterable[tuple[Any, Any]]) -> Extent:
    """Measure keys and values, stopping at the first limit: one from Python may hold itself."""
    extent = Extent()
    for key, value in entries:
        try:
            _add(extent, [(key, value)], 0)
        except InputError as error:
            raise InputError(f"{key!s:.60}: {error}") from None
    return extent


def _add(extent: Extent, entries: Iterable[tuple[Any, Any]], depth: int) -> None:
    """An entry of a list has None for its key."""
    for key, value in entries:
        own_depth = depth + 1
        extent.values += 1 + (value.size if isinstance(value, np.ndarray) else 0)
        if own_depth > MOST_DEPTH:
            raise InputError(TOO_DEEP)
        if extent.values > MOST_VALUES:
            raise InputError(_TOO_MANY)
        if isinstance(value, int) and abs(value) >= _LEAST_TOO_LONG:
            raise InputError(_TOO_LONG)
        if isinstance(value, Mapping):
            _add(extent, value.items(), own_depth)
            continue
        if key is not None:
            extent.keys += 1
        if isinstance(value, list | tuple):
            _add(extent, ((None, item) for item in value), own_depth)
