"""Noticing the files that plugins open by themselves, through Python's audit hook."""

import hashlib
import os
import sys
import sysconfig
import threading
import zoneinfo
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

FileDigests = dict[Path, str]
"""By the path as it was given, which may be relative to the working folder."""

ABSENT = "absent"
"""In place of a digest. Code may do one thing if a file is there, and another if not."""

_READERS_OF_CODE = ("importlib._bootstrap", "zipimport", "tokenize", "linecache", "numba.")
_INSTALLED = {"site-packages", "dist-packages"}
_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", sysconfig.get_path("stdlib"), *zoneinfo.TZPATH)


@dataclass(eq=False)
class FileReads:
    """The files that were opened while it was watching."""

    bystanders: set[int | None]
    """The threads that were about other business when it began."""
    read: FileDigests = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)
    unheard: set[Path] = field(default_factory=set)
    """Those of `read` that compiled code has, and so may have written to without a sound."""

    def inputs(self) -> FileDigests:
        """A file that is written too is a log or a cache, and no input."""
        return {path: digest for path, digest in self.read.items() if not self._is_output(path)}

    def _is_output(self, path: Path) -> bool:
        if path.resolve() in self.written:
            return True
        unsure = self.read[path] == ABSENT or path in self.unheard
        return unsure and file_digest(path) != self.read[path]


_WATCHING: list[FileReads] = []
_READ_AT_IMPORT: defaultdict[str, FileDigests] = defaultdict(dict)
"""By top-level module. A module is imported once, and keeps what it read then."""
_IN_HOOK = threading.local()


@contextmanager
def watching() -> Iterator[FileReads]:
    _install_hook()
    others = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
    _WATCHING.append(reads := FileReads(others))
    try:
        yield reads
    finally:
        _WATCHING.remove(reads)
        for path in reads.read.keys() - reads.inputs().keys():
            for digests in _READ_AT_IMPORT.values():
                digests.pop(path, None)


def read_at_import(module: str) -> FileDigests:
    """What a top-level module, or any within it, read as it was imported under watch."""
    return _READ_AT_IMPORT.get(module, {})


def file_digest(path: Path) -> str:
    """`ABSENT` unless it is a file that can be read."""
    busy = getattr(_IN_HOOK, "busy", False)
    _IN_HOOK.busy = True
    try:
        if not path.is_file():
            return ABSENT
        status = path.stat()
        return _digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except (OSError, ValueError):
        return ABSENT
    finally:
        _IN_HOOK.busy = busy


@lru_cache(maxsize=1024)
def _digest(path: Path, *stamps: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@cache
def _install_hook() -> None:
    """Once, since a hook cannot be removed."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _WATCHING or event not in ("open", "os.rename", "sqlite3.connect"):
        return
    caller = sys._getframe().f_back
    if getattr(_IN_HOOK, "busy", False) or isinstance(arguments[0], int) or caller is None:
        return
    if str(caller.f_globals.get("__name__")).startswith(_READERS_OF_CODE):
        return
    path = Path(os.fsdecode(arguments[1 if event == "os.rename" else 0]))
    watchers = [each for each in _WATCHING if threading.get_ident() not in each.bystanders]
    if not watchers or _belongs_to_the_system(path):
        return
    if event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        for each in watchers:
            each.written.add(path.resolve())
    else:
        digest = file_digest(path)
        for each in watchers:
            each.read.setdefault(path, digest)
            if event == "sqlite3.connect":
                each.unheard.add(path)
        if importing := next(_being_imported(caller), None):
            _READ_AT_IMPORT[importing][path] = digest


def _being_imported(frame: FrameType | None) -> Iterator[str]:
    """The innermost first."""
    while frame is not None:
        name = str(frame.f_globals.get("__name__"))
        if frame.f_code.co_name == "<module>" and name != "__main__":
            yield name.partition(".")[0]
        frame = frame.f_back


def _belongs_to_the_system(path: Path) -> bool:
    """What an installed library reads of its own changes only with its version."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    return not _INSTALLED.isdisjoint(absolute.parts) or any(
        map(absolute.is_relative_to, _SYSTEM_FOLDERS)
    )
