"""Digests of the code that a run depends on."""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from eesim.registry.registry import Registry

ENGINE = ("eesim.concepts", "eesim.simulation")
"""The parts of eesim that decide how a run goes."""


class Code:
    """Each piece is a plugin file or an importable package. It is read once."""

    def __init__(self, registry: Registry) -> None:
        self._files = {file.module: file for file in registry.files}
        self._digests: dict[str, str] = {}
        self._imports: dict[str, set[str]] = {}

    def behind(self, classes: Collection[type]) -> dict[str, str]:
        """A digest of each piece that defines the classes, or is their author's own import."""
        bases = {base.__module__.partition(".")[0] for cls in classes for base in cls.__mro__}
        own = {cls.__module__.partition(".")[0] for cls in classes}
        waiting = own | bases - {"eesim", "pydantic", *sys.stdlib_module_names}
        found: set[str] = set()
        while waiting := waiting - found - {"eesim"}:
            found |= waiting
            waiting = {name for piece in waiting for name in self._local_imports(piece)}
        return {self._title(piece): self.digest(piece) for piece in sorted(found)}

    def mentions(self, classes: Iterable[type], word: str) -> bool:
        """Whether a plugin file that defines one of the classes has the word in it."""
        files = (self._files.get(cls.__module__) for cls in classes)
        return any(file is not None and word.encode() in file.code for file in files)

    def digest(self, piece: str) -> str:
        if piece not in self._digests:
            sha = hashlib.sha256()
            for source in self._sources(piece):
                sha.update(source.replace(b"\r\n", b"\n") + b"\0")
            self._digests[piece] = sha.hexdigest()[:16]
        return self._digests[piece]

    def installed(self) -> dict[str, str]:
        """The digests so far of the pieces that a worker must have for itself."""
        return {piece: sha for piece, sha in self._digests.items() if piece not in self._files}

    def _title(self, piece: str) -> str:
        if piece not in self._files:
            return piece
        namesakes = [
            k for k, f in self._files.items() if f.path.name == self._files[piece].path.name
        ]
        return self._files[piece].path.name + "'" * namesakes.index(piece)

    def _sources(self, piece: str) -> Iterator[bytes]:
        if piece in self._files:
            yield self._files[piece].code
        else:
            yield from (path.read_bytes() for path in _paths(piece))

    def _local_imports(self, piece: str) -> set[str]:
        """What a piece imports from outside the standard library and the installed packages."""
        if piece not in self._imports:
            names = set()
            for source in self._sources(piece) if piece in self._files or _is_local(piece) else ():
                names |= _imported(source)
            self._imports[piece] = {name for name in names if _is_local(name)}
        return self._imports[piece]


@lru_cache(maxsize=1024)
def _imported(source: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # a file in a package that nothing can import
        return set()
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
    return {name.partition(".")[0] for name in names}


def _roots(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""] * spec.has_location
    return [Path(place) for place in places if place]


def _paths(name: str) -> list[Path]:
    return [
        path
        for root in _roots(name)
        for path in (sorted(root.rglob("*.py")) if root.is_dir() else [root])
    ]


def _is_local(name: str) -> bool:
    """Someone's own code, which can change while no version does."""
    roots = [] if name in sys.stdlib_module_names else _roots(name)
    return any(not any(root.parent.glob("*.dist-info")) for root in roots)
