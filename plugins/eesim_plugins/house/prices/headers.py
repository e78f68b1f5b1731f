"""Which headers name the price that a house pays for electricity."""

import re

from eesim_plugins.files.records.headers import Evidence, made_of

OTHER_KIND = re.compile(
    r"(?i)feed.?in|einspeis|outgoing|^(export|sell)$|(export|sell).(price|rate|tariff)"
)

_PRICE = re.compile(r"price|preis|prix|prijs|pris|precio|prezzo|tariff|lb?mp|\b(spp|rrp)\b")
_PER_ENERGY = re.compile(r"(/|per).?[km] ?wh")
_PERHAPS = re.compile(r"\b(rate|cost)s?\b")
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
_HARMLESS = set(_WORDS.split())
_OTHER = re.compile(
    r"export|\bsell|\bsold|feed.?in|einspeis|inject|outgoing|\bgas\b|co2|carbon|congestion|\bloss"
    r"|(name|type|area|unit|currency|zone)$"
)


def evidence(title: str) -> Evidence:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title).lower()
    if _OTHER.search(text):
        return Evidence.NONE
    if _PRICE.search(text) or _PER_ENERGY.search(text):
        known = made_of(_MONEY_PER_ENERGY.sub("", title), _HARMLESS)
        return Evidence.SURE if known else Evidence.POSSIBLE
    return Evidence.POSSIBLE if _PERHAPS.search(text) else Evidence.NONE
