"""Refusing weather and prices that belong to another clock than the house's."""

import eesim
from eesim_plugins.files.solar_time import fits_longitude, hours_apart, solar_offset_h
from eesim_plugins.house.surroundings.clock import Clock, zone_of
from eesim_plugins.house.surroundings.daily_cycle import DailyCycle, daily_cycle

_EARLIEST_H = 10.0
"""When days can be warmest, by standard time."""
_LATEST_H = 20.0
"""The same, by summer time if the clock has it."""
_USUAL_H = 15.0
_OTHER_ZONE_H = 2.0
"""Neighbouring zones share their weather and their markets."""
_XINJIANG = (73, 97)
"""Longitudes at which both UTC+6 and Beijing's UTC+8 are kept."""


def check_weather(name: str, series: eesim.Series, adopted: eesim.Series, clock: Clock) -> None:
    """`series` is as its source gave it, and `adopted` is on the house's steady clock."""
    cycle = daily_cycle(adopted)
    offsets_h = clock.offsets_h(series.start)
    if clock.zone is not None and (place := _other_place(series, cycle, clock)):
        raise eesim.InputError(
            f"The {name} is from {place}, but the house's clock is {clock.zone.name}, so its days "
            "would be shifted. Set world.timezone to the zone of that place."
        )
    lead_h = offsets_h[0] - clock.steady_offset_h
    latest_h = _LATEST_H - (offsets_h[-1] - offsets_h[0])
    if cycle is None or not cycle.surely_outside(_EARLIEST_H - lead_h, latest_h - lead_h):
        return
    named = f" ({clock.zone.name})" if clock.zone else ""
    raise eesim.InputError(
        f"The {name}'s days are warmest at {round(cycle.warmest_h + lead_h) % 24:02}:00 on the "
        f"house's clock{named}, and not in the afternoon. Set world.timezone to the zone of the "
        f"{name}'s place. If its times are on another clock, such as UTC, also say which: with "
        "timezone beside a file's path, or utc_offset_h in a plugin's Series."
    )


def check_prices(series: eesim.Series, clock: Clock) -> None:
    """Prices have no hour at which they must peak, so only their zone can tell."""
    zone = zone_of(series)
    if zone and clock.zone and _is_other_zone(zone, series, clock):
        raise eesim.InputError(
            f"The prices are from {zone.name}, but the house's clock is {clock.zone.name}, so "
            "their peaks would be shifted. Set world.timezone to the zone of their market. If "
            "that is the house's already, give the file's times in UTC."
        )


def _other_place(series: eesim.Series, cycle: DailyCycle | None, clock: Clock) -> str | None:
    """Where the weather says that it is from, if the house's clock cannot be kept there."""
    longitude = series.longitude
    offsets_h = clock.offsets_h(series.start)

    def overruled(place_offset_h: float) -> bool:
        # Times can be written in any zone, and a longitude can lack its sign.
        if cycle is None or not cycle.clear:
            return False
        at_utc_h = cycle.warmest_h - clock.steady_offset_h
        here_h = abs(hours_apart(at_utc_h + offsets_h[0], _USUAL_H))
        return here_h < abs(hours_apart(at_utc_h + place_offset_h, _USUAL_H))

    if longitude is None:
        zone = zone_of(series)
        if zone is None or not _is_other_zone(zone, series, clock):
            return None
        return None if overruled(zone.offsets_h(series.start)[0]) else zone.name

    place = f"longitude {longitude:g}"
    fits = all(fits_longitude(each, longitude) for each in offsets_h)
    if series.zone and fits_longitude(series.zone.offsets_h(series.start)[0], longitude):
        two_clocks = offsets_h == [8] and _XINJIANG[0] < longitude < _XINJIANG[1]
        agrees = fits and (two_clocks or not _is_other_zone(series.zone, series, clock))
        return None if agrees else f"{place}, in {series.zone.name}"
    if fits or overruled(solar_offset_h(longitude)):
        return None
    return f"{place}, where the sun keeps about UTC{round(solar_offset_h(longitude)):+}"


def _is_other_zone(zone: eesim.Zone, series: eesim.Series, clock: Clock) -> bool:
    """UTC is used everywhere, so it names no place."""
    own_h = zone.offsets_h(series.start)[0]
    apart_h = min(abs(hours_apart(own_h, each)) for each in clock.offsets_h(series.start))
    return zone.name not in ("UTC", "Etc/UTC", "Etc/GMT") and apart_h >= _OTHER_ZONE_H
