"""Carrying out jobs on a dask.distributed cluster, whose workers need only eesim."""

import math
import shutil
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from eesim.errors import InputError
from eesim.registry.loading import PluginSource
from eesim.registry.registry import Registry
from eesim.studies.code import Code, Requirements
from eesim.studies.execution import Executor, FinishedTask, Task
from eesim.studies.plan import Job
from eesim.studies.time_limit import overrun
from eesim.traces.spool import RunOutcome, write_run

try:
    import distributed
except ImportError:
    raise InputError(
        'A cluster needs dask. In eesim\'s folder, run: pip install ".[cluster]"'
    ) from None

_ATTEMPTS = 3
"""A worker may be lost through no fault of its run. One that takes this many with it has failed."""
_CONNECT_SECONDS = 10
_GRACE_SECONDS = 120.0
"""Beyond the time limit, for a worker to compile and to stop the run by itself."""
_ONE_AT_A_TIME = threading.Lock()  # the limit on BLAS threads holds for a whole process


@contextmanager
def connected(scheduler: Any) -> Iterator[distributed.Client]:
    """A client of the user's is left open."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"--scheduler: No dask scheduler answers at {scheduler}: {error}"
        ) from None
    with client:
        yield client


class WorkerInputs(distributed.WorkerPlugin):  # type: ignore[misc]
    """The plugin files and the data. dask gives it to each worker once, to late ones too."""

    def __init__(
        self, plugins: Sequence[PluginSource], data: Mapping[Path, bytes], code: Requirements
    ) -> None:
        self.name = f"eesim-{uuid.uuid4().hex}"
        self._plugins = plugins
        self._data = data
        self._code = code

    def setup(self, worker: Any) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=worker.local_directory))
        self._executor: Executor | None = None

    def teardown(self, worker: Any) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def execute(self, job: Job) -> tuple[RunOutcome, bytes]:
        """How the run ended, and its spool file."""
        with _ONE_AT_A_TIME:
            self._executor = self._executor or self._unpack()
            variant = replace(job.variant, settings=job.variant.settings.reading_from(self._copies))
            spooled = self._folder / "run"
            outcome = write_run(spooled, self._executor.pieces(replace(job, variant=variant)))
            return outcome, spooled.read_bytes()

    def _unpack(self) -> Executor:
        registry = Registry(self._plugins)
        Code(registry).require(self._code)
        self._copies = {
            path: self._folder / str(i) / path.name for i, path in enumerate(self._data)
        }
        for path, copy in self._copies.items():
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(self._data[path])
        return Executor(registry)


def on_cluster(
    tasks: Iterable[Task], client: distributed.Client, inputs_plugin: WorkerInputs
) -> Generator[FinishedTask | None, None, None]:
    """As `Workers.carry_out`. Each worker has one job at a time, so its death can take no other."""
    queue = iter(tasks)
    again = deque[Task]()
    deaths = Counter[int]()
    busy: dict[str, tuple[Task, Any]] = {}
    began: dict[str, float] = {}
    stuck: set[str] = set()
    upcoming = next(queue, None)
    told = False
    with _loaded(client, inputs_plugin):
        try:
            while upcoming or again or busy:
                workers = _workers(client) - stuck
                if not workers and not told:
                    print("Waiting for the cluster's workers.", file=sys.stderr)
                told = not workers
                for address in workers - busy.keys():
                    if again:
                        task = again.popleft()
                    elif upcoming:
                        task = upcoming
                        upcoming = next(queue, None)
                    else:
                        break
                    future = client.submit(
                        _execute, inputs_plugin.name, task.job, workers=address, pure=False
                    )
                    busy[address] = task, future
                    began[address] = time.monotonic()
                _wait([future for _, future in busy.values()])
                yield None
                for address, (task, future) in list(busy.items()):
                    if address in workers and not future.done():
                        limit = 60 * (task.job.limit_minutes or math.inf)
                        if time.monotonic() > began[address] + limit + _GRACE_SECONDS:
                            del busy[address]
                            stuck.add(address)
                            yield _give_up(client, task, future, address)
                        continue
                    del busy[address]
                    if finished := _collect(task, future, address):
                        yield finished
                    elif deaths[task.position] + 1 < _ATTEMPTS:
                        deaths[task.position] += 1
                        again.append(task)
                    else:
                        yield task.fail(
                            f"The worker process died, in each of {_ATTEMPTS} attempts."
                        )
        finally:
            for _, future in busy.values():
                future.release()


@contextmanager
def _loaded(client: distributed.Client, inputs_plugin: WorkerInputs) -> Iterator[None]:
    try:
        client.register_plugin(inputs_plugin)
    except Exception as error:
        raise InputError(
            f"The cluster cannot take the study. Has it this eesim? {error!r}"
        ) from None
    try:
        yield
    finally:
        with suppress(Exception):  # the scheduler may be gone
            if client.status == "running":
                client.unregister_worker_plugin(inputs_plugin.name)


def _workers(client: distributed.Client) -> set[str]:
    with suppress(OSError):
        if client.status == "running":
            return set(client.nthreads())
    raise InputError(
        "The scheduler is lost. The runs that finished are kept, and the same command goes on."
    )


def _wait(futures: list[Any]) -> None:
    """Until one is done, or it is time to look at the workers again. `done` asks no scheduler."""
    until = time.monotonic() + 0.5
    while time.monotonic() < until and not any(future.done() for future in futures):
        time.sleep(0.005)


def _collect(task: Task, future: Any, address: str) -> FinishedTask | None:
    """None if the worker died. The future is let go, or dask would redo it after a later death."""
    try:
        outcome, content = future.result(timeout=_CONNECT_SECONDS if future.done() else 0.01)
    except (TimeoutError, distributed.KilledWorker, distributed.client.FutureCancelledError):
        return None
    except Exception as error:  # outside the run, so it would befall every run there
        raise InputError(f"{address} cannot run the study. {error}") from None
    finally:
        future.release()
    partial = task.spooled.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(task.spooled)
    return FinishedTask(task, outcome)


def _give_up(client: distributed.Client, task: Task, future: Any, address: str) -> FinishedTask:
    """For a run that cannot be interrupted. Only a worker that has a nanny comes back."""
    stack = ""
    with suppress(Exception):
        ask = client.scheduler.call_stack
        stacks = client.sync(ask, keys=[future.key], callback_timeout=_CONNECT_SECONDS)
        stack = "".join(stacks[address][future.key])
    future.release()
    with suppress(Exception):
        client.restart_workers([address], timeout=3 * _CONNECT_SECONDS)
    return task.fail(overrun(task.job.limit_minutes or math.inf, stack))


def _execute(inputs_plugin: str, job: Job) -> tuple[RunOutcome, bytes]:
    found: WorkerInputs = distributed.get_worker().plugins[inputs_plugin]
    return found.execute(job)
