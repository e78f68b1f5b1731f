"""Digests of a file, or of the files in a folder."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

ABSENT = "absent"
"""In place of a digest. Code may do one thing if a file is there, and another if not."""

Stamps = tuple[tuple[Path, int, int], ...]
"""Each file with its size, and the time in ns when it was last written."""


@dataclass(frozen=True)
class Input:
    """A file; or with a `pattern`, whatever matches that in a folder."""

    path: Path
    """As it was given, so perhaps relative to the working folder."""
    pattern: str | None = None
    names_only: bool = False

    def __str__(self) -> str:
        whole = self.path / (self.pattern or "")
        return f"the list of {whole}" if self.names_only else str(whole)

    def digest(self) -> str:
        """`ABSENT` if there is nothing to read."""
        try:
            paths = self._paths()
            if not paths:
                return ABSENT
            if self.pattern is None:
                return _file_digest(self.path)
            lines = [path.relative_to(self.path).as_posix() for path in paths]
            if not self.names_only:
                lines += map(_file_digest, paths)
            return hashlib.sha256(ascii(lines).encode()).hexdigest()[:16]
        except (OSError, ValueError):
            return ABSENT

    def stamps(self) -> Stamps:
        try:
            statuses = [(path, path.stat()) for path in self._paths()]
        except (OSError, ValueError):
            return ()
        return tuple((path, status.st_size, status.st_mtime_ns) for path, status in statuses)

    def _paths(self) -> list[Path]:
        paths = [self.path] if self.pattern is None else sorted(self.path.glob(self.pattern))
        return paths if self.names_only else [path for path in paths if path.is_file()]


def _file_digest(path: Path) -> str:
    status = path.stat()
    return _digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=16384)
def _digest(path: Path, *stamps: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
