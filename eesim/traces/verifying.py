"""Making sure that a table is whole before it is read."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from eesim.errors import InputError
from eesim.traces.checksums import Inspection, inspect_part, rows_by_run
from eesim.traces.layout import CHECKSUMS, SCENARIO, table_parts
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
                raise self.damage_error({table: damage})
            self._verified[table] = stamps
        return parts

    def evident_damage(self, runs: pd.DataFrame) -> dict[str, list[str]]:
        """By table, what shows without reading it through: parts that are gone or cut short."""
        found = {table: self._damage_in(table, runs, thorough=False) for table in TABLES}
        return {table: damage for table, damage in found.items() if damage}

    def damage_error(self, damage: dict[str, list[str]]) -> InputError:
        """`damage` has the sentences about each table."""
        first, *more = (sentence for table in damage.values() for sentence in table)
        sentences = [first]
        if more:
            sentences.append(f"{len(more)} more parts are damaged or missing.")
        sentences += ["Restore the folder from a copy.", self._how_to_redo()]
        if "runs" not in damage:
            folders = [self._folder / top / table for table in damage for top in ("", CHECKSUMS)]
            named = " and ".join(str(each) for each in folders if each.exists())
            sentences.append(f"Or move {named} away: the summary needs only the table runs.")
        return InputError(" ".join(sentences))

    def _how_to_redo(self) -> str:
        """eesim's version is part of each run's fingerprint."""
        made_by = self._manifest.packages.get("eesim")
        if made_by != version("eesim"):
            return (
                f"Or run all of {self._folder / SCENARIO} with another --out, which may give other "
                f"numbers: eesim {made_by} made these runs, so this version cannot redo only some."
            )
        return (
            f"Or run the study again with --out {self._folder}, which redoes only the runs that "
            "are affected, as long as its settings, files and libraries are unchanged."
        )

    def _damage_in(self, table: str, runs: pd.DataFrame | None, thorough: bool) -> list[str]:
        parts = table_parts(self._folder, table).values()
        if not parts:  # with its checksums, the whole table was left out on purpose
            return []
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
