"""The sun and the humidity at a house: the weather's own, and estimates where it has none."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

import eesim
from eesim_plugins.files.solar_time import fits_longitude, solar_offset_h
from eesim_plugins.house.surroundings.clock import HOUR, Clock
from eesim_plugins.house.surroundings.sources import checked_sky
from eesim_plugins.house.weather import moist_air
from eesim_plugins.house.weather.sky_limits import LIMITS, SUNLIGHT
from eesim_plugins.house.weather.sun import Place, Sunlight, under_cloud

_HUMIDITY = ("dew_point_c", "humidity_pct")
_LONGEST_SUN_READING = 3 * HOUR
_DRYNESS_K = 1.0
"""A day's dew point lies about this far under its lowest temperature, except in dry climates."""
_USUAL_LEAD_H = 0.2
"""Time zones reach further west of their meridians than east."""
_MOST_CHECKED = 2000
_NIGHT_SINE = -0.1
_MOST_AT_NIGHT = 0.05
"""The share of the sunlight that may come while the sun is well under the horizon."""


class LocalSky:
    """Times are on the house's steady clock. `latitude` and `longitude` are the world's options."""

    def __init__(
        self,
        source: eesim.Weather,
        temperatures: eesim.Series,
        clock: Clock,
        latitude: float | None,
        longitude: float | None,
    ) -> None:
        self._stated = checked_sky(source)
        self._temperatures = temperatures
        self._clock = clock
        self._latitude = latitude
        self._longitude = longitude
        every = {name: getattr(self._stated, name) for name in LIMITS}
        self._series = {name: clock.adopt(each) for name, each in every.items() if each is not None}
        self._too_coarse = [name for name in SUNLIGHT if _is_coarse(self._series.get(name))]
        for name in self._too_coarse:
            del self._series[name]

    @cached_property
    def place(self) -> Place:
        latitude = _first(self._latitude, self._stated.latitude)
        if latitude is None and self._has_direction:
            raise eesim.InputError(
                "The weather does not say where it is from, so the sun cannot be placed. Set "
                "world.latitude, in degrees north, and world.longitude, in degrees east."
            )
        place = self._place_at(latitude or 0.0)
        if self._has_direction:
            self._check(place)
        return place

    def _place_at(self, latitude: float) -> Place:
        """An unknown longitude is taken from the clock's zone, and an unknown zone from it."""
        longitude = self._known_longitude
        clock = self._clock
        if longitude is None:
            return Place(latitude, 15 * self._standard_offset_h, clock.steady_offset_h)
        if clock.zone is None:
            return Place(latitude, longitude, round(solar_offset_h(longitude) + _USUAL_LEAD_H))
        return Place(latitude, longitude, clock.steady_offset_h)

    def times_within(self, start: np.datetime64, end: np.datetime64) -> np.ndarray:
        """When any reading begins or runs out, in no order."""
        every = [self._temperatures, *self._series.values()]
        ends = np.array([each.end for each in every if not each.repeats], "datetime64[ms]")
        ends = ends[(ends > start) & (ends < end)]
        return np.concatenate([ends, *(each.times_within(start, end) for each in every)])

    def sunlight(self, starts: np.ndarray, ends: np.ndarray) -> Sunlight:
        """Over periods in which no reading changes."""
        towards_sun, lit = self.place.while_up(starts, ends)
        level, direct, diffuse = (self._at(name, starts).clip(0) for name in SUNLIGHT)
        whole = np.isfinite(direct + diffuse) & ~((level > 0) & (direct + diffuse == 0))
        level = _filled(level, lit * under_cloud(towards_sun, self._at("cloud_pct", starts)))
        split = Sunlight.from_level(towards_sun, level)
        usual = Sunlight.usual(towards_sun)
        sources = [whole, np.isfinite(level)]
        return Sunlight(
            towards_sun,
            np.select(sources, [direct, split.direct], lit * usual.direct),
            np.select(sources, [diffuse, split.diffuse], lit * usual.diffuse),
        )

    def dew_point_c(self, starts: np.ndarray, outdoor_c: np.ndarray) -> np.ndarray:
        from_humidity = moist_air.dew_point_c(outdoor_c, self._at("humidity_pct", starts))
        dew_c = _filled(self._at("dew_point_c", starts), from_humidity)
        if (unknown := np.isnan(dew_c)).any():
            hours, which = np.unique(starts[unknown].astype("datetime64[h]"), return_inverse=True)
            around_c = self._temperatures.at(hours[:, None] + np.arange(-12, 13) * HOUR)
            dew_c[unknown] = np.fmin.reduce(around_c, axis=1)[which] - _DRYNESS_K
        return np.asarray(np.fmin(dew_c, outdoor_c))

    def sun_notes(self) -> Iterator[str]:
        names = SUNLIGHT[1:] if self._series.keys() >= set(SUNLIGHT[1:]) else SUNLIGHT[:1]
        by_cloud = "cloud_pct" in self._series
        estimate = "estimated from the cloud cover" if by_cloud else "estimated for average cloud"
        if names[0] in self._series:
            rest = "from the sun on the level" if "sun_w_per_m2" in self._series else estimate
            yield f"sun: {self._describe(names, rest if len(names) > 1 else estimate)}"
        elif by_cloud:
            yield f"sun: {estimate}: {self._describe(('cloud_pct',), 'taken as average')}"
        else:
            yield f"sun: {estimate}, as none is given. A file may need sun_column"
        if self._too_coarse:
            yield "sun: its readings are over 3 h apart, so they are not used"
        if self._has_direction:
            yield f"place: {self._describe_place()}"

    def humidity_notes(self) -> Iterator[str]:
        estimate = "estimated from each day's lowest temperature"
        names = [name for name in _HUMIDITY if name in self._series]
        if names:
            rest = "from the relative humidity" if len(names) > 1 else estimate
            yield f"humidity: {self._describe(tuple(names[:1]), rest)}"
        else:
            yield f"humidity: {estimate}, as none is given. A file may need humidity_column"

    @property
    def _known_longitude(self) -> float | None:
        return _first(self._longitude, self._stated.longitude, self._temperatures.longitude)

    @property
    def _standard_offset_h(self) -> float:
        return self._clock.offsets_h(self._temperatures.start)[0]

    @cached_property
    def _has_direction(self) -> bool:
        """The light is not known to be all diffuse."""
        level, direct, diffuse = (self._series.get(name) for name in SUNLIGHT)
        if direct is None or diffuse is None or level is not None:
            return True
        return bool(direct.values.any() or np.isnan(diffuse.values).any())

    def _at(self, name: str, times: np.ndarray) -> np.ndarray:
        """NaN where there is no reading."""
        series = self._series.get(name)
        if series is None:
            return np.full(len(times), np.nan)
        inside = series.repeats | ((times >= series.start) & (times < series.end))
        return np.where(inside, series.at(times), np.nan)

    def _check(self, place: Place) -> None:
        zone = self._clock.zone
        given = self._longitude
        if zone and given is not None and not fits_longitude(self._standard_offset_h, given):
            raise eesim.InputError(
                f"Nobody at longitude {given:g} keeps the house's clock, {zone.name}. West is "
                "negative. Correct world.longitude, or set world.timezone."
            )
        series = self._series.get("sun_w_per_m2") or self._series.get("diffuse_w_per_m2")
        if series is None:
            return
        rows = np.flatnonzero(series.values[:-1] > 0)
        rows = rows[:: 1 + len(rows) // _MOST_CHECKED]
        towards_sun, _ = place.while_up(series.times[rows], series.times[rows + 1])
        light = series.values[rows]
        at_night = light[towards_sun[2] < _NIGHT_SINE].sum()
        if at_night > _MOST_AT_NIGHT * light.sum():
            raise eesim.InputError(
                f"At latitude {place.latitude:g} and longitude {place.longitude:g}, "
                f"{at_night / light.sum():.0%} of the weather's sunlight would come at night. "
                "Check world.latitude, world.longitude and the clock of the weather's times."
            )

    def _describe(self, names: tuple[str, ...], otherwise: str) -> str:
        hours = np.arange(self._temperatures.start, self._temperatures.end, HOUR)
        parts = []
        for name in names:
            series = self._series[name]
            source = "".join(f" from {note}" for note in series.notes[:1])
            parts.append(f"{name}{source}, mean {np.nanmean(series.values):.1f}")
        if missing := np.isnan(sum(self._at(name, hours) for name in names)).sum():
            parts.append(f"{missing} of {len(hours)} hours have no reading, and are {otherwise}")
        return "; ".join(parts)

    def _describe_place(self) -> str:
        place = self.place
        parts = [f"latitude {place.latitude:g}"]
        if self._latitude is not None and self._stated.latitude is not None:
            parts[0] += f", in place of the weather's {self._stated.latitude:g}"
        if self._known_longitude is None:
            parts.append("the sun is taken to be highest at about 12:00. Set world.longitude")
        else:
            parts.append(f"longitude {place.longitude:g}")
        if self._known_longitude is not None and self._clock.zone is None:
            parts.append(f"the clock is taken as UTC{place.utc_offset_h:+g}. Set world.timezone")
        return "; ".join(parts)


def _is_coarse(series: eesim.Series | None) -> bool:
    if series is None or len(series.times) < 2:
        return False
    return bool(np.median(np.diff(series.times)) > _LONGEST_SUN_READING)


def _first(*values: float | None) -> float | None:
    return next((value for value in values if value is not None), None)


def _filled(values: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)
