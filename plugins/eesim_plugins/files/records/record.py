"""A column of readings from a table, with their times."""

import copy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.clocks import StandardTimes, to_standard_time
from eesim_plugins.files.records.columns import (
    PERIODS,
    HeaderMatch,
    reading_column,
    time_columns,
    words,
)
from eesim_plugins.files.records.filling import intervals_of, to_series
from eesim_plugins.files.records.layout import Sheet, longitude_of, read_sheet
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.stamps import TIME_OF_DAY
from eesim_plugins.files.records.times import read_stamps

_MOST_REPEATS = 0.05
"""The share of readings that may disagree with another. More suggests two places in one file."""
_SCALED = re.compile(
    r"(?i)(?<![\d.])0[.,]0*1(?![\d.])\s?(°|\\xb0|deg|gra|[CFK]\b)|tenths|hundredths|1/10|[x*]\s?10+\b"
)


@dataclass(frozen=True)
class Quantity:
    name: str
    match_header: Callable[[str], HeaderMatch]
    """Whether a header names it."""
    other_kind: re.Pattern[str]
    """What a label or a title says where the file holds another kind of it."""
    tolerance: float
    """How far apart two readings of one time may be, and still be averaged."""
    any_year: bool = False
    """It does not go by the weekday, so days with no year can be given any."""


class TimedRows:
    """The rows that have a time. The caller converts their unit, and asks for the `series`."""

    def __init__(self, content: bytes, options: RecordFile, quantity: Quantity) -> None:
        self._form = options
        self._quantity = quantity
        sheet = read_sheet(content, options)
        self._rows = len(sheet.table.rows)
        self._times = time_columns(sheet.table, options)
        self.column = reading_column(
            sheet.table, options, self._times, quantity.name, quantity.match_header
        )
        if options.column is None:
            _refuse_other_kind(sheet, self.column, quantity)
        timed = np.all([[c is not None for c in sheet.table.texts(i)] for i in self._times], axis=0)
        for row, cell in enumerate(sheet.table.texts(self.column)):
            if not timed[row] and any(map(str.isdigit, cell or "")):
                raise sheet.table.error(f"The {quantity.name} {cell} has no time.", None, row)
        if timed.sum() < 2:
            raise sheet.table.error("It has fewer than two rows of readings.")
        self.table = sheet.table.only(np.flatnonzero(timed).tolist())
        self.sheet = replace(sheet, table=self.table)
        self.title = self.table.title(self.column)
        self.time_titles = [self.table.title(column) for column in self._times]
        self.stamps = read_stamps(self.table, self._times, options)
        if self.stamps.yearless and not (quantity.any_year or options.year or options.typical):
            raise self.table.error("Its times have no year. Set year, or typical = true.")

    def beside(self, column: int) -> "TimedRows":
        """The same rows and times, with the readings of another column."""
        other = copy.copy(self)
        other.column = column
        other.title = self.table.title(column)
        return other

    def numbers(
        self,
        bare_number: Callable[[str], str],
        advice: str = "If it marks a gap, add it to missing.",
    ) -> np.ndarray:
        """The readings, with NaN for each gap. `bare_number` strips a cell of its unit."""
        column = self.column
        rows = [
            [*row[:column], bare_number(row[column]), *row[column + 1 :]] for row in self.table.rows
        ]
        table = replace(self.table, rows=rows)
        values = table.numbers(column, advice)
        if self._form.scale is not None:
            return np.asarray(values * self._form.scale)
        if said := _SCALED.search(f"{self.title} {self.sheet.legend(self.title)}"):
            raise table.error(
                f"It says {said[0]!r}, so its numbers may not be in whole units. Set scale to what "
                "they must be multiplied by: scale = 0.1 for tenths, or 1.",
                column,
            )
        return values

    def unit_label(self) -> str:
        """What a column of units says, if there is one."""
        table = self.table
        for column in range(table.width):
            if table.title(column).lower() in ("unit", "units", "unit_of_measurement"):
                labels = sorted({row[column] for row in table.rows} - {""})
                if len(labels) > 1:
                    raise table.error(f"It mixes {' and '.join(labels[:2])}. See where.", column)
                return "".join(labels)
        return ""

    def standard_times(self, house: str | float | None, ends: bool = False) -> StandardTimes:
        """With `ends`, each stamp closes its period, and is moved to the period's start."""
        titles = " ".join(self.time_titles)
        readings = [row[self.column] for row in self.table.rows]

        def convert(times: np.ndarray) -> StandardTimes:
            stamps = replace(self.stamps, times=times)
            return to_standard_time(
                stamps, self.sheet, titles, readings, self._form.timezone, house
            )

        if not ends:
            return convert(self.stamps.times)
        # Round a change of the clock, some files count an end from the start, and some read it
        # off the clock. Only one of the two gives each period a start of its own.
        counted = convert(_starts(self.stamps.times))
        read_off = convert(self.stamps.times)
        if np.isnat(read_off.times).any() or _distinct(counted) >= _distinct(read_off):
            return counted
        return replace(read_off, times=_starts(read_off.times))

    def series(self, standard: StandardTimes, values: np.ndarray, summary: str) -> eesim.Series:
        """`summary` describes the values as the file has them."""
        skipped = np.isnat(standard.times)
        if (wrong := skipped & np.isfinite(values)).any():
            row = int(wrong.argmax())
            zone = standard.zone.name if standard.zone else ""
            raise self.table.error(
                f"Clocks in {zone} skip {_minute(self.stamps.times[row])}, so the times are on "
                'another clock. Set timezone beside path to that one, such as "UTC" or "-06:00".',
                None,
                row,
            )
        groups = pd.Series(values)[~skipped].groupby(standard.times[~skipped])
        found = groups.agg(["mean", "min", "max", "count"])
        self._refuse_conflicts(found, standard.times)
        merged = int((found["count"] - 1).clip(lower=0).sum())
        columns = ", ".join(f"'{title}'" for title in self.time_titles)
        notes = [
            f"times from {columns}, and {self._quantity.name} from '{self.title}'",
            f"{np.isfinite(values).sum()} of {self._rows} rows have a reading: {summary}",
        ]
        if merged:
            notes.append(f"{merged} repeated times merged")
        standard = replace(standard, times=found.index.to_numpy("datetime64[ms]"))
        typical = self._form.typical
        if typical is None and self.stamps.yearless and self._form.year is None:
            typical = bool(np.ptp(standard.times) > np.timedelta64(364, "D"))
        with prefix_errors(self.table.origin):
            means = found["mean"].to_numpy()
            series = to_series(standard, means, typical, notes, self._quantity.any_year)
        return replace(series, longitude=longitude_of(self.sheet))

    def _refuse_conflicts(self, found: pd.DataFrame, times: np.ndarray) -> None:
        spread = found["max"] - found["min"]
        many = (spread > 0).sum() > max(2, _MOST_REPEATS * len(found))
        if not many and not (spread > self._quantity.tolerance).any():
            return
        table = self.table
        moment = spread.idxmax()
        rows = np.flatnonzero(times == np.datetime64(str(moment))).tolist()
        advice = "Remove one, or set timezone if the clock went back then."
        apart = [i for i in range(table.width) if len({table.rows[r][i] for r in rows}) > 1]
        kinds = {i: list(dict.fromkeys(row[i] for row in table.rows)) for i in apart}
        labels = [i for i in apart if i not in (self.column, *self._times) and table.header]
        labels = [i for i in labels if not TIME_OF_DAY.fullmatch(kinds[i][0])]
        worded = [i for i in labels if table.number(kinds[i][0]) is None]
        periods = [i for i in labels if words(table.title(i)) & PERIODS]
        if periods and len(rows) > 2 and self._form.period_minutes is None:
            advice = (
                f'If "{table.title(periods[0])}" numbers the periods of each day, set '
                "period_minutes to their length."
            )
        elif len(rows) > 2 and not self.stamps.has_time_of_day and not worded:
            advice = "If the time of day is in another column, see time_column and time_format."
        elif many and labels:
            label = min(labels, key=lambda i: len(kinds[i]))
            advice = (
                f'To take one, set where = {{ "{table.title(label)}" = "{kinds[label][0]}" }}. '
                f"That column has {', '.join(kinds[label][:12])}."
            )
        elif many:
            advice = "If the time of day is in another column, see time_column."
        raise table.error(
            f"It has several readings for {_minute(self.stamps.times[rows[0]])}, "
            f"here and at {table.place(rows[-1])}. {advice}",
            None,
            rows[0],
        )


def _refuse_other_kind(sheet: Sheet, column: int, quantity: Quantity) -> None:
    table = sheet.table
    titles = [row[0] for row in sheet.preamble if not any(row[1:])]
    labels = [
        cell
        for position, cell in enumerate(table.rows[0])
        if quantity.other_kind.search(cell) and all(row[position] == cell for row in table.rows)
    ]
    for text in filter(quantity.other_kind.search, titles + labels):
        raise table.error(
            f"It says {text[:60]!r}, so it may not have the {quantity.name} that is wanted. "
            f"If it has, set column = {column + 1}."
        )


def _starts(ends: np.ndarray) -> np.ndarray:
    distinct, which = np.unique(ends, return_inverse=True)
    waits = np.diff(distinct)
    _, intervals = intervals_of(distinct)
    return np.asarray(ends - np.append(intervals[0], np.minimum(waits, intervals))[which])


def _distinct(standard: StandardTimes) -> int:
    return len(np.unique(standard.times[~np.isnat(standard.times)]))


def describe_values(values: np.ndarray, unit: str) -> str:
    """The readings as they stand in the file, before any is merged or filled in."""
    known = values[np.isfinite(values)]
    if not len(known):
        return "none"
    digits = 3 if np.abs(known).max() > 5 else 5
    first, mean, low, high = (
        f"{x:.{digits}f}" for x in (known[0], known.mean(), known.min(), known.max())
    )
    return f"first {first}, mean {mean}, from {low} to {high} {unit}"


@contextmanager
def prefix_errors(origin: object) -> Iterator[None]:
    try:
        yield
    except eesim.InputError as error:
        raise eesim.InputError(f"{origin}: {error}") from None


def _minute(moment: np.datetime64) -> str:
    return f"{pd.Timestamp(moment):%Y-%m-%d %H:%M}"
