"""Working out what a folder's stored runs leave to do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from eesim.errors import InputError, suggest
from eesim.scenario.scenario import with_cells
from eesim.studies.fingerprints import Cell, what_changed
from eesim.studies.plan import Study
from eesim.studies.provenance import Provenance
from eesim.traces.folder import Folder
from eesim.traces.manifest import Manifest
from eesim.traces.rewriting import read_part

_ABSENT, _OK, _FAILED = range(3)
_MOST_TOLD = 5


@dataclass(frozen=True)
class Redo:
    """What the user has allowed to be replaced or removed."""

    rerun: str | None = None
    """`changed`, `all`, or agents' names with commas between."""
    prune: bool = False

    def agents(self, study: Study) -> set[str]:
        known = {agent for info in study.variants.values() for agent in info.agents}
        if self.rerun in (None, "changed", "all"):
            return known if self.rerun == "all" else set()
        names = [self.rerun] if self.rerun in known else str(self.rerun).split(",")
        for name in names:
            if name.strip() not in known:
                hint = suggest(name, ["changed", "all", *sorted(known)])
                raise InputError(f"--rerun takes changed, all or an agent, not '{name}'. {hint}")
        return {name.strip() for name in names}


@dataclass
class _Held:
    """One cell's stored runs."""

    statuses: bytearray = field(default_factory=bytearray)
    """By replication."""
    fingerprints: set[str] = field(default_factory=set)

    def status(self, replication: int) -> int:
        return self.statuses[replication] if replication < len(self.statuses) else _ABSENT

    @property
    def completed(self) -> int:
        return self.statuses.count(_OK)


class Continuation:
    """A study laid over a folder: which stored runs stay, and which runs are to be done.

    `study` is the one asked for, with any stored agents, variants and replications that the
    scenario still has but the command left out.
    """

    def __init__(self, asked: Study, folder: Folder, stored: Manifest | None, redo: Redo) -> None:
        self._asked = {
            (name, agent): info.replications
            for name, info in asked.variants.items()
            for agent in info.agents
        }
        again = redo.agents(asked)
        self.afresh = stored is None or (redo.rerun == "all" and not asked.scenario.narrowed)
        held = {} if self.afresh else _inventory(folder)
        self._held = {
            cell: runs
            for cell, runs in held.items()
            if runs.completed and not (cell in self._asked and cell[1] in again)
        }
        self.study = self._widened(asked, stored) if stored and self._held else asked
        self.provenance = Provenance(self.study, None if self.afresh else stored)

        wanted = self.provenance.fingerprints.of
        strays = {cell: runs for cell, runs in self._held.items() if cell not in wanted}
        stale = {
            cell: runs
            for cell, runs in self._held.items()
            if cell in wanted and runs.fingerprints != {wanted[cell]}
        }
        if stale and redo.rerun != "changed" and stored:
            raise InputError(self._stale_message(stale, folder, stored))
        if strays and not redo.prune:
            raise InputError(
                f"{folder.path} holds runs that the scenario no longer has: {_listed(strays)}. "
                "Put them back, and use --agents or --variants to leave them unrun; or choose "
                "another --out; or delete them with --prune."
            )
        for cell, runs in stale.items():
            self._asked[cell] = max(self._asked.get(cell, 0), len(runs.statuses))
        for cell in (*stale, *strays):
            del self._held[cell]
        self.stored = sum(runs.completed for runs in self._held.values())
        self.to_do = sum(
            count - self._held.get(cell, _Held()).statuses[:count].count(_OK)
            for cell, count in self._asked.items()
        )

    def keeps(self, variant: str, agent: str, replication: int) -> bool:
        """Whether a run's stored rows stay. Rows with none in `runs` do not."""
        runs = self._held.get((variant, agent))
        if runs is None or runs.status(replication) == _ABSENT:
            return False
        return runs.status(replication) == _OK or replication >= self._asked.get(
            (variant, agent), 0
        )

    def needs(self, variant: str, agent: str, replication: int) -> bool:
        asked = replication < self._asked.get((variant, agent), 0)
        return asked and not self.keeps(variant, agent, replication)

    def _widened(self, asked: Study, stored: Manifest) -> Study:
        """The stored order comes first, so that agents keep their colours."""
        planned = [(name, agent) for name, info in stored.variants.items() for agent in info.agents]
        cells: dict[str, tuple[list[str], int]] = {}
        for cell in dict.fromkeys([*planned, *self._asked, *self._held]):
            if cell in self._asked or cell in self._held:
                (name, agent), runs = cell, self._held.get(cell, _Held())
                info = asked.variants.get(name) or stored.variants.get(name)
                agents, count = cells.get(name, ([], info.replications if info else 0))
                cells[name] = [*agents, agent], max(count, len(runs.statuses))
        same = [(name, (list(v.agents), v.replications)) for name, v in asked.variants.items()]
        return asked if list(cells.items()) == same else Study(with_cells(asked.scenario, cells))

    def _stale_message(self, stale: Mapping[Cell, _Held], folder: Folder, stored: Manifest) -> str:
        now = self.provenance.fingerprints
        by_change: dict[str, list[Cell]] = defaultdict(list)
        for cell, runs in stale.items():
            old = min(runs.fingerprints - {now.of[cell]})
            change = what_changed(old, now.of[cell], stored.ingredients | now.ingredients)
            by_change[change].append(cell)
        lines = [f"  {_listed(cells)}: {change}" for change, cells in by_change.items()]
        count = sum(runs.completed for runs in stale.values())
        return "\n".join(
            [
                f"{count} of the runs in {folder.path} no longer match the study.",
                *_some(lines),
                "Replace them with --rerun changed, or choose another --out.",
            ]
        )


def _inventory(folder: Folder) -> dict[Cell, _Held]:
    held: dict[Cell, _Held] = defaultdict(_Held)
    for path in folder.parts("runs").values():
        columns = ["variant", "agent", "replication", "status", "fingerprint"]
        for row in read_part(path, columns).to_pylist():
            runs, replication = held[row["variant"], row["agent"]], row["replication"]
            runs.statuses.extend(bytes(max(0, replication + 1 - len(runs.statuses))))
            runs.statuses[replication] = _OK if row["status"] == "ok" else _FAILED
            runs.fingerprints.add(row["fingerprint"])
    return held


def _listed(cells: Iterable[Cell]) -> str:
    names = [agent + f" in {variant}" * (variant != "default") for variant, agent in cells]
    return ", ".join(_some(names))


def _some(items: list[str]) -> Iterator[str]:
    yield from items[:_MOST_TOLD]
    if len(items) > _MOST_TOLD:
        yield f"and {len(items) - _MOST_TOLD} more"
