"""The price of electricity in a table."""

import re

import eesim
from eesim_plugins.records.columns import words
from eesim_plugins.records.options import RecordFile
from eesim_plugins.records.record import Quantity, Record, described

_WANTED = re.compile(r"price|preis|prix|tariff|lmp|\b(spp|rrp|rate|cost)\b|(/|per.?)[km]wh")
_OTHER = re.compile(r"name|type|zone|area|node|unit|currency|load|demand|volume|flag")
_CENTS = {"ct", "cent", "cents", "c", "p", "pence", "öre", "øre", "rp"}
_PER_KWH = {"kWh": 1, "MWh": 1000, "cents/kWh": 100}
_ENDS = {"end", "ending", "he", "hourending"}


def read_prices(
    content: bytes,
    form: RecordFile,
    unit: str | None,
    stamps: str | None,
    house: str | float | None,
) -> eesim.Series:
    record = Record(content, form, Quantity("price", _fits, tolerance=0.0))
    raw = record.numbers(_plain)
    unit = _unit(record, unit, described(raw, "").strip())
    if stamps is None and any(words(title) & _ENDS for title in record.time_titles):
        stamps = "end"
    if stamps is None and record.stamps.has_hour_24:
        raise record.table.error(
            'Its hours run to 24, so each time may close its period. Set stamps = "end" or "start".'
        )
    told = described(raw, unit if "/" in unit else f"per {unit}") + f", {(raw < 0).sum()} negative"
    told += ", each for the period that ends at its time" * (stamps == "end")
    return record.series(record.place(house, stamps == "end"), raw / _PER_KWH[unit], told)


def _plain(cell: str) -> str:
    """A spreadsheet's money, without its symbol, brackets and sure thousands separators."""
    cell = re.sub(r"^\((.*\d.*)\)$", r"-\1", re.sub(r"[$€£\s]", "", cell))
    if grouped := re.fullmatch(r"[+-]?\d{1,3}([.,])(?:\d{3}\1)*\d{3}(?!\1)[.,]\d+", cell):
        return cell.replace(grouped[1], "")
    return cell


def _fits(title: str) -> bool | None:
    text = title.lower()
    if _WANTED.search(text):
        return not text.endswith(("name", "type", "area", "unit"))
    return False if _OTHER.search(text) else None


def _unit(record: Record, given: str | None, told: str) -> str:
    title = record.title.lower()
    stated = "MWh" if "mwh" in title else "kWh" if "kwh" in title else None
    if stated == "kWh" and (words(title) & _CENTS or "¢" in title or "\\xa2" in title):
        stated = "cents/kWh"
    if stated and given not in (None, stated):
        raise record.table.error(f"Its unit is {stated}, but unit says {given}.", record.column)
    if unit := given or stated:
        return unit
    raise record.table.error(
        f'It gives no unit: {told}. Set unit = "kWh", "MWh" or "cents/kWh".', record.column
    )
