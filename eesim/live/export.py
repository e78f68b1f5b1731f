"""A journal as a results folder with one run, without what only a simulation knows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from eesim.concepts.description import Column, Timing, WorldInfo
from eesim.errors import InputError
from eesim.journal import Journal
from eesim.live import records
from eesim.live.rows import Row, Rows
from eesim.traces.folder import Folder, stored_manifest
from eesim.traces.layout import MANIFEST, SCENARIO, remove_derived
from eesim.traces.manifest import Makeup, Manifest, VariantInfo
from eesim.traces.schema import PREDICTIONS, REAL_RUN, REAL_STEP, TABLES, schema_of
from eesim.traces.tables import arrow_schema


def export(journal: Path, out: Path) -> None:
    """It replaces an earlier export, and nothing else."""
    openings = [r.data for r in Journal.stream(journal, records.KIND) if r.type == "opened"]
    worlds = [TypeAdapter(WorldInfo).validate_python(each["world"]) for each in openings]
    rows = worlds and Rows(Journal.stream(journal, records.KIND), worlds[-1].timing.step_h)
    if not rows or not rows.steps:
        raise InputError(f"{journal} has no readings yet.")
    earlier = stored_manifest(out)
    if earlier is not None and not earlier.is_real:
        raise InputError(f"{out} holds a study. Choose another --out.")

    opened = openings[-1]
    agent = opened["agent"]
    world = _as_lived(worlds, rows)
    schema = schema_of([world], (), (), ())
    schema["queries"] += PREDICTIONS
    tables = _tables(rows, world)
    identity = {"run_id": "journal-0", "variant": "default", "agent": agent, "replication": 0}
    makeup = {agent: TypeAdapter(Makeup).validate_python(opened["makeup"])}
    info = VariantInfo(1, (agent,), (), None, 0, world, (), makeup, is_real=True)
    manifest = Manifest(journal.stem, {"default": info}, [], opened["packages"], {}, [], [], {})

    with Folder.locked(out) as folder:
        folder.path.chmod(0o700)  # it tells when people are at home
        remove_derived(folder.path)
        for name in reversed(TABLES):
            folder.remove_table(name)
        folder.publish(SCENARIO, opened["settings"].encode())
        folder.publish(MANIFEST, manifest.to_json().encode())
        for name, columns in schema.items():
            table = _table(columns, [identity | row for row in tables[name]])
            folder.write_part(name, 0, table.slice(0, 0))
            if len(table):
                folder.write_part(name, 1, table)


def _as_lived(worlds: Sequence[WorldInfo], rows: Rows) -> WorldInfo:
    """With the record's own length, and only the columns that it has."""
    world = worlds[-1]
    step_h = world.timing.step_h
    seen = {name for row in rows.steps.values() for name in row}
    columns = tuple(c for c in (*world.step_columns, *REAL_STEP) if c.name in seen)
    panels = (tuple(n for n in names if n in seen) for names in world.display.timeline or ())
    return replace(
        world,
        timing=Timing((max(rows.steps) + 1) * step_h, step_h),
        headline="n_queries",
        step_columns=columns,
        run_columns=REAL_RUN,
        display=replace(world.display, context=None, timeline=tuple(filter(None, panels)) or None),
        occupants=tuple({name: None for each in worlds for name in each.occupants}),
    )


def _tables(rows: Rows, world: WorldInfo) -> dict[str, list[Row]]:
    """A step with no reading has a row of nulls."""
    timing = world.timing
    steps = [
        rows.steps.get(step, {}) | {"step": step, "time_h": timing.start_h(step)}
        for step in range(timing.steps)
    ]
    people = [
        {"occupant": name, **_counts([q for q in rows.queries if q["occupant"] == name])}
        for name in world.occupants
    ]
    run = {"status": "ok", "privileged": False, **_counts(rows.queries)}
    return {
        "steps": steps,
        "queries": rows.queries,
        "occupants": people,
        "metrics": rows.metrics,
        "runs": [run],
    }


def _counts(queries: Sequence[Row]) -> dict[str, int]:
    asked = [each for each in queries if each["requested"]]
    votes = sum(each["kind"] == "vote" for each in queries if not each["requested"])
    return {
        "n_queries": len(asked),
        "n_answers": sum(each["status"] == "answered" for each in asked),
        "n_unasked_votes": votes,
        "n_overrides": len(queries) - len(asked) - votes,
    }


def _table(columns: Sequence[Column], rows: Sequence[Row]) -> pa.Table:
    values = [[_cell(row.get(column.name), column) for row in rows] for column in columns]
    return pa.table(values, schema=arrow_schema(columns))


def _cell(value: Any, column: Column) -> Any:
    if value is None:
        return None
    if column.type in ("time", "utc_time"):
        return datetime.fromisoformat(value)
    return bool(value) if column.type == "bool" else value
