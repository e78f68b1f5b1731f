"""Running a study into a results folder."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from eesim.errors import InputError
from eesim.studies.execution import Executor
from eesim.studies.plan import Job, Study
from eesim.studies.progress import progress_bar
from eesim.studies.provenance import input_files, provenance
from eesim.studies.workers import in_workers
from eesim.traces.folder import FolderWriter, check_destination
from eesim.traces.tables import Trace


def run_study(
    study: Study,
    out: Path | None,
    jobs: int | None,
    fail_fast: bool,
    rerun: str | None,
    show_progress: bool,
) -> Path:
    """Run every job, and return the results folder."""
    check_options(jobs, rerun)
    folder = destination(study, out, rerun)
    manifest, files, copies = provenance(study)
    writer = FolderWriter(folder, study.schema, manifest, files)
    # Runs read the copies, so a file that is edited meanwhile cannot mix two sets of data.
    queue = study.jobs({path: folder.resolve() / copy for path, copy in copies.items()})
    notes = dict.fromkeys(note for info in study.variants.values() for note in info.notes)
    with progress_bar(len(study), show_progress, list(notes)) as on_finish:
        _store(_traces(study, queue, jobs or _cores()), writer, fail_fast, on_finish)
    return folder


def check_options(jobs: int | None, rerun: str | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    if rerun not in (None, "all"):
        raise InputError(f"--rerun takes 'all', not '{rerun}'.")


def destination(study: Study, out: Path | None, rerun: str | None) -> Path:
    """The results folder, if it may be written."""
    folder = out or Path("output") / study.scenario.name
    check_destination(folder, rerun is not None, input_files(study))
    return folder


def _store(
    traces: Generator[tuple[int, Trace], None, None],
    writer: FolderWriter,
    fail_fast: bool,
    on_finish: Callable[[Trace], None],
) -> None:
    """Store the runs in the study's order, whatever order they finish in.

    If it is cut short, by `fail_fast` or an interrupt, every run that finished is kept.
    """
    early: dict[int, Trace] = {}
    stored = 0
    try:
        with closing(traces):
            for position, trace in traces:
                early[position] = trace
                while stored in early:
                    stored += 1
                    writer.add(early.pop(stored - 1))
                on_finish(trace)
                if fail_fast and trace.error is not None:
                    break
    finally:
        for position in sorted(early):
            writer.add(early[position])
        writer.close()


def _traces(
    study: Study, queue: Iterable[Job], jobs: int
) -> Generator[tuple[int, Trace], None, None]:
    registry = study.scenario.registry
    if jobs == 1:
        yield from enumerate(map(Executor(registry).execute, queue))
    else:
        yield from in_workers(queue, min(jobs, len(study)), registry.sources)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
