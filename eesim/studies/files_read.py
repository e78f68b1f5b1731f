"""The column `files_read` of `runs`: the files that a run's plugins opened by themselves."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

from eesim.errors import PluginError
from eesim.registry.file_digests import ABSENT, Input
from eesim.registry.file_reads import Readings, keep, kept_by, unheard, watching
from eesim.registry.file_uses import FileReading, FileUses, UseEvidence
from eesim.registry.loading import PluginFile
from eesim.registry.origins import roots_of
from eesim.scenario.settings import Settings
from eesim.scenario.values import atoms
from eesim.studies.isolation import PluginCode
from eesim.studies.libraries import NUMERICAL

_NATIVE_READERS = {"duckdb", "h5py", "lightgbm", "netCDF4", "onnxruntime", "polars", "pyarrow"}
_NATIVE_READERS |= {"safetensors", "tables", "xarray", "xgboost"}
"""These can pass a string straight to compiled code, as DuckDB does with a query."""
_HEARD_LIBRARIES = {*NUMERICAL, "eesim", "pandas", "pydantic"}
"""These open no file that goes unnoticed."""
_QUOTED_NAME = re.compile(r"""['"]([^'"\n]{1,200}\.\w+)(?=['"])""")


@dataclass(frozen=True)
class FileRead:
    path: str
    """As the plugin gave it, so perhaps relative to the working folder."""
    digest: str
    beside: str | None = None
    """A plugin file's name, then the way on from its folder. The two may be moved together."""
    pattern: str | None = None
    names_only: bool = False
    """With `pattern`, as in `Input`."""

    @property
    def name(self) -> str:
        return str(self._at(Path(self.path)))

    def digests_now(self, plugins: Sequence[PluginFile]) -> set[str]:
        """Of the files that the same code might open today."""
        name, _, way = (self.beside or "").partition("/")
        moved = [file.path.parent / way for file in plugins if file.path.name == name]
        digests = {self._at(path).digest() for path in [Path(self.path), *moved]}
        return digests - {ABSENT} or {ABSENT}

    def _at(self, path: Path) -> Input:
        return Input(path, self.pattern, self.names_only)


class PreparedFiles:
    """What `prepare` read. It counts for a class's modules, whose other classes may share it."""

    def __init__(self) -> None:
        self._of: dict[str, Readings] = {}

    @contextmanager
    def watching(self, own: PluginCode, cls: type) -> Iterator[None]:
        with watching() as uses:
            yield
        inputs = uses.inputs()
        made_anew = {"__main__", *(file.module for file in own.code.registry.files)}
        for piece in PluginCode(own.code, [cls]).pieces:
            self._of.setdefault(piece, {}).update(inputs)
            if piece not in made_anew:  # its cache is still full in this process's next study
                keep(piece, inputs)

    def of(self, piece: str) -> Readings:
        return kept_by(piece) | self._of.get(piece, {})


@dataclass(frozen=True)
class RunFiles:
    """The files that one run's plugins open."""

    own: PluginCode
    settings: Settings
    uses: FileUses

    @classmethod
    @contextmanager
    def watching(cls, own: PluginCode, settings: Settings) -> Iterator["RunFiles"]:
        named = _files_named(own, settings)
        with watching() if own.classes else nullcontext(FileUses()) as uses:
            with unheard():
                for path in named:
                    uses.note_read(Input(path), UseEvidence.MENTIONED)
            yield cls(own, settings, uses)

    def column(self, prepared: PreparedFiles) -> str | None:
        """With what the code read before the run; but not what the fingerprint has."""
        if not self.own.classes:
            return None
        with unheard():
            plugins = self.own.code.registry.files
            reads = [_as_stored(each, plugins) for each in self._readings(prepared)]
        reads.sort(key=lambda read: read.name)
        return json.dumps(list(map(asdict, reads))) if reads else None

    def _readings(self, prepared: PreparedFiles) -> Iterator[FileReading]:
        code = self.own.code
        readings = self.uses.inputs()
        outputs = self.uses.outputs()
        rewritten = self.uses.rewritten()
        for piece in self.own.pieces:
            for key, earlier in prepared.of(piece).items():
                was_read = earlier.evidence is UseEvidence.READ and earlier.digest != ABSENT
                if key not in outputs or (was_read and key.digest() == earlier.digest):
                    readings[key] = earlier
                elif was_read:
                    rewritten.append(earlier.source)
        _refuse(rewritten)
        if not readings:
            return
        packages = {"eesim", *code.registry.bundled_packages, *self.own.pieces}
        roots = [root.resolve() for name in packages for root in roots_of(name)]
        known = {file.path.resolve() for _, file in self.settings.files()}
        known |= {file.path for file in code.registry.files}
        mentions_count = bool(code.libraries(self.own.pieces) - _HEARD_LIBRARIES)
        for key, reading in readings.items():
            is_code = key.path.suffix == ".py" and any(map(key.path.is_relative_to, roots))
            counts = mentions_count or reading.evidence > UseEvidence.MENTIONED
            if counts and not is_code and key.path not in known:
                yield reading


def from_column(values: Iterable[str | None]) -> set[FileRead]:
    return {FileRead(**read) for value in values if value for read in json.loads(value)}


def changes_to(reads: Collection[FileRead], plugins: Sequence[PluginFile], here: bool) -> list[str]:
    """In words. Unless the runs are done `here`, a file that is not here may be on the workers."""
    changes = set()
    for read in reads:
        now = read.digests_now(plugins)
        if now != {read.digest} and (here or now != {ABSENT}):
            what = "is gone" if now == {ABSENT} else "has changed"
            changes.add(f"{read.name}, which a plugin reads, {what}")
    return sorted(changes)


def _files_named(own: PluginCode, settings: Settings) -> list[Path]:
    """If the code has a library that reads files unheard: those that it or its options name."""
    if not any(_NATIVE_READERS & own.code.imports(piece) for piece in own.pieces):
        return []
    values = atoms([leaf.value for leaf in settings.leaves.values()])
    options = [value for value in values if isinstance(value, str)]
    folders = [Path(), *(file.path.parent for file in own.code.registry.files)]
    paths = [folder / name for name in {*options, *_quoted(own)} for folder in folders]
    return [path for path in paths if path.suffix != ".py" and Input(path).stamps()]


def _quoted(own: PluginCode) -> Iterator[str]:
    for piece in own.pieces:
        for source in own.code.sources(piece):
            yield from _QUOTED_NAME.findall(source.decode(errors="replace"))


def _refuse(rewritten: Collection[Input]) -> None:
    if names := ", ".join(sorted(set(map(str, rewritten)))):
        raise PluginError(
            f"A plugin read {names} and then changed it, so each run would start from what the "
            "last one left. Keep what a run learns on `self`, and save it to a file that no run "
            "reads."
        )


def _as_stored(reading: FileReading, plugins: Sequence[PluginFile]) -> FileRead:
    source = reading.source
    beside = _beside(source.path, plugins)
    return FileRead(str(source.path), reading.digest, beside, source.pattern, source.names_only)


def _beside(path: Path, plugins: Sequence[PluginFile]) -> str | None:
    for file in plugins:
        if path.is_relative_to(file.path.parent):
            return f"{file.path.name}/{path.relative_to(file.path.parent).as_posix()}"
    return None
