"""A run's books as Arrow tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from eesim.concepts.description import Column
from eesim.concepts.queries import Query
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


@dataclass(frozen=True)
class Trace:
    """The rows of one run in each table."""

    runs: pa.Table
    steps: pa.Table
    queries: pa.Table
    metrics: pa.Table

    @property
    def error(self) -> str | None:
        error: str | None = self.runs["error"][0].as_py()
        return error


def arrow_schema(table: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, _TYPES[column.type]) for column in table])


def to_trace(
    schema: Schema,
    run: Mapping[str, Any],
    steps: Sequence[Any] = (),
    queries: Sequence[Any] = (),
    metrics: Sequence[Any] = (),
) -> Trace:
    """Tables from a run's row and its records, whose attributes are named as the columns are."""
    identity = {column.name: run[column.name] for column in columns.IDENTITY}

    def table(
        layout: Sequence[Column],
        fixed: Sequence[Column],
        records: Sequence[Any],
        extras: Sequence[Mapping[str, object]],
    ) -> pa.Table:
        values = {name: [value] * len(records) for name, value in identity.items()}
        values |= {c.name: [getattr(record, c.name) for record in records] for c in fixed}
        values |= {
            c.name: [row.get(c.name) for row in extras] for c in layout if c.name not in values
        }
        return pa.Table.from_pydict(values, arrow_schema(layout))

    return Trace(
        runs=pa.Table.from_pylist([dict(run)], arrow_schema(schema.runs)),
        steps=table(schema.steps, columns.STEP, steps, [step.columns for step in steps]),
        queries=table(schema.queries, columns.QUERY, queries, [_terms(q.query) for q in queries]),
        metrics=table(schema.metrics, columns.METRIC, metrics, ()),
    )


def _terms(query: Query) -> dict[str, object]:
    features = {name: values.tolist() for name, values in query.states.items()}
    row: dict[str, object] = {
        f"{side}_{name}": float(value)
        for name, values in features.items()
        for side, value in zip("ab", values, strict=False)
    }
    if query.weights.tolist() not in ([1], [1, -1]):
        row["terms"] = json.dumps({"weights": query.weights.tolist(), "states": features})
    return row
