"""Working out what a folder's stored runs leave to do."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eesim.errors import InputError, suggest
from eesim.scenario.scenario import with_cells
from eesim.studies.files_read import FileRead, changes_to, from_column
from eesim.studies.fingerprints import Cell, what_changed
from eesim.studies.inventory import ABSENT, OK, Inventory, StoredRuns, take_inventory
from eesim.studies.libraries import version_changes
from eesim.studies.plan import Study
from eesim.studies.provenance import Provenance
from eesim.traces.folder import Folder
from eesim.traces.layout import SCENARIO
from eesim.traces.manifest import Manifest

_MOST_TOLD = 5


@dataclass(frozen=True)
class Redo:
    """What the user has allowed to be replaced or removed."""

    rerun: str | None = None
    """`changed`, `all`, or agents' names with commas between."""
    prune: bool = False

    def everything(self, study: Study) -> bool:
        return self.rerun == "all" and not study.scenario.narrowed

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


class ResumePlan:
    """Which of a folder's stored runs stay, and which runs are to be done.

    `study` is the one asked for, with the agents, variants and replications that the folder has and
    the scenario still defines, but the command left out.
    """

    def __init__(
        self, asked: Study, folder: Folder, stored: Manifest | None, redo: Redo, here: bool
    ) -> None:
        """`here` is false if the runs are done on a cluster."""
        self._here = here
        self._folder = folder
        self._earlier = None if redo.everything(asked) else stored
        self.afresh = self._earlier is None
        self._asked = {
            (name, agent): info.replications
            for name, info in asked.variants.items()
            for agent in info.agents
        }
        found = take_inventory(folder, self._earlier) if self._earlier else Inventory()
        self.damage = found.damage
        self._held = {cell: runs for cell, runs in found.held.items() if runs.completed}
        again = redo.agents(asked)
        self._redo([cell for cell in self._held if cell in self._asked and cell[1] in again])

        presets = [agent for _, agent in self._asked]
        dropped = self._combine(asked, presets)
        if dropped and not redo.prune:
            # A preset that --agents once added may stay, as long as it is still the same.
            unknown = self._combine(asked, presets + [agent for _, agent in dropped])
            if unknown or self._stale(dropped):
                raise InputError(
                    f"{folder.path} holds runs that the scenario no longer has: "
                    f"{_listed(dropped)}. Put them back, and use --agents or --variants to leave "
                    "them unrun; or choose another --out; or delete them with --prune."
                )
            dropped = []
        self._held = {cell: runs for cell, runs in self._held.items() if cell not in dropped}
        stale = self._stale(self._held)
        if stale and (redo.rerun != "changed" or not self._asked.keys() >= set(stale)):
            raise InputError(self._stale_message(stale))
        self._redo(stale)

        self.stored = sum(runs.completed for runs in self._held.values())
        self.to_do = sum(
            count - self._held.get(cell, StoredRuns()).statuses[:count].count(OK)
            for cell, count in self._asked.items()
        )

    @property
    def restated(self) -> bool:
        """Whether runs stay that were stored under another scenario."""
        file = self._folder.path / SCENARIO
        same = file.exists() and file.read_bytes() == self.provenance.scenario_file
        return bool(self._held) and not same

    @property
    def files_read(self) -> set[FileRead]:
        """By the runs that stay."""
        return from_column(value for runs in self._held.values() for value in runs.files_read)

    def keeps(self, variant: str, agent: str, replication: int) -> bool:
        """Whether a run's stored rows stay. Rows with none in `runs` do not."""
        runs = self._held.get((variant, agent))
        if runs is None or runs.status(replication) == ABSENT:
            return False
        return runs.status(replication) == OK or replication >= self._asked.get((variant, agent), 0)

    def needs(self, variant: str, agent: str, replication: int) -> bool:
        asked = replication < self._asked.get((variant, agent), 0)
        return asked and not self.keeps(variant, agent, replication)

    def _redo(self, cells: Iterable[Cell]) -> None:
        """All the replications that are stored, even if fewer are asked for."""
        for cell in cells:
            self._asked[cell] = max(self._asked[cell], len(self._held.pop(cell).statuses))

    def _combine(self, asked: Study, presets: list[str]) -> list[Cell]:
        """Set `study` and `provenance`, and give the stored cells that are not in them."""
        self.study = asked
        earlier = self._earlier
        if earlier is not None:
            cells = self._cells(asked, earlier)
            own = {name: (list(v.agents), v.replications) for name, v in asked.variants.items()}
            if list(cells.items()) != list(own.items()):
                self.study = Study(with_cells(asked.scenario, cells, presets))
            self.study.record_keys(earlier.setting_keys)
        self.provenance = Provenance(self.study, earlier)
        return [cell for cell in self._held if cell not in self.provenance.fingerprints.of]

    def _cells(self, asked: Study, earlier: Manifest) -> dict[str, tuple[list[str], int]]:
        """The stored order comes first, so that agents keep their colours."""
        planned = [(name, agent) for name, v in earlier.variants.items() for agent in v.agents]
        cells: dict[str, tuple[list[str], int]] = {}
        for cell in dict.fromkeys([*planned, *self._asked, *self._held]):
            if asked.scenario.narrowed or cell in self._asked or cell in self._held:
                name, agent = cell
                info = asked.variants.get(name) or earlier.variants[name]
                agents, count = cells.get(name, ([], info.replications))
                stored = len(self._held.get(cell, StoredRuns()).statuses)
                cells[name] = [*agents, agent], max(count, stored, self._asked.get(cell, 0))
        return cells

    def _stale(self, cells: Iterable[Cell]) -> dict[Cell, str]:
        """Those whose stored runs no longer match, and why."""
        return {cell: "; ".join(changes) for cell in cells if (changes := self._changes(cell))}

    def _changes(self, cell: Cell) -> list[str]:
        assert self._earlier is not None
        held = self._held[cell]
        now = self.provenance.fingerprints
        packages = self.provenance.manifest.packages
        changes = version_changes(now.libraries[cell], self._earlier.packages, packages)
        if others := held.fingerprints - {now.of[cell]}:
            ingredients = ChainMap(now.ingredients, self._earlier.ingredients)
            changes.insert(0, what_changed(min(others), now.of[cell], ingredients))
        plugins = self.study.scenario.registry.files
        return [*changes, *_some(changes_to(from_column(held.files_read), plugins, self._here))]

    def _stale_message(self, stale: dict[Cell, str]) -> str:
        by_change: dict[str, list[Cell]] = defaultdict(list)
        for cell, change in stale.items():
            by_change[change].append(cell)
        lines = [f"  {_listed(cells)}: {change}" for change, cells in by_change.items()]
        count = sum(self._held[cell].completed for cell in stale)
        left_out = [cell for cell in stale if cell not in self._asked]
        problem = f"{count} of the runs in {self._folder.path} no longer match the study."
        advice = "Replace them with --rerun changed, or choose another --out."
        if left_out:
            advice += f" The command must then take in {_listed(left_out)}."
        return "\n".join([problem, *_some(lines), advice])


def _listed(cells: Iterable[Cell]) -> str:
    names = [agent if variant == "default" else f"{agent} in {variant}" for variant, agent in cells]
    return ", ".join(_some(names))


def _some(items: list[str]) -> Iterator[str]:
    yield from items[:_MOST_TOLD]
    if len(items) > _MOST_TOLD:
        yield f"and {len(items) - _MOST_TOLD} more"
