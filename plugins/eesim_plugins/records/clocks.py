"""Working out which clock a file's times are on, and putting them on a steady one."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.records.columns import words
from eesim_plugins.records.layout import Sheet
from eesim_plugins.records.stamps import Stamps
from eesim_plugins.tables.table import NUMBER

HOUR = np.timedelta64(3_600_000, "ms")

_ASK = 'Set timezone beside path, to a name such as "America/Chicago", "UTC" or "-06:00".'


@dataclass(frozen=True, eq=False)
class Placed:
    times: np.ndarray
    """On a clock with no daylight saving. NaT for one that the zone's clock skips."""
    utc_offset_h: float | None
    zone: eesim.Zone | None
    note: str
    assumed: bool = False
    """Nothing said what the file's clock is."""


def place(
    stamps: Stamps, sheet: Sheet, column: int, given: str | float | None, house: str | float | None
) -> Placed:
    """`given` is the file's option. The house's zone serves if nothing else says."""
    table, times = sheet.table, stamps.times
    zone = None if given is None else eesim.Zone.named(given)
    if stamps.offsets is not None:
        # Offsets that change give no rule for other years, so the least stands for them all.
        least_h = float(stamps.offsets.min() / HOUR)
        zone = zone or eesim.Zone.named(sheet.zone or least_h)
        return _from_utc(times - stamps.offsets, zone, "times carry their offsets")
    if (stated_h := _stated_offset(sheet, column)) is not None:
        local = sheet.stated("local time zone") or ""
        own = eesim.Zone.named(float(local)) if NUMBER.fullmatch(local) else None
        return at_offset(times, stated_h, zone, table.origin, own)
    if zone is None:
        mentions = " ".join([table.title(column), *(c for row in sheet.preamble for c in row)])
        if named := stamps.abbreviation or _zone_word(mentions):
            raise table.error(f"It mentions {named}, which may be its times' zone. {_ASK}")
        if (sign := _sign_of_daylight_saving(times)) and not _has_summer(house, times[0]):
            raise table.error(f"{sign}, as a clock with daylight saving does. {_ASK}")
        if house is None:
            return Placed(
                times, None, None, "times have no zone, and are taken as the house's", True
            )
    return _on_clock(times, zone or eesim.Zone.named(house or 0), zone is None)


def at_offset(
    times: np.ndarray,
    stated_h: float,
    given: eesim.Zone | None,
    origin: str,
    local: eesim.Zone | None = None,
) -> Placed:
    """For a file that says how far from UTC its times are."""
    stated = eesim.Zone.named(stated_h)
    if given is not None and stated_h not in given.offsets_h(times[0]):
        raise eesim.InputError(
            f"{origin}: It says that its times are {stated.name}, and timezone that they are "
            f"{given.name}. For the house's own clock, set world.timezone instead."
        )
    return Placed(times, stated_h, given or local or stated, f"times are {stated.name}, as it says")


def _on_clock(times: np.ndarray, zone: eesim.Zone, assumed: bool) -> Placed:
    """In autumn, the second row with a time is the second time that the clock shows it."""
    first, last = zone.instants(times)
    newest_first = (times[1:] < times[:-1]).sum() > (times[1:] > times[:-1]).sum()
    rows = pd.Series(times).groupby(times)
    later = 2 * rows.cumcount(ascending=not newest_first) >= rows.transform("size")
    how = "taken to be on the house's clock" if assumed else f"on the clock of {zone.name}"
    return _from_utc(np.where(later, last, first), zone, f"times are {how}", assumed)


def _from_utc(utc: np.ndarray, zone: eesim.Zone, note: str, assumed: bool = False) -> Placed:
    offset_h = zone.offsets_h(np.sort(utc)[0])[0]
    return Placed(utc + offset_h * HOUR, offset_h, zone, note, assumed)


def _stated_offset(sheet: Sheet, column: int) -> float | None:
    """In the time's header, or as NSRDB, Open-Meteo and TMY3 files give it above the header."""
    title = sheet.table.title(column)
    if offset := re.search(r"(?:UTC|GMT)\s?([+-]\d\d?(:\d\d)?)", title, re.IGNORECASE):
        return float(eesim.Zone.named(offset[1]).offsets[0] / HOUR)
    if words(title) & {"utc", "gmt"}:
        return 0.0
    station = next(iter(sheet.preamble), ())
    tmy3 = station[3] if len(station) >= 7 and re.fullmatch(r"\d{6}", station[0]) else None
    for text, per_hour in (
        (sheet.stated("utc_offset_seconds"), 3600),
        (sheet.stated("time zone"), 1),
        (tmy3, 1),
    ):
        if text and NUMBER.fullmatch(text):
            return float(text.replace(",", ".")) / per_hour
    return None


def _zone_word(text: str) -> str | None:
    pattern = r"\b(UTC|GMT|[CEW]ES?T|MES?Z|[ECMP][SDP]T|(?:Europe|America|Asia|Australia)/\w+)\b"
    return next(iter(re.findall(pattern, text)), None)


def _has_summer(house: str | float | None, near: np.datetime64) -> bool:
    return house is not None and len(eesim.Zone.named(house).offsets_h(near)) > 1


def _sign_of_daylight_saving(times: np.ndarray) -> str | None:
    """Exactly one hour skipped or repeated, early on a Sunday in spring or autumn."""
    distinct, counts = np.unique(times, return_counts=True)
    waits = np.diff(distinct)
    if len(waits) < 2 or (pace := np.median(waits)) > HOUR:
        return None
    signs = {
        "It skips the hour from": distinct[:-1][waits == pace + HOUR] + pace,
        "It repeats": distinct[counts == 2 * np.median(counts)],
    }
    for verb, moments in signs.items():
        found = pd.DatetimeIndex(moments)
        night = (found.day_of_week == 6) & (found.hour < 4) & found.month.isin([3, 4, 9, 10, 11])
        if night.any() and 2 * night.sum() >= min(len(found), 10):
            return f"{verb} {found[night][0]:%H:%M on %Y-%m-%d}"
    return None
