"""The weather feed: the outdoor temperature, the price and who is home. Each holds a while."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

import eesim
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.surroundings import Surroundings

_MINUTE, _HOUR, _MONTH = (np.timedelta64(n * 60_000, "ms") for n in (1, 60, 30 * 24 * 60))


class Meters(NamedTuple):
    """Totals since the run's start, and the thermostat's setting."""

    heat_kwh: float
    """Delivered, less what cooling removed."""
    energy_kwh: float
    control: float | eesim.Setpoints
    """What has been in force: a share of the capacity, or setpoints."""


class Sensors(NamedTuple):
    """What an agent observes besides the state."""

    stretch: Stretch
    """Where the steps lie on the calendar."""
    price_per_kwh: float
    meters: Meters | None = None


@dataclass(slots=True)
class Reading:
    outdoor_c: float
    home: float
    awake: float
    until_h: float
    sensors: Sensors
    whereabouts: eesim.Whereabouts


class Feed:
    def __init__(self, stretches: Sequence[Stretch], outside: Surroundings) -> None:
        self._readings = chain.from_iterable(
            month for stretch in stretches for month in _months(stretch, outside)
        )
        self.reading = next(self._readings)

    def publish(self, timeline: eesim.Timeline) -> eesim.Process:
        for reading in self._readings:
            yield timeline.at(self.reading.until_h, eesim.Phase.FEED)
            self.reading = reading


def _months(stretch: Stretch, outside: Surroundings) -> Iterator[Iterator[Reading]]:
    """A reading wherever the weather has one or anything else changes, a month at a time."""
    weather = outside.weather
    for start in np.arange(stretch.start, stretch.end, _MONTH):
        end = min(start + _MONTH, stretch.end)
        minutes = np.arange(start.astype("datetime64[m]").astype(start.dtype), end, _MINUTE)
        by_minute = np.vstack([outside.tariff.at(minutes), outside.occupancy.at(minutes)])
        changes = minutes[1:][(by_minute[:, 1:] != by_minute[:, :-1]).any(axis=0)]
        times = np.unique(np.concatenate([[start], weather.times_within(start, end), changes]))
        until_h = stretch.from_h + (np.append(times[1:], end) - stretch.start) / _HOUR
        if end == stretch.end:
            until_h[-1] = stretch.to_h
        prices, home, awake = by_minute[:, (times - minutes[0]) // _MINUTE].tolist()
        until = until_h.tolist()
        sensors = {price: Sensors(stretch, price) for price in set(prices)}
        yield map(
            Reading,
            weather.at(times).tolist(),
            home,
            awake,
            until,
            map(sensors.__getitem__, prices),
            map(_whereabouts, home, awake, until),
        )


def _whereabouts(home: float, awake: float, until_h: float) -> eesim.Whereabouts:
    return eesim.Whereabouts(bool(home), bool(home and awake), until_h)
