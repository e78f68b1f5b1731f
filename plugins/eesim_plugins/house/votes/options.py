"""The options of a file of votes."""

from typing import Annotated, Any, Literal, Self

from pydantic import ValidationError

import eesim
from eesim_plugins.files.tables.reading import AS_LIST
from eesim_plugins.files.tables.table import ColumnName
from eesim_plugins.house.votes.vote_file_arguments import ScaleName


class VoteFile(eesim.Options):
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

    @classmethod
    def from_flags(cls, **values: Any) -> Self:
        """A wrong value raises an `eesim.InputError` that names its flag."""
        if values.get("unit"):
            values["unit"] = values["unit"].upper()
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            flag = str(first["loc"][0]).replace("_", "-")
            raise eesim.InputError(f"--{flag} {first['input']}: {first['msg']}.") from None
