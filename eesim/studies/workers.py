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
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from eesim.errors import InputError
from eesim.gc_settings import collect_seldom
from eesim.registry.loading import PluginSource
from eesim.registry.registry import Registry
from eesim.studies.code import Code, Requirements
from eesim.studies.execution import Executor, FinishedTask, Task
from eesim.studies.task_queue import TaskQueue
from eesim.studies.time_limit import overrun
from eesim.traces.spool import RunOutcome, write_run


class Workers:
    """Worker processes. They take seconds to start, so they can serve one study after another."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def carry_out(
        self, tasks: Iterable[Task], count: int, plugins: Sequence[PluginSource], code: Requirements
    ) -> Generator[FinishedTask | None, None, None]:
        """Each task as it finishes, and None while it waits. Closing it early stops the workers."""
        self._workers += [_Worker() for _ in range(count - len(self._workers))]
        setup = _WorkerSetup(tuple(plugins), code)
        queue = TaskQueue(tasks)
        busy: dict[Future[RunOutcome], tuple[Task, _Worker]] = {}

        def assign_next(worker: _Worker) -> None:
            if task := queue.next_for(worker):
                busy[worker.submit(task, setup)] = task, worker

        try:
            for worker in self._workers[:count]:
                assign_next(worker)
            while busy:
                for future in wait(busy, timeout=1, return_when=FIRST_COMPLETED).done:
                    task, worker = busy.pop(future)
                    finished = worker.result(future, task)
                    assign_next(worker)
                    yield finished
                yield None
        except BaseException:
            self.close()
            raise


@dataclass(frozen=True)
class _WorkerSetup:
    plugins: tuple[PluginSource, ...]
    code: Requirements


class _Worker:
    """A pool of one process, so that its death takes only its own run with it."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, task: Task, setup: _WorkerSetup) -> Future[RunOutcome]:
        try:
            return self._submit(task, setup)
        except BrokenProcessPool:  # it died between two jobs
            self.stop()
            return self._submit(task, setup)

    def _submit(self, task: Task, setup: _WorkerSetup) -> Future[RunOutcome]:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, context, initializer=_follow_parent)
        # A spawned process runs the parent's main script again, if it can find it. Hiding it
        # lets a script call eesim.run without an `if __name__ == "__main__"` guard.
        main = sys.modules["__main__"]
        sys.modules["__main__"] = ModuleType("__main__")
        _hold_interrupts(True)
        try:
            return self._pool.submit(_execute, task, setup)
        finally:
            sys.modules["__main__"] = main
            _hold_interrupts(False)

    def result(self, future: Future[RunOutcome], task: Task) -> FinishedTask:
        try:
            return FinishedTask(task, future.result())
        except BrokenProcessPool:
            self.stop()
            return task.fail(_cause_of_death(task))
        except (OSError, InputError):  # the disk's fault or the code's, and not this run's
            raise
        except Exception:  # outside the run, as when a job cannot be sent
            return task.fail(traceback.format_exc())

    def stop(self) -> None:
        if self._pool is not None:
            for process in self._pool._processes.values():  # public only from Python 3.14
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _hold_interrupts(held: bool) -> None:
    """A process that starts meanwhile inherits this, so Ctrl-C cannot break its imports."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, [signal.SIGINT])


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@cache
def _executor(setup: _WorkerSetup) -> Executor:
    registry = Registry(setup.plugins)
    Code(registry).require(setup.code)
    return Executor(registry)


def _execute(task: Task, setup: _WorkerSetup) -> RunOutcome:
    # stdout is for results, and is flushed too late here.
    with redirect_stdout(sys.stderr), _stack_path(task).open("w") as stack_file:
        outcome = write_run(task.spooled, _executor(setup).pieces(task.job, stack_file=stack_file))
    _stack_path(task).unlink()
    return outcome


def _stack_path(task: Task) -> Path:
    """Where a worker says what it was doing, if it has to end itself at the time limit."""
    return task.spooled.with_suffix(".stack")


def _cause_of_death(task: Task) -> str:
    dump = _stack_path(task).read_text(errors="replace") if _stack_path(task).exists() else ""
    # faulthandler gives the main thread last, and the most recent call first.
    frames = dump.rpartition("most recent call first):\n")[2].splitlines(keepends=True)
    if frames and task.job.limit_minutes:
        return overrun(task.job.limit_minutes, "".join(reversed(frames)))
    return "The worker process died: it crashed, or ran out of memory."
