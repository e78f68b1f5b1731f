"""The weather feed: the outdoor temperature, the price and who is home. Each holds a while."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

import eesim
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.occupancy import Doings, for_anyone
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
    people: Doings
    """In a shared room. `home` and `awake` are then for anyone."""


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
        anyones, people = _whos_there(minutes, stretch, outside)
        by_minute = np.vstack([outside.tariff.at(minutes), anyones])
        changed = (by_minute[:, 1:] != by_minute[:, :-1]).any(axis=0)
        changed |= (people[..., 1:] != people[..., :-1]).any(axis=(0, 1))
        changes = minutes[1:][changed]
        times = np.unique(np.concatenate([[start], weather.times_within(start, end), changes]))
        until_h = stretch.from_h + (np.append(times[1:], end) - stretch.start) / _HOUR
        if end == stretch.end:
            until_h[-1] = stretch.to_h
        columns = (times - minutes[0]) // _MINUTE
        prices, home, awake = by_minute[:, columns].tolist()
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
            (tuple(map(tuple, each)) for each in people[..., columns].T.tolist()),
        )


def _whos_there(
    minutes: np.ndarray, stretch: Stretch, outside: Surroundings
) -> tuple[np.ndarray, np.ndarray]:
    """`home` and `awake`: for anyone (2, minutes), and for each occupant (2, P, minutes)."""
    if outside.attendance is None:
        return outside.occupancy.at(minutes), np.empty((2, 0, len(minutes)))
    times_h = stretch.from_h + ((minutes - stretch.start) / _HOUR).clip(0)
    people = outside.attendance.at(minutes, times_h)
    return for_anyone(people), people


def _whereabouts(home: float, awake: float, until_h: float) -> eesim.Whereabouts:
    return eesim.Whereabouts(bool(home), bool(home and awake), until_h)
