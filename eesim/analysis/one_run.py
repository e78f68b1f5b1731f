"""The rows of one run."""

import math
from dataclasses import dataclass

import pandas as pd

from eesim.analysis.sweeps import variant_title
from eesim.concepts.description import Timing, WorldInfo
from eesim.errors import InputError
from eesim.traces.reading import Stored


@dataclass(frozen=True, eq=False)
class OneRun:
    """`beliefs` is empty unless they were recorded."""

    variant: str
    agent: str
    replication: int
    world: WorldInfo
    steps: pd.DataFrame
    queries: pd.DataFrame
    beliefs: pd.DataFrame

    @property
    def title(self) -> str:
        where = "" if self.variant == "default" else f" in {variant_title(self.variant)}"
        return f"{self.agent}{where}, replication {self.replication}"

    @property
    def asked(self) -> pd.DataFrame:
        return self.queries[self.queries["status"] != "declined"]


@dataclass(frozen=True)
class Window:
    """Hours of a run: from the first, and up to but without the second."""

    from_h: float = 0.0
    to_h: float = math.inf

    def check(self, timing: Timing) -> None:
        if not 0 <= self.from_h < min(self.to_h, timing.hours):
            raise InputError(
                f"There is nothing from hour {self.from_h:g} to {self.to_h:g}. "
                f"The run lasts from hour 0 to {timing.hours:g}."
            )

    def holds(self, time_h: "pd.Series[float]") -> "pd.Series[bool]":
        return (time_h >= self.from_h - 1e-9) & (time_h < self.to_h - 1e-9)


def read_run(
    stored: Stored, run_id: str, steps: range | None = None, with_steps: bool = True
) -> OneRun:
    """`steps` limits the rows that are read, in every table."""
    row = stored.row(run_id)
    if row["status"] != "ok":
        raise InputError(f"The run {run_id} failed, and so has no stored steps. Replay it.")
    # Files are in order of replication, so that filter lets most of them go unread.
    own = {"replication": row["replication"], "variant": row["variant"], "agent": row["agent"]}
    wanted = {"steps": with_steps, "queries": True, "beliefs": stored.has("beliefs")}
    tables = [
        stored.read(table, None, own, steps) if wanted[table] else pd.DataFrame()
        for table in wanted
    ]
    world = stored.variants[row["variant"]].world
    return OneRun(row["variant"], row["agent"], int(row["replication"]), world, *tables)
