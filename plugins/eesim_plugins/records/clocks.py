"""Working out which clock a file's times are on, and putting them on a steady one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.records.columns import words
from eesim_plugins.records.layout import Sheet
from eesim_plugins.records.stamps import Stamps
from eesim_plugins.tables.table import NUMBER, Table

HOUR = np.timedelta64(3_600_000, "ms")

_ZONE_WORD = re.compile(
    r"\b((?i:UTC|GMT|(?:Eastern|Central|Mountain|Pacific) Time)|[CEW]ES?T|MES?Z|[ECMP][SDP]T|"
    r"SETTLEMENTDATE|(?:Europe|America|Asia|Australia)/\w+)\b"
)
_ZONE_TITLES = ({"time", "zone"}, {"timezone"}, {"tz"})
_STANDARD = re.compile(r"\bLST\b|(?i:local standard time)|HourlyDryBulbTemperature")
"""The last is a column of NOAA's local climatological data, which are in standard time."""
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
    stamps: Stamps,
    sheet: Sheet,
    titles: str,
    readings: Sequence[str],
    given: str | float | None,
    house: str | float | None,
) -> Placed:
    """`titles` are the time's headers, and `given` the file's option.

    The house's zone serves if nothing else says.
    """
    table, times = sheet.table, stamps.times
    zone = None if given is None else eesim.Zone.named(given)
    local_h = _number(sheet.stated("local time zone"))
    stated_h = _offset_above(sheet)
    if stamps.offsets is not None:
        # Offsets that change give no rule for other years, so the least stands for them all.
        least_h = float(stamps.offsets.min() / HOUR) if stated_h is None else stated_h
        zone = zone or eesim.Zone.named(sheet.zone or least_h)
        return _from_utc(times - stamps.offsets, zone, "times carry their offsets")
    if (titled_h := _offset_in(titles)) is not None or stated_h is not None:
        own = None if local_h is None else eesim.Zone.named(local_h)
        offset_h = titled_h if titled_h is not None else stated_h or 0.0
        return at_offset(times, offset_h, zone, table.origin, own)

    above = " ".join(cell for row in sheet.preamble for cell in row)
    standard = bool(_STANDARD.search(" ".join([titles, above, *(table.header or ())])))
    if zone is None:
        if named := stamps.abbreviation or _zone_word(titles, above, table):
            raise table.error(f"It mentions {named}, which may be its times' zone. {_ASK}")
        if (sign := _sign_of_daylight_saving(times)) and not _has_summer(house, times[0]):
            raise table.error(f"{sign}, as a clock with daylight saving does. {_ASK}")
        if house is None:
            note = "times have no zone, and are taken as the house's"
            return Placed(times, None, None, note, not standard)
    assumed, zone = zone is None, zone or eesim.Zone.named(house or 0)
    if standard:
        note = f"times are standard time in {zone.name}, as it says"
        return Placed(times, zone.offsets_h(times[0])[0], zone, note)
    return _on_clock(times, readings, zone, assumed)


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


def _on_clock(
    times: np.ndarray, readings: Sequence[str], zone: eesim.Zone, assumed: bool
) -> Placed:
    """In autumn, the second row with a time is the second time that the clock shows it."""
    first, last = zone.instants(times)
    newest_first = (times[1:] < times[:-1]).sum() > (times[1:] > times[:-1]).sum()
    later = np.zeros(len(times), bool)
    for moment in np.unique(times[first < last]):
        rows = np.flatnonzero(times == moment)[:: -1 if newest_first else 1]
        other = np.array([readings[row] != readings[rows[0]] for row in rows.tolist()])
        later[rows] = other if other.any() else np.arange(len(rows)) % 2
    how = "taken to be on the house's clock" if assumed else f"on the clock of {zone.name}"
    return _from_utc(np.where(later, last, first), zone, f"times are {how}", assumed)


def _from_utc(utc: np.ndarray, zone: eesim.Zone, note: str, assumed: bool = False) -> Placed:
    offset_h = zone.offsets_h(np.sort(utc)[0])[0]
    return Placed(utc + offset_h * HOUR, offset_h, zone, note, assumed)


def _offset_in(titles: str) -> float | None:
    found = re.search(r"(?i)(?:UTC|GMT)\s?([+-]\d\d?(:\d\d)?)?", titles)
    return found and float(eesim.Zone.named(found[1] or 0).offsets[0] / HOUR)


def _offset_above(sheet: Sheet) -> float | None:
    """As Open-Meteo, NSRDB and TMY3 files give it."""
    if (seconds := _number(sheet.stated("utc_offset_seconds"))) is not None:
        return seconds / 3600
    station = next(iter(sheet.preamble), ())
    tmy3 = station[3] if len(station) >= 7 and re.fullmatch(r"\d{6}", station[0]) else None
    return _number(sheet.stated("time zone") or tmy3)


def _number(text: str | None) -> float | None:
    return float(text.replace(",", ".")) if text and NUMBER.fullmatch(text) else None


def _zone_word(titles: str, above: str, table: Table) -> str | None:
    """In the time's headers, above the table, or in a column of zones."""
    own = (i for i in range(table.width) if words(table.title(i)) in _ZONE_TITLES)
    text = " ".join([titles.upper(), above, *(table.rows[0][i] for i in own)]).replace("_", " ")
    return next(iter(_ZONE_WORD.findall(text)), None)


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
