"""What `eesim run` works out after the runs, and keeps beside them until they change."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from eesim.analysis.own_measures import Measured
from eesim.analysis.stopping import Stop
from eesim.concepts.description import Column
from eesim.errors import InputError
from eesim.traces.folder import Folder
from eesim.traces.layout import ANALYSIS, PAPER, remove_drawn, remove_report


@dataclass(frozen=True)
class _KeptMeasure:
    column: Column
    values: dict[str, float]
    """By `run_id`."""


@dataclass(frozen=True)
class Kept:
    measures: list[_KeptMeasure] = field(default_factory=list)
    """Those of the study's plugins, so that reading them runs no code from the folder."""
    stop: Stop | None = None
    """What decided the number of replications, if the results did."""

    @classmethod
    def read(cls, folder: Path) -> "Kept":
        path = folder / ANALYSIS
        try:
            return TypeAdapter(cls).validate_json(path.read_bytes()) if path.exists() else cls()
        except (OSError, ValueError):
            raise InputError(f"{path} is damaged. Delete it, and run the study again.") from None

    def updated(self, measured: Sequence[Measured], stop: Stop | None) -> "Kept":
        by_name = {each.column.name: each for each in self.measures}
        for each in measured:
            values = {str(run_id): value for run_id, value in each.values.items()}
            by_name[each.column.name] = _KeptMeasure(each.column, values)
        return Kept(list(by_name.values()), stop)

    def write(self, path: Path) -> None:
        """What was drawn from the earlier values goes."""
        with Folder.locked(path) as folder:
            remove_report(folder.path)
            remove_drawn(folder.path / PAPER, ["pdf"])
            folder.publish(ANALYSIS, TypeAdapter(Kept).dump_json(self))

    def measured(self) -> list[Measured]:
        return [Measured(m.column, pd.Series(m.values, dtype=float)) for m in self.measures]
