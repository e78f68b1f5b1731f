"""What comes at a house from outside, lined up on one clock and placed on the calendar."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import eesim
from eesim_plugins.general.sharing import shared_draw
from eesim_plugins.house.surroundings.agreement import check_prices, check_weather
from eesim_plugins.house.surroundings.clock import Clock
from eesim_plugins.house.surroundings.contexts import Stretch, in_turns, place
from eesim_plugins.house.surroundings.coverage import Coverage
from eesim_plugins.house.surroundings.occupancy import Attendance, Occupancy
from eesim_plugins.house.surroundings.sky import LocalSky
from eesim_plugins.house.surroundings.sources import checked_prices, checked_series
from eesim_plugins.house.surroundings.tariff import ByTheClock, FromRecord, Tariff
from eesim_plugins.house.weather.sun import Place


class Location(NamedTuple):
    """What `[world]` says of where the house is, and whether that matters to its building."""

    latitude: float | None = None
    longitude: float | None = None
    takes_sun: bool = False


_UNSTATED = Location()


class Surroundings:
    def __init__(
        self,
        weather: eesim.Weather,
        price: eesim.Price,
        schedule: eesim.Schedule | None,
        timezone: str | float | None,
        location: Location = _UNSTATED,
        bill_share: float = 1.0,
        stays: Sequence[eesim.Stay] = (),
    ) -> None:
        self._weather_source = weather
        self._location = location
        temperatures = checked_series(weather)
        prices = checked_prices(price) if isinstance(price, eesim.RecordedPrice) else None
        self.clock = Clock.choose(timezone, temperatures, prices)
        self.weather = self.clock.adopt(temperatures)
        check_weather("weather", temperatures, self.weather, self.clock)
        self.occupancy = Occupancy(schedule, self.clock)
        self.attendance = Attendance(stays, self.clock) if stays else None
        self._sources = {"weather": self.weather}
        self.tariff: Tariff = ByTheClock(price, self.clock, bill_share)
        if prices is not None and isinstance(price, eesim.RecordedPrice):
            check_prices(prices, self.clock)
            paid = replace(prices, values=bill_share * prices.values)
            self._sources["price"] = self.clock.adopt(paid)
            self.tariff = FromRecord(self._sources["price"], price.known_ahead_h, self.clock)

    @cached_property
    def sky(self) -> LocalSky:
        """It is read only if something asks for it."""
        latitude, longitude, _ = self._location
        return LocalSky(self._weather_source, self.weather, self.clock, latitude, longitude)

    @property
    def place(self) -> Place:
        """On the steady clock. For a building with no sun it is nominal, and reads no sky."""
        if self._location.takes_sun:
            return self.sky.place
        meridian = 15 * self.clock.offsets_h(self.weather.start)[0]
        return Place(self._location.latitude or 0.0, meridian, self.clock.steady_offset_h)

    def line_up(self, climate: eesim.Weather) -> eesim.Series:
        series = checked_series(climate)
        if self.clock.zone is None and series.utc_offset_h == 0 and len(self.weather.times) > 1:
            raise eesim.InputError(
                "The climate is in UTC and the weather has no zone, so they cannot be lined up. "
                "Set world.timezone."
            )
        adopted = self.clock.adopt(series)
        check_weather("climate", series, adopted, self.clock)
        return adopted

    def stretches(
        self,
        contexts: Sequence[tuple[Any, float]],
        turn_h: float | None,
        hours: float,
        rng: np.random.Generator,
    ) -> list[Stretch]:
        """What a run of so many hours lives through, given each context's start and length."""
        sources = tuple(self._sources.items())
        placed = _placed(rng, tuple(contexts), sources, self.clock.zone, self.clock.steady_offset_h)
        return [
            replace(each, to_h=min(each.to_h, hours))
            for each in (placed if turn_h is None else in_turns(placed, turn_h))
            if each.from_h < hours - 1e-9
        ]

    def notes(self) -> Iterator[str]:
        yield f"weather: {self.describe(self.weather, 'C', 1)}"
        if isinstance(self.tariff, FromRecord):
            known = f"the agent knows them {self.tariff.known_ahead_h:g} h ahead"
            yield f"prices: {self.describe(self.tariff.series, 'per kWh', 4)}; {known}"
        zone = self.clock.zone
        name = zone.name if zone else "the weather's, with no zone"
        mend = "" if zone and len(zone.changes) else ". Set world.timezone for another"
        yield f"clock: {name}{mend}"

    def describe(self, series: eesim.Series, unit: str, digits: int) -> str:
        known = series.values[np.isfinite(series.values)]
        low, high, mean = (f"{x:.{digits}f}" for x in (known.min(), known.max(), known.mean()))
        span = f"{self.clock.tell(series.start)} to {self.clock.tell(series.end)}"
        if series.repeats:
            span += ", repeating"
        parts = [span, f"{low} to {high} {unit}, mean {mean}"]
        return "; ".join([*parts, *series.notes])


@shared_draw
def _placed(
    rng: np.random.Generator,
    contexts: tuple[tuple[Any, float], ...],
    sources: tuple[tuple[str, eesim.Series], ...],
    zone: eesim.Zone | None,
    steady_offset_h: float,
) -> tuple[Stretch, ...]:
    return tuple(place(contexts, Coverage(dict(sources), Clock(zone, steady_offset_h)), rng))
