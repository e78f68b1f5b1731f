"""The columns of the four tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eesim.concepts.description import Column, WorldInfo
from eesim.errors import InputError

FORMAT_VERSION = 1

IDENTITY = (
    Column("run_id", "text", "Made from the three names that follow."),
    Column("variant", "text", "Its name, then `,key=value` for each swept key."),
    Column("agent", "text", "Its name in the scenario."),
    Column("replication", "int", "From 0."),
)
RUN = (
    Column("status", "text", "`ok` or `failed`."),
    Column("error", "text", "A failed run's traceback."),
    Column("privileged", "bool", "The agent could see the true utility or the future."),
    Column("wall_seconds", "float", "Time taken, without importing and compiling."),
)
TOTALS = (
    Column("total_reward", "float", "The sum of the steps' rewards."),
    Column("discounted_reward", "float", "The same, each discounted from its step's start."),
    Column("n_queries", "int", "Queries asked."),
    Column("n_answers", "int", "How many of them were answered before the run's end."),
    Column("query_cost", "float", "What they cost."),
    Column("action_cost", "float", "What the actions cost."),
)
STEP = (
    Column("step", "int", "From 0."),
    Column("time_h", "float", "Hours from the run's start to the step's."),
    Column("action", "text", "The action's name."),
    Column("utility", "float", "Money, for the whole step."),
    Column("action_cost", "float", "Money, for the whole step."),
    Column("query_cost", "float", "Money, for the queries asked in the step."),
    Column("reward", "float", "Utility less all costs."),
    Column("policy_value", "float", "The controller's plan, valued by the true utility."),
)
QUERY = (
    Column("query_id", "int", "From 0 in each run."),
    Column("step", "int", "The step in which it was asked or declined."),
    Column("kind", "text", "Such as `difference` or `value`."),
    Column("requested", "bool", "The agent proposed it."),
    Column("status", "text", "`declined`, `answered`, `expired` or `pending`, at the run's end."),
    Column("asked_h", "float", "Hours from the run's start."),
    Column("answered_h", "float", "Null unless answered."),
    Column("evoi", "float", "The policy's estimate, if it made one."),
    Column("expected_cost", "float", "The cost that the agent assumed."),
    Column("cost", "float", "The cost charged: 0 if declined."),
    Column("noise_sd", "float", "The true noise in the answer. Null unless answered."),
    Column("truth", "float", "The weighted sum of true utilities."),
    Column("answer", "float", "A number, or a category counted from 0."),
)
TERMS = Column("terms", "text", "Every weight and state as JSON, unless the sum is a - b or a.")
METRIC = (
    Column("time_h", "float", "Hours from the run's start."),
    Column("name", "text", "As given to `context.log`."),
    Column("value", "float", "As given to `context.log`."),
)


@dataclass(frozen=True)
class Schema:
    """A study's columns. They follow from the scenario, never from what happens in a run."""

    runs: tuple[Column, ...]
    steps: tuple[Column, ...]
    queries: tuple[Column, ...]
    metrics: tuple[Column, ...]

    @classmethod
    def of(cls, worlds: Sequence[WorldInfo], settings: Sequence[Column]) -> "Schema":
        features = [
            Column(f"{side}_{name}", "float", f"The {ordinal} state's {name}.")
            for side, ordinal in (("a", "first"), ("b", "second"))
            for world in worlds
            for name in world.feature_names
        ]
        return cls(
            runs=_table(RUN, TOTALS, *(world.run_columns for world in worlds), settings),
            steps=_table(STEP, *(world.step_columns for world in worlds)),
            queries=_table(QUERY, features, [TERMS]),
            metrics=_table(METRIC),
        )


TABLES = ("steps", "queries", "metrics", "runs")
"""In the order of writing: a run's row in `runs` says that its other rows are there."""


def _table(*groups: Iterable[Column]) -> tuple[Column, ...]:
    columns = {column.name: column for column in IDENTITY}
    for group in groups:
        for column in group:
            if columns.setdefault(column.name, column) != column:
                raise InputError(
                    f"Two things would share the trace column '{column.name}'. Rename one of them."
                )
    return tuple(columns.values())
