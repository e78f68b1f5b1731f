"""When each vote was cast."""

import re
from collections.abc import Sequence
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.times import read_stamps
from eesim_plugins.files.tables.table import Table
from eesim_plugins.house.votes.options import VoteFile

_NOON = np.timedelta64(12, "h")


def read_times(
    table: Table, columns: Sequence[int], options: VoteFile, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """On the local clock, and in UTC if the file tells. Every row has a time."""
    form = RecordFile(path=Path(table.origin), day_first=options.day_first)
    stamps = read_stamps(table, columns, form, one_place=False)
    if stamps.yearless:
        raise table.error("Its times have no year. Add one, or give --time-column none.")
    dates_only = stamps.times == stamps.times.astype("datetime64[D]")
    if dates_only.all():
        notes.append("The dates have no time of day, so one day's votes keep the file's order.")
        return stamps.times + _NOON, None
    if stamps.offsets is None and not re.search("(?i)utc|gmt", table.title(columns[-1])):
        if options.timezone:
            notes.append("The times are not marked as UTC, so --timezone does not change them.")
        for row in np.flatnonzero(dates_only).tolist():
            dates_only[row] = len(columns) == 1 and ":" not in table.rows[row][columns[0]]
        return np.where(dates_only, stamps.times + _NOON, stamps.times), None
    utc = stamps.times if stamps.offsets is None else stamps.times - stamps.offsets
    if options.timezone:
        local = pd.DatetimeIndex(utc, tz="UTC").tz_convert(_zone(options.timezone))
        return local.tz_localize(None).to_numpy("datetime64[ms]"), utc
    if (utc == stamps.times).all():
        notes.append("The times are in UTC, and so are the days. For local days, give --timezone.")
    return stamps.times, utc


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise eesim.InputError(
            f"--timezone {name}: It is not the name of a zone, such as Asia/Singapore."
        ) from None
