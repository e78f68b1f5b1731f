"""Carrying out one job in this process."""

import gc
import importlib
import math
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from eesim.concepts.blame import checked
from eesim.concepts.component import components
from eesim.concepts.description import WorldInfo
from eesim.concepts.world import World
from eesim.registry.registry import Registry
from eesim.scenario.building import Builder
from eesim.simulation.books import Books
from eesim.simulation.run import Run
from eesim.studies.plan import Job
from eesim.studies.setting_columns import setting_values
from eesim.traces.schema import TOTALS
from eesim.traces.spool import write_run
from eesim.traces.tables import Trace, to_trace

_STEPS_PER_PIECE = 2000
_SECONDS_PER_COLLECTION = 10.0


@dataclass(frozen=True)
class Finished:
    position: int
    completed: bool


@dataclass(frozen=True)
class Task:
    """A job, its place in the queue, and the file that its rows must end up in."""

    position: int
    job: Job
    spooled: Path

    def fail(self, error: str) -> Finished:
        return Finished(self.position, write_run(self.spooled, [_failure(self.job, error)]))


class Executor:
    """Runs jobs on one BLAS thread, wherever it is: with more, a result's last bits can differ."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._prepared: set[type] = set()
        self._collected_at = time.monotonic()
        importlib.import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
        self._threads = ThreadpoolController()

    def execute(self, job: Job, steps: float = math.inf) -> Trace:
        """A job's whole trace, up to any failure. `steps` cuts the run short."""
        return Trace.joined(list(self.pieces(job, steps)))

    def pieces(self, job: Job, steps: float = math.inf) -> Iterator[Trace]:
        """The trace, a stretch at a time. The last has the row of `runs`, with any error."""
        run = None
        try:
            builder = Builder(job.variant.settings, self._registry, job.replication)
            stage, agent = builder.stage(), builder.agent(job.agent)
            self._prepare({type(p) for table in (stage, agent) for _, p in components(table, "")})
            seconds = 0.0
            while True:
                started = time.perf_counter()
                with self._threads.limit(limits=1):
                    run = run or Run(stage, agent, job.replication)
                    run.play(int(min(_STEPS_PER_PIECE, steps - run.step)))
                seconds += time.perf_counter() - started
                if run.done or run.step >= steps:
                    break
                yield to_trace(job.schema, _identity(job), run.books.hand_over())
            seen_by_agent = [*components(stage.world, ""), *components(agent, "")]
            row = {
                "n_overrides": run.books.n_overrides,
                "override_cost": run.books.override_cost,
                **_world_totals(stage.world, run.info),
                **{column.name: getattr(run.books, column.name) for column in TOTALS},
                "status": "ok",
                "privileged": any(type(part).privileged for _, part in seen_by_agent),
                "wall_seconds": seconds,
            }
            last = to_trace(job.schema, _identity(job), run.books, row | _about(job))
        except (Exception, SystemExit):
            last = _failure(job, traceback.format_exc(), run.books if run else None)
        yield last
        # A finished run is a web of cycles round large arrays, and Python, which counts objects
        # and not bytes, would let thousands of them pile up.
        if time.monotonic() > self._collected_at + _SECONDS_PER_COLLECTION:
            gc.collect()
            self._collected_at = time.monotonic()

    def _prepare(self, classes: set[Any]) -> None:
        if new := classes - self._prepared:
            for cls in new:
                cls.prepare()
            self._prepared |= new
            self._threads = ThreadpoolController()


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
