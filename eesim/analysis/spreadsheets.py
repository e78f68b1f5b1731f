"""Writing tables that a spreadsheet can open safely."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def csv_text(rows: "pd.DataFrame") -> str:
    """A frame as CSV. Text that a spreadsheet would take for a formula gets an apostrophe.

    >>> import pandas as pd
    >>> eesim.csv_text(pd.DataFrame({"name": ["=ann"]})).split()
    ['name', "'=ann"]
    """
    texts = rows.select_dtypes(exclude=["number", "bool"]).columns
    rows = rows.assign(**{name: rows[name].map(_as_text) for name in texts})
    return rows.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(value: object) -> object:
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
