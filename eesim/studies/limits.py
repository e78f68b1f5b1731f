"""Sizes past which a study is taken for a slip, and refused at once."""

from pathlib import Path

from eesim.errors import InputError

MOST_RUNS = 5_000_000
MOST_STEPS = 100_000_000
"""In one run."""
MOST_FILE_BYTES = 500_000_000


def check_file(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_FILE_BYTES:
        raise InputError(
            f"{path} has {size / 1e6:,.0f} MB, and the limit is {MOST_FILE_BYTES / 1e6:,.0f} MB. "
            "Cut it down to the rows and columns that the study needs."
        )


def check_steps(steps: float) -> None:
    if steps > MOST_STEPS:
        raise InputError(
            f"A run would have {steps:,.0f} steps, and the limit is {MOST_STEPS:,}. "
            "Shorten it, or lengthen step_minutes."
        )


def check_runs(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(
            f"The study would have {runs:,} runs, and the limit is {MOST_RUNS:,}. "
            "Take fewer replications, or split it."
        )
