"""Working out a user's measures, and those of logged metrics, a few runs at a time."""

import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from eesim.concepts.description import Column
from eesim.concepts.measure import Measure
from eesim.errors import InputError, plugin_errors_as_input
from eesim.traces.reading import Stored

_STEPS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Measured:
    column: Column
    values: "pd.Series[float]"
    """By `run_id`."""


def work_out(stored: Stored, measures: Mapping[str, Measure]) -> list[Measured]:
    """Each measure of each completed run, in one pass."""
    arguments = {name: each.tables() for name, each in measures.items()}
    signatures = {name: inspect.signature(each.function) for name, each in measures.items()}
    tables = {table for each in arguments.values() for table in each.values()}
    values: dict[str, dict[str, float]] = {name: {} for name in measures}
    for run_id, rows in _run_by_run(stored, tables):
        for name, measure in measures.items():
            call = signatures[name].bind_partial()
            # Copies, so that a function that changes its frame cannot affect the next one.
            call.arguments.update({key: rows[each].copy() for key, each in arguments[name].items()})
            subject = f"measure '{name}', in the run {run_id},"
            with plugin_errors_as_input(subject, measure.function):
                value = measure.function(*call.args, **call.kwargs)
            values[name][run_id] = _one_number(value, subject)
    return [Measured(m.column(k), pd.Series(values[k], dtype=float)) for k, m in measures.items()]


def _run_by_run(stored: Stored, tables: set[str]) -> Iterator[tuple[str, dict[str, pd.DataFrame]]]:
    for some in in_batches(stored) if tables else ():
        frames = {table: stored.read(table, None, some) for table in tables}
        places = {table: frame.groupby("run_id").indices for table, frame in frames.items()}
        for run_id in some["run_id"]:
            own = {t: frames[t].take(np.array(places[t].get(run_id, []), int)) for t in tables}
            yield run_id, {table: rows.reset_index(drop=True) for table, rows in own.items()}


def in_batches(stored: Stored) -> Iterator[dict[str, list[str]]]:
    """Filters for the completed runs, each for few enough steps to hold in memory."""
    runs = stored.runs[stored.runs["status"] == "ok"]
    steps = runs["variant"].map({k: v.world.timing.steps for k, v in stored.variants.items()})
    for _, some in runs.groupby(steps.cumsum() // _STEPS_AT_ONCE):
        # Files are in order of replication, so that filter lets most of them go unread.
        yield {name: some[name].unique().tolist() for name in ("run_id", "replication")}


def _one_number(value: object, subject: str) -> float:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if not isinstance(value, Real | np.bool_) or isinstance(value, np.timedelta64):
        shape = getattr(value, "shape", None)
        what = f"{type(value).__name__} of shape {shape}" if shape else f"{value!r:.60}"
        raise InputError(f"The {subject} gave {what}. It must give one number.")
    if not math.isfinite(value):
        advice = " The mean of no rows is NaN." if math.isnan(value) else ""
        shown = "NaN" if math.isnan(value) else "infinity"
        raise InputError(f"The {subject} gave {shown}. It must give a finite number.{advice}")
    return float(value)
