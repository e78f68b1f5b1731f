"""Digests of the code that a run depends on."""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from eesim.errors import InputError
from eesim.registry.origins import (
    distribution_of,
    edited_since_import,
    is_local,
    modules_in,
    source_files,
)
from eesim.registry.registry import Registry
from eesim.studies.libraries import version_changes, versions_of

ENGINE = ("eesim.agent", "eesim.concepts", "eesim.simulation")
"""The parts of eesim that decide how a run goes."""

_FIRST_SEEN: dict[str, tuple[object, int]] = {}
"""Each imported module's spec, and a hash of its file when this process first relied on it."""


@dataclass(frozen=True)
class Requirements:
    """What a worker must have, by name."""

    digests: tuple[tuple[str, str], ...]
    versions: tuple[tuple[str, str], ...]


class Code:
    """Each piece is a plugin file or an importable package. It is read once."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self._files = {file.module: file for file in registry.files}
        self._registered_by = {
            entry.value: entry.module
            for entries in registry.families.values()
            for entry in entries.values()
            if isinstance(entry.value, type)
        }
        self._sources: dict[str, dict[Path, bytes]] = {}
        self._digests: dict[str, str] = {}
        self._imports: dict[str, set[str]] = {}

    def behind(self, classes: Collection[type]) -> set[str]:
        """The pieces that define or register the classes, and their authors' own imports."""
        own = {_top(cls.__module__) for cls in classes}
        own |= {_top(self._registered_by[cls]) for cls in classes if cls in self._registered_by}
        bases = {_top(base.__module__) for cls in classes for base in cls.__mro__}
        bases -= {"eesim", "pydantic", *sys.stdlib_module_names}
        waiting = own | set(filter(is_local, bases))
        found = set[str]()
        while waiting := waiting - found - {"eesim"}:
            found |= waiting
            waiting = {name for piece in waiting for name in self._local_imports(piece)}
        return found | bases

    def imports(self, piece: str) -> set[str]:
        """The top-level names that it imports."""
        return set[str]().union(*map(_imported, self.sources(piece)))

    def libraries(self, pieces: Collection[str]) -> set[str]:
        """The installed packages that plugins among the pieces are part of, or import."""
        own = set(pieces) - self.registry.bundled_packages
        names = own.union(*map(self.imports, own)) - self._files.keys()
        return set(filter(None, map(distribution_of, names)))

    def quotes(self, pieces: Collection[str], word: str) -> bool:
        quoted = [f"{mark}{word}{mark}".encode() for mark in "'\""]
        return any(
            each in code for piece in pieces for code in self.sources(piece) for each in quoted
        )

    def title(self, piece: str) -> str:
        if piece not in self._files:
            return piece
        name = self._files[piece].path.name
        namesakes = [module for module, file in self._files.items() if file.path.name == name]
        return name + "'" * namesakes.index(piece)

    def digest(self, piece: str) -> str:
        if piece not in self._digests:
            whole = b"\0".join(self.sources(piece)).replace(b"\r\n", b"\n")
            if piece not in self._files:
                _refuse_stale_imports(piece, self._sources[piece])
            self._digests[piece] = hashlib.sha256(whole).hexdigest()[:16]
        return self._digests[piece]

    def requirements(self, versions: Mapping[str, str]) -> Requirements:
        """With the digests so far of the pieces that a worker must have for itself."""
        digests = ((piece, sha) for piece, sha in self._digests.items() if piece not in self._files)
        return Requirements(tuple(digests), tuple(versions.items()))

    def require(self, wanted: Requirements) -> None:
        """Refuse to run a study with other code than its fingerprints say, or other libraries."""
        versions = dict(wanted.versions)
        if changes := version_changes(versions, versions, versions_of(versions)):
            raise InputError(
                f"A worker has other libraries than the study began with: {', '.join(changes)}. "
                "The runs that finished are kept."
            )
        if others := [piece for piece, sha in wanted.digests if self.digest(piece) != sha]:
            raise InputError(
                f"A worker lacks {', '.join(others)}, or has other code for it than the study "
                "began with. The runs that finished are kept."
            )

    def require_unchanged(self, pieces: Collection[str]) -> None:
        """Refuse pieces whose files have been edited since they were first read."""
        for piece in pieces:
            if self.sources(piece) != [path.read_bytes() for path in source_files(piece)]:
                raise InputError(f"The code of {piece} was edited while the study ran.")

    def sources(self, piece: str) -> list[bytes]:
        if piece in self._files:
            return [self._files[piece].meaning]
        if piece not in self._sources:
            self._sources[piece] = {path: path.read_bytes() for path in source_files(piece)}
        return list(self._sources[piece].values())

    def _local_imports(self, piece: str) -> set[str]:
        if piece not in self._imports:
            self._imports[piece] = set(filter(is_local, self.imports(piece)))
        return self._imports[piece]


def _refuse_stale_imports(piece: str, sources: Mapping[Path, bytes]) -> None:
    """Python keeps a module as it first read it, whatever is on disk by now."""
    for name, module in modules_in([_top(piece)]).items():
        if name == piece or name.startswith(f"{piece}."):
            spec = getattr(module, "__spec__", None)
            path = getattr(module, "__file__", None)
            now = spec, hash(sources.get(Path(path or "")))
            first = _FIRST_SEEN.get(name, now)
            unseen = name not in _FIRST_SEEN or first[0] is not spec
            if edited_since_import(module) if unseen else first[1] != now[1]:
                raise InputError(
                    f"{path} has changed since this process imported it, so the old code would "
                    "run. Restart Python; on a cluster, the workers."
                )
            _FIRST_SEEN[name] = now


def _top(module: str) -> str:
    return module.partition(".")[0]


@lru_cache(maxsize=1024)
def _imported(source: bytes) -> set[str]:
    try:
        nodes = list(_statements(ast.parse(source)))
    except (SyntaxError, ValueError):  # a file in a package that nothing can import
        return set()
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
    return set(map(_top, names))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. `ast.walk` would also go through the expressions, which are most of a tree."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, ()):
            yield inner
            yield from _statements(inner)
