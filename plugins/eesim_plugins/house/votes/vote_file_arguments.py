"""The flags of commands that read a file of votes. Each is named as its field of `VoteFile`."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, Option

ScaleName = Literal["preference", "reverse-preference", "sensation", "cozie", "cozie-later"]


def _flag(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="Where the file does not say", **settings)


def _column(what: str) -> Any:
    return _flag(metavar="COLUMN", help=what)


VotesPath = Annotated[Path, Argument(metavar="VOTES", help="A CSV or Parquet file of votes.")]
PersonColumn = Annotated[str | None, _column("Who voted: a header, or a position from 1.")]
VoteColumn = Annotated[str | None, _column("The vote.")]
IndoorColumn = Annotated[str | None, _column("The indoor temperature.")]
OutdoorColumn = Annotated[str | None, _column("The outdoor temperature, or none.")]
HumidityColumn = Annotated[str | None, _column("The relative humidity indoors, or none.")]
TimeColumn = Annotated[
    list[str] | None, _column("The time, or none. Give it twice for a date and a time of day.")
]
Unit = Annotated[str | None, _flag(metavar="C|F", help="The unit of the temperatures.")]
Scale = Annotated[
    str | None,
    _flag(metavar="NAME", help=f"What the votes' numbers mean: {', '.join(get_args(ScaleName))}."),
]
Neutral = Annotated[
    float | None, _flag(metavar="NUMBER", help="The vote in the middle of the scale.")
]
Timezone = Annotated[
    str | None,
    _flag(metavar="ZONE", help="Where people voted, if the times are in UTC: Asia/Singapore."),
]
DayFirst = Annotated[
    bool | None, _flag("--day-first/--month-first", help="The order of dates such as 01/02/2024.")
]
Decimal = Annotated[str | None, _flag(metavar=".|,", help="The decimal mark.")]
Missing = Annotated[
    list[str] | None, _flag(metavar="MARK", help="Another mark of a gap, such as -999.")
]
