"""Making sure that a table is whole before it is read."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from eesim.traces.checksums import Inspection, damage_error, inspect_part, rows_by_run
from eesim.traces.layout import table_parts
from eesim.traces.manifest import Manifest
from eesim.traces.schema import TABLES


class Verifier:
    """A part is read through once, and again only if the system says that it has changed."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest
        self._verified: dict[str, list[object]] = {}

    def whole_parts(self, table: str, runs: pd.DataFrame | None) -> list[Path]:
        """The table's files; or an `InputError`. `runs` says which rows there should be."""
        parts = list(table_parts(self._folder, table).values())
        stamps = [_stamp(part) for part in parts]
        if self._verified.get(table) != stamps:
            if damage := self._damage_in(table, runs, thorough=True):
                raise damage_error(self._folder, damage)
            self._verified[table] = stamps
        return parts

    def evident_damage(self, runs: pd.DataFrame) -> list[str]:
        """What shows in any table without reading it through: parts that are gone or cut short."""
        return [each for table in TABLES for each in self._damage_in(table, runs, thorough=False)]

    def _damage_in(self, table: str, runs: pd.DataFrame | None, thorough: bool) -> list[str]:
        parts = table_parts(self._folder, table).values()
        found: list[Inspection] = [inspect_part(part, thorough=thorough) for part in parts]
        if damage := [each.damage for each in found if each.damage]:
            return damage
        return [] if runs is None else self._miscounts(table, runs, rows_by_run(found))

    def _miscounts(self, table: str, runs: pd.DataFrame, rows: Counter[str]) -> list[str]:
        """These show even where there are no checksums."""
        completed = runs[runs["status"] == "ok"]
        stored = np.array([rows[run_id] for run_id in completed["run_id"].tolist()], int)
        if table == "steps":
            steps = {name: v.world.timing.steps for name, v in self._manifest.variants.items()}
            wrong = completed[stored != completed["variant"].map(steps).to_numpy(int)]
        elif table == "queries":
            wrong = completed[stored < completed["n_queries"].to_numpy(int)]
        else:
            return []
        if wrong.empty:
            return []
        return [
            f"{self._folder / table} is damaged: a part is missing or is there twice, so that "
            f"{len(wrong)} of the runs, such as {wrong['run_id'].iloc[0]}, have the wrong number "
            "of rows."
        ]


def _stamp(part: Path) -> object:
    if not part.exists():
        return None
    status = part.stat()
    return part, status.st_size, status.st_mtime_ns, status.st_ctime_ns
