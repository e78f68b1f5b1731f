"""All the weather that one run meets, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eesim_plugins.house.surroundings.clock import HOUR
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.sun import Place, Sunlight

_DRYNESS_K = 6.0


@dataclass(frozen=True, eq=False)
class RunWeather:
    """Readings, each of which holds until the next. Every array has one entry for each."""

    place: Place
    time_h: np.ndarray
    """When it begins, in hours since the run's start."""
    steady: np.ndarray
    """The same on the place's clock, which has no daylight saving. It jumps between contexts."""
    outdoor_c: np.ndarray
    dew_point_c: np.ndarray
    sunlight: Sunlight
    """The mean over the time for which it holds."""


def run_weather(stretches: Sequence[Stretch], outside: Surroundings) -> RunWeather:
    series = outside.weather
    starts = [np.append(s.start, series.times_within(s.start, s.end)) for s in stretches]
    pairs = list(zip(stretches, starts, strict=True))
    time_h = np.concatenate([s.from_h + (times - s.start) / HOUR for s, times in pairs])
    ends = np.concatenate([np.append(times[1:], s.end) for s, times in pairs])
    steady = np.concatenate(starts)
    outdoor_c = series.at(steady)
    sunlight = Sunlight.usual(outside.place.towards_sun(steady + (ends - steady) / 2))
    return RunWeather(outside.place, time_h, steady, outdoor_c, outdoor_c - _DRYNESS_K, sunlight)
