"""The options of a file of votes."""

from typing import Annotated, Literal

from eesim_plugins.files.tables.reading import AS_LIST
from eesim_plugins.files.tables.table import ColumnName
from eesim_plugins.house.commands.flags import Flags
from eesim_plugins.house.votes.vote_file_arguments import ScaleName


class VoteFile(Flags):
    """Each is a flag, and is needed only where the file does not settle it.

    `vote_file_arguments` says what each means.
    """

    person_column: ColumnName | None = None
    vote_column: ColumnName | None = None
    indoor_column: ColumnName | None = None
    outdoor_column: ColumnName | None = None
    humidity_column: ColumnName | None = None
    time_column: Annotated[list[ColumnName], AS_LIST] | None = None
    unit: Literal["C", "F"] | None = None
    scale: ScaleName | None = None
    neutral: float | None = None
    timezone: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    missing: Annotated[list[str], AS_LIST] | None = None
