"""The weather feed: the outdoor temperature and the price, each holding until the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.worlds.house.contexts import Stretch, duration


@dataclass(frozen=True, slots=True)
class Reading:
    context: int
    outdoor_c: float
    price_per_kwh: float
    until_h: float


class Feed:
    def __init__(
        self, stretches: Sequence[Stretch], weather: eesim.Series, price: eesim.Price
    ) -> None:
        self._readings = (
            reading
            for context, stretch in enumerate(stretches)
            for reading in _readings(context, stretch, weather, price)
        )
        self.reading = next(self._readings)

    def publish(self, timeline: eesim.Timeline) -> eesim.Process:
        for reading in self._readings:
            yield timeline.at(self.reading.until_h, eesim.Phase.FEED)
            self.reading = reading


def _readings(
    context: int, stretch: Stretch, weather: eesim.Series, price: eesim.Price
) -> Iterator[Reading]:
    start, end = stretch.start, stretch.end
    ticks = np.arange(
        start.astype("datetime64[D]").astype(start.dtype), end, duration(price.pace_h)
    )
    times = np.unique(
        np.concatenate([[start], weather.times_within(start, end), ticks[ticks > start]])
    )
    prices = eesim.checked(price, price(times), times.shape, "prices")
    until_h = np.append(stretch.from_h + (times[1:] - start) / np.timedelta64(1, "h"), stretch.to_h)
    for values in zip(weather.at(times), prices, until_h, strict=True):
        yield Reading(context, *map(float, values))
