"""Importing plugins: installed packages, files and modules."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from eesim.errors import InputError

PluginSource = Path | str
"""A Python file, or the name of an importable module."""


@dataclass(frozen=True)
class Plugin:
    """A plugin that has been found, but not yet imported."""

    name: str
    load: Callable[[], object]
    version: str | None = None
    """Set for an installed package, which nobody asked for by name."""


def find_plugins(sources: Sequence[PluginSource]) -> Iterator[Plugin]:
    for point in sorted(entry_points(group="eesim"), key=lambda point: point.value):
        package, version = (point.dist.name, point.dist.version) if point.dist else ("", "")
        yield Plugin(f"{point.value} (package {package})", point.load, version)
    for source in dict.fromkeys(sources):
        if isinstance(source, str):
            yield Plugin(source, partial(importlib.import_module, source))
        elif source.is_file():
            yield Plugin(str(source), partial(_import_file, source))
        else:
            raise InputError(f"There is no plugin file {source}. Check the path.")


def _import_file(path: Path) -> ModuleType:
    name = f"eesim_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = spec_from_file_location(name, path)
    if spec is None:
        raise ImportError("its name does not end in .py")
    module = sys.modules[name] = module_from_spec(spec)
    # Not through cached bytecode, which misses a same-length edit made within one second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    return module


def describe_failure(plugin: Plugin, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == plugin.name]
    where = f", line {lines[-1]}" if lines else ""
    return f"The plugin {plugin.name} is broken{where}: {type(error).__name__}: {error}"
