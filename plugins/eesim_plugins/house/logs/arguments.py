"""The flags that say how to read a log. Each is named as its field of `LogFile`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

HEAT_UNITS = ("kW", "W", "Btu/h", "kWh", "Wh", "s", "min", "share", "%")


def _flag(metavar: str, what: str) -> Any:
    return Option(metavar=metavar, help=what, rich_help_panel="Where the file does not say")


LogPath = Annotated[
    Path, Argument(metavar="LOG", help="A CSV or Parquet file, or a folder of eesim's results.")
]
TimeColumn = Annotated[
    list[str] | None, _flag("COLUMN", "The time. Give it twice for a date and a time of day.")
]
IndoorColumn = Annotated[
    str | None, _flag("COLUMN", "The indoor temperature: a header, or a position from 1.")
]
OutdoorColumn = Annotated[str | None, _flag("COLUMN", "The outdoor temperature, or none.")]
HeatColumn = Annotated[
    str | None, _flag("COLUMN", "The heat delivered, negative when cooling; or the run time.")
]
CoolColumn = Annotated[str | None, _flag("COLUMN", "The heat removed, or the run time, or none.")]
BackupColumn = Annotated[str | None, _flag("COLUMN", "The same for a backup heater, or none.")]
SunColumn = Annotated[str | None, _flag("COLUMN", "The sun on the level, in W/m2, or none.")]
HeatUnit = Annotated[
    str | None, _flag("UNIT", f"Of heat, or of run time in each row: {', '.join(HEAT_UNITS)}.")
]
HeatTiming = Annotated[
    str | None, _flag("after|before|at", "When a row's heat came. Unset: whichever fits best.")
]
TimeUnit = Annotated[str | None, _flag("ms|s|min|h|d", "What the times count, if they are counts.")]
TimeOrigin = Annotated[str | None, _flag("TIME", "What they count from: 2024-01-31T08:00.")]
TimeFormat = Annotated[str | None, _flag("FORMAT", "An unusual form of time, as for strptime.")]
Timezone = Annotated[str | None, _flag("ZONE", "The building's clock, such as America/Chicago.")]
Where = Annotated[
    list[str] | None, _flag("COLUMN=VALUE", "Take only such rows, such as agent=thermostat.")
]
