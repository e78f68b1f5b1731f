"""Carrying out jobs in worker processes."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout
from functools import cache
from types import ModuleType

from eesim.registry.loading import PluginSource
from eesim.registry.registry import Registry
from eesim.studies.execution import Executor, failure
from eesim.studies.plan import Job
from eesim.traces.tables import Trace

_LEAD = 64
"""How many jobs each worker may get ahead of the oldest unfinished one."""


def in_workers(
    jobs: Iterable[Job], count: int, plugins: Sequence[PluginSource]
) -> Generator[tuple[int, Trace], None, None]:
    """Each job's position and trace, as it finishes. Closing the generator stops the workers."""
    workers = [_Worker(tuple(plugins)) for _ in range(count)]
    idle, queue = list(workers), enumerate(jobs)
    busy: dict[Future[Trace], tuple[int, Job, _Worker]] = {}
    upcoming = next(queue, None)
    try:
        while upcoming or busy:
            oldest = min((position for position, _, _ in busy.values()), default=None)
            if upcoming and idle and (oldest is None or upcoming[0] < oldest + _LEAD * count):
                worker = idle.pop()
                busy[worker.submit(upcoming[1])] = (*upcoming, worker)
                upcoming = next(queue, None)
                continue
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                position, job, worker = busy.pop(future)
                idle.append(worker)
                yield position, worker.result(future, job)
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A pool of one process, so that its death takes only its own run with it."""

    def __init__(self, plugins: tuple[PluginSource, ...]) -> None:
        self._plugins = plugins
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, job: Job) -> Future[Trace]:
        try:
            return self._submit(job)
        except BrokenProcessPool:  # it died between two jobs
            self.stop()
            return self._submit(job)

    def _submit(self, job: Job) -> Future[Trace]:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, context, initializer=_follow_parent)
        # A spawned process runs the parent's main script again, if it can find it. Hiding it
        # lets a script call eesim.run without an `if __name__ == "__main__"` guard.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            return self._pool.submit(_execute, job, self._plugins)
        finally:
            sys.modules["__main__"] = main

    def result(self, future: Future[Trace], job: Job) -> Trace:
        try:
            return future.result()
        except BrokenProcessPool:
            self.stop()
            return failure(job, "The worker process died: it crashed, or ran out of memory.")
        except Exception:  # outside the run, as when the worker cannot load a plugin
            return failure(job, traceback.format_exc())

    def stop(self) -> None:
        if self._pool is not None:
            for process in self._pool._processes.values():  # public only from Python 3.14
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@cache
def _executor(plugins: tuple[PluginSource, ...]) -> Executor:
    return Executor(Registry(plugins))


def _execute(job: Job, plugins: tuple[PluginSource, ...]) -> Trace:
    with redirect_stdout(sys.stderr):  # stdout is for results, and is flushed too late here
        return _executor(plugins).execute(job)
