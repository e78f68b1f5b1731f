"""A durable record of what happened outside a simulation, in one SQLite file.

Format 1 has two tables. `records` holds the records, numbered from 1. `journal` has one row, with
what the journal is of and how many records it has. Every later release must open this format.
"""

import json
import os
import sqlite3
import weakref
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from eesim.errors import InputError

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"eesm")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE journal (kind TEXT NOT NULL, records INTEGER NOT NULL);
CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    time_utc TEXT NOT NULL,
    type TEXT NOT NULL,
    data TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
"""
_OPEN: "weakref.WeakValueDictionary[tuple[int, Path], Journal]" = weakref.WeakValueDictionary()
"""By process as well as by file, because a forked process inherits this table."""


@dataclass(frozen=True)
class JournalRecord:
    """One thing that happened."""

    type: str
    data: Mapping[str, Any]
    """Only what JSON can hold, with no NaN or infinity."""


class Journal:
    """An append-only list of records that survives a crash. It is created if it does not exist.

    One process at a time may hold it. Opening it again in that process closes the earlier object,
    so that a notebook's cell can be run twice. Every fault of the file is an `InputError`.

    Args:
        path: The journal's file, in a folder that exists.
        kind: What it is a journal of, such as "experiment". It must match the file's.

    Example:
        >>> journal = eesim.Journal("visits.db", "visits")
        >>> journal.read()
        []
    """

    def __init__(self, path: str | os.PathLike[str], kind: str) -> None:
        self.name = os.fspath(path)
        self._kind = kind
        file = Path(path).resolve()
        if file.is_dir() or not file.parent.is_dir():
            raise self._error("A journal must be a file in a folder that exists.")
        if earlier := _OPEN.get((os.getpid(), file)):
            earlier.close()
        with self._explaining("It cannot be opened"), ExitStack() as held:
            # SQLite's own locks are lost if this process so much as copies the file.
            held.enter_context(FileLock(f"{file}.lock", blocking=False, thread_local=False))
            if not file.exists():
                _create(file, kind)
            connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
            self._connection = held.enter_context(closing(connection))
            self._count = self._check_header(file, kind)
            # With less, a power cut just after a commit can undo it.
            self._connection.execute("PRAGMA synchronous = EXTRA")
            self._connection.execute("PRAGMA fullfsync = ON")
            self._release = weakref.finalize(self, held.pop_all().close)
        _OPEN[os.getpid(), file] = self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"The journal {self.name} cannot be copied or pickled. Open it by name.")

    @classmethod
    def records_in(cls, path: str | os.PathLike[str], kind: str) -> list[JournalRecord]:
        """`read` for a journal that exists. If this process has it open, it stays open.

        Args:
            path: The journal's file.
            kind: What it is a journal of. It must match the file's.

        Example:
            >>> len(eesim.Journal.records_in("visits.db", "visits"))
            1
        """
        file = Path(path).resolve()
        if not file.is_file():
            raise InputError(f"There is no journal {path}.")
        earlier = _OPEN.get((os.getpid(), file))
        if earlier is not None and earlier._release.alive and earlier._kind == kind:
            return earlier._verified()
        with closing(cls(path, kind)) as journal:
            return journal.read()

    def read(self) -> list[JournalRecord]:
        """Every record, oldest first, after checking that none is changed or missing.

        Example:
            >>> journal.read()
            [JournalRecord(type='arrived', data={'who': 'Ada'})]
        """
        self.require_open()
        records = self._verified()
        self._count = len(records)
        return records

    def append(self, records: Sequence[JournalRecord]) -> None:
        """Commit all of these to disk, or none. After a failure, `read` tells which it was.

        Args:
            records: What happened, oldest first.

        Example:
            >>> journal.append([eesim.JournalRecord("arrived", {"who": "Ada"})])
        """
        self.require_open()
        time_utc = datetime.now(UTC).isoformat(timespec="milliseconds")
        rows = []
        for number, record in enumerate(records, start=self._count + 1):
            row = (number, time_utc, record.type, json.dumps(record.data, allow_nan=False))
            rows.append((*row, _checksum(*row)))
        count = self._count + len(rows)
        with self._explaining("It cannot be written"), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            counted = connection.execute(
                "UPDATE journal SET records = ? WHERE records = ?", (count, self._count)
            )
            if counted.rowcount != 1:
                raise self._error("Another process has written to it. Nothing was added.")
            connection.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)
        self._count = count

    def require_open(self) -> None:
        """Raise `InputError` if it has been closed.

        Example:
            >>> journal.require_open()
        """
        if not self._release.alive:
            raise self._error("It was closed, or opened again since. Use the newer object.")

    def close(self) -> None:
        """Let another process open it. Nothing is lost if this is never called.

        Example:
            >>> journal.close()
        """
        self._release()

    def _verified(self) -> list[JournalRecord]:
        with self._explaining("It cannot be read"), self._connection as connection:
            connection.execute("BEGIN")
            if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise self._damaged("its pages do not fit together")
            (count,) = connection.execute("SELECT records FROM journal").fetchone()
            rows = connection.execute(
                "SELECT number, time_utc, type, data, checksum FROM records ORDER BY number"
            ).fetchall()
        records = []
        for number, (_, time_utc, type_, data, checksum) in enumerate(rows, start=1):
            if checksum != _checksum(number, time_utc, type_, data):
                raise self._damaged(f"record {number} is changed or missing")
            records.append(JournalRecord(type_, json.loads(data)))
        if len(records) != count:
            raise self._damaged(f"it has {len(records)} records, and should have {count}")
        return records

    def _check_header(self, file: Path, kind: str) -> int:
        """Gives the number of records."""
        if not file.stat().st_size:
            raise self._error("It is empty. Restore it from a copy, or delete it to begin anew.")
        execute = self._connection.execute
        if execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise self._no_journal()
        (version,) = execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise self._error(
                f"It has journal format {version}, and this eesim reads up to {FORMAT_VERSION}. "
                "Upgrade eesim."
            )
        match execute("SELECT kind, records FROM journal").fetchall():
            case [(str(stored), int(count))] if version >= 1:
                if stored != kind:
                    raise self._error(f"It is a journal of the kind {stored!r}, not {kind!r}.")
                return count
        raise self._damaged("its header is changed")

    @contextmanager
    def _explaining(self, failure: str) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise self._error("Another process has it open. Close it there first.") from None
        except OSError as error:
            raise self._error(f"{failure}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise self._damaged("its text is garbled") from None
        except sqlite3.Error as error:
            # The module's own errors, such as for text that is not UTF-8, have no code.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._no_journal() from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise self._damaged(f"{error!s:.80}") from None
            raise self._error(f"{failure}: {error}.") from None

    def _no_journal(self) -> InputError:
        return self._error("It is not an eesim journal, and was left as it is. Name another file.")

    def _damaged(self, how: str) -> InputError:
        return self._error(f"It is damaged: {how}. It was left as it is. Restore it from a copy.")

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.name}: {problem}")


def _create(file: Path, kind: str) -> None:
    """It gets its name only when whole, so that a crash cannot leave half a journal."""
    staged = Path(f"{file}-being-created")
    # SQLite would apply the rollback file of a deleted database to a new one of that name.
    for stale in (staged, Path(f"{staged}-journal"), Path(f"{file}-journal")):
        stale.unlink(missing_ok=True)
    with closing(sqlite3.connect(staged, isolation_level=None)) as connection:
        connection.executescript(_SCHEMA)
        connection.execute("INSERT INTO journal VALUES (?, 0)", (kind,))
        connection.commit()
    staged.replace(file)


def _checksum(number: int, time_utc: str, type_: str, data: str) -> int:
    return zlib.crc32(f"{number}\n{time_utc}\n{type_}\n{data}".encode())
