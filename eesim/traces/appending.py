"""Moving finished runs from their spool files into the tables, where short ones share files.

A part of `runs` commits every part of the other tables up to its own number. A spool file is
removed only after that, so at any moment a finished run is in one place or the other.
"""

import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from eesim.traces.checksums import inspect_part
from eesim.traces.folder import Folder
from eesim.traces.layout import remove_derived
from eesim.traces.schema import TABLES
from eesim.traces.spool import FINISHED, finished_run, read_run

_ROWS_PER_PART = 50_000
_RUNS_PER_PART = 500
_SECONDS_PER_PART = (2.0, 60.0)
"""It grows from one to the other: results show early, and a long study has few files."""


class Appender:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._part = 1 + max(number for table in TABLES for number in (0, *folder.parts(table)))
        self._rows: dict[str, list[pa.Table]] = defaultdict(list)
        self._count = 0
        self._spooled: list[Path] = []
        self._began = self._committed_at = time.monotonic()

    def add(self, spooled: Path) -> None:
        full = False
        for table, rows in read_run(spooled):
            self._rows[table].append(rows)
            self._count += len(rows)
            if self._count >= _ROWS_PER_PART and table != "runs":
                self._write(TABLES[:-1])
                full = True
        self._spooled.append(spooled)
        if full or len(self._spooled) >= _RUNS_PER_PART:
            self.commit()

    def commit_if_due(self) -> None:
        soonest, latest = _SECONDS_PER_PART
        wait = min(max((self._committed_at - self._began) / 6, soonest), latest)
        if time.monotonic() > self._committed_at + wait:
            self.commit()

    def commit(self) -> None:
        if self._spooled:
            self._folder.require_lock()
            remove_derived(self._folder.path)
            self._write(TABLES)
            while self._spooled:
                self._spooled.pop().unlink()
            self._committed_at = time.monotonic()

    def _write(self, tables: tuple[str, ...]) -> None:
        for table in tables:
            if rows := self._rows.pop(table, None):
                self._folder.write_part(table, self._part, pa.concat_tables(rows))
        self._part = self._part + 1
        self._count = 0


def new_spool(folder: Folder) -> Path:
    """Each study has its own, so that a worker left from another cannot add to it."""
    return Path(tempfile.mkdtemp(prefix="spool-", dir=folder.workspace))


def recover(folder: Folder, discard: bool = False) -> None:
    """Store the runs that had finished when a study stopped, at whatever point that was."""
    folder.require_lock()
    spools = sorted(folder.workspace.glob("spool-*"))
    if not spools:
        return
    committed = {} if discard else folder.parts("runs")
    last = max(committed, default=0)
    for table in () if discard else TABLES:
        for number, path in folder.parts(table).items():
            if number > last:
                folder.remove_part(path)
    stored = inspect_part(committed[last]).rows if committed else {}
    waiting = []
    for path in sorted(path for spool in spools for path in spool.iterdir()):
        run_id = finished_run(path) if committed and path.suffix == FINISHED else None
        if run_id is None or run_id in stored:
            path.unlink()  # now, because it is only the last part that tells what is stored
        else:
            waiting.append(path)
    appender = Appender(folder)
    for path in waiting:
        appender.add(path)
    appender.commit()
    for spool in spools:
        shutil.rmtree(spool)
