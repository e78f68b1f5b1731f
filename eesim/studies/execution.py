"""Carrying out one job in this process."""

import gc
import importlib
import math
import pickle
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import IO, Any

from threadpoolctl import ThreadpoolController

from eesim.concepts.component import Component, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.plugin_checks import checked
from eesim.concepts.world import World
from eesim.registry.registry import Registry
from eesim.scenario.building import Builder
from eesim.simulation.books import Books
from eesim.simulation.options import AgentOptions, RunOptions
from eesim.simulation.run import Run
from eesim.studies.files_read import PreparedFiles, RunFiles
from eesim.studies.isolation import PluginCode
from eesim.studies.plan import Job
from eesim.studies.setting_columns import personal_values, setting_values
from eesim.studies.time_limit import RunLimitError, TimeLimit, own_stack_file
from eesim.traces.schema import TOTALS
from eesim.traces.spool import RunOutcome, write_run
from eesim.traces.tables import Trace, to_trace

_STEPS_PER_PIECE = 2000
_SECONDS_PER_COLLECTION = 10.0


@dataclass(frozen=True)
class Task:
    """A job, its place in the queue, and the file that its rows must end up in."""

    position: int
    job: Job
    spooled: Path

    def fail(self, error: str) -> "FinishedTask":
        return FinishedTask(self, write_run(self.spooled, [_failure(self.job, error)]))


@dataclass(frozen=True)
class FinishedTask:
    task: Task
    outcome: RunOutcome


class Executor:
    """Runs jobs on one BLAS thread, wherever it is: with more, a result's last bits can differ."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._all_plugins = PluginCode.all_in(registry)
        self._plugins: dict[tuple[str, str], PluginCode] = {}
        self._prepared: set[type] = set()
        self._prepared_files = PreparedFiles()
        self._latest: tuple[object, bytes] = None, b""
        self._collected_at = time.monotonic()
        importlib.import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
        self._threads: ThreadpoolController  # made once the first job's classes are prepared

    def execute(self, job: Job, steps: float = math.inf) -> Trace:
        """A job's whole trace, up to any failure. `steps` cuts the run short."""
        return Trace.joined(list(self.pieces(job, steps, self.own_stack_file())))

    def own_stack_file(self) -> IO[str] | None:
        """For runs in the user's own process, which only a plugin's hang may end."""
        return own_stack_file() if self._all_plugins.classes else None

    def pieces(
        self, job: Job, steps: float = math.inf, stack_file: IO[str] | None = None
    ) -> Iterator[Trace]:
        """The trace, a stretch at a time. The last has the row of `runs`, with any error.

        `stack_file` is as in `TimeLimit`.
        """
        run = None
        limit = TimeLimit(job.limit_minutes, stack_file)
        try:
            own = self._get_ready(job, limit)
            seed = job.variant.settings.get(("seed",))
            seconds = 0.0
            with (
                own.isolated(seed, job.replication),
                RunFiles.watching(own, job.variant.settings) as files,
            ):
                while True:
                    with limit.counting(), self._threads.limit(limits=1):
                        parts = self._parts(job, not own.classes) if run is None else run.parts
                        started = time.perf_counter()
                        run = run or Run(*parts, job.replication)
                        run.play(int(min(_STEPS_PER_PIECE, steps - run.step)))
                        seconds += time.perf_counter() - started
                    if run.done or run.step >= steps:
                        break
                    yield to_trace(job.schema, _identity(job), run.books.hand_over())
                with limit.counting():
                    people = _occupants(job, run)
                    row = (
                        _figures(run)
                        | (_among(people) if run.info.shared_room else {})
                        | _about(job)
                    )
                row["wall_seconds"] = seconds
                row["files_read"] = files.column(self._prepared_files)
                last = to_trace(job.schema, _identity(job), run.books, row, people)
        except RunLimitError as error:
            last = _failure(job, str(error), run.books if run else None)
        except (Exception, SystemExit):
            last = _failure(job, traceback.format_exc(), run.books if run else None)
        finally:
            if run is not None:
                run.close()
        yield last
        # A finished run is a web of cycles round large arrays, and Python, which counts objects
        # and not bytes, would let thousands of them pile up.
        if time.monotonic() > self._collected_at + _SECONDS_PER_COLLECTION:
            gc.collect()
            self._collected_at = time.monotonic()

    def _parts(self, job: Job, all_bundled: bool = False) -> tuple[RunOptions, AgentOptions]:
        """Bundled parts are validated once for a replication, and each agent gets a copy."""
        builder = Builder(job.variant.settings, self._registry, job.replication)
        if not all_bundled:
            return builder.run_options(), builder.agent(job.agent)
        key = job.replication, job.variant.name, job.variant.settings.leaves
        if key != self._latest[0]:
            self._latest = key, pickle.dumps(builder.run_options())
        return pickle.loads(self._latest[1]), builder.agent(job.agent)

    def _get_ready(self, job: Job, limit: TimeLimit) -> PluginCode:
        """Prepare the job's classes. What that leaves in a plugin's variables stays there."""
        cell = job.variant.name, job.agent
        if cell not in self._plugins:
            with self._all_plugins.isolated(), limit.counting():
                classes = [type(part) for _, part in components(self._parts(job), "")]
            own = PluginCode(self._all_plugins.code, classes)
            if new := [cls for cls in dict.fromkeys(classes) if cls not in self._prepared]:
                for cls in new:
                    _prepare(cls, own, limit, self._prepared_files)
                self._prepared.update(new)
                self._threads = ThreadpoolController()
            self._plugins[cell] = own
        return self._plugins[cell]


def _prepare(cls: type[Component], own: PluginCode, limit: TimeLimit, files: PreparedFiles) -> None:
    if cls not in own.classes:  # compiling eesim's own code counts towards no run's limit
        cls.prepare()
        return
    with files.watching(own, cls), limit.counting():
        cls.prepare()


def _figures(run: Run) -> dict[str, object]:
    """Of a run that has completed."""
    run_options, agent = run.parts
    seen_by_agent = [*components(run_options.world, ""), *components(agent, "")]
    return {
        "n_overrides": run.books.n_overrides,
        "override_cost": run.books.override_cost,
        **_world_totals(run_options.world, run.info),
        **{column.name: getattr(run.books, column.name) for column in TOTALS},
        "status": "ok",
        "privileged": any(type(part).privileged for _, part in seen_by_agent),
    }


def _occupants(job: Job, run: Run) -> list[dict[str, Any]]:
    drawn = personal_values(job.personal_columns, job.variant.settings, job.replication)
    return [{"occupant": name, **drawn[name], **own} for name, own in run.occupants().items()]


def _among(people: list[dict[str, Any]]) -> dict[str, object]:
    """How a shared room's comfort and queries were spread."""
    comforts = [p["comfort"] / p["hours_present"] for p in people if p.get("hours_present")]
    asked = [each["n_queries"] for each in people]
    return {
        "worst_comfort_per_h": min(comforts, default=None),
        "most_asked_share": max(asked) / sum(asked) if any(asked) else None,
    }


def _world_totals(world: World, info: WorldInfo) -> Mapping[str, object]:
    """A run that has no headline cannot be ranked, and an infinite measure has no mean."""
    totals = world.totals()
    for column in info.run_columns:
        value = totals.get(column.name)
        if column.name == info.headline or (isinstance(value, Real) and math.isinf(value)):
            checked(world, value, (), f"the run's {column.name}")
    return totals


def _failure(job: Job, error: str, books: Books | None = None) -> Trace:
    row = _about(job) | {"status": "failed", "error": error}
    try:
        return to_trace(job.schema, _identity(job), books or Books(1.0), row)
    except (ValueError, TypeError, OverflowError):  # it was the rows that it failed on
        return to_trace(job.schema, _identity(job), Books(1.0), row)


def _identity(job: Job) -> dict[str, Any]:
    return {
        "run_id": job.run_id,
        "variant": job.variant.name,
        "agent": job.agent,
        "replication": job.replication,
    }


def _about(job: Job) -> dict[str, Any]:
    settings = setting_values(job.setting_columns, job.variant.settings, job.replication)
    return {**_identity(job), **settings, "fingerprint": job.fingerprint}
