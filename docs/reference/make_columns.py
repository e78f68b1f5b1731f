"""The page of columns, from the trace schema and the bundled worlds' descriptions."""

from collections.abc import Iterable, Iterator

import eesim
from eesim.traces.schema import (
    IDENTITY,
    ON_REQUEST,
    PREDICTIONS,
    REAL_RUN,
    REAL_STEP,
    TABLES,
    schema_of,
)
from eesim.traces.tables import arrow_schema

WORLDS = {
    "house": ("household", "idle"),
    "alternatives": ("kg-demo", "random"),
    "tabular": ("assistant", "omni"),
}
ROWS = {
    "runs": "One row per run.",
    "steps": "One row per step.",
    "queries": "One row per query asked, per override, and for the query that a policy weighed and "
    "declined in a step. Filter on `status` and `requested` before you count.",
    "occupants": "One row per run and person. After these columns comes each key of theirs that is "
    "drawn for anyone, such as `utility_preferred_c`.",
    "metrics": "One row per call of a plugin's `context.log`.",
    "beliefs": "On request. One row per state of the world's probe, at each recorded step.",
    "events": "On request. One row per event.",
}
HEAD = """\
# Trace columns

*Money* is whatever currency the scenario's utilities and prices are in. In `alternatives`, a column
in money/h holds a chance of success or a measured value instead. In a study of several worlds, a
column is null in the runs whose world lacks it. The pages on
[the house](../background/model.md) and [alternatives](../guides/alternatives.md)
define each world's features.

Every table starts with these:
"""
SETTINGS = """\
After those comes each drawn, swept or overridden key but `replications`, `reference` and `record`,
with underscores for dots, such as `world_ua_kw_per_k`. It is null in a variant without it.
"""


def table(columns: Iterable[eesim.Column]) -> str:
    rows = [
        (f"`{c.name}`", str(arrow_schema([c]).types[0]), c.unit, c.meaning.replace("|", "\\|"))
        for c in columns
    ]
    lines = [("column", "type", "unit", "meaning"), ("---",) * 4, *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def sections() -> Iterator[str]:
    common = schema_of([], [], [], ON_REQUEST)
    worlds = {name: eesim.start(*example).info for name, example in WORLDS.items()}
    office = eesim.start("office", "majority").info
    yield from (HEAD, table(IDENTITY))
    for name in sorted(TABLES, key=list(ROWS).index):
        yield from (f"## {name}\n", f"{ROWS[name]}\n", table(common[name][len(IDENTITY) :]))
        for world, info in worlds.items():
            own = [c for c in schema_of([info], [], [], ON_REQUEST)[name] if c not in common[name]]
            if own:
                features = ", with `x1` and `x2` as its features" * any("x1" in c.name for c in own)
                yield from (f"In `{world}`{features}:\n", table(own))
        if name == "runs":
            room = [c for c in office.run_columns if c not in worlds["house"].run_columns]
            yield from ("In a shared room, also:\n", table(room))
        yield from [SETTINGS] * (name == "runs")
    yield "## An exported journal\n"
    for name, columns in {"steps": REAL_STEP, "queries": PREDICTIONS, "runs": REAL_RUN}.items():
        yield from (f"In `{name}`, also:\n", table(columns))


def page() -> str:
    return "\n".join(sections())
