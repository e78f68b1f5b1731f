"""From a file to a `Log`."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import eesim
from eesim_plugins.files.advice import advice_as_flags
from eesim_plugins.files.records.columns import list_columns
from eesim_plugins.files.records.layout import read_sheet
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.tables.table import MISSING, Table
from eesim_plugins.house.journals import is_journal, log_in
from eesim_plugins.house.logs.columns import Columns, find_columns
from eesim_plugins.house.logs.log import Log
from eesim_plugins.house.logs.measurements import read_sun, read_temperatures
from eesim_plugins.house.logs.options import LogFile
from eesim_plugins.house.logs.times import Times, find_time_columns, read_times
from eesim_plugins.house.logs.traces import RUN_KEYS, steps_of_one_run
from eesim_plugins.house.logs.use import read_use, says_heat_pump
from eesim_plugins.house.votes.cells import Cells

MOST_BYTES = 200_000_000
MOST_ROWS = 1_100_000
MOST_YEARS = 5

_MOST_CONFLICTS = 0.05
"""The share of the times whose rows may disagree. More suggests two buildings in one file."""
_ADVICE = {
    r'set decimal = "(.)"': r'give --decimal "\1"',
    r"Set day_first = .*": "Give --day-first or --month-first.",
    r"Set timezone beside path": "Set --timezone",
    r'time_(format|origin|unit) = ("[^"]*")': r"--time-\1 \2",
    r"\btime_(column|format|origin|unit)\b": r"--time-\1",
    r"; or if its first row is a header, set header = true": "",
}
"""The readers of tables and times word their advice for a scenario's keys."""


def read_log(path: Path, options: LogFile) -> Log:
    """Raises `eesim.InputError` where the file is wrong or ambiguous, naming the flag to give."""
    with advice_as_flags(_ADVICE):
        return _read(path, options)


def _read(path: Path, options: LogFile) -> Log:
    where = dict(_pair(text) for text in options.where)
    from_journal = is_journal(path)
    if path.is_dir():
        content = steps_of_one_run(path, where)
    else:
        content = log_in(path) if from_journal else _read_bytes(path)
    form = _form(path, options, {} if path.is_dir() else where)
    sheet = read_sheet(content, form)
    columns = find_columns(sheet.table, options)
    _refuse_several_runs(sheet.table)
    stamped = find_time_columns(sheet.table, form, options)
    table = _timed_rows(sheet.table, stamped, columns)
    notes = [_sources(table, columns)]
    times = read_times(replace(sheet, table=table), stamped, form, options, notes)
    indoor_c, outdoor_c = read_temperatures(table, columns, options.unit, notes)
    _check_times(table, times, indoor_c)
    sun = None if columns.sun is None else read_sun(Cells(table, columns.sun))
    known = times.times[~np.isnat(times.times)]
    filled_times = np.where(np.isnat(times.times), known[0], times.times)
    metered, use = read_use(table, columns.stages, options.heat_unit, filled_times, notes)
    named = {"indoor": indoor_c, "outdoor": outdoor_c, "sun": sun}
    named |= {str(stage): values for stage, values in use.items()}
    given = {name: values for name, values in named.items() if values is not None}
    rows = _one_row_a_time(pd.DataFrame(given, index=times.times), table, notes)
    is_trace = "time_utc" in (table.header or ())
    return Log(
        rows.index.to_numpy("datetime64[ms]"),
        times.utc_offset_h,
        times.dated,
        rows["indoor"].to_numpy(),
        None if outdoor_c is None else rows["outdoor"].to_numpy(),
        None if sun is None else rows["sun"].to_numpy(),
        metered,
        {stage: rows[str(stage)].to_numpy() for stage in use},
        options.heat_timing or ("after" if is_trace or from_journal else None),
        says_heat_pump(table),
        tuple(notes),
    )


def _pair(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise eesim.InputError(f"--where {text}: Write it as COLUMN=VALUE.")
    return column, value


def _form(path: Path, options: LogFile, where: dict[str, str]) -> RecordFile:
    if options.time_format is not None and not 2 <= len(options.time_format) <= 100:
        raise eesim.InputError('--time-format: Write it as for strptime: "%d.%m.%Y %H:%M".')
    return RecordFile(
        path=path,
        decimal=options.decimal,
        missing=[*MISSING, *options.missing],
        day_first=options.day_first,
        time_format=options.time_format,
        time_origin=options.time_origin,
        where={column: [value] for column, value in where.items()},
    )


def _read_bytes(path: Path) -> bytes:
    advice = "Keep fewer columns, or a shorter time, or take means over five minutes."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise eesim.InputError(
                f"{path}: It is over the limit of {MOST_BYTES / 1e6:g} MB. {advice}"
            )
        content = path.read_bytes()
    except OSError as error:
        raise eesim.InputError(f"{path}: It cannot be read: {error.strerror}.") from None
    rows = max(content.count(b"\n"), content.count(b"\r"))
    if content.startswith(b"PAR1"):
        with suppress(OSError, pa.ArrowException):  # reading it will say what is wrong
            rows = pq.read_metadata(io.BytesIO(content)).num_rows
    if rows > MOST_ROWS:
        raise eesim.InputError(f"{path}: It is over the limit of {MOST_ROWS:,} rows. {advice}")
    return content


def _refuse_several_runs(table: Table) -> None:
    keys = [table.find(key) for key in RUN_KEYS if key in (table.header or ())]
    varying = [column for column in keys if len({row[column] for row in table.rows}) > 1]
    if varying:
        flags = [f"--where {table.title(column)}={table.rows[0][column]}" for column in varying]
        raise table.error(f"It has several runs. Choose one, as with {' '.join(flags)}")


def _timed_rows(table: Table, stamped: list[int], columns: Columns) -> Table:
    timed = np.all([Cells(table, column).given() for column in stamped], axis=0)
    if (untimed := ~timed & Cells(table, columns.indoor).given()).any():
        problem = "It has a reading and no time. If it is a row of units, put them in the header."
        raise table.error(problem, None, int(untimed.argmax()))
    if timed.sum() < 2:
        raise table.error("It has fewer than two rows of readings.")
    return table.only(np.flatnonzero(timed).tolist())


def _sources(table: Table, columns: Columns) -> str:
    found: dict[str, list[int | None]] = {
        "indoors": [columns.indoor],
        "outdoors": [columns.outdoor],
        "the sun": [columns.sun],
        "the equipment": [*columns.stages.values()],
    }
    parts = [
        f"{list_columns(table, [each for each in chosen if each is not None])} for {what}"
        for what, chosen in found.items()
        if None not in chosen
    ]
    return f"The columns are {'; '.join(parts)}."


def _check_times(table: Table, times: Times, indoor_c: np.ndarray) -> None:
    skipped = np.isnat(times.times)
    if (wrong := skipped & np.isfinite(indoor_c)).any():
        raise table.error(
            "The clocks of --timezone skip this time, so the log is on another clock. "
            'Give that one, such as "UTC" or "-06:00".',
            None,
            int(wrong.argmax()),
        )
    known = times.times[~skipped]
    if known.min() == known.max():
        raise table.error("All its rows have the same time. See --time-column.")
    if known.max() - known.min() > np.timedelta64(366 * MOST_YEARS, "D"):
        first, last = (each.astype("datetime64[D]") for each in (known.min(), known.max()))
        raise table.error(f"It runs from {first} to {last}, and the limit is {MOST_YEARS} years.")


def _one_row_a_time(rows: pd.DataFrame, table: Table, notes: list[str]) -> pd.DataFrame:
    """In order. Where two readings of one time differ, neither is kept."""
    groups = rows.groupby(level=0)
    lowest = groups.min()
    differ = groups.max() > lowest
    conflicts = differ.any(axis="columns")
    if conflicts.mean() > _MOST_CONFLICTS:
        first, *_, last = np.flatnonzero(rows.index == conflicts.idxmax()).tolist()
        raise table.error(
            f"It has other readings for this time at {table.place(last)}, and likewise for "
            f"{conflicts.mean():.0%} of its times. If it covers several rooms, choose one with "
            "--where. If the time of day is in another column, see --time-column.",
            None,
            first,
        )
    if conflicts.any():
        notes.append(f"Times left out because their rows disagree: {conflicts.sum():,}.")
    lowest.loc[conflicts] = np.nan
    return lowest
