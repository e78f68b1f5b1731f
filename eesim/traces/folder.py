"""Writing a results folder, so that each file appears whole or not at all."""

import os
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from eesim.errors import InputError
from eesim.traces.layout import INPUTS, MANIFEST, SCENARIO, remove_derived
from eesim.traces.manifest import Manifest
from eesim.traces.schema import TABLES, Schema
from eesim.traces.tables import Trace, arrow_schema

_STAGING = ".staging"  # outside the tables' folders, where any stray file breaks some readers

_ROWS_PER_FILE = 200_000
_SECONDS_PER_FILE = 30.0


def check_destination(folder: Path, replace: bool, inputs: Sequence[Path]) -> None:
    """Refuse a folder whose contents would be lost, unless they are results to be replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        Manifest.read(folder)
    except InputError:
        raise InputError(
            f"{folder} holds something that is not this eesim's results. Choose another --out."
        ) from None
    if not replace:
        raise InputError(
            f"{folder} already holds results. Choose another --out, or replace them with "
            "--rerun all."
        )
    for path in inputs:
        if any(path.is_relative_to(folder.resolve() / name) for name in (SCENARIO, INPUTS)):
            raise InputError(
                f"Replacing {folder} would delete the input {path}. Choose another --out."
            )


class FolderWriter:
    """Gathers runs, so that short ones share files."""

    def __init__(
        self, folder: Path, schema: Schema, manifest: Manifest, files: Mapping[str, bytes]
    ) -> None:
        """Lay out the folder with empty tables, in place of any results that it holds."""
        self._folder = folder
        self._waiting: list[Trace] = []
        self._rows = 0
        self._part = 0
        self._flushed_at = time.monotonic()
        try:
            remove_derived(folder)
            for name in (*reversed(TABLES), INPUTS, _STAGING):
                if (folder / name).exists():
                    shutil.rmtree(folder / name)
            (folder / _STAGING).mkdir(parents=True)
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
        for name, content in {MANIFEST: manifest.to_json().encode(), **files}.items():
            self._publish(name, content)
        # Some readers fail on a folder with no files, so each table starts with one of no rows.
        self._write_part({name: arrow_schema(each).empty_table() for name, each in schema.items()})

    def add(self, trace: Trace) -> None:
        self._waiting.append(trace)
        self._rows += sum(map(len, trace.tables.values()))
        if self._rows >= _ROWS_PER_FILE or time.monotonic() > self._flushed_at + _SECONDS_PER_FILE:
            self._flush()

    def close(self) -> None:
        self._flush()
        shutil.rmtree(self._folder / _STAGING)

    def _flush(self) -> None:
        if self._waiting:
            tables = {
                name: pa.concat_tables(run.tables[name] for run in self._waiting)
                for name in self._waiting[0].tables
            }
            self._write_part({name: table for name, table in tables.items() if len(table)})

    def _write_part(self, tables: Mapping[str, pa.Table]) -> None:
        # If this is interrupted, doing it again writes over the same files: no row is doubled.
        for name, table in tables.items():
            sink = pa.BufferOutputStream()
            pq.write_table(table.combine_chunks(), sink, compression="zstd")
            self._publish(f"{name}/part-{self._part:06}.parquet", sink.getvalue().to_pybytes())
        self._part, self._waiting, self._rows = self._part + 1, [], 0
        self._flushed_at = time.monotonic()

    def _publish(self, name: str, content: bytes) -> None:
        staged, final = self._folder / _STAGING / "file", self._folder / name
        with staged.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        final.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(final)
