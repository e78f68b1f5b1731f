"""The outdoor temperature and the sun that a building met, from the best source of each."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.files.solar_time import hours_apart
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.house_fit.steps import HOUR, Steps
from eesim_plugins.house.house_fit.weather_file import GivenWeather
from eesim_plugins.house.logs.log import Log
from eesim_plugins.house.surroundings.daily_cycle import daily_cycle
from eesim_plugins.house.weather.austin import LATITUDE
from eesim_plugins.house.weather.sun import FACINGS, Place, Sunlight

_LEVEL = np.array([facing == "up" for facing in FACINGS])
_SAME_WEATHER_K = 2.5
"""The sd of the difference between a building's own sensor and a station nearby, at most."""
_WARMEST_H = (12, 19)
"""On a local clock."""
_WARMEST_AFTER_NOON_H = 3.0
_MOST_AT_NIGHT = 0.05
"""The share of the measured sun that may come when the sun's path has it down."""


@dataclass(frozen=True, eq=False)
class Outdoors:
    """Means over the steps."""

    outdoor_c: np.ndarray
    sun_w_per_m2: np.ndarray
    """(facings, steps)"""
    facings: np.ndarray
    """(facings,): whether the sun on each is known."""


def outdoors_of(
    log: Log, steps: Steps, known: Known, weather: GivenWeather | None, notes: list[str]
) -> Outdoors:
    own_c = None if log.outdoor_c is None else steps.weather(log.times, log.outdoor_c)
    level = None if log.sun_w_per_m2 is None else steps.weather(log.times, log.sun_w_per_m2)
    if weather is None:
        if own_c is None:
            raise eesim.InputError(
                "It has no outdoor temperature. Give --weather a file of those days, or name a "
                "column that has readings with --outdoor-column."
            )
        outdoor_c = own_c
        place = _place(log, steps, known, level, notes)
    else:
        lead = weather.lead(log, notes)
        outdoor_c, same_days = _temperatures(own_c, weather.outdoor_c(steps, lead), weather, notes)
        place = weather.place(lead)
        if not weather.knows_latitude:
            notes.append(_assumed_latitude())
        if same_days and level is None:
            notes.append(f"The sun is the weather's: {weather.sun_note}.")
            return Outdoors(outdoor_c, weather.sun_w_per_m2(steps, lead), np.ones_like(_LEVEL))
    sun, facings = _sun(steps, place, level, log.dated, notes)
    return Outdoors(outdoor_c, sun * facings[:, None], facings)


def _temperatures(
    own_c: np.ndarray | None, given_c: np.ndarray, weather: GivenWeather, notes: list[str]
) -> tuple[np.ndarray, bool]:
    """The outdoor temperature, and whether the weather is that of the log's own days."""
    if own_c is None:
        _require_same_days(given_c, weather)
        notes.append(f"The outdoor temperature is from {weather.path.name}.")
        return given_c, True
    apart_k = (own_c - given_c)[np.isfinite(own_c - given_c)]
    if 2 * len(apart_k) > np.isfinite(own_c).sum() and apart_k.std() < _SAME_WEATHER_K:
        return np.where(np.isnan(own_c), given_c + apart_k.mean(), own_c), True
    notes.append(
        f"{weather.path.name} does not match the log's outdoor temperature, so the fit takes only "
        "its place."
    )
    return own_c, False


def _require_same_days(given_c: np.ndarray, weather: GivenWeather) -> None:
    series = weather.series
    if series.repeats and not weather.options.get("typical"):
        raise eesim.InputError(
            f"It has no outdoor temperature, and {weather.path} is a typical year: no real "
            "building met that weather. Give a record of the log's own days. If the log was "
            "simulated in that year, give --weather-option typical=true."
        )
    if np.isnan(given_c).all():
        first, last = (each.astype("datetime64[D]") for each in (series.start, series.end))
        raise eesim.InputError(
            f"It has no outdoor temperature, and {weather.path} has none for its days: that "
            f"runs from {first} to {last}."
        )


def _place(
    log: Log, steps: Steps, known: Known, level: np.ndarray | None, notes: list[str]
) -> Place:
    latitude = LATITUDE if known.latitude is None else known.latitude
    if known.latitude is None and (log.dated or level is None):
        notes.append(_assumed_latitude())
    if known.longitude is not None and log.utc_offset_h is not None:
        return Place(latitude, known.longitude, log.utc_offset_h)
    if known.longitude is not None:
        notes.append("The log has no zone, so --longitude is not used. See --timezone.")
    return Place(latitude, 15 * hours_apart(12, _noon_h(log, steps, level, notes)), 0)


def _noon_h(log: Log, steps: Steps, level: np.ndarray | None, notes: list[str]) -> float:
    """When the sun is highest on the log's clock, which may be UTC without saying so."""
    if level is not None:
        hours = (steps.middles - steps.middles.astype("datetime64[D]")) / HOUR
        return float(np.angle(np.nansum(level * np.exp(2j * np.pi * hours / 24))) * 12 / np.pi)
    assert log.outdoor_c is not None
    read = np.isfinite(log.outdoor_c)
    cycle = daily_cycle(eesim.Series(log.times[read], log.outdoor_c[read]))
    if cycle is None or (log.dated and not cycle.surely_outside(*_WARMEST_H)):
        return 12.0
    noon_h = (cycle.warmest_h - _WARMEST_AFTER_NOON_H) % 24
    notes.append(f"By the outdoor temperature, noon is at {noon_h:.0f}:00 on the log's clock.")
    return noon_h


def _sun(
    steps: Steps, place: Place, level: np.ndarray | None, dated: bool, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """(facings, steps), and which facings are known."""
    towards_sun, lit = place.while_up(steps.times[:-1], steps.times[1:])
    usual = Sunlight.usual(towards_sun)
    if level is None:
        notes.append("The log has no sun, so the sun's path under average cloud stands in.")
        return lit * usual.on_facings(), np.ones_like(_LEVEL)
    level = np.where(np.isnan(level), lit * usual.level, level)
    if dated and level[lit == 0].sum() <= _MOST_AT_NIGHT * level.sum():
        return Sunlight.from_level(towards_sun, level).on_facings(), np.ones_like(_LEVEL)
    notes.append("The sun's path is not known, so all its heat is put down to a level surface.")
    return np.outer(_LEVEL, level), _LEVEL


def _assumed_latitude() -> str:
    return f"The latitude is assumed to be {LATITUDE:g}, as in Austin. See --latitude."
