"""A building's log, as it was read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Machine = Literal["heat", "cool", "backup"]
Timing = Literal["after", "before", "at"]
"""Whether a row's heat is for the interval after its time, the one before, or that instant."""


class Stage(NamedTuple):
    """What a machine adds when it goes to that stage from the one below."""

    machine: Machine
    number: int


@dataclass(frozen=True, eq=False)
class Log:
    """Each array has an entry for every time, and NaN where there is no reading."""

    times: np.ndarray
    """Increasing. If the offset is known, their clock has no daylight saving."""
    utc_offset_h: float | None
    dated: bool
    """If not, only the waits between the times mean anything."""
    indoor_c: np.ndarray
    outdoor_c: np.ndarray | None
    sun_w_per_m2: np.ndarray | None
    metered: bool
    """The use is one series of kW, negative when cooling. If not, it is shares of the time."""
    use: Mapping[Stage, np.ndarray]
    timing: Timing | None
    heat_pump: bool | None
    """None if the log does not say."""
    notes: tuple[str, ...]
