"""The commands for an agent's journal."""

from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Option

from eesim.cli.commands import tell

Journal = Annotated[Path, Argument(metavar="JOURNAL", help="An agent's journal.")]


def export(
    journal: Journal,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The results folder.", show_default="output/NAME")
    ] = None,
) -> None:
    """Write a journal as a results folder. The agent may go on running."""
    from eesim.live.export import export as export_journal

    out = out or Path("output") / journal.stem
    export_journal(journal, out)
    print(out)
    tell(f"For figures: eesim report {quote(str(out))}")


def erase(journal: Journal, person: Annotated[str, Argument(help="An occupant's name.")]) -> None:
    """Remove one person's data, and what was learned from it. Stop the agent first."""
    from eesim.live.erasing import erase as erase_person

    print(f"{erase_person(journal, person)} records of {person} have been erased.")
    tell("Exports, fits and backups that were made earlier still hold their data. Delete those.")
