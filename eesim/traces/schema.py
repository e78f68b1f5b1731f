"""The columns of the tables."""

from collections.abc import Iterable, Sequence

from eesim.concepts.description import Column, WorldInfo
from eesim.errors import InputError

FORMAT_VERSION = 2
"""Format 1 has one occupant, and neither the table `occupants` nor `queries.occupant`."""

MONEY = "money"
UTILITY = "money/h"

IDENTITY = (
    Column("run_id", "text", "Made from the three names that follow."),
    Column("variant", "text", "Its name, then `,key=value` for each swept key."),
    Column("agent", "text", "Its name in the scenario."),
    Column("replication", "int", "From 0."),
)
RUN = (
    Column("status", "text", "`ok` or `failed`. A failed run has no figures, and no other rows."),
    Column("error", "text", "A failed run's traceback."),
    Column("privileged", "bool", "The agent could see the true utility or the future."),
    Column("wall_seconds", "float", "Time taken, without importing and compiling.", "s"),
    Column("fingerprint", "text", "A digest of its settings, data and code."),
    Column("files_read", "text", "As JSON, any files that its plugins opened by themselves."),
)
TOTALS = (
    Column("total_reward", "float", "The sum of the steps' rewards.", MONEY, "higher"),
    Column("discounted_reward", "float", "Each discounted from its step's start.", MONEY, "higher"),
    Column("n_queries", "int", "Queries asked.", "", "lower", "queries", never_negative=True),
    Column(
        "n_answers",
        "int",
        "Those answered before the run's end.",
        label="answers",
        never_negative=True,
    ),
    Column("query_cost", "float", "What the queries cost.", MONEY, "lower", never_negative=True),
    Column(
        "action_cost",
        "float",
        "What the actions cost, which in the house is the bill.",
        MONEY,
        "lower",
    ),
)
WHEN = (
    Column("step", "int", "From 0."),
    Column("time_h", "float", "From the run's start to the step's.", "h"),
)
STEP = (
    *WHEN,
    Column("action", "text", "The action in force: the agent's, unless it was overridden."),
    Column("utility", "float", "For the whole step.", MONEY),
    Column("action_cost", "float", "For the whole step.", MONEY),
    Column("query_cost", "float", "For the queries asked in the step.", MONEY),
    Column("reward", "float", "Utility less all costs.", MONEY),
    Column(
        "policy_value",
        "float",
        "The controller's plan over the lookahead, valued by the true utility. Null between "
        "recordings, and for a controller with no plan.",
        MONEY,
    ),
)
OCCUPANT_NAME = Column("occupant", "text", "The person's name. A lone one is `user`.")
QUERY = (
    Column("query_id", "int", "From 0 in each run."),
    Column("step", "int", "The step in which it was asked or declined."),
    OCCUPANT_NAME,
    Column("kind", "text", "Such as `difference` or `value`."),
    Column("requested", "bool", "The agent proposed it. False for an override."),
    Column("status", "text", "`declined`, `answered`, `expired` or `pending`, at the run's end."),
    Column("asked_h", "float", "From the run's start.", "h"),
    Column("answered_h", "float", "From the run's start. Null unless answered.", "h"),
    Column("evoi", "float", "The policy's estimate of its value, if it made one.", MONEY),
    Column("expected_cost", "float", "The cost that the agent assumed.", MONEY),
    Column("cost", "float", "The cost charged: 0 if declined.", MONEY),
    Column(
        "noise_sd",
        "float",
        "The true noise in the sum. Null unless asked, and answered from the sum.",
        UTILITY,
    ),
    Column("truth", "float", "The weighted sum of true utilities.", UTILITY),
    Column(
        "answer",
        "float",
        "A number; or a category from 0, with no unit. Null unless answered.",
        UTILITY,
    ),
    Column("wording", "text", "The question, as the person would read it."),
    Column("reply", "text", "The answer in words, if it is a category."),
)
TERMS = Column("terms", "text", "Every weight and state as JSON, unless the sum is a - b or a.")
OCCUPANT = (
    OCCUPANT_NAME,
    Column("comfort", "float", "The sum of their own utilities, whatever the objective.", MONEY),
    Column("hours_present", "float", "How long they were there, if the world says.", "h"),
    Column("discomfort_kh", "float", "Degree-hours outside what they accept, in the house.", "K h"),
    Column("n_queries", "int", "Queries put to them."),
    Column("n_answers", "int", "Those answered before the run's end."),
    Column("query_cost", "float", "What the queries cost them.", MONEY),
    Column("n_overrides", "int", "Times that they took control."),
    Column("override_cost", "float", "What that cost them.", MONEY),
)
METRIC = (
    Column("time_h", "float", "From the run's start.", "h"),
    Column("name", "text", "As given to `context.log`."),
    Column("value", "float", "As given to `context.log`."),
)
BELIEF = (
    Column("mean", "float", "The expected utility, as the agent acts in that step.", UTILITY),
    Column("spread", "float", "Its standard deviation, if the belief gives one.", UTILITY),
    Column("truth", "float", "The true utility.", UTILITY),
)
EVENT = (
    Column("event_id", "int", "From 0 in each run, in the order of happening."),
    Column("step", "int", "The step that it fell in."),
    Column("time_h", "float", "From the run's start.", "h"),
    Column(
        "event",
        "text",
        "`experienced`, `overrode`, `declined`, `asked`, `answered`, `expired` or `acted`.",
    ),
    Column("query_id", "int", "The row of `queries` that it concerns, if any."),
    Column("action", "text", "The action's name, for `acted`."),
)

REAL_STEP = (
    Column("proposed_heat_to_c", "float", "What the agent proposed.", "°C", label="would heat to"),
    Column("proposed_cool_to_c", "float", "What the agent proposed.", "°C", label="would cool to"),
    Column("hvac_action", "text", "What the equipment was doing."),
    Column("power_kw", "float", "What it was drawing.", "kW", label="power"),
)
"""These and the next two are only in the export of a journal."""
REAL_RUN = (
    Column("n_unasked_votes", "int", "Votes that nobody asked for.", label="unasked votes"),
    Column("n_overrides", "int", "Times that a person took control.", label="overrides"),
)
PREDICTIONS = (
    Column("chance", "float", "What the belief gave the answer, before it came."),
    Column("chance_by_counts", "float", "The same, from the person's earlier answers alone."),
)

ON_REQUEST = ("beliefs", "events")
TABLES = ("steps", "queries", "occupants", "metrics", *ON_REQUEST, "runs")
"""In the order of writing: a run's row in `runs` says that its other rows are there."""

Schema = dict[str, tuple[Column, ...]]
"""A study's tables and columns. They follow from the scenario, never from what happens."""


def schema_of(
    worlds: Sequence[WorldInfo],
    settings: Sequence[Column],
    personal: Sequence[Column],
    requested: Sequence[str],
) -> Schema:
    def features(prefix: str, whose: str) -> list[Column]:
        return [
            Column(f"{prefix}_{each.name}", "float", f"{whose} {each.name}.", each.unit)
            for world in worlds
            for each in world.features
        ]

    queried = features("a", "The first state's") + features("b", "The second state's")
    groups: dict[str, list[Iterable[Column]]] = {
        "steps": [STEP, *(world.step_columns for world in worlds)],
        "queries": [QUERY, queried, [TERMS]],
        "occupants": [OCCUPANT, personal],
        "metrics": [METRIC],
        "beliefs": [WHEN, BELIEF, features("state", "The state's")],
        "events": [EVENT],
        "runs": [RUN, TOTALS, *(world.run_columns for world in worlds), settings],
    }
    wanted = [name for name in TABLES if name not in ON_REQUEST or name in requested]
    return {name: _table(*groups[name]) for name in wanted}


def _table(*groups: Iterable[Column]) -> tuple[Column, ...]:
    columns = {column.name: column for column in IDENTITY}
    for group in groups:
        for column in group:
            first = columns.setdefault(column.name, column)
            if first.type != column.type or first.meaning != column.meaning:
                raise InputError(
                    f"Two things would share the trace column '{column.name}'. Rename one of them."
                )
    return tuple(columns.values())
