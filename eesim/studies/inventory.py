"""Which runs a results folder holds whole."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from eesim.studies.fingerprints import Cell
from eesim.traces.checksums import Inspection, inspect_part, rows_by_run
from eesim.traces.folder import Folder
from eesim.traces.manifest import Manifest
from eesim.traces.rewriting import RUN, read_part
from eesim.traces.schema import TABLES

ABSENT, OK, FAILED = range(3)

_COLUMNS = [*RUN, "run_id", "status", "fingerprint", "n_queries", "files_read"]


@dataclass
class StoredRuns:
    """One cell's stored runs."""

    statuses: bytearray = field(default_factory=bytearray)
    """By replication."""
    fingerprints: set[str] = field(default_factory=set)
    files_read: set[str] = field(default_factory=set)
    """The values that its completed runs have in that column."""

    def status(self, replication: int) -> int:
        return self.statuses[replication] if replication < len(self.statuses) else ABSENT

    @property
    def completed(self) -> int:
        return self.statuses.count(OK)


@dataclass(frozen=True)
class Inventory:
    held: dict[Cell, StoredRuns] = field(default_factory=dict)
    damage: dict[Path, str] = field(default_factory=dict)
    """What is wrong with each part that is damaged or missing."""


def take_inventory(folder: Folder, manifest: Manifest) -> Inventory:
    """A run that has lost any of its rows counts as absent."""
    parts = {table: list(map(inspect_part, folder.parts(table).values())) for table in TABLES}
    damaged = [each for table in TABLES for each in parts[table] if each.damage]
    lost = {run_id for each in damaged for run_id in _runs_in(each, parts["runs"])}
    steps = rows_by_run(parts["steps"])
    queries = rows_by_run(parts["queries"])
    held: dict[Cell, StoredRuns] = defaultdict(StoredRuns)
    for part in (each.part for each in parts["runs"] if not each.damage):
        for row in read_part(part, _COLUMNS).to_pylist():
            runs = held[row["variant"], row["agent"]]
            info = manifest.variants.get(row["variant"])
            run_id = row["run_id"]
            replication = row["replication"]
            runs.statuses.extend(bytes(max(0, replication + 1 - len(runs.statuses))))
            runs.fingerprints.add(row["fingerprint"])
            if row["status"] != "ok":
                runs.statuses[replication] = FAILED
            elif (
                info
                and run_id not in lost
                and steps[run_id] == info.world.timing.steps
                and queries[run_id] >= row["n_queries"]
            ):
                runs.statuses[replication] = OK
                runs.files_read.update(filter(None, [row.get("files_read")]))
    return Inventory(held, {each.part: str(each.damage) for each in damaged})


def _runs_in(damaged: Inspection, runs: list[Inspection]) -> Iterable[str]:
    """If nothing says which, all those that were stored along with it."""
    committing = (each.rows for each in runs if each.part.name >= damaged.part.name)
    return damaged.rows or next(committing, ())
