"""A run, played again from its results folder and checked against its trace."""

import math
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from matplotlib.figure import Figure

from eesim.analysis.one_run import OneRun, Window
from eesim.errors import InputError
from eesim.figures import learning
from eesim.figures.style import Palette, render
from eesim.figures.timeline import draw_timeline
from eesim.replay.matching import first_difference
from eesim.replay.rebuilding import StoredScenario
from eesim.replay.story import tell
from eesim.studies.execution import Executor
from eesim.studies.files_read import changes_to, from_column
from eesim.traces.layout import REPLAYS
from eesim.traces.reading import Stored
from eesim.traces.schema import ON_REQUEST

_SNAPSHOTS = 100


class Replay:
    """`steps`, `queries`, `occupants`, `beliefs` and `events` are the tables of this replay.

    `difference` is the first from the trace, or None. `error` is the traceback if the run failed.
    """

    def __init__(self, stored: Stored, run_id: str, beliefs_every_steps: int | None) -> None:
        row = stored.row(run_id)
        variant = row["variant"]
        agent = row["agent"]
        replication = int(row["replication"])
        world = stored.variants[variant].world
        self.run_id = str(row["run_id"])
        self._folder = stored.folder
        self._colour = Palette.of(stored).colour(agent)
        own = {"replication": replication, "variant": variant, "agent": agent}
        self._stored = {
            table: stored.read(table, None, own)
            for table in ("runs", "steps", "queries", "metrics")
        }
        self._scenario = StoredScenario(stored.folder, stored.manifest, variant, agent)

        if beliefs_every_steps is None:
            beliefs_every_steps = math.ceil(world.timing.steps / _SNAPSHOTS)
        tables = self._play(replication, beliefs_every_steps)
        self.notes: list[str] = []
        if self.difference and beliefs_every_steps:
            tables = self._play(replication, 0)
            if not self.difference:
                self.notes.append("Looking at this belief changes the run, so none is recorded.")
        if not self.difference and first_difference(self._stored, tables, exact=True):
            self.notes.append("Some numbers differ in their last digits.")
        if self.difference:
            reads = from_column([row["files_read"]] if pd.notna(row.get("files_read")) else [])
            edits = [f"{each}." for each in changes_to(reads, self._scenario.registry.files, True)]
            self.notes += [*self._scenario.changes(), *edits] or [
                "The versions and the copied files are the same. A plugin may draw from a source "
                "other than context.rng, or depend on code or data that has no copy."
            ]
        self.steps = tables["steps"]
        self.queries = tables["queries"]
        self.occupants = tables["occupants"]
        self.events = tables["events"]
        self.beliefs = tables.get("beliefs", pd.DataFrame())
        self._run = OneRun(
            variant, agent, replication, world, self.steps, self.queries, self.beliefs
        )

    def __repr__(self) -> str:
        return f"<Replay of {self.run_id}. {self.verdict}>"

    @property
    def matches(self) -> bool:
        return self.difference is None

    @property
    def verdict(self) -> str:
        if self.difference:
            found = f"The replay differs from the trace, first {self.difference}."
        elif self.error:
            found = "The replay fails with the same kind of error as the stored run."
        else:
            found = "The replay matches the trace, in every step and query."
        return " ".join([found, *self.notes])

    def story(self, from_h: float = 0.0, to_h: float = math.inf) -> str:
        """A line for each event."""
        lines = list(tell(self._run, self.events, Window(from_h, to_h)))
        return "\n".join([self._run.title, *(lines or ["Nothing happens in those hours."])])

    def figures(self, from_h: float = 0.0, to_h: float = math.inf) -> dict[str, Figure]:
        """Those that apply, of `timeline`, `belief`, `samples` and `error_map`."""
        run = self._run
        figures: dict[str, Figure] = {}
        if (self.steps["time_h"] + run.world.timing.step_h > from_h + 1e-9).any():
            figures["timeline"] = draw_timeline(run, Window(from_h, to_h), self._colour)
        if len(self.beliefs):
            figures["belief"] = learning.draw_belief(run, self._colour)
        if run.world.display.plane:
            figures["samples"] = learning.draw_samples([run])
            if len(self.beliefs):
                figures["error_map"] = learning.draw_error_map(run)
        return figures

    def save(self, from_h: float = 0.0, to_h: float = math.inf) -> Path:
        """Write the beliefs, events and figures to the results folder's `replays/RUN_ID`."""
        if not self.matches:
            raise InputError("Nothing is saved: the files would not be of the stored run.")
        folder = self._folder / REPLAYS / self.run_id
        drawn = {name: render(figure) for name, figure in self.figures(from_h, to_h).items()}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name in self._trace.tables.keys() & ON_REQUEST:
                pq.write_table(self._trace.tables[name], folder / f"{name}.parquet")
            for name, files in drawn.items():
                for form, content in files.items():
                    (folder / f"{name}.{form}").write_bytes(content)
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
        return folder

    def _play(self, replication: int, beliefs_every_steps: int) -> dict[str, pd.DataFrame]:
        record = {"beliefs_every_steps": beliefs_every_steps, "events": True, "replications": False}
        job = self._scenario.job(replication, record)
        self._trace = Executor(self._scenario.registry).execute(job)
        tables = {name: table.to_pandas() for name, table in self._trace.tables.items()}
        self.error = self._trace.error
        self.difference = first_difference(self._stored, tables, exact=False)
        return tables
