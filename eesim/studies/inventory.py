"""Which runs a results folder holds whole."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from eesim.studies.fingerprints import Cell
from eesim.traces.folder import Folder
from eesim.traces.manifest import Manifest
from eesim.traces.rewriting import RUN, read_part

ABSENT, OK, FAILED = range(3)


@dataclass
class Held:
    """One cell's stored runs."""

    statuses: bytearray = field(default_factory=bytearray)
    """By replication."""
    fingerprints: set[str] = field(default_factory=set)

    def status(self, replication: int) -> int:
        return self.statuses[replication] if replication < len(self.statuses) else ABSENT

    @property
    def completed(self) -> int:
        return self.statuses.count(OK)


def inventory(folder: Folder, manifest: Manifest) -> dict[Cell, Held]:
    """A run that has lost some of its steps or queries counts as absent."""
    steps, queries = _row_counts(folder, "steps"), _row_counts(folder, "queries")
    held: dict[Cell, Held] = defaultdict(Held)
    for row in _rows(folder, "runs", [*RUN, "status", "fingerprint", "n_queries"]):
        cell, replication = (row["variant"], row["agent"]), row["replication"]
        runs, info = held[cell], manifest.variants.get(cell[0])
        runs.statuses.extend(bytes(max(0, replication + 1 - len(runs.statuses))))
        runs.fingerprints.add(row["fingerprint"])
        taken, asked = (sum(each[cell][replication : replication + 1]) for each in (steps, queries))
        if row["status"] != "ok":
            runs.statuses[replication] = FAILED
        elif info and taken == info.world.timing.steps and asked >= row["n_queries"]:
            runs.statuses[replication] = OK
    return held


def _row_counts(folder: Folder, table: str) -> dict[Cell, "array[int]"]:
    counts: dict[Cell, array[int]] = defaultdict(lambda: array("q"))
    for path in folder.parts(table).values():
        for row in read_part(path, RUN).group_by(RUN).aggregate([([], "count_all")]).to_pylist():
            own = counts[row["variant"], row["agent"]]
            own.extend([0] * (row["replication"] + 1 - len(own)))
            own[row["replication"]] += row["count_all"]
    return counts


def _rows(folder: Folder, table: str, columns: list[str]) -> Iterator[dict[str, Any]]:
    for path in folder.parts(table).values():
        yield from read_part(path, columns).to_pylist()
