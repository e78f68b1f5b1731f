"""The options of a file of readings."""

from pathlib import Path
from typing import Annotated

from eesim_plugins.tables.reading import AS_LIST, Format
from eesim_plugins.tables.table import ColumnName


class RecordFile(Format):
    """Each option is needed only where the file does not settle it."""

    path: Path
    """The file."""
    column: ColumnName | None = None
    """The column of readings: by header, or by position from 1 or back from -1."""
    time_column: Annotated[list[ColumnName], AS_LIST] = []
    """One column; or a date and a time; or year, month, day, hour and perhaps minute."""
    timezone: str | float | None = None
    """The clock of the file's times, such as "UTC", "-06:00" or "America/Chicago"."""
    day_first: bool | None = None
    """Whether 01/02/2023 is in February."""
    where: dict[str, Annotated[list[str | float], AS_LIST]] = {}
    """Take only the rows with these values, such as `{ Zone = "LZ_AEN" }`."""
    typical: bool | None = None
    """Its year stands for every year. Unset: true if its months come from different years."""
