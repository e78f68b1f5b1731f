"""The column `files_read` of `runs`: the files that a run's plugins opened by themselves."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

from eesim.registry.file_reads import (
    ABSENT,
    FileDigests,
    FileReads,
    file_digest,
    read_at_import,
    watching,
)
from eesim.registry.loading import PluginFile
from eesim.scenario.settings import Settings
from eesim.scenario.values import atoms
from eesim.studies.isolation import PluginCode

_NATIVE_READERS = {"duckdb", "h5py", "lightgbm", "netCDF4", "onnxruntime", "polars", "pyarrow"}
_NATIVE_READERS |= {"safetensors", "tables", "xarray", "xgboost"}
"""These open files in compiled code, where no audit hook hears it."""
_QUOTED_NAME = re.compile(r"""['"]([^'"\n]{1,200}\.\w+)(?=['"])""")


@dataclass(frozen=True)
class FileRead:
    path: str
    """As the plugin gave it, so perhaps relative to the working folder."""
    digest: str
    beside: str | None = None
    """A plugin file's name, then the way on from its folder. The two may be moved together."""

    def digests_now(self, plugins: Sequence[PluginFile]) -> set[str]:
        """Of the files that the same code might open today."""
        name, _, way = (self.beside or "").partition("/")
        moved = [file.path.parent / way for file in plugins if file.path.name == name]
        return set(map(file_digest, [Path(self.path), *moved])) - {ABSENT} or {ABSENT}


@dataclass(frozen=True)
class RunFiles:
    """The files that one run's plugins open."""

    own: PluginCode
    settings: Settings
    reads: FileReads

    @classmethod
    @contextmanager
    def watching(cls, own: PluginCode, settings: Settings) -> Iterator["RunFiles"]:
        with watching() if own.classes else nullcontext(FileReads(set())) as reads:
            named = _files_named(own, settings)
            reads.read |= named
            reads.unheard |= named.keys()
            yield cls(own, settings, reads)

    def column(self, prepared: Mapping[type, FileDigests]) -> str | None:
        """With what the code read before the run; but not the files that options name."""
        files = self.reads.inputs()
        for piece in self.own.pieces:
            files |= read_at_import(piece)
        for cls in self.own.classes:
            files |= prepared[cls]
        paths = sorted(files.keys() - {file.path for _, file in self.settings.files()})
        plugins = self.own.code.registry.files
        reads = [FileRead(str(path), files[path], _beside(path, plugins)) for path in paths]
        return json.dumps(list(map(asdict, reads))) if reads else None


def from_column(values: Iterable[str | None]) -> set[FileRead]:
    return {FileRead(**read) for value in values if value for read in json.loads(value)}


def changes_to(reads: Collection[FileRead], plugins: Sequence[PluginFile], here: bool) -> list[str]:
    """In words. Unless the runs are done `here`, a file that is not here may be on the workers."""
    changes = set()
    for read in reads:
        now = read.digests_now(plugins)
        if now != {read.digest} and (here or now != {ABSENT}):
            what = "is gone" if now == {ABSENT} else "has changed"
            changes.add(f"{read.path}, which a plugin reads, {what}")
    return sorted(changes)


def _files_named(own: PluginCode, settings: Settings) -> FileDigests:
    """If the code has a library that reads files unheard: those that it or its options name."""
    if not any(_NATIVE_READERS & own.code.imports(piece) for piece in own.pieces):
        return {}
    values = atoms([leaf.value for leaf in settings.leaves.values()])
    options = [value for value in values if isinstance(value, str)]
    folders = [Path(), *(file.path.parent for file in own.code.registry.files)]
    paths = [folder / name for name in {*options, *_quoted(own)} for folder in folders]
    digests = {path: file_digest(path) for path in paths if path.suffix != ".py"}
    return {path: digest for path, digest in digests.items() if digest != ABSENT}


def _quoted(own: PluginCode) -> Iterator[str]:
    for piece in own.pieces:
        for source in own.code.sources(piece):
            yield from _QUOTED_NAME.findall(source.decode(errors="replace"))


def _beside(path: Path, plugins: Sequence[PluginFile]) -> str | None:
    for file in plugins:
        if path.is_relative_to(file.path.parent):
            return f"{file.path.name}/{path.relative_to(file.path.parent).as_posix()}"
    return None
