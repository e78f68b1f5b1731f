"""The price of electricity in a table."""

import re

import eesim
from eesim_plugins.files.records.columns import STARTS
from eesim_plugins.files.records.headers import words
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.record import Quantity, TimedRows, described
from eesim_plugins.files.tables.table import MISSING
from eesim_plugins.house.prices.headers import OTHER_KIND, evidence

_MONEY = re.compile(r"(?i)([^\s(\[_,/]*)[\s_]*(?:/|per)?[\s_(\[]*kwh")
_WHOLE = re.compile(
    r"(?i)|.*(price|rate|cost|[$€£]|\\x80|\\xa3)|euros?|dollars?|kr|fr|(?-i:[A-Z]{3})|eur|usd|gbp"
)
_CENTS = re.compile(
    r"(?i).*(cts?|cents?|centimes|¢|\\xa2)|snt|(ö|ø|o|\\xf6|\\xf8)re|[cp]|pence|rp\.?|rappen|gr"
    r"|(?-i:GBp|USc)"
)
_PART_PER_MWH = re.compile(
    r"\b((?i:cents?|ct|pence|[cp])|k(?:[A-Z]{3}|[€$£]))\s?(?:/|per)\s?(?i:mwh)"
)
_PER_KWH = {"kWh": 1, "MWh": 1000, "cents/kWh": 100}
_GAP_MARK = re.compile(r"-9{3,}([.,](0+|9+))?")
_ENDS = re.compile(r"\b(end|ende|ending|he|bis|to)\b|intervalend|hourending|settlementdate")


def read_prices(
    content: bytes,
    form: RecordFile,
    unit: str | None,
    stamps: str | None,
    house: str | float | None,
) -> eesim.Series:
    record = TimedRows(content, form, Quantity("price", evidence, OTHER_KIND, tolerance=0.0))
    if form.missing == list(MISSING):
        _refuse_gap_marks(record)
    raw = record.numbers(_plain)
    unit = _unit(record, unit, described(raw, "").strip(), form.scale is not None)
    said = [words(title) for title in record.time_titles]
    if record.stamps.closing or any(_ENDS.search(" ".join(w)) and not w & STARTS for w in said):
        if stamps == "start":
            raise record.table.error('Its times close their periods, but stamps says "start".')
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
    cell = re.sub(r"^\((.*\d.*)\)$", r"-\1", re.sub(r"[$€£\s]|\\x80|\\xa3|\\xa0", "", cell))
    if grouped := re.fullmatch(r"[+-]?\d{1,3}([.,])(?:\d{3}\1)*\d{3}(?!\1)[.,]\d+", cell):
        return cell.replace(grouped[1], "")
    return cell


def _refuse_gap_marks(record: TimedRows) -> None:
    for row, cell in enumerate(record.table.texts(record.column)):
        if cell and _GAP_MARK.fullmatch(cell):
            raise record.table.error(
                f'{cell} may mark a gap. If so, set missing = ["{cell}"]. '
                "If it is a price, set missing = [].",
                record.column,
                row,
            )


def _unit(record: TimedRows, given: str | None, told: str, scaled: bool) -> str:
    said = record.title if re.search("(?i)[km]wh", record.title) else record.unit_label()
    stated = "MWh" if "mwh" in said.lower() else None
    if stated and not scaled and (part := _PART_PER_MWH.search(said)):
        raise record.table.error(
            f"Its money is {part[1]}. Set scale to what that is in whole money, such as 0.01.",
            record.column,
        )
    if not stated and (money := _MONEY.search(said)):
        # Money of an unknown name may be a hundredth, so it settles nothing.
        name = re.sub("(?i)per$", "", money[1])
        stated = (
            "cents/kWh" if _CENTS.fullmatch(name) else "kWh" if _WHOLE.fullmatch(name) else None
        )
    if stated and given not in (None, stated):
        raise record.table.error(f"Its unit is {stated}, but unit says {given}.", record.column)
    if unit := given or stated:
        return unit
    raise record.table.error(
        f'Its unit is not clear: {told}. Set unit = "kWh", "MWh" or "cents/kWh".', record.column
    )
