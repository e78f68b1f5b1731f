"""Running a study into a results folder, or the part of it that the folder lacks."""

import os
import shutil
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from eesim.errors import InputError
from eesim.gc_settings import collecting_seldom
from eesim.studies.execution import Executor, FinishedTask, Task
from eesim.studies.files_read import from_column
from eesim.studies.plan import Study
from eesim.studies.progress import progress_bar
from eesim.studies.resuming import Redo, ResumePlan
from eesim.studies.workers import Workers
from eesim.traces.appending import Appender, new_spool, recover
from eesim.traces.folder import Folder, stored_manifest
from eesim.traces.layout import INPUTS, remove_derived
from eesim.traces.rewriting import add_checksums, fit_to, keep_only
from eesim.traces.schema import TABLES
from eesim.traces.spool import FINISHED, write_run
from eesim.traces.tables import arrow_schema


@dataclass(frozen=True)
class How:
    """Where and how to run a study. None of it changes a result."""

    out: Path | None = None
    jobs: int | None = None
    scheduler: Any = None
    """A dask scheduler's address, or a client."""
    fail_fast: bool = False
    redo: Redo = field(default_factory=Redo)
    progress: bool = True
    workers: Workers | None = None
    """Those of an earlier study, which are left running."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs must be at least 1, not {self.jobs}.")
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("Give --jobs or --scheduler, not both. A cluster has its own workers.")

    @property
    def here(self) -> bool:
        return self.scheduler is None

    def folder(self, study: Study) -> Path:
        return self.out or Path("output") / study.scenario.name


def run_study(study: Study, how: How) -> Path:
    """Do what is missing, and return the results folder."""
    path = how.folder(study)
    how.redo.agents(study)
    with ExitStack() as stack:
        workers = how.workers or stack.enter_context(closing(Workers()))
        client = None
        if how.scheduler is not None:
            from eesim.studies.cluster import connected

            client = stack.enter_context(connected(how.scheduler))
        folder = stack.enter_context(Folder.locked(path))
        recover(folder, discard=how.redo.everything(study))
        plan = ResumePlan(study, folder, stored_manifest(path), how.redo, how.here)
        _make_ready(folder, plan)
        with progress_bar(plan.to_do, how.progress, _notes(plan)) as on_finish:
            try:
                _run_jobs(plan, folder, replace(how, workers=workers), client, on_finish)
            except BaseException:
                # If this fails too, the finished runs wait in the spool for the next attempt.
                with suppress(OSError, InputError):
                    recover(folder)
                raise
            recover(folder)
    return path


def _make_ready(folder: Folder, plan: ResumePlan) -> None:
    """Runs go before the files that describe them change, so the two never disagree."""
    study = plan.study
    provenance = plan.provenance
    if plan.afresh or plan.to_do:
        remove_derived(folder.path)
    if plan.afresh:
        for table in reversed(TABLES):
            if table in study.schema and folder.parts(table):
                empty = arrow_schema(study.schema[table]).empty_table()
                folder.replace_table(table, iter([(0, empty)]))
    elif keep_only(folder, plan.keeps, plan.damage):
        remove_derived(folder.path)
    fit_to(folder, study.schema, study.setting_values, refresh=plan.restated)
    add_checksums(folder)
    for name, content in provenance.files():
        if not (folder.path / name).is_file() or (folder.path / name).read_bytes() != content:
            folder.publish(name, content)
    used = {(folder.path / copy).parent for copy in provenance.copies.values()}
    used |= {path.parent for path in provenance.copies}
    if plan.afresh:
        for unused in set((folder.path / INPUTS).glob("*/")) - used:
            shutil.rmtree(unused)


def _notes(plan: ResumePlan) -> list[str]:
    notes = []
    if plan.to_do:
        notes += [note for info in plan.study.variants.values() for note in info.notes]
    notes += [f"{damage} Its runs are done again." for damage in plan.damage.values()]
    if plan.stored:
        notes.append(f"{plan.stored} runs are stored already, and {plan.to_do} are to be done.")
    return list(dict.fromkeys(notes))


def _run_jobs(
    plan: ResumePlan, folder: Folder, how: How, client: Any, on_finish: Callable[[bool], None]
) -> None:
    """Store the runs in the study's order, whatever order they finish in."""
    if not plan.to_do:
        return
    spool = new_spool(folder)
    provenance = plan.provenance
    registry = plan.study.scenario.registry

    def spooled(position: int) -> Path:
        return spool / f"{position:08}{FINISHED}"

    # Runs read copies of the data, so a file that is edited meanwhile cannot mix two sets.
    copies = {path: folder.path / copy for path, copy in provenance.copies.items()}
    jobs = plan.study.jobs(None if client else copies, plan.needs, provenance.fingerprints.of)
    tasks = (Task(position, job, spooled(position)) for position, job in enumerate(jobs))
    code = provenance.requirements
    if client is not None:
        from eesim.studies.cluster import WorkerInputs, on_cluster

        finishing = on_cluster(tasks, client, WorkerInputs(registry.sources, provenance.data, code))
    elif how.jobs == 1:
        finishing = _here(tasks, Executor(registry))
    else:
        assert how.workers is not None
        count = min(how.jobs or _cores(), plan.to_do)
        finishing = how.workers.carry_out(tasks, count, registry.sources, code)

    appender = Appender(folder)
    early = set()
    stored = 0
    digests = {read.name: read.digest for read in plan.files_read}
    with closing(finishing), collecting_seldom():
        for finished in finishing:
            if finished is not None:
                completed = _on_the_same_files(finished, digests).outcome.completed
                early.add(finished.task.position)
                on_finish(completed)
                while stored in early:
                    early.remove(stored)
                    appender.add(spooled(stored))
                    stored += 1
                if how.fail_fast and not completed:
                    break
            appender.commit_if_due()
    appender.commit()


def _on_the_same_files(finished: FinishedTask, digests: dict[str, str]) -> FinishedTask:
    """A run fails if a file that it read was another when earlier runs read it."""
    for read in from_column([finished.outcome.files_read]):
        if digests.setdefault(read.name, read.digest) != read.digest:
            return finished.task.fail(
                f"{read.name}, which a plugin reads, has changed since earlier runs read it. "
                "Put it back, or replace those runs with --rerun changed."
            )
    return finished


def _here(tasks: Iterable[Task], executor: Executor) -> Generator[FinishedTask | None, None, None]:
    for task in tasks:
        pieces = executor.pieces(task.job, stack_file=executor.own_stack_file())
        yield FinishedTask(task, write_run(task.spooled, pieces))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
