"""Carrying out one job in this process."""

import importlib
import time
import traceback
from collections.abc import Callable
from typing import Any

from threadpoolctl import ThreadpoolController

from eesim.concepts.component import components
from eesim.registry.registry import Registry
from eesim.scenario.building import Builder
from eesim.simulation.books import Books
from eesim.simulation.run import Run
from eesim.studies.plan import Job
from eesim.studies.setting_columns import setting_values
from eesim.traces.schema import TOTALS
from eesim.traces.tables import Trace, to_trace


class Executor:
    """Runs jobs on one BLAS thread, wherever it is: with more, a result's last bits can differ."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._prepared: set[type] = set()
        importlib.import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
        self._threads = ThreadpoolController()

    def execute(self, job: Job, steps: int | None = None, unfinished: bool = False) -> Trace:
        """A job's trace, which tells of any error.

        `steps` cuts the run short. With `unfinished`, a run that fails keeps its rows so far.
        """
        started: list[Run] = []
        try:
            return self._play(job, steps, started.append)
        except (Exception, SystemExit):
            books = started[0].books if started and unfinished else None
            return failure(job, traceback.format_exc(), books)

    def _play(self, job: Job, steps: int | None, on_start: Callable[[Run], None]) -> Trace:
        builder = Builder(job.variant.settings, self._registry, job.replication)
        stage, agent = builder.stage(), builder.agent(job.agent)
        parts = [part for table in (stage, agent) for _, part in components(table, "")]
        self._prepare({type(part) for part in parts})
        started = time.perf_counter()
        with self._threads.limit(limits=1):
            run = Run(stage, agent, job.replication)
            on_start(run)
            books = run.play(steps)
        seen_by_agent = [*components(stage.world, ""), *components(agent, "")]
        row = {
            **stage.world.totals(),
            **_identity(job),
            **{column.name: getattr(books, column.name) for column in TOTALS},
            "status": "ok",
            "privileged": any(type(part).privileged for _, part in seen_by_agent),
            "wall_seconds": time.perf_counter() - started,
        }
        return to_trace(job.schema, row, books)

    def _prepare(self, classes: set[Any]) -> None:
        if new := classes - self._prepared:
            for cls in new:
                cls.prepare()
            self._prepared |= new
            self._threads = ThreadpoolController()


def failure(job: Job, error: str, books: Books | None = None) -> Trace:
    """A failed run has a row in `runs` alone, so that no average takes in half a run."""
    row = {**_identity(job), "status": "failed", "error": error}
    return to_trace(job.schema, row, books or Books(1.0))


def _identity(job: Job) -> dict[str, Any]:
    return {
        "run_id": job.run_id,
        "variant": job.variant.name,
        "agent": job.agent,
        "replication": job.replication,
        **setting_values(job.setting_columns, job.variant.settings, job.replication),
    }
