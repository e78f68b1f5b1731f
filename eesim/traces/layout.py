"""Where things are in a results folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

MANIFEST = "study.json"
SCENARIO = "scenario.toml"
INPUTS = "inputs"
CHECKSUMS = "checksums"
WORKSPACE = ".eesim"
"""The lock, and files on their way into the tables."""

ANALYSIS = "analysis.json"
REPORT = "report.html"
FIGURES = "figures"
CAPTIONS = "captions.json"
"""In `FIGURES`: the caption of each figure that the report drew, by its file's stem."""
FIGURE_FORMATS = ("png", "svg")
PAPER = "paper"
"""The figures as PDF, with a `CAPTIONS` of their own."""
COLUMN_WIDTH_IN = 3.3
"""Theirs by default, which suits a page with two columns."""
REPLAYS = "replays"
_REPLAY_FIGURES = ("timeline", "belief", "samples", "error_map")
_REPLAY_FILES = (
    *("beliefs.parquet", "events.parquet"),
    *(f"{name}.{form}" for name in _REPLAY_FIGURES for form in FIGURE_FORMATS),
)


def part_name(number: int) -> str:
    return f"part-{number:06}.parquet"


def checksum_path(part: Path) -> Path:
    return part.parents[1] / CHECKSUMS / part.parent.name / f"{part.stem}.json"


def table_parts(folder: Path, table: str) -> dict[int, Path]:
    """By number: those that a table has, and those that its checksums say it should have.

    Part 0 has no rows, since some readers fail on a folder with no files.
    """
    paths = [*folder.glob(f"{table}/part-*.parquet"), *folder.glob(f"{CHECKSUMS}/{table}/part-*")]
    numbers = {int(digits) for path in paths if (digits := path.stem[5:]).isdecimal()}
    return {number: folder / table / part_name(number) for number in sorted(numbers)}


def remove_report(folder: Path) -> None:
    """Remove the report and its figures, but not any figures that the user put beside them."""
    (folder / REPORT).unlink(missing_ok=True)
    remove_drawn(folder / FIGURES, FIGURE_FORMATS)


def remove_drawn(figures: Path, formats: Sequence[str]) -> None:
    """Remove the figures that a folder's captions list."""
    captions = figures / CAPTIONS
    if captions.exists():
        drawn = captions.read_text("utf-8")
        for path in figures.iterdir():
            if f'"{path.stem}":' in drawn and path.suffix[1:] in formats:
                path.unlink()
        captions.unlink()


def remove_derived(folder: Path) -> None:
    """Remove what was made from the runs, before they change."""
    remove_report(folder)
    remove_drawn(folder / PAPER, ["pdf"])
    (folder / ANALYSIS).unlink(missing_ok=True)
    _remove_replays(folder / REPLAYS)


def _remove_replays(replays: Path) -> None:
    """Any files that the user put among them stay."""
    for name in _REPLAY_FILES:
        for path in replays.glob(f"*/{name}"):
            path.unlink()
    for each in (*replays.glob("*/"), replays):
        with suppress(OSError):  # it is not empty
            each.rmdir()
