"""Sizes past which a study is taken for a mistake, and refused at once."""

import math
from pathlib import Path

from eesim.concepts.description import Timing, WorldInfo
from eesim.errors import InputError

MOST_STEPS = 100_000_000
"""In one run."""
MOST_HOURS = 10_000_000_000
MOST_FILE_BYTES = 500_000_000
MOST_BELIEF_NUMBERS = 50_000_000
"""In the records of one run's belief."""

_OTHER_BELIEF_COLUMNS = 10
_STEPS_HELD = 2000
"""A run's rows go to disk after so many steps."""


def check_file(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_FILE_BYTES:
        raise InputError(
            f"{path} has {size / 1e6:,.0f} MB, and the limit is {MOST_FILE_BYTES / 1e6:,.0f} MB. "
            "Cut it down to the rows and columns that the study needs."
        )


def check_length(timing: Timing) -> None:
    steps = round(timing.hours / timing.step_h, 3)
    if steps > MOST_STEPS and math.isfinite(timing.hours):
        told = f"{steps:,.0f}" if steps < 1e15 else f"{steps:.3g}"
        raise InputError(
            f"A run would have {told} steps, and the limit is {MOST_STEPS:,}. "
            "Shorten it, or lengthen step_minutes."
        )
    if (hours := max(timing.hours, timing.step_h)) > MOST_HOURS:
        raise InputError(
            f"A run or its step would last {hours:g} h, and the limit is {MOST_HOURS:,}. "
            "Shorten the run, or step_minutes."
        )


def check_belief_records(world: WorldInfo, every_steps: int) -> None:
    """A record has a row for each state of the probe. In a large world, each action is a state."""
    if not every_steps:
        return
    records = min(world.timing.steps, _STEPS_HELD) / every_steps + 1
    numbers = records * len(world.actions) * (len(world.features) + _OTHER_BELIEF_COLUMNS)
    if numbers > MOST_BELIEF_NUMBERS:
        raise InputError(
            f"The records would hold {numbers:,.0f} numbers in memory, and the limit is "
            f"{MOST_BELIEF_NUMBERS:,}. Record less often, or take a smaller world."
        )


def sizes_of(world: WorldInfo) -> tuple[int, ...]:
    """What the limits of an agent's parts depend on, and a draw may change."""
    return len(world.actions), len(world.features), *world.lookahead_shape
