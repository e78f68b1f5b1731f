"""Finding where a replay first departs from the stored trace."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eesim.analysis.findings import gist

_ROUNDING = 1e-9
_CLOCKS = {"queries": "asked_h", "metrics": "time_h", "steps": "time_h"}
"""In the order of causes: within a step, the asking comes before the acting."""
_INCIDENTAL = ["wall_seconds", "fingerprint", "files_read", "wording", "reply"]
_KEYS = {"queries": "query_id", "steps": "step"}


@dataclass(frozen=True)
class Mismatch:
    table: str
    row: int
    time_h: float
    """Infinite for the run's totals."""
    column: str | None
    """None if only one side has the row."""
    stored: object
    replayed: object

    def __str__(self) -> str:
        where = f"in {self.table}"
        if self.table != "runs":
            where = f"at hour {self.time_h:g}, {where}, {_KEYS.get(self.table, 'row')} {self.row}"
        what = f"{self.column} is" if self.column else "there is"
        return f"{where}: {what} {self.stored} in the trace, and {self.replayed} in the replay"


def first_difference(
    stored: Mapping[str, pd.DataFrame], replayed: Mapping[str, pd.DataFrame], exact: bool
) -> Mismatch | None:
    """Unless `exact`, numbers that differ only in their last digits are equal."""
    outcomes = [_outcome(tables["runs"]) for tables in (stored, replayed)]
    if outcomes != ["ok", "ok"]:  # a failed run has stored nothing but its error
        # A message can hold an address or a path, so one kind of error counts as the same.
        same = outcomes[0].partition(":")[0] == outcomes[1].partition(":")[0]
        return None if same else Mismatch("runs", 0, np.inf, "the outcome", *outcomes)
    found = (
        difference
        for table in (*_CLOCKS, "runs")
        for difference in _differences(table, stored[table], replayed[table], exact)
    )
    return min(found, key=lambda difference: difference.time_h, default=None)


def _outcome(runs: pd.DataFrame) -> str:
    error = runs["error"].iloc[0]
    return "ok" if pd.isna(error) else f'"{gist(error)}"'


def _differences(
    table: str, stored: pd.DataFrame, replayed: pd.DataFrame, exact: bool
) -> Iterator[Mismatch]:
    """The first in each column."""

    def time_h(row: int) -> float:
        if table == "runs":
            return np.inf
        return float(min(f[_CLOCKS[table]].iloc[row] for f in (stored, replayed) if row < len(f)))

    count = min(len(stored), len(replayed))
    for column in stored.columns.intersection(replayed.columns).drop(_INCIDENTAL, "ignore"):
        old = stored[column].iloc[:count]
        new = replayed[column].iloc[:count]
        same = (old == new).to_numpy() | (old.isna() & new.isna()).to_numpy()
        if not exact and old.dtype.kind == new.dtype.kind == "f":
            size = np.abs(old[np.isfinite(old)].to_numpy()).max(initial=0)
            same |= np.isclose(old, new, rtol=0, atol=_ROUNDING * size)
        if not same.all():
            row = int(same.argmin())
            yield Mismatch(table, row, time_h(row), column, old.iloc[row], new.iloc[row])
    if len(stored) != len(replayed):
        rows = ("a row", "none") if len(stored) > count else ("no row", "one")
        yield Mismatch(table, count, time_h(count), None, *rows)
