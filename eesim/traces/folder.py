"""A results folder with one writer, in which each file appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from eesim.errors import InputError
from eesim.traces.checksums import Checksum
from eesim.traces.layout import (
    CHECKSUMS,
    MANIFEST,
    WORKSPACE,
    checksum_path,
    part_name,
    table_parts,
)
from eesim.traces.manifest import Manifest
from eesim.traces.schema import TABLES


def stored_manifest(path: Path) -> Manifest | None:
    """None for a folder with no results yet. One that is not eesim's is refused."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Choose another --out.")
    if not path.exists() or not any(path.iterdir()):
        return None
    if (path / WORKSPACE).is_dir() and not (path / MANIFEST).exists():
        if any(part.name != part_name(0) for part in path.glob("runs/*")):
            raise InputError(f"{path} has runs, but has lost its {MANIFEST}. Choose another --out.")
        return None  # it was killed as it began
    try:
        return Manifest.read(path)
    except InputError as error:
        raise InputError(f"{error} Choose another --out.") from None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.workspace = path / WORKSPACE  # a stray file in a table's folder breaks some readers
        self._lock: os.stat_result | None = None

    @classmethod
    @contextmanager
    def locked(cls, path: Path) -> Iterator["Folder"]:
        """The system lifts the lock when its process ends, however that comes about."""
        stored_manifest(path)
        folder = cls(path.resolve())
        try:
            folder.workspace.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.workspace / "lock", blocking=False):
                folder._lock = (folder.workspace / "lock").stat()
                folder._finish_swaps()
                yield folder
        except Timeout:
            raise InputError(
                f"Another eesim is writing to {path}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write to {path}: {error.strerror or error}. Any runs that finished are "
                "kept, and the same command goes on from them."
            ) from error

    def require_lock(self) -> None:
        """Once the folder has been moved, whatever is at its path is another study's."""
        lock = self.workspace / "lock"
        if not (self._lock and lock.exists() and os.path.samestat(self._lock, lock.stat())):
            raise InputError(f"{self.path} was moved or removed while the study ran.")

    def parts(self, table: str) -> dict[int, Path]:
        return table_parts(self.path, table)

    def write_part(self, table: str, number: int, rows: pa.Table) -> None:
        part = self.path / table / part_name(number)
        content = _parquet(rows)
        self.require_lock()
        checksum_path(part).unlink(missing_ok=True)
        self.publish(part, content)
        self.write_checksum(part, content, rows)

    def write_checksum(self, part: Path, content: bytes, rows: pa.Table) -> None:
        self.publish(checksum_path(part), Checksum.of(content, rows).to_json())

    def remove_part(self, part: Path) -> None:
        checksum_path(part).unlink(missing_ok=True)
        part.unlink(missing_ok=True)

    def publish(self, name: str | Path, content: bytes) -> None:
        self.require_lock()
        staged = self.workspace / "file"
        final = self.path / name
        try:
            _write_through(staged, content)
        except OSError:
            staged.unlink(missing_ok=True)
            raise
        final.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(final)

    def replace_table(self, table: str, parts: Iterator[tuple[int, pa.Table]]) -> None:
        """Put other parts in place of all that a table has, so that it never has two schemas."""
        building, ready = (self.workspace / f"{table}.{state}" for state in ("building", "ready"))
        building.mkdir()
        try:
            for number, rows in parts:
                _write_through(building / part_name(number), _parquet(rows))
            self._remove_checksums(table)
            building.rename(ready)
        finally:
            self._finish_swaps()

    def remove_table(self, table: str) -> None:
        self._remove_checksums(table)
        if (self.path / table).exists():
            (self.path / table).rename(self.workspace / f"{table}.old")
            self._finish_swaps()

    def _remove_checksums(self, table: str) -> None:
        if (self.path / CHECKSUMS / table).exists():
            shutil.rmtree(self.path / CHECKSUMS / table)

    def _finish_swaps(self) -> None:
        for table in TABLES:
            building, ready, old = (
                self.workspace / f"{table}.{state}" for state in ("building", "ready", "old")
            )
            if ready.exists():
                if (self.path / table).exists():
                    (self.path / table).rename(old)
                ready.rename(self.path / table)
            for leftover in (building, old):
                if leftover.exists():
                    shutil.rmtree(leftover)


def _parquet(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    # A dictionary of numbers takes longer to make, and zstd packs them smaller without one.
    text = [column.name for column in rows.schema if column.type == pa.string()]
    pq.write_table(rows.combine_chunks(), sink, compression="zstd", use_dictionary=text)
    return bytes(sink.getvalue())


def _write_through(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
