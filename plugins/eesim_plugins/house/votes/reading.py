"""From a file to `Votes`."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.files.advice import advice_as_flags
from eesim_plugins.files.records.layout import read_parquet
from eesim_plugins.files.tables.reading import Format, is_header, parse_table
from eesim_plugins.files.tables.table import MISSING, Table
from eesim_plugins.house.journals import is_journal, votes_in
from eesim_plugins.house.votes.cells import Cells
from eesim_plugins.house.votes.columns import Columns
from eesim_plugins.house.votes.measurements import read_humidity, read_indoors, read_outdoors
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.scales import OTHER, letters, read_replies
from eesim_plugins.house.votes.times import read_times
from eesim_plugins.house.votes.votes import Votes

MOST_BYTES = 300_000_000
MOST_ROWS = 5_000_000
_MOST_UNTIMED = 0.05
"""The share of the votes that is given up to keep the times of the rest."""

_PLACE_TITLE = re.compile(r"q?(location(place)?|place|areyou|indoors?(or)?outdoors?|inout)")
_WRITE_TIMES = "Write the times as 2024-03-01 14:30, or give --time-column none."
_ADVICE = {
    r'set decimal = "(.)"': r'give --decimal "\1"',
    r"Set day_first = .*": "Give --day-first or --month-first.",
    r"Set comments = .*": "Remove the line, or the # at its start.",
    r"(See time_column,|If so, give their form|If they count from some moment).*": _WRITE_TIMES,
}
"""The readers of tables and times word their advice for a scenario's keys."""


def read_votes(path: Path, options: VoteFile) -> Votes:
    """Raises `eesim.InputError` where the file is wrong or ambiguous, naming the flag to give."""
    notes: list[str] = []
    with advice_as_flags(_ADVICE):
        votes = _from_table(_read_table(path, options), options, notes)
    votes = _without_repeats(votes, notes)
    if other := int((votes.vote == OTHER).sum()):
        notes.append(f'{_rows(other)} left out for the answer "Something else".')
        votes = votes.take(votes.vote != OTHER)
    return replace(votes, notes=tuple(notes))


def _read_table(path: Path, options: VoteFile) -> Table:
    content = votes_in(path) if is_journal(path) else _read_bytes(path)
    missing = [*MISSING, *(options.missing or ())]
    form = Format(header=True, decimal=options.decimal, missing=missing)
    if content.startswith(b"PAR1"):
        table = read_parquet(content, str(path), form).table
    else:
        table = parse_table(content, str(path), form)
    header = table.header
    if not header or is_header([header, *table.rows[:200]], MISSING, ()) is False:
        raise table.error("It has no header. Add one, such as person,indoor_c,vote.")
    if header in table.rows:  # exports that were joined end to end
        table = table.only([i for i, row in enumerate(table.rows) if row != header])
    if not table.rows:
        raise table.error("It has a header, and no votes.")
    return table


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise eesim.InputError(
                f"{path}: It is over the limit of {MOST_BYTES / 1e6:g} MB. "
                "Keep only the rows with votes, and the columns that are needed."
            )
        content = path.read_bytes()
    except OSError as error:
        raise eesim.InputError(f"{path}: It cannot be read: {error.strerror}.") from None
    if _count_rows(content) > MOST_ROWS:
        raise eesim.InputError(
            f"{path}: It is over the limit of {MOST_ROWS:,} rows. Keep only the rows with votes, "
            "or a sample of the people."
        )
    return content


def _count_rows(content: bytes) -> int:
    if content.startswith(b"PAR1"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        with suppress(OSError, pa.ArrowException):  # reading it will say what is wrong
            return int(pq.read_metadata(io.BytesIO(content)).num_rows)
    return max(content.count(b"\n"), content.count(b"\r")) - 1


def _usable_rows(table: Table, columns: Columns, notes: list[str]) -> Table:
    """Also gives up the columns of times, if too many votes have none."""
    tests = {
        "having no vote": Cells(table, columns.vote).given(),
        "having no person": _person_cells(table, columns).given(),
        "being cast outdoors": ~_cast_outdoors(table),
        "having no indoor temperature": Cells(table, columns.indoor).given(),
    }
    kept = np.ones(len(table.rows), dtype=bool)
    losses = []

    def leave_out(passed: np.ndarray, reason: str) -> None:
        if (lost := kept & ~passed).any():
            first = table.place(int(lost.argmax()))
            losses.append(f"{_rows(int(lost.sum()))} left out for {reason}, first at {first}.")
        kept[lost] = False

    for reason, passed in tests.items():
        leave_out(passed, reason)
    if not kept.any():
        raise table.error(f"No vote can be used. {' '.join(losses)}")
    timed = np.ones(len(kept), dtype=bool)
    for column in columns.times:
        timed &= [text is not None for text in table.texts(column)]
    if (untimed := int((kept & ~timed).sum())) > _MOST_UNTIMED * kept.sum():
        columns.times = []
        notes.append(
            f"The time is missing from {untimed} of {kept.sum()} votes, so no times are used, and "
            "each person's votes are taken in the file's order."
        )
    else:
        leave_out(timed, "having no time")
    notes += losses
    return table if kept.all() else table.only(np.flatnonzero(kept).tolist())


def _person_cells(table: Table, columns: Columns) -> Cells:
    """A sensor's mark for a gap, such as 99, may be someone's id."""
    return Cells(replace(table, missing=MISSING), columns.person)


def _refuse_gaps_on_the_scale(table: Table, column: int, marks: list[str]) -> None:
    """A sensor's mark for a gap, such as 0 or -1, may be a vote."""
    if small := [float(mark) for mark in marks if re.fullmatch(r"[+-]?[0-3](\.0*)?", mark)]:
        cells = Cells(replace(table, missing=MISSING), column)
        cells.refuse(
            [table.number(text or "") in small for text in cells.texts],
            "could be a vote, and is given to --missing. Empty the cells that are gaps instead.",
        )


def _cast_outdoors(table: Table) -> np.ndarray:
    """The room's temperature is not what those people felt."""
    outdoors = np.zeros(len(table.rows), dtype=bool)
    for column in range(table.width):
        title = letters(table.title(column))
        if _PLACE_TITLE.fullmatch(title):
            # Cozie for Fitbit has 11 for indoors.
            pattern = r"outdoor.*|outside" + (r"|(9|10)(\.0)?" if title == "indooroutdoor" else "")
            cells = Cells(table, column)
            marked = [bool(re.fullmatch(pattern, text or "", re.I)) for text in cells.texts]
            outdoors |= np.array(marked)[cells.codes]
    return outdoors


def _from_table(table: Table, options: VoteFile, notes: list[str]) -> Votes:
    columns = Columns(table, options, notes)
    _refuse_gaps_on_the_scale(table, columns.vote, options.missing or [])
    table = _usable_rows(table, columns, notes)
    time = None
    time_utc = None
    if columns.times:
        time, time_utc = read_times(table, columns.times, options, notes)
    vote = read_replies(Cells(table, columns.vote), options, notes)
    indoor_c, unit = read_indoors(Cells(table, columns.indoor), options.unit, notes)
    outdoor_c = np.full(len(vote), np.nan)
    if columns.outdoor is not None:
        outdoor_c = read_outdoors(Cells(table, columns.outdoor), unit, notes)
    humidity_pct = np.full(len(vote), np.nan)
    if columns.humidity is not None:
        humidity_pct = read_humidity(Cells(table, columns.humidity), notes)
    person = _read_ids(_person_cells(table, columns), notes)
    return Votes(person, vote, indoor_c, outdoor_c, humidity_pct, time, time_utc)


def _read_ids(cells: Cells, notes: list[str]) -> np.ndarray:
    ids = [text or "" for text in cells.texts]
    seen: dict[str, str] = {}
    for each in ids:
        if (alike := seen.setdefault(each.casefold(), each)) != each:
            notes.append(f"Ids that differ in case, as '{alike}' and '{each}' do, are two people.")
            break
    return np.asarray(np.array(ids, dtype=object)[cells.codes])


def _without_repeats(votes: Votes, notes: list[str]) -> Votes:
    """Only times to the second show that two like rows are one vote."""
    if votes.time is None or len(np.unique(votes.time - votes.time.astype("datetime64[D]"))) == 1:
        return votes
    instants = votes.time if votes.time_utc is None else votes.time_utc
    keys = (pd.factorize(votes.person)[0], instants.view(np.int64), votes.vote, votes.indoor_c)
    order = np.lexsort(keys)
    repeated = np.zeros(len(votes), dtype=bool)
    repeated[order[1:]] = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    if not repeated.any():
        return votes
    count = _rows(int(repeated.sum()))
    same = "the same person, time, temperature and vote as an earlier row"
    if (instants == instants.astype("datetime64[m]")).all():
        notes.append(f"{count} kept despite {same}. Remove any that are copies.")
        return votes
    notes.append(f"{count} left out for having {same}.")
    return votes.take(~repeated)


def _rows(count: int) -> str:
    return "1 row is" if count == 1 else f"{count:,} rows are"
