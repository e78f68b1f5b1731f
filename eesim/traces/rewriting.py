"""Changing what the tables hold already: fewer runs, or other columns."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eesim.errors import InputError
from eesim.traces.folder import Folder
from eesim.traces.layout import checksum_path
from eesim.traces.schema import TABLES, Schema
from eesim.traces.tables import arrow_schema

Wanted = Callable[[str, str, int], bool]
"""Of a variant, an agent and a replication."""

RUN = ["variant", "agent", "replication"]


def read_part(path: Path, columns: list[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Delete it, and the runs that it held are done "
            "again. Or start afresh with --rerun all."
        ) from None


def keep_only(folder: Folder, wanted: Wanted, damaged: Collection[Path]) -> bool:
    """Remove all other runs, from `runs` first, and the damaged parts. True if there were any."""
    removed = bool(damaged)
    for table in reversed(TABLES):
        for number, path in folder.parts(table).items():
            if path in damaged:
                folder.remove_part(path)
                continue
            runs = read_part(path, ["run_id", *RUN]).group_by(["run_id", *RUN]).aggregate([])
            rows = runs.to_pylist()
            kept = [row["run_id"] for row in rows if wanted(*(row[name] for name in RUN))]
            if len(kept) < len(rows):
                removed = True
                if kept:
                    chosen = pc.field("run_id").isin(kept)
                    folder.write_part(table, number, read_part(path).filter(chosen))
                else:
                    folder.remove_part(path)
    return removed


def add_checksums(folder: Folder) -> None:
    """To the parts that have none: those of a new table, or of a study that was killed."""
    for table in TABLES:
        for part in folder.parts(table).values():
            if not checksum_path(part).exists():
                folder.write_checksum(part, part.read_bytes(), read_part(part, ["run_id"]))


def fit_to(
    folder: Folder, schema: Schema, settings: Callable[[str, int], Mapping[str, Any]], refresh: bool
) -> None:
    """Give each table the study's columns.

    `settings` has a variant's values in a replication. With `refresh`, they may have changed.
    """
    for table in TABLES:
        if table not in schema:
            folder.remove_table(table)
            continue
        layout = arrow_schema(schema[table])
        parts = folder.parts(table)
        if 0 not in parts or read_part(parts[0]).schema != layout or (refresh and table == "runs"):
            reshaped = _reshaped(parts, layout, settings if table == "runs" else None)
            folder.replace_table(table, reshaped)


def _reshaped(
    parts: Mapping[int, Path],
    layout: pa.Schema,
    settings: Callable[[str, int], Mapping[str, Any]] | None,
) -> Iterator[tuple[int, pa.Table]]:
    yield 0, layout.empty_table()
    for number in parts.keys() - {0}:
        old = read_part(parts[number])
        if settings is not None:
            rows = [row | settings(row["variant"], row["replication"]) for row in old.to_pylist()]
            yield number, pa.Table.from_pylist(rows, layout)
        else:
            columns = [
                old[field.name] if field in old.schema else pa.nulls(len(old), field.type)
                for field in layout
            ]
            yield number, pa.Table.from_arrays(columns, schema=layout)
