"""The options of a file of readings."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from eesim_plugins.files.tables.reading import AS_LIST, Format
from eesim_plugins.files.tables.table import ColumnName

FIRST_YEAR = 1800
LAST_YEAR = 2200

_AS_TEXT = BeforeValidator(lambda value: value.isoformat() if isinstance(value, date) else value)
"""TOML reads a date that has no quotes."""


class RecordFile(Format):
    """Each option is needed only where the file does not settle it."""

    path: Path
    """The file."""
    column: ColumnName | None = None
    """The column of readings: by header, or by position from 1 or back from -1."""
    scale: float | None = Field(default=None, ge=1e-9, le=1e9)
    """What the readings are multiplied by to give `unit`, such as 0.1 for tenths."""
    time_column: Annotated[list[ColumnName], AS_LIST] = []
    """One column; or a date and a time; or perhaps year, then month, day, hour, perhaps minute."""
    time_format: str | None = Field(default=None, min_length=2, max_length=100)
    """As for `strptime`, such as "%Y %j %H". Several time columns are joined by spaces."""
    time_origin: Annotated[str, _AS_TEXT] | None = None
    """Where the times are counts, the date and time that they count from, in ISO form."""
    time_unit: Literal["ms", "s", "min", "h", "d"] | None = None
    """What such times count."""
    period_minutes: int | None = Field(default=None, ge=1, le=720)
    """Where the time is a date and a period numbered from 1, the length of a period."""
    year: int | None = Field(default=None, ge=FIRST_YEAR, le=LAST_YEAR)
    """Where the times have no year, that of the first."""
    timezone: str | float | None = None
    """The clock of the file's times, such as "UTC", "-06:00" or "America/Chicago"."""
    day_first: bool | None = None
    """Whether 01/02/2023 is in February."""
    where: dict[str, Annotated[list[str | float], AS_LIST]] = {}
    """Take only the rows with these values, such as `{ Zone = "LZ_AEN" }`."""
    typical: bool | None = None
    """Its year stands for every year. Unset: true if its months come from different years."""
