"""A results folder, opened."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from eesim.errors import InputError, suggest
from eesim.traces.manifest import Manifest

if TYPE_CHECKING:
    import pandas as pd

Filter = str | int | Sequence[str] | Sequence[int]


class Results:
    """A study's tables as pandas frames.

    `steps`, `queries` and `metrics` take filters, as `column=value` or `column=[values]`, and read
    only the rows that pass them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.manifest = Manifest.read(folder)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @cached_property
    def runs(self) -> "pd.DataFrame":
        return self._read("runs", None, {})

    def steps(self, columns: Sequence[str] | None = None, **filters: Filter) -> "pd.DataFrame":
        return self._read("steps", columns, filters)

    def queries(self, columns: Sequence[str] | None = None, **filters: Filter) -> "pd.DataFrame":
        return self._read("queries", columns, filters)

    def metrics(self, columns: Sequence[str] | None = None, **filters: Filter) -> "pd.DataFrame":
        return self._read("metrics", columns, filters)

    def summary(self) -> "pd.DataFrame":
        """The mean and standard error of each measure, per variant and agent."""
        from eesim.analysis.summary import summarise

        return summarise(self.runs, list(self.manifest.headlines.values()))

    def _read(
        self, table: str, columns: Sequence[str] | None, filters: dict[str, Filter]
    ) -> "pd.DataFrame":
        import numpy as np
        import pyarrow as pa
        import pyarrow.dataset as ds

        try:
            dataset = ds.dataset(self.folder / table, format="parquet")
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{self.folder / table} cannot be read: {error}") from None
        columns = [columns] if isinstance(columns, str) else columns
        for name in [*(columns or ()), *filters]:
            if name not in dataset.schema.names:
                hint = suggest(name, dataset.schema.names)
                raise InputError(f"The table {table} has no column '{name}'. {hint}")
        wanted = ds.scalar(True)
        if table != "runs":  # a study that was killed can leave rows of runs that it never finished
            wanted = ds.field("run_id").isin(pa.array(self.runs["run_id"].tolist(), pa.string()))
        for name, given in filters.items():
            values, kind = np.atleast_1d(given).tolist(), dataset.schema.field(name).type
            self._check_names(name, values)
            try:
                wanted &= ds.field(name).isin(pa.array(values, kind))
            except pa.ArrowException:
                raise InputError(f"The column {name} holds {kind} values, not {given!r}.") from None
        frame: pd.DataFrame = dataset.to_table(columns and list(columns), wanted).to_pandas()
        return frame

    def _check_names(self, column: str, values: list[object]) -> None:
        """A mistyped name would give no rows, and those would sum to a plausible 0."""
        if column == "status":
            known = ["declined", "answered", "expired", "pending"]
        elif column in ("run_id", "variant", "agent"):
            known = self.runs[column].unique().tolist()
        else:
            return
        for value in values:
            if value not in known:
                raise InputError(
                    f"There is no {column} {value!r}. {suggest(str(value), known[:50])}"
                )
