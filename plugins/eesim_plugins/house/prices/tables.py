"""The price of electricity in a table."""

import re

import eesim
from eesim_plugins.files.records.columns import STARTS, HeaderMatch, has_only_words, words
from eesim_plugins.files.records.options import RecordFile
from eesim_plugins.files.records.record import Quantity, TimedRows, describe_values
from eesim_plugins.files.tables.table import MISSING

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

_OTHER_KIND = re.compile(
    r"(?i)feed.?in|einspeis|outgoing|^(export|sell)$|(export|sell).(price|rate|tariff)"
)

_PRICE = re.compile(r"price|preis|prix|prijs|pris|precio|prezzo|tariff|lb?mp|\b(spp|rrp)\b")
_PER_ENERGY = re.compile(r"(/|per).?[km] ?wh")
_RATE_OR_COST = re.compile(r"\b(rate|cost)s?\b")
_MONEY_PER_ENERGY = re.compile(r"(?i)[^\s(\[_,/]*\s?/\s?[km]whr?")
_WORDS = """
    price prices preis prix prijs pris precio prezzo hinta tariff rate cost lmp lbmp spp rrp
    electricity electric elec power energy strom el elspot unit value
    import buy buying purchase retail paid consumer grid total inc incl vat
    spot market wholesale day ahead dayahead da dam real time rt rtm mid
    settlement point hourly dynamic agile tou average avg mean per in of
    k m wh whr kwh mwh c p ct cent cents pence euro euros dollar dollars
    eur usd gbp aud cad chf dkk nok sek nzd pln czk jpy
"""
_KNOWN_WORDS = set(_WORDS.split())
_OTHER_PRICE = re.compile(
    r"export|\bsell|\bsold|feed.?in|einspeis|inject|outgoing|\bgas\b|co2|carbon|congestion|\bloss"
    r"|(name|type|area|unit|currency|zone)$"
)


def read_prices(
    content: bytes,
    options: RecordFile,
    unit: str | None,
    stamps: str | None,
    house: str | float | None,
) -> eesim.Series:
    record = TimedRows(
        content, options, Quantity("price", _match_header, _OTHER_KIND, tolerance=0.0)
    )
    if options.missing == list(MISSING):
        _refuse_gap_marks(record)
    raw = record.numbers(_bare_number)
    unit = _unit(record, unit, describe_values(raw, "").strip(), options.scale is not None)
    said = [words(title) for title in record.time_titles]
    if record.stamps.closing or any(_ENDS.search(" ".join(w)) and not w & STARTS for w in said):
        if stamps == "start":
            raise record.table.error('Its times close their periods, but stamps says "start".')
        stamps = "end"
    if stamps is None and record.stamps.has_hour_24:
        raise record.table.error(
            'Its hours run to 24, so each time may close its period. Set stamps = "end" or "start".'
        )
    summary = (
        describe_values(raw, unit if "/" in unit else f"per {unit}")
        + f", {(raw < 0).sum()} negative"
    )
    if stamps == "end":
        summary += ", each for the period that ends at its time"
    return record.series(
        record.standard_times(house, stamps == "end"), raw / _PER_KWH[unit], summary
    )


def _bare_number(cell: str) -> str:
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


def _unit(record: TimedRows, given: str | None, summary: str, scaled: bool) -> str:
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
        if _CENTS.fullmatch(name):
            stated = "cents/kWh"
        elif _WHOLE.fullmatch(name):
            stated = "kWh"
    if stated and given not in (None, stated):
        raise record.table.error(f"Its unit is {stated}, but unit says {given}.", record.column)
    if unit := given or stated:
        return unit
    raise record.table.error(
        f'Its unit is not clear: {summary}. Set unit = "kWh", "MWh" or "cents/kWh".', record.column
    )


def _match_header(title: str) -> HeaderMatch:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title).lower()
    if _OTHER_PRICE.search(text):
        return HeaderMatch.NONE
    if _PRICE.search(text) or _PER_ENERGY.search(text):
        known = has_only_words(_MONEY_PER_ENERGY.sub("", title), _KNOWN_WORDS)
        return HeaderMatch.SURE if known else HeaderMatch.POSSIBLE
    return HeaderMatch.POSSIBLE if _RATE_OR_COST.search(text) else HeaderMatch.NONE
