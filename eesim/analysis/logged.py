"""What components have logged, as measures and as curves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from eesim.analysis.own_measures import Measured, in_batches
from eesim.concepts.description import Column
from eesim.traces.reading import Stored

PREFIX = "metrics."
"""Before a logged name, it tells that from a built-in measure or curve of the same name."""


def is_logged(name: str, logged: list[str]) -> bool:
    return name in logged or name.removeprefix(PREFIX) in logged


def logged_names(stored: Stored) -> list[str]:
    if not stored.has("metrics"):
        return []
    batches = (stored.read("metrics", ["name"], some)["name"] for some in in_batches(stored))
    return list({name: None for names in batches for name in names.unique()})


def logged_column(name: str) -> Column:
    return Column(name, "float", "The latest value that was logged.", label=name)


def last_logged(stored: Stored, name: str) -> Measured:
    """A run that never logged it has no value."""
    last = {run_id: values[-1] for run_id, _, values in _logs(stored, name, {})}
    finite = pd.Series(last, dtype=float).replace([np.inf, -np.inf], np.nan)
    return Measured(logged_column(name), finite)


def logged_by(stored: Stored, variant: str, name: str, times_h: np.ndarray) -> pd.DataFrame:
    """A row for each run that logged it, with its latest value before each of the times.

    The last time is the run's end, and takes in what was logged at that moment.
    """
    rows = {}
    for run_id, logged_h, values in _logs(stored, name, {"variant": variant}):
        earlier = np.append(logged_h.searchsorted(times_h[:-1] - 1e-9), len(values))
        rows[run_id] = np.append(np.nan, values)[earlier]
    return pd.DataFrame(np.reshape([*rows.values()], (-1, len(times_h))), list(rows))


def _logs(
    stored: Stored, name: str, filters: dict[str, str]
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each run's id, times and values."""
    if name.startswith(PREFIX) and name not in logged_names(stored):
        name = name.removeprefix(PREFIX)
    for some in in_batches(stored):
        wanted = {**some, **filters, "name": name}
        rows = stored.read("metrics", ["run_id", "time_h", "value"], wanted)
        times_h = rows["time_h"].to_numpy()
        values = rows["value"].to_numpy()
        for run_id, places in rows.groupby("run_id").indices.items():
            yield str(run_id), times_h[places], values[places]
