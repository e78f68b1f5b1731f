"""Working out which clock a file's times are on, and converting them to its standard time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.files.records.daylight_saving import (
    HOUR,
    instants,
    sign_of_daylight_saving,
    zone_columns,
)
from eesim_plugins.files.records.layout import Sheet, longitude_of, number_in, tmy3_station
from eesim_plugins.files.records.stamps import Stamps
from eesim_plugins.files.solar_time import solar_offset_h
from eesim_plugins.files.tables.table import Table

_ZONE_WORD = re.compile(
    r"\b((?i:UTC|GMT|zulu|(?:Eastern|Central|Mountain|Pacific|Universal)(?: \w+)? Time|time ?zone)"
    r"|(?:(?<=\()|(?<=\d )|(?<=in ))UT"  # after a town's name, it is Utah
    r"|[CEW]ES?T|MES?Z|(?:[ECMPH]|AK|A[ECW]|NZ)[SDP]T|[ABIJKL]ST|(?:SG|HK)T|MSK"
    r"|(?:Europe|America|Asia|Australia|Africa|Pacific|Atlantic|US|Etc)/\w+"
    r"|SETTLEMENTDATE|MESS DATUM|VALID TIME)\b"
)
"""The last three are the time's headers at AEMO, DWD and ERA5, none of which keeps local time."""
_OFFSET = re.compile(r"(?i)(?<!Etc/)(?:UTC|GMT)\s?(?:([+-])\s?(\d\d?(?::?\d\d|\.\d+)?))?")
_STANDARD = re.compile(r"(?i:local standard time)|HourlyDryBulbTemperature")
"""The last is a column of NOAA's local climatological data, which are in standard time."""
_STANDARD_NAME = re.compile(r"(?:[ECMP]|AK|A[ECW]|NZ)ST")
_SOLAR = re.compile(r"(?i:solar.?time)|(?:-BEGIN HEADER-|\bPOWER\b).*\bLST\b")
"""NASA's POWER means local solar time by LST, where others mean local standard time."""
_SET_TIMEZONE = 'Set timezone beside path, to a name such as "America/Chicago", "UTC" or "-06:00".'


@dataclass(frozen=True, eq=False)
class StandardTimes:
    times: np.ndarray
    """On a clock with no daylight saving. NaT for one that the zone's clock skips."""
    utc_offset_h: float | None
    zone: eesim.Zone | None
    note: str


def to_standard_time(
    stamps: Stamps,
    sheet: Sheet,
    titles: str,
    readings: Sequence[str],
    given: str | float | None,
    house: str | float | None,
) -> StandardTimes:
    """`titles` are the time's headers, and `given` the file's option.

    The house's zone serves if nothing else says.
    """
    table = sheet.table
    zone = None if given is None else eesim.Zone.named(given)
    if stated := _as_stated(stamps, sheet, titles, zone):
        return stated
    above = " ".join(cell for row in sheet.preamble for cell in row)
    if _SOLAR.search(f"{above} {titles}"):
        return _from_solar_time(stamps.times, sheet, zone)
    text = " ".join([titles, above, *(table.header or ())])
    standard = bool(_STANDARD.search(text) or re.search(r"\bLST\b", titles))
    if zone is None:
        if named := _zone_word(stamps, titles, above, table, standard):
            raise table.error(f"It mentions {named}, which may be its times' zone. {_SET_TIMEZONE}")
        if not _has_daylight_saving(house, stamps.times[0]):
            _refuse_daylight_saving(stamps, table)
        if house is None:
            note = "times have no zone, and are taken as the house's"
            return StandardTimes(stamps.times, None, None, note)
    clock = zone or eesim.Zone.named(house or 0)
    steady = not sign_of_daylight_saving(stamps, table)
    labelled = steady and all(map(_STANDARD_NAME.fullmatch, stamps.abbreviations or [""]))
    if standard or labelled or re.search(r"\bLST\b", above):
        note = f"times are standard time in {clock.name}, as it says"
        return StandardTimes(stamps.times, clock.offsets_h(stamps.times[0])[0], clock, note)
    if stamps.yearless and steady:
        note = f"times have no year, so they are taken as standard time in {clock.name}"
        return StandardTimes(stamps.times, clock.offsets_h(stamps.times[0])[0], clock, note)
    how = f"on the clock of {zone.name}" if zone else "taken to be on the house's clock"
    if stamps.origin is None:
        return _from_utc(instants(stamps, table, readings, clock), clock, f"times are {how}")
    start = clock.instants(np.array([stamps.origin]))[0][0]
    if np.isnat(start):
        raise table.error(f"Clocks in {clock.name} skip time_origin. Give it an offset from UTC.")
    return _from_utc(start + (stamps.times - stamps.origin), clock, f"time_origin is {how}")


def at_offset(
    times: np.ndarray,
    stated_h: float,
    given: eesim.Zone | None,
    origin: str,
    local: eesim.Zone | None = None,
) -> StandardTimes:
    """For a file that says how far from UTC its times are."""
    stated = eesim.Zone.named(stated_h)
    if given is not None and stated_h not in given.offsets_h(times[0]):
        raise eesim.InputError(
            f"{origin}: It says that its times are {stated.name}, and timezone that they are "
            f"{given.name}. For the house's own clock, set world.timezone instead."
        )
    return StandardTimes(
        times, stated_h, given or local or stated, f"times are {stated.name}, as it says"
    )


def _as_stated(
    stamps: Stamps, sheet: Sheet, titles: str, zone: eesim.Zone | None
) -> StandardTimes | None:
    """By an offset from UTC in the cells, in the time's header or above the table."""
    table = sheet.table
    stated_h = _offset_above(sheet)
    if stamps.offsets is not None:
        # Offsets that change give no rule for other years, so the least stands for them all.
        least_h = float(stamps.offsets.min() / HOUR) if stated_h is None else stated_h
        zone = zone or eesim.Zone.named(sheet.zone or least_h)
        return _from_utc(stamps.times - stamps.offsets, zone, "times carry their offsets")
    titled_h = _offset_in(titles)
    offset_h = stated_h if titled_h is None else titled_h
    if offset_h is None:
        return None
    if offset_h and sign_of_daylight_saving(stamps, table):
        # Some files give the zone's standard offset, and follow its summer time all the same.
        if zone is None:
            _refuse_daylight_saving(stamps, table)
        elif len(offsets_h := zone.offsets_h(stamps.times[0])) > 1 and offset_h in offsets_h:
            return None
    local_h = number_in(sheet.stated("local time zone"))
    local = None if local_h is None else eesim.Zone.named(local_h)
    return at_offset(stamps.times, offset_h, zone, table.origin, local)


def _from_solar_time(times: np.ndarray, sheet: Sheet, given: eesim.Zone | None) -> StandardTimes:
    """It has no zone, because solar time says nothing of the clock that people keep there."""
    longitude = longitude_of(sheet)
    sun_h = None if longitude is None else solar_offset_h(longitude)
    if given is None and sun_h is not None:
        offset_h = float(round(sun_h))
    elif given is None or len(given.changes):
        advice = (
            "Set timezone beside path to their offset from UTC, an hour for each 15 degrees east"
        )
        advice = advice if sun_h is None else "Remove timezone"
        raise sheet.table.error(
            f"Its times are solar time. {advice}. For the house's own clock, set world.timezone."
        )
    else:
        offset_h = given.offsets_h(times[0])[0]
    if sun_h is not None and abs(offset_h - sun_h) > 0.5:
        raise sheet.table.error(
            f"Its times are solar time, which is UTC{sun_h:+.1f} at its longitude. Remove "
            "timezone. For the house's own clock, set world.timezone."
        )
    note = f"times are solar time, taken as {eesim.Zone.named(offset_h).name}"
    return StandardTimes(times, offset_h, None, note)


def _refuse_daylight_saving(stamps: Stamps, table: Table) -> None:
    if sign := sign_of_daylight_saving(stamps, table):
        raise table.error(f"{sign}, as a clock with daylight saving does. {_SET_TIMEZONE}")


def _from_utc(utc: np.ndarray, zone: eesim.Zone, note: str) -> StandardTimes:
    offset_h = zone.offsets_h(np.sort(utc)[0])[0]
    return StandardTimes(utc + offset_h * HOUR, offset_h, zone, note)


def _offset_in(titles: str) -> float | None:
    found = _OFFSET.search(titles.replace("_", " "))
    if found is None or re.search("BST", titles):
        return None
    sign, size = found.groups("")
    zone = eesim.Zone.named(float(sign + size) if "." in size else sign + size or 0)
    return float(zone.offsets[0] / HOUR)


def _offset_above(sheet: Sheet) -> float | None:
    """As Open-Meteo, NSRDB and TMY3 files give it."""
    if (seconds := number_in(sheet.stated("utc_offset_seconds"))) is not None:
        return seconds / 3600
    station = tmy3_station(sheet)
    return number_in(sheet.stated("time zone") or (station[3] if station else None))


def _zone_word(stamps: Stamps, titles: str, above: str, table: Table, standard: bool) -> str | None:
    """In the cells, in the time's headers, above the table, or in a column of zones."""
    if stamps.abbreviations:
        return max(stamps.abbreviations)
    if own := [table.rows[0][i] for i in zone_columns(table) if table.rows[0][i]]:
        return own[0]
    found = _ZONE_WORD.findall(f"{titles.upper()} {above}".replace("_", " "))
    return next((word for word in found if not (standard and word == "LST")), None)


def _has_daylight_saving(house: str | float | None, near: np.datetime64) -> bool:
    return house is not None and len(eesim.Zone.named(house).offsets_h(near)) > 1
