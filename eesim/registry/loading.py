"""Importing plugins: installed packages, files and modules."""

import hashlib
import importlib
import io
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from eesim.errors import InputError
from eesim.registry.file_reads import forget

PICKLE_FOLLOWS = b"# All that follows is summed up by the digest above.\n"


@dataclass(frozen=True)
class PluginFile:
    """Read once, so that every worker and the stored copy have the same code."""

    path: Path
    code: bytes

    @property
    def module(self) -> str:
        """Named for its code, so that a copy's errors read the same."""
        return f"eesim_plugin_{hashlib.sha256(self.code).hexdigest()[:12]}"

    @property
    def meaning(self) -> bytes:
        """The code, without any pickle of passed classes: the same classes give other bytes."""
        return self.code.partition(PICKLE_FOLLOWS)[0]

    @classmethod
    def read(cls, path: Path) -> "PluginFile":
        try:
            return cls(path.resolve(), path.read_bytes())
        except OSError as error:
            raise InputError(f"There is no plugin file {path} to read: {error.strerror}.") from None


@dataclass(frozen=True)
class Plugin:
    """A plugin that has been found, but not yet imported."""

    name: str
    title: str
    """What results call it. It has no path of this machine."""
    load: Callable[[], object]
    version: str | None = None
    """Set for an installed package, which nobody asked for by name."""
    bundled: bool = False


PluginSource = PluginFile | str | Plugin
"""A Python file, the name of an importable module, or something of this process alone."""


def find_plugins(sources: Sequence[PluginSource]) -> Iterator[Plugin]:
    for point in sorted(entry_points(group="eesim"), key=lambda point: point.value):
        package, version = (point.dist.name, point.dist.version) if point.dist else ("", "")
        name = f"{point.value} (package {package})"
        yield Plugin(name, package or point.value, point.load, version, package == "eesim")
    for source in sources:
        if isinstance(source, str):
            yield Plugin(source, source, partial(importlib.import_module, source))
        elif isinstance(source, PluginFile):
            yield Plugin(str(source.path), source.path.name, partial(_import_file, source))
        else:
            yield source


def _import_file(file: PluginFile) -> ModuleType:
    forget(file.module)
    module = sys.modules[file.module] = ModuleType(file.module)
    module.__file__ = str(file.path)
    # Tracebacks and the options' docstrings must come from this code, whatever is on disk by now.
    lines = io.StringIO(decode_source(file.code)).readlines()
    linecache.cache[module.__file__] = (len(file.code), None, lines, module.__file__)
    exec(compile(file.code, file.path, "exec", dont_inherit=True), vars(module))
    return module


def describe_failure(plugin: Plugin, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == plugin.name]
    where = f", line {lines[-1]}" if lines else ""
    reason = str(error).partition("\n\n")[0]
    return f"The plugin {plugin.name} is broken{where}: {type(error).__name__}: {reason}"
