"""Numbers and tables, as the pages show them."""

import textwrap
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

import eesim

_RATIOS = np.arange(-20, 20, 0.005)


def number(value: float, digits: int = 1) -> str:
    return f"{value:z.{digits}f}"


def with_interval(value: float, low: float, high: float, digits: int = 1) -> str:
    ends = "no interval" if np.isnan(low) else f"{number(low, digits)} to {number(high, digits)}"
    return f"{number(value, digits)} ({ends})"


def mean(values: pd.Series, digits: int = 1) -> str:
    """With its 95% interval, as the summary would give it."""
    found = eesim.estimate(values.to_numpy())
    return with_interval(found.mean, found.low, found.high, digits)


def mean_and_error(values: pd.Series, digits: int = 1) -> str:
    return f"{number(values.mean(), digits)} ± {number(values.sem(), digits)}"


def ratio(top: pd.Series, bottom: pd.Series) -> str:
    """Of the means. Its interval has each r for which that of `top - r * bottom` holds zero."""
    if not bottom.mean():
        return "none"
    found = eesim.estimate(top.to_numpy()[:, None] - _RATIOS * bottom.to_numpy()[:, None])
    possible = ~((found.low > 0) | (found.high < 0))
    is_bounded = possible.any() and not (possible[0] or possible[-1])
    low, high = _RATIOS[possible][[0, -1]] if is_bounded else (np.nan, np.nan)
    return with_interval(top.mean() / bottom.mean(), low, high, 2)


def code(name: str) -> str:
    return f"`{name}`"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *notes: str) -> str:
    """The notes make one paragraph under it."""
    lines = [_row(headings), "|---" * len(headings) + "|"]
    for row in rows:
        if len(row) != len(headings):
            raise ValueError(f"{row} does not fit under {headings}.")
        lines.append(_row(row))
    return "\n".join([*lines, "", paragraph(*notes)]).strip()


def paragraph(*sentences: str, indent: str = "") -> str:
    return textwrap.fill(" ".join(sentences), 100, subsequent_indent=indent, break_on_hyphens=False)


def _row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"
