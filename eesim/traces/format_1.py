"""What a folder of trace format 1 lacks. Each of its runs had one occupant."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from eesim.concepts.description import FIRST_OCCUPANT
from eesim.traces.schema import IDENTITY, OCCUPANT
from eesim.traces.tables import arrow_schema

_COSTS = ("query_cost", "action_cost", "override_cost")


def with_occupant(queries: ds.Dataset) -> ds.Dataset:
    """A column that the files lack takes its value from their partition."""
    schema = queries.schema
    schema = schema.insert(schema.get_field_index("step") + 1, pa.field("occupant", pa.string()))
    partitions = [ds.field("occupant") == FIRST_OCCUPANT] * len(queries.files)
    return ds.FileSystemDataset.from_paths(
        queries.files, schema, queries.format, queries.filesystem, partitions
    )


def occupants_of(runs: pa.Table, setting_keys: Sequence[tuple[str, ...]]) -> pa.Table:
    """It has the values of every key of `[user]` that `runs` has."""
    runs = runs.filter(pc.field("status") == "ok")
    own = {name: runs[name] for name in runs.schema.names}
    own["occupant"] = pa.repeat(FIRST_OCCUPANT, len(runs))
    own["comfort"] = runs["total_reward"]
    for cost in filter(own.__contains__, _COSTS):
        own["comfort"] = pc.add(own["comfort"], runs[cost].fill_null(0.0))
    for name in ("n_overrides", "override_cost"):
        own.setdefault(name, pa.repeat(0, len(runs)))
    layout = arrow_schema((*IDENTITY, *OCCUPANT))
    columns = [own.get(field.name, pa.nulls(len(runs))).cast(field.type) for field in layout]
    table = pa.Table.from_arrays(columns, schema=layout)
    for key in (key for key in setting_keys if key[0] == "user"):
        table = table.append_column("_".join(key[1:]), runs["_".join(key)])
    return table
