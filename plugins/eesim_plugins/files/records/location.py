"""Where a file says that its readings were taken."""

import re

from eesim_plugins.files.records.headers import words
from eesim_plugins.files.records.layout import Sheet
from eesim_plugins.files.tables.table import NUMBER

_IN_TEXT = re.compile(
    r"(?i)\b(?:longitude|long?|lng)\b\s*(?P<note>\([^)]*\))?[\s:=]*"
    r"(?P<degrees>[+-]?\d+(?:[.,]\d+)?)\s*(?:°|\\xb0|deg)?\s*(?P<west>W(?:est)?\b)?"
)
_TITLES = ("longitude", "lon", "lng")


def longitude_of(sheet: Sheet) -> float | None:
    """In degrees east: from the lines above the table, or a column that never changes."""
    for row in sheet.preamble:
        if found := _IN_TEXT.search(" ".join(row)):
            degrees = _degrees(found["degrees"])
            west = found["west"] or words(found["note"] or "") & {"w", "west"}
            return -degrees if west and degrees else degrees
    if station := tmy3_station(sheet):
        return _degrees(station[5])
    if stated := sheet.stated(*_TITLES):
        return _degrees(stated)
    table = sheet.table
    for column in range(table.width):
        if words(table.title(column)) - {"x"} in [{title} for title in _TITLES]:
            cells = {row[column] for row in table.rows}
            return _degrees(cells.pop()) if len(cells) == 1 else None
    return None


def tmy3_station(sheet: Sheet) -> list[str] | None:
    """Its number, name, state, zone, latitude, longitude and height."""
    row = list(next(iter(sheet.preamble), ()))
    return row if len(row) >= 7 and re.fullmatch(r"\d{6}", row[0]) else None


def number_in(text: str | None) -> float | None:
    return float(text.replace(",", ".")) if text and NUMBER.fullmatch(text) else None


def _degrees(text: str) -> float | None:
    """Exactly 0 is what programs write when they do not know."""
    degrees = number_in(text)
    return round((degrees + 180) % 360 - 180, 6) if degrees and abs(degrees) <= 360 else None
