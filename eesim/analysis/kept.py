"""What `eesim run` works out after the runs, and keeps beside them until they change."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
from pydantic import TypeAdapter

from eesim.analysis.own_measures import Measured
from eesim.analysis.stopping import Goal
from eesim.concepts.description import Column
from eesim.errors import InputError
from eesim.traces.folder import Folder
from eesim.traces.layout import ANALYSIS
from eesim.traces.reading import Stored


@dataclass(frozen=True)
class _KeptMeasure:
    column: Column
    values: dict[str, float]
    """By `run_id`."""


@dataclass(frozen=True)
class Kept:
    measures: list[_KeptMeasure] = field(default_factory=list)
    """Those of the study's plugins, so that reading them runs no code from the folder."""
    goal: Goal | None = None
    """What decided the number of replications, if the results did."""

    @classmethod
    def of(cls, measured: Sequence[Measured], goal: Goal | None) -> "Kept":
        values = ({str(k): v for k, v in each.values.items()} for each in measured)
        return cls(list(map(_KeptMeasure, (each.column for each in measured), values)), goal)

    @classmethod
    def read(cls, stored: Stored) -> "Kept":
        path = stored.folder / ANALYSIS
        try:
            return TypeAdapter(cls).validate_json(path.read_bytes()) if path.exists() else cls()
        except (OSError, ValueError):
            raise InputError(f"{path} is damaged. Delete it, and run the study again.") from None

    def write(self, stored: Stored) -> None:
        with Folder.locked(stored.folder) as folder:
            if self == Kept():
                (folder.path / ANALYSIS).unlink(missing_ok=True)
            else:
                folder.publish(ANALYSIS, TypeAdapter(Kept).dump_json(self))

    def measured(self) -> list[Measured]:
        return [Measured(m.column, pd.Series(m.values, dtype=float)) for m in self.measures]
