"""A column of a long table, in which each distinct cell is read once."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.tables.table import Table

GAP_ADVICE = "If it marks a gap, give it to --missing."


class Cells:
    """`texts` and `numbers` have an entry for each distinct cell, in the file's order."""

    def __init__(self, table: Table, column: int) -> None:
        cells = np.array([row[column] for row in table.rows], dtype=object)
        self.codes = pd.factorize(cells)[0]
        """For each row, the position of its cell among the distinct ones."""
        self._table = table.only(np.unique(self.codes, return_index=True)[1].tolist())
        self._column = column
        self.title = table.title(column)
        self.texts = self._table.texts(column)

    def given(self) -> np.ndarray:
        """For each row, whether its cell is not a gap."""
        return np.array([text is not None for text in self.texts], dtype=bool)[self.codes]

    def numbers(self, suffix: re.Pattern[str] | None = None) -> np.ndarray:
        """With NaN for each gap. `suffix` matches a unit after the number."""
        table = self._table
        column = self._column
        if suffix and any(suffix.search(text or "") for text in self.texts):
            rows = [[*row[:column], suffix.sub("", row[column])] for row in table.rows]
            table = replace(table, rows=rows)
        return table.numbers(column, GAP_ADVICE)

    def refuse(self, wrong: np.ndarray | list[bool], problem: str) -> None:
        """Name the first line with a wrong cell, if there is one."""
        if np.any(wrong):
            first = int(np.argmax(wrong))
            raise self._table.error(f"{self.texts[first]!r:.60} {problem}", self._column, first)

    def error(self, problem: str) -> eesim.InputError:
        return self._table.error(problem, self._column)
