"""A run's books as Arrow tables."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from eesim.concepts.description import Column
from eesim.concepts.queries import Query
from eesim.simulation.books import Books, Snapshot
from eesim.traces import schema as columns
from eesim.traces.schema import Schema

_TYPES = {
    "float": pa.float64(),
    "int": pa.int64(),
    "bool": pa.bool_(),
    "text": pa.string(),
    "time": pa.timestamp("us"),
    "utc_time": pa.timestamp("us", "UTC"),
}
_FEW_ROWS = 100
"""Up to so many, one conversion of all the rows is quicker than one for each column."""


@dataclass(frozen=True)
class Trace:
    """The rows of one run, or of a stretch of it, in each table of its study."""

    tables: Mapping[str, pa.Table]

    @property
    def error(self) -> str | None:
        return next(iter(self.tables["runs"]["error"].to_pylist()), None)

    @classmethod
    def joined(cls, pieces: Sequence["Trace"]) -> "Trace":
        return cls({t: pa.concat_tables(p.tables[t] for p in pieces) for t in pieces[0].tables})


def arrow_schema(table: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, _TYPES[column.type]) for column in table])


def to_trace(
    schema: Schema,
    identity: Mapping[str, Any],
    books: Books,
    run: Mapping[str, Any] | None = None,
    occupants: Sequence[Mapping[str, Any]] = (),
) -> Trace:
    """Tables from a run's books and, once it has ended, its row and those of its occupants."""
    values = {
        "runs": {name: [value] for name, value in (run or {}).items()},
        "steps": _by_column(columns.STEP, books.steps, books.step_columns()),
        "queries": _by_column(
            columns.QUERY, books.queries, _from_rows([query_terms(q.query) for q in books.queries])
        ),
        "occupants": _from_rows(occupants),
        "metrics": _by_column(columns.METRIC, books.metrics),
        "beliefs": _snapshots(books.beliefs),
        "events": _by_column(columns.EVENT, books.events),
    }
    return Trace({name: _table(layout, identity, values[name]) for name, layout in schema.items()})


def _table(
    layout: Sequence[Column], identity: Mapping[str, object], values: Mapping[str, Any]
) -> pa.Table:
    """A column with no values, as another variant's world may have, is null."""
    count = len(next(iter(values.values()), ()))
    empty, row_type = _arrow_layout(tuple((c.name, c.type) for c in layout))
    if not count:
        return empty
    filled = [values.get(c.name) or [identity.get(c.name)] * count for c in layout]
    if count > _FEW_ROWS:
        return pa.Table.from_arrays(filled, schema=empty.schema)
    return pa.Table.from_struct_array(pa.array(list(zip(*filled, strict=True)), row_type))


@lru_cache(maxsize=16)
def _arrow_layout(types: tuple[tuple[str, str], ...]) -> tuple[pa.Table, pa.StructType]:
    """A table with no rows, and the type of a row."""
    fields = [(name, _TYPES[kind]) for name, kind in types]
    return pa.schema(fields).empty_table(), pa.struct(fields)


def _by_column(
    fixed: Sequence[Column], records: Sequence[Any], extras: Mapping[str, list[Any]] = {}
) -> dict[str, list[Any]]:
    """The records' attributes are named as the `fixed` columns are."""
    values = {c.name: list(map(attrgetter(c.name), records)) for c in fixed}
    names = extras.keys() - values.keys() - {column.name for column in columns.IDENTITY}
    return values | {name: extras[name] for name in names}


def _from_rows(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row.get(name) for row in rows] for name in set().union(*rows)}


def _snapshots(snapshots: Sequence[Snapshot]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = defaultdict(list)
    for snapshot in snapshots:
        row = {c.name: getattr(snapshot, c.name) for c in (*columns.WHEN, *columns.BELIEF)}
        row |= {f"state_{name}": value.astype(float) for name, value in snapshot.states.items()}
        for name, value in row.items():
            values[name] += np.broadcast_to(value, snapshot.truth.shape).tolist()
    return values


def query_terms(query: Query) -> dict[str, object]:
    features = {name: values.tolist() for name, values in query.states.items()}
    row: dict[str, object] = {
        f"{side}_{name}": float(value)
        for name, values in features.items()
        for side, value in zip("ab", values, strict=False)
    }
    if query.weights.tolist() not in ([1], [1, -1]):
        row["terms"] = json.dumps({"weights": query.weights.tolist(), "states": features})
    return row
