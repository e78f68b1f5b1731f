"""What the commands print and write."""

import json
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import eesim

FITTED = "household-fitted"


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


Form = Annotated[Format, Option("--format", metavar="table|json", help="How to print it.")]


def print_result(
    data: dict[str, Any], form: Format, as_text: Callable[[dict[str, Any]], str]
) -> None:
    print(json.dumps(data, indent=1, allow_nan=False) if form == Format.JSON else as_text(data))


def as_table(rows: Sequence[tuple[str, ...]], headings: list[str]) -> str:
    """The first heading is empty, and its column names the rows."""
    import pandas as pd

    return pd.DataFrame(rows, columns=headings).set_index("").rename_axis(None).to_string()


def require_writable(out: Path, inputs: Iterable[Path]) -> None:
    if out.is_dir():
        raise eesim.InputError(f"--out {out}: That is a folder. Name a file.")
    if out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise eesim.InputError(f"--out {out}: That would replace one of the inputs.")
