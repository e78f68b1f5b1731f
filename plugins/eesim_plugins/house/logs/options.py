"""The options of a log."""

from typing import Literal

from pydantic import field_validator

from eesim_plugins.house.commands.flags import Flags
from eesim_plugins.house.logs.arguments import HEAT_UNITS
from eesim_plugins.house.logs.log import Timing


class LogFile(Flags):
    """Each is needed only where the file does not settle it. `arguments` says what each means."""

    time_column: list[str] = []
    indoor_column: str | None = None
    outdoor_column: str | None = None
    heat_column: str | None = None
    cool_column: str | None = None
    backup_column: str | None = None
    sun_column: str | None = None
    unit: Literal["C", "F"] | None = None
    heat_unit: str | None = None
    heat_timing: Timing | None = None
    time_unit: Literal["ms", "s", "min", "h", "d"] | None = None
    time_origin: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    missing: list[str] = []
    where: list[str] = []

    @field_validator("heat_unit")
    @classmethod
    def _known_unit(cls, unit: str) -> str:
        for known in HEAT_UNITS:
            if unit.casefold() == known.casefold():
                return known
        raise ValueError(f"It must be one of {', '.join(HEAT_UNITS)}")
