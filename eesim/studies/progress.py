"""Showing how far a study has got, on stderr."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

_SECONDS_PER_LINE = 30.0


@contextmanager
def progress_bar(total: int, shown: bool, notes: Sequence[str]) -> Iterator[Callable[[bool], None]]:
    """Gives a function to tell whether each run completed. A log gets a line now and then."""
    console = Console(stderr=True, quiet=not shown, highlight=False, force_jupyter=False)
    for note in notes:
        console.print(note, markup=False, soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("runs{task.description}"))
    bar = Progress(
        *columns,
        console=console,
        disable=not (console.is_terminal and total),
        redirect_stdout=False,
    )
    task = bar.add_task("", total=total)
    started = logged = time.monotonic()
    done = failed = 0

    def advance(completed: bool) -> None:
        nonlocal done, failed, logged
        done += 1
        if not completed:
            failed += 1
        now = time.monotonic()
        left = timedelta(seconds=round((now - started) / done * (total - done)))
        status = (f", {failed} failed" if failed else "") + f", {left} left"
        bar.update(task, completed=done, description=status)
        if not console.is_terminal and (done == total or now > logged + _SECONDS_PER_LINE):
            console.print(f"{done}/{total} runs{status}")
            logged = now

    with bar:
        yield advance
