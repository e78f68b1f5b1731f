"""Finding the table in a file of readings, and what the lines above it say."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

import eesim
from eesim_plugins.files.records.columns import words
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.stamps import STAMP
from eesim_plugins.files.tables.reading import (
    Format,
    Rows,
    frame_table,
    refuse_open_quotes,
    split_text,
)
from eesim_plugins.files.tables.table import NUMBER, Table

_UNIT = re.compile(r"(?i)[\[(]?(°|\\xb0|deg\s?)?[CFK][\])]?|.{0,8}[kM]Wh[\])]?")

_LONGITUDE_TITLES = ("longitude", "long", "lon", "lng")
_LATITUDE_TITLES = ("latitude", "lat")


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    preamble: Sequence[Sequence[str]] = ()
    """The rows above the header."""
    zone: str | None = None
    """Of a Parquet file's times."""

    def stated(self, *names: str) -> str | None:
        """What the preamble gives under one of some names, or beside it."""
        for line, row in enumerate(self.preamble):
            for position, cell in enumerate(row):
                if cell.casefold().strip("#: ") in names:
                    if position == 0 and sum(map(bool, row)) == 2:
                        return row[1]
                    # Rows for several places may disagree, and then nothing is settled.
                    below = {
                        each[position] for each in self.preamble[line + 1 :] if each[position:]
                    }
                    return below.pop() if len(below) == 1 else None
        return None

    def legend(self, title: str) -> str:
        """The lines of the preamble that begin with a column's header, and so explain it."""
        start = re.compile(rf"[#\s]*{re.escape(title)}[\s:=]+(.*)")
        lines = (start.fullmatch(" ".join(row)) for row in self.preamble)
        return " ".join(line[1] for line in lines if line)


def read_sheet(content: bytes, options: RecordFile) -> Sheet:
    """The rows that pass `where`."""
    origin = str(options.path)
    sheet = (read_parquet if content.startswith(b"PAR1") else _text)(content, origin, options)
    table = sheet.table
    for name, values in options.where.items():
        column = table.find(name)
        wanted = {_normalized(each) if isinstance(each, str) else each for each in values}
        cells = {row[column] for row in table.rows}
        fitting = {cell for cell in cells if {_normalized(cell), table.number(cell)} & wanted}
        if not fitting:
            hint = eesim.suggest(str(next(iter(values), "")), sorted(cells)[:30])
            raise table.error(f"No row has {' or '.join(map(repr, values))}. {hint}", column)
        table = table.only([i for i, row in enumerate(table.rows) if row[column] in fitting])
    if len(table.rows) < 2:
        raise table.error("It has fewer than two rows of readings.")
    return replace(sheet, table=table)


def _normalized(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip(" .")


def read_parquet(content: bytes, origin: str, options: Format) -> Sheet:
    import pyarrow as pa

    try:
        frame = pd.read_parquet(io.BytesIO(content))
    except (OSError, pa.ArrowException) as error:
        raise eesim.InputError(f"{origin}: It cannot be read as Parquet: {error}") from None
    if isinstance(frame.index, pd.DatetimeIndex | pd.MultiIndex) or frame.index.name:
        frame = frame.reset_index(allow_duplicates=True)
    zones = {str(kind.tz) for kind in frame.dtypes if isinstance(kind, pd.DatetimeTZDtype)}
    named = zones.pop() if len(zones) == 1 else ""
    return Sheet(frame_table(frame, origin, options), zone=named if "/" in named else None)


def _text(content: bytes, origin: str, options: RecordFile) -> Sheet:
    rows, separator = split_text(content, origin, options)
    if options.comments:
        rows = [(line, row) for line, row in rows if not row[0].startswith("#")]
    shapes = [_shape(row) for _, row in rows]
    usual = Counter(filter(None, shapes)).most_common(1)
    if not usual:
        raise eesim.InputError(f"{origin}: It has no rows with times or numbers.")
    fits = [shape == usual[0][0] for shape in shapes]
    first = next((i for i in range(len(rows) - 1) if fits[i] and fits[i + 1]), fits.index(True))
    last = len(rows)
    while not fits[last - 1] and not any(map(STAMP.fullmatch, rows[last - 1][1])):
        last -= 1  # a footer

    above = [i for i in range(first) if not shapes[i] and _could_be_header(rows[i][1])]
    top = above[-1] if above else None
    if top is None and options.header:
        top = max(first - 1, 0)
    if top is None or options.header is False:
        begin = first if options.header is False else next(i for i in range(first + 1) if shapes[i])
        header = None
        preamble = rows[:begin]
        data = rows[begin:last]
    else:
        header = rows[top][1]
        preamble = rows[:top]
        data = rows[top + 1 : last]
        units = any(map(_UNIT.fullmatch, header)) or not header[0]
        if top - 1 in above and units and len(rows[top - 1][1]) == len(header):  # under the names
            names = preamble.pop()[1]
            header = [f"{a} ({b})" if b else a for a, b in zip(names, header, strict=False)]
            header += names[len(header) :]
    data = [
        (line, row)
        for line, row in data
        if row != header and not (options.comments is None and re.match(r"#(?!N/A)", row[0]))
    ]
    for line, row in data:
        if header and row[0] and row[0] == header[0] and not _shape(row):
            raise eesim.InputError(f"{origin}, line {line}: A second table begins. Keep only one.")
    refuse_open_quotes(rows, separator, len(rows[first][1]), origin)
    cells = _rectangle(data, header, origin)
    table = Table(
        origin,
        header=header and (header + [""] * len(cells[0]))[: len(cells[0])] if cells else header,
        rows=cells,
        places=[line for line, _ in data],
        missing=options.missing,
        decimal=options.decimal,
        semicolons=separator == ";",
    )
    return Sheet(table, [row for _, row in preamble])


def _could_be_header(row: list[str]) -> bool:
    worded = [any(map(str.isalpha, cell)) for cell in row]
    return sum(worded) > 1 or (any(worded) and not row[0])


def _shape(row: list[str]) -> tuple[int, bool] | None:
    """Where a row has its date, and whether it begins with a number. None if it is all words."""
    dated = next((i for i, cell in enumerate(row[:12]) if STAMP.fullmatch(cell)), -1)
    if dated < 0 and not any(map(NUMBER.fullmatch, row)):
        return None
    return dated, dated < 0 and bool(NUMBER.fullmatch(row[0]))


def _rectangle(rows: Rows, header: list[str] | None, origin: str) -> list[list[str]]:
    """Some programs leave the empty cells off the ends of rows. A lone short row is damaged."""
    widths = Counter(len(row) for _, row in rows)
    width = len(header) if header else max(widths, key=widths.__getitem__, default=0)
    named = max(i for i, cell in enumerate(header, 1) if cell) if header else width
    short = [line for line, row in rows if len(row) < named]
    for line, row in rows:
        if any(row[named:]) or short == [line]:
            raise eesim.InputError(
                f"{origin}, line {line}: It has {len(row)} cells, and the table {named} columns."
            )
    return [(row + [""] * named)[:named] for _, row in rows]


def longitude_of(sheet: Sheet) -> float | None:
    """In degrees east."""
    degrees = _coordinate(sheet, _LONGITUDE_TITLES, "west", "x", 5)
    return round((degrees + 180) % 360 - 180, 6) if degrees and abs(degrees) <= 360 else None


def latitude_of(sheet: Sheet) -> float | None:
    """In degrees north."""
    degrees = _coordinate(sheet, _LATITUDE_TITLES, "south", "y", 4)
    return degrees if degrees and abs(degrees) <= 90 else None


def _coordinate(
    sheet: Sheet, titles: Sequence[str], negative: str, axis: str, in_tmy3: int
) -> float | None:
    """From the lines above the table, or a column that never changes.

    Exactly 0 is what programs write when they do not know.
    """
    in_text = re.compile(
        rf"(?i)\b(?:{'|'.join(titles)})\b\s*(?P<note>\([^)]*\))?[\s:=]*"
        r"(?P<degrees>[+-]?\d+(?:[.,]\d+)?)\s*(?:°|\\xb0|deg)?\s*"
        rf"(?P<negative>(?:{negative[0]}|{negative})\b)?"
    )
    for row in sheet.preamble:
        if found := in_text.search(" ".join(row)):
            degrees = number_in(found["degrees"])
            turned = found["negative"] or words(found["note"] or "") & {negative[0], negative}
            return -degrees if turned and degrees else degrees
    if station := tmy3_station(sheet):
        return number_in(station[in_tmy3])
    titles = [title for title in titles if title != "long"]  # as a header, it may mean anything
    if stated := sheet.stated(*titles):
        return number_in(stated)
    table = sheet.table
    for column in range(table.width):
        if words(table.title(column)) - {axis} in [{title} for title in titles]:
            cells = {row[column] for row in table.rows}
            return number_in(cells.pop()) if len(cells) == 1 else None
    return None


def tmy3_station(sheet: Sheet) -> list[str] | None:
    """Its number, name, state, zone, latitude, longitude and height."""
    row = list(next(iter(sheet.preamble), ()))
    return row if len(row) >= 7 and re.fullmatch(r"\d{6}", row[0]) else None


def number_in(text: str | None) -> float | None:
    return float(text.replace(",", ".")) if text and NUMBER.fullmatch(text) else None
