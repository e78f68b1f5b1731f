"""What a results folder holds besides its tables."""

import shutil
from pathlib import Path

MANIFEST = "study.json"
SCENARIO = "scenario.toml"
INPUTS = "inputs"
WORKSPACE = ".eesim"
"""The lock, and files on their way into the tables."""

REPORT = "report.html"
FIGURES = "figures"
CAPTIONS = "captions.json"
"""In `FIGURES`: the caption of each figure that the report drew, by its file's stem."""
FIGURE_FORMATS = ("png", "svg")
REPLAYS = "replays"


def remove_report(folder: Path) -> None:
    """Remove the report and its figures, but not any figures that the user put beside them."""
    (folder / REPORT).unlink(missing_ok=True)
    captions = folder / FIGURES / CAPTIONS
    if captions.exists():
        drawn = captions.read_text("utf-8")
        for path in (folder / FIGURES).iterdir():
            if f'"{path.stem}":' in drawn and path.suffix[1:] in FIGURE_FORMATS:
                path.unlink()
        captions.unlink()


def remove_derived(folder: Path) -> None:
    """Remove what was made from the runs, before they change."""
    remove_report(folder)
    if (folder / REPLAYS).exists():
        shutil.rmtree(folder / REPLAYS)
