"""From cells of text to times, as they are written: no zone is applied here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from eesim_plugins.files.tables.table import Table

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
    (?:(?:\s\((?P<start_zone>[a-z]+)\))?\s[-\N{EN DASH}]\s(?P<end>[\d\s./:-]+(?:[ap]m)?))?
    (?:\s*\(?(?P<zone>(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|[a-z]{1,5})\)?(?:\sUTC)?)?
"""
_FLAGS = re.IGNORECASE | re.VERBOSE
STAMP = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?(?P<date>{_DATE}) (?:[T,_:\s]*{_CLOCK})?",
    _FLAGS,
)
TIME_OF_DAY = re.compile(rf"(?=\d\d?(?::|\s*[ap]\.?m)){_CLOCK}", _FLAGS)
_ADVICE = 'See time_column, or give its form, such as time_format = "%Y-%m-%d %H.%M".'
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d+)$"
_BLOCK = 50_000


@dataclass(frozen=True, eq=False)
class Stamps:
    """Each array has an entry for every row."""

    times: np.ndarray
    offsets: np.ndarray | None = None
    """From UTC, if the cells give them."""
    abbreviations: Sequence[str] | None = None
    """Such as CST, which is not one zone the world over."""
    dates: np.ndarray | None = None
    """As written: 24:00 has the date of the day that it ends."""
    written_h: np.ndarray | None = None
    """The times of day as written, which stay when `times` are moved to their periods' starts."""
    closing: bool = False
    """They are sure to be the ends of their periods."""
    from_midnight: bool = False
    """The times of day are the time that has passed since midnight, whatever the clock did."""
    origin: np.datetime64 | None = None
    """They count the time that has passed since this one, whatever the clock did."""
    yearless: bool = False
    """The file has no years."""

    def __post_init__(self) -> None:
        if self.written_h is None and self.dates is not None:
            hours = (self.times - self.dates) / np.timedelta64(1, "h")
            object.__setattr__(self, "written_h", hours)

    @property
    def has_time_of_day(self) -> bool:
        return bool((self.times != self.times.astype("datetime64[D]")).any())

    @property
    def has_hour_24(self) -> bool:
        return self.written_h is not None and bool((self.written_h >= 24).any())


def from_text(
    texts: "pd.Series[str]",
    table: Table,
    column: int,
    day_first: bool | None,
    last_hour: int,
    one_place: bool = True,
) -> Stamps:
    def refuse(wrong: "pd.Series[bool]", problem: str) -> None:
        if wrong.any():
            row = int(wrong.to_numpy().argmax())
            raise table.error(f"{texts.iloc[row]!r} {problem}", column, row)

    parts = _parts(texts)
    given = texts.notna()
    refuse(given & parts["date"].isna(), f"is not a date and time. {_ADVICE}")

    day_first = _order(parts["date"], table, column, day_first)
    dates = _dates(parts["date"], day_first)
    order = {None: "", True: ", read day first", False: ", read month first"}[day_first]
    refuse(given & np.isnat(dates), f"is not a date that exists{order}.")

    hour, minute, second = (_numbers(parts[name]) for name in ("hour", "minute", "second"))
    whole_day = parts["half"].isna()
    wrong = (minute > 59) | (second >= 61) | (hour > np.where(whole_day, last_hour, 12))
    refuse(wrong, "has no such time of day.")
    hour = hour.where(whole_day, hour % 12 + 12 * parts["half"].isin(["p", "P"]))
    seconds = pd.to_timedelta((hour * 60 + minute) * 60 + second, "s")
    times = dates + seconds.to_numpy("timedelta64[ms]")
    days = dates.astype("datetime64[D]")

    zones = parts["zone"]
    if zones.isna().all():
        return Stamps(times, dates=days)
    east = zones.map(_minutes_east, na_action="ignore").astype(float)
    # Beside BST, GMT is a clock's winter.
    if east.isna().all() or "BST" in zones.cat.categories.str.upper():
        names = zones.astype("string").str.upper()
        if parts["end"].notna().any():  # a name after a period is that of its end
            names = parts["start_zone"].astype("string").str.upper().fillna(names.dropna().iloc[0])
        return Stamps(times, abbreviations=names.fillna("").tolist(), dates=days)
    refuse(given & east.isna(), "has no offset from UTC, and other rows have one.")
    # Many offsets may be the ends of periods, as in 09:00-10:00.
    counted = east.abs() if one_place else east.abs().where(parts["second"].isna())
    refuse((counted.rank(method="dense") > 3) | (east.abs() > 14 * 60), "has no usable offset.")
    shifts = pd.to_timedelta(east, "min").to_numpy("timedelta64[ms]")
    return Stamps(times, shifts, dates=days)


def _parts(texts: "pd.Series[str]") -> pd.DataFrame:
    """The groups of `STAMP`. As categories, each date and each hour is read only once."""
    nothing = (None,) * STAMP.groups
    blocks = []
    for start in range(0, len(texts), _BLOCK):
        matches = map(STAMP.fullmatch, texts.iloc[start : start + _BLOCK].fillna("").tolist())
        groups = [match.groups() if match else nothing for match in matches]
        block = pd.DataFrame(groups, columns=list(STAMP.groupindex), dtype=object)
        blocks.append({name: _categories(block[name]) for name in STAMP.groupindex})
    return pd.DataFrame(
        {name: union_categoricals([each[name] for each in blocks]) for name in STAMP.groupindex}
    )


def _categories(texts: "pd.Series[str]") -> pd.Categorical:
    codes, distinct = texts.factorize()
    return pd.Categorical.from_codes(codes.tolist(), pd.Index(distinct, dtype="string"))


def _numbers(part: "pd.Series[str]") -> "pd.Series[float]":
    numbers = part.map(lambda text: float(text.replace(",", ".")), na_action="ignore")
    return numbers.astype(float).fillna(0)


def _minutes_east(zone: str) -> float:
    """NaN for a name such as CST."""
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?$", zone):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return minutes if offset[1] == "+" else -minutes
    return 0 if zone.upper() in ("Z", "UTC", "GMT") else np.nan


def _order(
    dates: "pd.Series[str]", table: Table, column: int, day_first: bool | None
) -> bool | None:
    """Whether the day is first, where dates have the year last. None if none does."""
    distinct = dates.drop_duplicates().astype("string")
    triples = distinct.str.extract(_YEAR_LAST).dropna()
    if triples[3].nunique() > max(2, triples[0].nunique(), triples[2].nunique()) and (
        triples[3].str.len().max() == 2
    ):
        raise table.error(
            "Its dates seem to have the year first. If so, give their form, such as "
            'time_format = "%y-%m-%d %H:%M".',
            column,
        )
    if triples.empty or day_first is not None:
        return None if triples.empty else day_first
    first = triples[0].astype(int)
    second = triples[2].astype(int)
    if hint := re.search(r"(dd?)\W?mm?\W?yy|mm?\W?dd?\W?yy", table.title(column), re.IGNORECASE):
        return bool(hint[1])
    if (first > 12).any() or (second > 12).any():
        rows = dates.value_counts()[distinct[triples.index]].to_numpy()
        return bool(rows[first > 12].sum() > rows[second > 12].sum())
    if (first == second).all() or (triples[1] == ".").all():  # dots go with the day first
        return True
    row = int(triples.index[(first != second).to_numpy()][0])
    raise table.error(
        f"{dates.iloc[row]!r} could have its day or its month first. "
        "Set day_first = true or false.",
        column,
        row,
    )


def _dates(texts: "pd.Series[str]", day_first: bool | None) -> np.ndarray:
    """NaT for a date that does not exist."""
    distinct = texts.dropna().drop_duplicates().astype("string")
    dates: dict[str, pd.Timestamp] = {}
    for date_format, alike in distinct.groupby(distinct.map(lambda t: _date_format(t, day_first))):
        cells = alike if date_format == "mixed" else alike.str.replace("[-.]", "/", regex=True)
        parsed = pd.to_datetime(cells, format=str(date_format), errors="coerce")
        dates.update(zip(alike, parsed, strict=True))
    # A gap has the code -1, and so takes the last.
    known = pd.DatetimeIndex([*map(dates.get, texts.cat.categories), None])
    return np.asarray(known.to_numpy("datetime64[ms]")[texts.cat.codes])


def _date_format(text: str, day_first: bool | None) -> str:
    """Digits need a format, or pandas would swap a day and a month to make them fit."""
    if re.search("[a-zA-Z]", text):
        return "mixed"
    if text.isdigit():
        return "%Y%m%d"
    if year_last := re.match(_YEAR_LAST, text):
        day_and_month = "%d/%m" if day_first else "%m/%d"
        return f"{day_and_month}/%Y" if len(year_last[4]) == 4 else f"{day_and_month}/%y"
    return "%Y/%m/%d"
