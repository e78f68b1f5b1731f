"""A run's rows in a file of their own, from when it starts until they are in the tables.

So a long run need not be held in memory, and a finished one outlives a kill.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from eesim.traces.tables import Trace

FINISHED = ".run"
_BYTES_UNCOMPRESSED = 1_000_000
"""At the start of a file. Compressing takes time, and only a long run needs it."""


@dataclass(frozen=True)
class RunOutcome:
    """How a run ended."""

    completed: bool
    files_read: str | None


def write_run(path: Path, pieces: Iterable[Trace]) -> RunOutcome:
    """The file has its name only once it is whole."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        for piece in pieces:
            if piece.error is not None:  # so that no average takes in half a run
                file.seek(0)
                file.truncate()
            for name, rows in piece.tables.items():
                if len(rows):
                    file.write(_encoded(name, rows, file.tell() > _BYTES_UNCOMPRESSED))
    partial.replace(path)
    return RunOutcome(piece.error is None, piece.tables["runs"]["files_read"][0].as_py())


def _encoded(table: str, rows: pa.Table, compressed: bool) -> pa.Buffer:
    options = pa.ipc.IpcWriteOptions(compression="zstd" if compressed else None, use_threads=False)
    sink = pa.BufferOutputStream()
    schema = rows.schema.with_metadata({"of": table})
    with pa.ipc.new_stream(sink, schema, options=options) as stream:
        stream.write_table(rows)
    return sink.getvalue()


def read_run(path: Path) -> Iterator[tuple[str, pa.Table]]:
    """Each table's name and some of its rows. The row of `runs` comes last."""
    with pa.OSFile(str(path)) as file:
        while file.tell() < file.size():
            rows = pa.ipc.open_stream(file).read_all()
            yield rows.schema.metadata[b"of"].decode(), rows.replace_schema_metadata()


def finished_run(path: Path) -> str | None:
    """The run's id; or None if a power cut left its file short."""
    try:
        ids = [rows["run_id"][0].as_py() for name, rows in read_run(path) if name == "runs"]
    except (OSError, pa.ArrowException):
        return None
    return ids[0] if ids else None
