"""The weather feed: the outdoor temperature and the price, each holding until the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.worlds.house.contexts import Stretch
from eesim_plugins.worlds.house.tariff import Tariff

_MINUTE, _HOUR, _MONTH = (np.timedelta64(n * 60_000, "ms") for n in (1, 60, 30 * 24 * 60))


@dataclass(frozen=True, slots=True)
class Reading:
    stretch: int
    """Its position in the run."""
    outdoor_c: float
    price_per_kwh: float
    until_h: float


class Feed:
    def __init__(self, stretches: Sequence[Stretch], weather: eesim.Series, price: Tariff) -> None:
        self._readings = (
            reading
            for position, stretch in enumerate(stretches)
            for reading in _readings(position, stretch, weather, price)
        )
        self.reading = next(self._readings)

    def publish(self, timeline: eesim.Timeline) -> eesim.Process:
        for reading in self._readings:
            yield timeline.at(self.reading.until_h, eesim.Phase.FEED)
            self.reading = reading


def _readings(
    position: int, stretch: Stretch, weather: eesim.Series, price: Tariff
) -> Iterator[Reading]:
    """A reading wherever the weather has one or the price changes, a month at a time."""
    for start in np.arange(stretch.start, stretch.end, _MONTH):
        end = min(start + _MONTH, stretch.end)
        minutes = np.arange(start.astype("datetime64[m]").astype(start.dtype), end, _MINUTE)
        prices = price.at(minutes)
        changes = minutes[1:][prices[1:] != prices[:-1]]
        times = np.unique(np.concatenate([[start], weather.times_within(start, end), changes]))
        until_h = stretch.from_h + (np.append(times[1:], end) - stretch.start) / _HOUR
        if end == stretch.end:
            until_h[-1] = stretch.to_h
        in_force = prices[(times - minutes[0]) // _MINUTE]
        for values in zip(weather.at(times), in_force, until_h, strict=True):
            yield Reading(position, *map(float, values))
