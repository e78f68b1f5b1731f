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
from eesim.studies.execution import Executor, Finished, Task
from eesim.traces.spool import write_run


def in_workers(
    tasks: Iterable[Task], count: int, plugins: Sequence[PluginSource]
) -> Generator[Finished | None, None, None]:
    """Each task as it finishes, and None while it waits. Closing it stops the workers."""
    workers, queue = [_Worker(tuple(plugins)) for _ in range(count)], iter(tasks)
    busy: dict[Future[bool], tuple[Task, _Worker]] = {}

    def employ(worker: _Worker) -> None:
        if task := next(queue, None):
            busy[worker.submit(task)] = task, worker

    try:
        for worker in workers:
            employ(worker)
        while busy:
            for future in wait(busy, timeout=1, return_when=FIRST_COMPLETED).done:
                task, worker = busy.pop(future)
                finished = worker.result(future, task)
                employ(worker)
                yield finished
            yield None
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A pool of one process, so that its death takes only its own run with it."""

    def __init__(self, plugins: tuple[PluginSource, ...]) -> None:
        self._plugins = plugins
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, task: Task) -> Future[bool]:
        try:
            return self._submit(task)
        except BrokenProcessPool:  # it died between two jobs
            self.stop()
            return self._submit(task)

    def _submit(self, task: Task) -> Future[bool]:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, context, initializer=_follow_parent)
        # A spawned process runs the parent's main script again, if it can find it. Hiding it
        # lets a script call eesim.run without an `if __name__ == "__main__"` guard.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            return self._pool.submit(_execute, task, self._plugins)
        finally:
            sys.modules["__main__"] = main

    def result(self, future: Future[bool], task: Task) -> Finished:
        try:
            return Finished(task.position, future.result())
        except BrokenProcessPool:
            self.stop()
            return task.fail("The worker process died: it crashed, or ran out of memory.")
        except OSError:  # the disk's fault, and not the run's
            raise
        except Exception:  # outside the run, as when the worker cannot load a plugin
            return task.fail(traceback.format_exc())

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


def _execute(task: Task, plugins: tuple[PluginSource, ...]) -> bool:
    with redirect_stdout(sys.stderr):  # stdout is for results, and is flushed too late here
        return write_run(task.spooled, _executor(plugins).pieces(task.job))
