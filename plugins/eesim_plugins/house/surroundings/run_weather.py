"""All the weather that one run meets, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eesim_plugins.house.surroundings.clock import HOUR
from eesim_plugins.house.surroundings.contexts import Stretch, duration
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.sun import Place, Sunlight

_DAYS_BEFORE = 3


@dataclass(frozen=True, eq=False)
class RunWeather:
    """Readings that hold until the next, an hour at most. Each array has an entry for each."""

    place: Place
    time_h: np.ndarray
    """When it begins, in hours since the run's start."""
    steady: np.ndarray
    """The same on the place's clock, which has no daylight saving. It jumps between contexts."""
    outdoor_c: np.ndarray
    dew_point_c: np.ndarray
    sunlight: Sunlight
    """The mean over the time for which it holds."""


def run_weather(
    stretches: Sequence[Stretch], outside: Surroundings, dark: bool = False
) -> RunWeather:
    """If `dark`, it has no sun, and its latitude means nothing."""
    sky = outside.sky
    starts = [_changes(stretch, outside) for stretch in stretches]
    pairs = list(zip(stretches, starts, strict=True))
    time_h = np.concatenate([s.from_h + (times[:-1] - s.start) / HOUR for s, times in pairs])
    steady = np.concatenate([times[:-1] for times in starts])
    ends = np.concatenate([times[1:] for times in starts])
    outdoor_c = outside.weather.at(steady)
    none = np.zeros(len(steady))
    place = outside.place if dark else sky.place
    sunlight = (
        Sunlight(place.towards_sun(steady), none, none) if dark else sky.sunlight(steady, ends)
    )
    return RunWeather(
        place, time_h, steady, outdoor_c, sky.dew_point_c(steady, outdoor_c), sunlight
    )


def weather_before(first: Stretch, outside: Surroundings, dark: bool = False) -> RunWeather:
    """The days up to a run's start. If the weather lacks any of them, those from its start."""
    hours = 24.0 * _DAYS_BEFORE
    before = Stretch(first.start - duration(hours), -hours, 0.0)
    series = outside.weather
    covered = series.repeats or series.start <= before.start
    if covered and np.isfinite(series.at(_changes(before, outside))).all():
        return run_weather([before], outside, dark)
    ahead = replace(before, start=first.start)
    times = _changes(ahead, outside)
    lacking = np.isnan(series.at(times)) | (not series.repeats and times >= series.end)
    if lacking.any():
        ahead = replace(ahead, from_h=float((first.start - times[lacking][0]) / HOUR))
    return run_weather([ahead], outside, dark)


def _changes(stretch: Stretch, outside: Surroundings) -> np.ndarray:
    """When each reading begins, and the last one ends. A long one is cut at each full hour."""
    margin = 2 * HOUR
    first = (stretch.start - margin).astype("datetime64[h]").astype(stretch.start.dtype)
    last = stretch.end + margin
    times = np.unique(np.append([first, last], outside.sky.times_within(first, last)))
    hours = np.arange(first, last, HOUR)
    long = np.diff(times)[times.searchsorted(hours, "right") - 1] > HOUR
    times = np.union1d(times, hours[long])
    inside = times[(times > stretch.start) & (times < stretch.end)]
    return np.concatenate([[stretch.start], inside, [stretch.end]])
