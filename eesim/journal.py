"""A durable record of what happened outside a simulation, in one SQLite file.

Format 1 has two tables. `records` holds the records, numbered from 1. `journal` has one row, with
what the journal is of and how many records it has. Every later release must open this format.
"""

import json
import os
import sqlite3
import weakref
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from eesim.errors import InputError, JournalError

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
_INSERT = "INSERT INTO records VALUES (?, ?, ?, ?, ?)"
_ROWS_AT_ONCE = 1000
"""A reader holds up the writer for no longer than these take."""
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
    so that a notebook's cell can be run twice. Every fault of the file is a `JournalError`.

    Args:
        path: The journal's file, in a folder that exists.
        kind: What it is a journal of, such as "experiment". It must match the file's.
        private: Only its owner may read it.

    Example:
        >>> journal = eesim.Journal("visits.db", "visits")
        >>> journal.read()
        []
    """

    def __init__(self, path: str | os.PathLike[str], kind: str, *, private: bool = False) -> None:
        self.name = os.fspath(path)
        self._kind = kind
        self.path = file = Path(path).resolve()
        if file.is_dir() or not file.parent.is_dir():
            raise self._error("A journal must be a file in a folder that exists.")
        if earlier := _OPEN.get((os.getpid(), file)):
            earlier.close()
        with self._explaining("It cannot be opened"), ExitStack() as held:
            # SQLite's own locks are lost if this process so much as copies the file.
            held.enter_context(FileLock(f"{file}.lock", blocking=False, thread_local=False))
            if not file.exists():
                _create(file, kind, 0o600 if private else 0o666).replace(file)
            self._connection = held.enter_context(closing(_connect(file)))
            self._count = self._check_header(file, kind)
            if private and file.stat().st_mode & 0o077:
                file.chmod(0o600)
            # With less, a power cut just after a commit can undo it.
            self._connection.execute("PRAGMA synchronous = EXTRA")
            self._connection.execute("PRAGMA fullfsync = ON")
            self._release = weakref.finalize(self, held.pop_all().close)
        _OPEN[os.getpid(), file] = self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"The journal {self.name} cannot be copied or pickled. Open it by name.")

    def __len__(self) -> int:
        return self._count

    @property
    def is_open(self) -> bool:
        return self._release.alive

    @classmethod
    def stream(cls, path: str | os.PathLike[str], kind: str) -> Iterator[JournalRecord]:
        """The records that a journal has now, a few at a time. Another process may hold it.

        Args:
            path: The journal's file.
            kind: What it is a journal of. It must match the file's.

        Example:
            >>> [record.type for record in eesim.Journal.stream("visits.db", "visits")]
            ['arrived']
        """
        file = Path(path).resolve()
        if not file.is_file():
            raise InputError(f"There is no journal {path}.")
        reader = object.__new__(cls)
        reader.name = os.fspath(path)
        with reader._explaining("It cannot be read"), closing(_connect(file)) as connection:
            reader._connection = connection
            reader._count = reader._check_header(file, kind)
            yield from reader.each()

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
        return self._verified()

    def each(self, first: int = 1) -> Iterator[JournalRecord]:
        """The records from that number on, each checked as it is read."""
        for _, _, type_, data in self._rows(first):
            yield JournalRecord(type_, json.loads(data))

    def numbered(self, type_: str) -> Iterator[tuple[int, JournalRecord]]:
        """The records of one type, with their numbers."""
        with self._explaining("It cannot be read"):
            query = "SELECT number FROM records WHERE type = ? ORDER BY number"
            numbers = self._connection.execute(query, (type_,)).fetchall()
        for (number,) in numbers:
            yield number, next(self.each(number))

    def checksum_of(self, number: int) -> int | None:
        """It covers the record's number, time and data. None if there is no such record."""
        with self._explaining("It cannot be read"):
            query = "SELECT max(checksum) FROM records WHERE number = ?"
            checksum: int | None = self._connection.execute(query, (number,)).fetchone()[0]
        return checksum

    def recount(self) -> None:
        """Find out whether an `append` that failed had been committed."""
        with self._explaining("It cannot be read"):
            self._count = self._check_header(self.path, self._kind)

    def rewrite(self, change: Callable[[JournalRecord], JournalRecord | None]) -> int:
        """Put a new file in its place, and close it. Gives the number of records that are left.

        Args:
            change: What to keep of each record, if anything.
        """
        self.require_open()
        with self._explaining("It cannot be rewritten"):
            staged = _create(self.path, self._kind, self.path.stat().st_mode & 0o777)
            count = 0
            with closing(sqlite3.connect(staged)) as connection, connection:
                for _, time_utc, type_, data in self._rows(1):
                    if record := change(JournalRecord(type_, json.loads(data))):
                        count += 1
                        connection.execute(_INSERT, _row(count, time_utc, record))
                connection.execute("UPDATE journal SET records = ?", (count,))
            self._connection.close()
            staged.replace(self.path)
        self.close()
        return count

    def append(self, records: Sequence[JournalRecord]) -> None:
        """Commit all of these to disk, or none. After a failure, `read` tells which it was.

        Args:
            records: What happened, oldest first.

        Example:
            >>> journal.append([eesim.JournalRecord("arrived", {"who": "Ada"})])
        """
        self.require_open()
        time_utc = datetime.now(UTC).isoformat(timespec="milliseconds")
        rows = [_row(number, time_utc, r) for number, r in enumerate(records, self._count + 1)]
        count = self._count + len(rows)
        with self._explaining("It cannot be written"), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            counted = connection.execute(
                "UPDATE journal SET records = ? WHERE records = ?", (count, self._count)
            )
            if counted.rowcount != 1:
                raise self._error("Another process has written to it. Nothing was added.")
            connection.executemany(_INSERT, rows)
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
        self.recount()
        with self._explaining("It cannot be read"):
            if self._connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise self._damaged("its pages do not fit together")
            (stored,) = self._connection.execute("SELECT count(*) FROM records").fetchone()
        records = list(self.each())
        if stored != self._count:
            raise self._damaged(f"it has {stored} records, and should have {self._count}")
        return records

    def _rows(self, first: int) -> Iterator[tuple[int, str, str, str]]:
        last = self._count
        query = "SELECT time_utc, type, data, checksum FROM records WHERE number BETWEEN ? AND ?"
        for start in range(first, last + 1, _ROWS_AT_ONCE):
            end = min(start + _ROWS_AT_ONCE - 1, last)
            with self._explaining("It cannot be read"):
                rows = self._connection.execute(f"{query} ORDER BY number", (start, end)).fetchall()
            for number, (time_utc, type_, data, checksum) in enumerate(rows, start):
                if checksum != _checksum(number, time_utc, type_, data):
                    raise self._damaged(f"record {number} is changed or missing")
                yield number, time_utc, type_, data
            if (found := start - 1 + len(rows)) < end:
                raise self._damaged(f"it has {found} records, and should have {last}")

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
        return JournalError(f"{self.name}: {problem}")


def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(file, isolation_level=None, check_same_thread=False)


def _create(file: Path, kind: str, mode: int) -> Path:
    """An empty journal, to be given that name when whole, so that a crash cannot leave half one."""
    staged = Path(f"{file}-being-created")
    # SQLite would apply the rollback file of a deleted database to a new one of that name.
    for stale in (staged, Path(f"{staged}-journal"), Path(f"{file}-journal")):
        stale.unlink(missing_ok=True)
    staged.touch(mode)
    with closing(_connect(staged)) as connection:
        connection.executescript(_SCHEMA)
        connection.execute("INSERT INTO journal VALUES (?, 0)", (kind,))
        connection.commit()
    return staged


def _row(number: int, time_utc: str, record: JournalRecord) -> tuple[int, str, str, str, int]:
    data = json.dumps(record.data, allow_nan=False)
    return number, time_utc, record.type, data, _checksum(number, time_utc, record.type, data)


def _checksum(number: int, time_utc: str, type_: str, data: str) -> int:
    return zlib.crc32(f"{number}\n{time_utc}\n{type_}\n{data}".encode())
