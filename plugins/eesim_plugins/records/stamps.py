"""From cells of text to times, as they are written: no zone is applied here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from eesim_plugins.tables.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"""
    \d{{4}}[-/.](?:\d\d?|{_MONTH})[-/.]\d\d?
  | \d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d(?!\d))
  | \d\d?(?:st|nd|rd|th|\.)?[-/\s]?{_MONTH}[-/,\s]*(?:\d{{4}}|\d\d(?!\d))
  | {_MONTH}[-\s]\d\d?(?:st|nd|rd|th)?[-,\s]+\d{{4}}
  | (?:19|20)\d\d[01]\d[0-3]\d
"""
_CLOCK = r"""
    (?P<hour>\d\d?) (?:[:h]?(?P<minute>\d\d) (?::?(?P<second>\d\d(?:[.,]\d+)?))?)?
    (?:\s*(?P<half>[ap])\.?m\.?)?
    (?:(?:\s\([a-z]+\))?\s[-\N{EN DASH}]\s[\d\s./:-]+(?:[ap]m)?)?   # the end of a period
    (?:\s*\(?(?P<zone>(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|[a-z]{1,5})\)?(?:\sUTC)?)?
"""
_FLAGS = re.IGNORECASE | re.VERBOSE
STAMP = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?(?P<date>{_DATE}) (?:[T,_:\s]*{_CLOCK})?",
    _FLAGS,
)
TIME_OF_DAY = re.compile(rf"(?=\d\d?(?::|\s*[ap]\.?m)){_CLOCK}", _FLAGS)
_TRIPLE = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d+)$"

_EXCEL_DAYS = (10_000, 80_000)
_UNIX = {"s": (1e8, 5e9), "ms": (1e11, 5e12)}


@dataclass(frozen=True, eq=False)
class Stamps:
    """Each array has an entry for every row, and is NaT where the row has no time."""

    times: np.ndarray
    offsets: np.ndarray | None = None
    """From UTC, if the cells give them."""
    abbreviation: str | None = None
    """Such as CST, which is not one zone the world over."""
    has_hour_24: bool = False
    closing: bool = False
    """They are sure to be the ends of their periods."""


def read_stamps(table: Table, columns: Sequence[int], day_first: bool | None) -> Stamps:
    """`columns` are one of stamps; a date, a time and perhaps a minute; or a date's parts."""
    cells = [pd.Series(table.texts(column), dtype=object) for column in columns]
    known = cells[0].dropna()
    parts = [each.astype("string").str.removesuffix(".0") for each in cells]
    undated = not STAMP.fullmatch(known.iloc[len(known) // 2])
    if undated and (counted := _from_counts(table, columns[0])):
        if len(columns) == 1:
            return counted
        known = parts[0] = pd.Series(
            counted.times.astype("datetime64[D]").astype(str), dtype="string"
        )
    if len(parts) >= 3 and not known.map(STAMP.fullmatch).any():
        parts[:3] = [parts[0] + "-" + parts[1] + "-" + parts[2]]
    if closing := len(parts) == 3 and "interval" in table.title(columns[-1]).lower():
        parts[1:] = [_interval_ends(table, columns[1], columns[2])]
    if len(parts) >= 3:
        parts[1:] = [reduce(lambda time, part: time + ":" + part.str.zfill(2), parts[1:])]
    if len(parts) == 2:  # a spreadsheet may have given the date a time of midnight
        parts = [
            parts[0].str.replace(r"[T ]0?0:00(:00)?$", "", regex=True) + " " + _clock(parts[1])
        ]
    return replace(_from_text(parts[0], table, columns[0], day_first), closing=closing)


def _clock(times: "pd.Series[str]") -> "pd.Series[str]":
    """In a column of its own, a time of day may also be 530 or a period such as 07-08."""
    times = times.str.removesuffix(".00")
    if times.str.fullmatch(r"\d{1,4}").all() and times.str.len().max() > 2:
        return times.str.zfill(4)
    periods = times.str.extract(r"^(\d\d?(?::\d\d)?) ?- ?(\d\d?(?::\d\d)?)$")
    return periods[0].fillna(times) if periods[1].nunique() > 2 else times


def _interval_ends(table: Table, hour: int, interval: int) -> "pd.Series[str]":
    """As ERCOT counts them: the hours from 1, and the parts of each hour from 1."""
    hours, parts = table.numbers(hour), table.numbers(interval)
    if hours.min() < 1 or parts.min() < 1 or parts.max() not in (2, 4, 12):
        raise table.error("Its intervals are not parts of hours that count from 1.", interval)
    minutes = (60 * (hours - 1 + parts / parts.max())).round().astype(int)
    return pd.Series([f"{each // 60}:{each % 60:02}" for each in minutes], dtype="string")


def _from_counts(table: Table, column: int) -> Stamps | None:
    """Unix time, which is UTC; or a spreadsheet's days."""
    cells = table.texts(column)
    if not any(cell and (table.number(cell) or 0) > _EXCEL_DAYS[0] for cell in cells):
        return None
    counts = table.numbers(column, "It is not a time either.")
    low, high = np.nanmin(counts), np.nanmax(counts)
    if _EXCEL_DAYS[0] < low and high < _EXCEL_DAYS[1]:
        times = pd.to_datetime(counts, unit="D", origin="1899-12-30").round("min")
        return Stamps(times.to_numpy("datetime64[ms]"))
    for unit, (least, most) in _UNIX.items():
        if least < low and high < most:
            instants = pd.to_datetime(counts, unit=unit).to_numpy("datetime64[ms]")  # type: ignore[call-overload]
            return Stamps(instants, np.zeros(len(counts), "timedelta64[ms]"))
    return None


def _from_text(
    texts: "pd.Series[str]", table: Table, column: int, day_first: bool | None
) -> Stamps:
    def refuse(wrong: "pd.Series[bool]", problem: str) -> None:
        if wrong.any():
            row = int(wrong.to_numpy().argmax())
            raise table.error(f"{texts.iloc[row]!r} {problem}", column, row)

    matches = {text: STAMP.fullmatch(text) for text in texts.dropna().unique()}
    found = {text: match.groupdict() for text, match in matches.items() if match}
    parts = pd.DataFrame.from_dict(found, "index", columns=list(STAMP.groupindex), dtype=object)
    parts = parts.reindex(texts.astype(object)).reset_index(drop=True).astype("string")
    given = texts.notna()
    refuse(given & parts["date"].isna(), "is not a date and time. See time_column.")

    day_first = _order(parts["date"], table, column, day_first)
    dates = parts["date"].map(_dates(parts["date"].dropna().unique(), day_first))
    order = f", read {'day' if day_first else 'month'} first" * (day_first is not None)
    refuse(given & dates.isna(), f"is not a date that exists{order}.")

    hour, minute, second = (
        parts[name].str.replace(",", ".").astype(float).fillna(0)
        for name in ("hour", "minute", "second")
    )
    half = parts["half"].str.lower().fillna("").astype(str)
    wrong = (minute > 59) | (second >= 61) | (hour > half.map({"": 24}).fillna(12))
    refuse(wrong, "has no such time of day.")
    hour = hour.where(half == "", hour % 12 + 12 * (half == "p"))
    seconds = pd.to_timedelta((hour * 60 + minute) * 60 + second, "s")
    times = (pd.to_datetime(dates) + seconds).to_numpy("datetime64[ms]")

    zones = parts["zone"].str.upper().replace({"Z": "+0", "UTC": "+0", "GMT": "+0"})
    offsets = zones.str.extract(r"([+-])(\d\d?):?(\d\d)?$")
    if offsets[0].isna().all():
        return Stamps(times, None, next(iter(zones.dropna()), None), bool((hour == 24).any()))
    refuse(given & offsets[0].isna(), "has no offset from UTC, and other rows have one.")
    east = offsets[1].astype(float) * 60 + offsets[2].astype(float).fillna(0)
    refuse(given & (east.rank(method="dense") > 3) | (east > 14 * 60), "has no usable offset.")
    east = east.where(offsets[0].fillna("+") == "+", -east)
    shifts = pd.to_timedelta(east, "min").to_numpy("timedelta64[ms]")
    return Stamps(times, shifts, None, bool((hour == 24).any()))


def _order(
    dates: "pd.Series[str]", table: Table, column: int, day_first: bool | None
) -> bool | None:
    """Whether the day is first, where dates have the year last. None if none does."""
    triples = dates.str.extract(_TRIPLE).dropna()
    if triples[3].nunique() > max(2, triples[0].nunique(), triples[2].nunique()) and (
        triples[3].str.len().max() == 2
    ):
        raise table.error(
            "Its dates seem to have the year first. Write it with four digits.", column
        )
    if triples.empty or day_first is not None:
        return None if triples.empty else day_first
    first, second = triples[0].astype(int), triples[2].astype(int)
    if hint := re.search(r"(dd?)\W?mm?\W?yy|mm?\W?dd?\W?yy", table.title(column), re.IGNORECASE):
        return bool(hint[1])
    if (first > 12).any() or (second > 12).any():
        return bool((first > 12).sum() > (second > 12).sum())
    if (first == second).all() or (triples[1] == ".").all():  # dots go with the day first
        return True
    row = int(triples.index[(first != second).to_numpy()][0])
    raise table.error(
        f"{dates.iloc[row]!r} could have its day or its month first. "
        "Set day_first = true or false.",
        column,
        row,
    )


def _dates(texts: Sequence[str], day_first: bool | None) -> dict[str, Any]:
    def parsed(text: str) -> Any:
        form = (
            "mixed" if re.search("[a-zA-Z]", text) else "%Y%m%d" if text.isdigit() else "%Y/%m/%d"
        )
        if triple := re.match(_TRIPLE, text):
            form = ("%d/%m/" if day_first else "%m/%d/") + ("%Y" if len(triple[4]) == 4 else "%y")
        text = text if form == "mixed" else re.sub("[-.]", "/", text)
        return pd.to_datetime(text, format=form, errors="coerce")

    return {text: parsed(text) for text in texts}
