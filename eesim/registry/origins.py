"""Where a module's code is, and whose it is."""

import os
import struct
import sys
from collections.abc import Collection, Iterator
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


def roots_of(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(place) for place in spec.submodule_search_locations if place]
    return [Path(spec.origin)] if spec.has_location and spec.origin else []


def source_files(name: str) -> Iterator[Path]:
    for root in roots_of(name):
        yield from sorted(root.rglob("*.py")) if root.is_dir() else [root]


def modules_in(packages: Collection[str]) -> dict[str, ModuleType]:
    """Those that are imported, of the packages with these top-level names."""
    loaded = sys.modules.copy()
    starts = tuple(packages)  # a quick first sieve, since there are thousands
    near = [name for name in loaded if name.startswith(starts)]
    return {name: loaded[name] for name in near if name.partition(".")[0] in packages}


def is_local(name: str) -> bool:
    """Someone's own code, which can change while no version does."""
    roots = [] if name in sys.stdlib_module_names else roots_of(name)
    return any(root.name not in _installed_in(root.parent) for root in roots)


def distribution_of(name: str) -> str | None:
    """The installed package that a top-level module belongs to."""
    roots = [] if name in sys.stdlib_module_names else roots_of(name)
    return next(filter(None, (_installed_in(root.parent).get(root.name) for root in roots)), None)


@lru_cache(maxsize=64)
def _installed_in(folder: Path) -> dict[str, str]:
    """The files and folders there that an installed distribution owns, and its name."""
    return {
        line.partition(",")[0].partition("/")[0]: name
        for record in sorted(folder.glob("*.dist-info/RECORD"))
        if (name := record.parent.name.partition("-")[0].lower().replace("_", "-"))
        for line in record.read_text("utf-8", "replace").splitlines()
    }


def edited_since_import(module: ModuleType) -> bool:
    """By the time and the size that its bytecode file records, if importing keeps that current."""
    spec = getattr(module, "__spec__", None)
    if sys.dont_write_bytecode or spec is None or type(spec.loader) is not SourceFileLoader:
        return False
    try:
        compiled = Path(spec.cached)
        source = Path(spec.origin).stat()
        with compiled.open("rb") as file:
            flags, seconds, size = struct.unpack("<4xIII", file.read(16))
    except (OSError, TypeError, struct.error):
        return False
    current = int(source.st_mtime) % 2**32, source.st_size % 2**32
    return not flags and (seconds, size) != current and os.access(compiled.parent, os.W_OK)
