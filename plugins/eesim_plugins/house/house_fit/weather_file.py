"""The weather file that comes with a log."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

import eesim
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.house_fit.steps import HOUR, Steps
from eesim_plugins.house.logs.log import Log
from eesim_plugins.house.surroundings.agreement import check_weather
from eesim_plugins.house.surroundings.clock import Clock
from eesim_plugins.house.surroundings.sky import LocalSky
from eesim_plugins.house.weather.austin import LATITUDE
from eesim_plugins.house.weather.files import File
from eesim_plugins.house.weather.sun import Place

_MARGIN = 6 * HOUR


class GivenWeather:
    """It is read as the written scenario will read it."""

    def __init__(self, path: Path, known: Known) -> None:
        self.path = path
        self.options = dict(_option(text) for text in known.weather_option)
        source = _source(path, self.options)
        world = eesim.WorldInfo(eesim.Timing(1, 1), (), (), timezone=known.timezone)
        source.setup(eesim.Context(np.random.default_rng(0), lambda name, value: None, world))
        with _advice_as_flags(path):
            stated = source.series()
            self._clock = Clock.choose(known.timezone, stated, None)
            self.series = self._clock.adopt(stated)
            check_weather("weather", stated, self.series, self._clock)
            self.knows_latitude = known.latitude is not None or source.sky().latitude is not None
            latitude = known.latitude if self.knows_latitude else LATITUDE
            self._sky = LocalSky(source, self.series, self._clock, latitude, known.longitude)
            self._place = self._sky.place

    def lead(self, log: Log, notes: list[str]) -> np.timedelta64:
        """How far its clock is ahead of the log's."""
        if not log.dated:
            raise eesim.InputError(
                "Its times have no date, so they cannot be found in the weather. "
                "Give --time-origin."
            )
        clock = self._clock
        if clock.zone is None:
            notes.append("The weather has no zone, and is taken to be on the log's clock.")
            return 0 * HOUR
        log_offset_h = log.utc_offset_h
        if log_offset_h is None:
            log_offset_h = clock.offsets_h(log.times[0])[0]
            if clock.zone.name == "UTC":
                raise eesim.InputError(
                    "The weather is in UTC and the log has no zone. Give --timezone."
                )
            notes.append(
                f"The log is taken to be on standard time in {clock.zone.name}, the weather's "
                "zone. If it follows summer time, give --timezone."
            )
        lead: np.timedelta64 = (clock.steady_offset_h - log_offset_h) * HOUR
        return lead

    def place(self, lead: np.timedelta64) -> Place:
        """On the log's clock."""
        place = self._place
        return Place(place.latitude, place.longitude, place.utc_offset_h - float(lead / HOUR))

    def outdoor_c(self, steps: Steps, lead: np.timedelta64) -> np.ndarray:
        first, last = steps.times[[0, -1]] + lead
        times = self.series.times_within(first - _MARGIN, last + _MARGIN)
        return steps.weather(times - lead, self.series.at(times))

    def sun_w_per_m2(self, steps: Steps, lead: np.timedelta64) -> np.ndarray:
        """(facings, steps)"""
        times = steps.times + lead
        edges = np.union1d(times, self._sky.times_within(times[0], times[-1]))
        facings = self._sky.sunlight(edges[:-1], edges[1:]).on_facings()
        return np.array([steps.means(edges - lead, each) for each in facings])

    @property
    def sun_note(self) -> str:
        return next(self._sky.sun_notes()).removeprefix("sun: ")

    @property
    def longest_h(self) -> float:
        """Without a gap."""
        series = self.series
        gaps = np.flatnonzero(np.isnan(series.values))
        if series.repeats and not len(gaps):
            return np.inf
        times = np.append(series.times, series.end)
        return float((times[np.append(gaps, -1)] - times[np.append(0, gaps + 1)]).max() / HOUR)


def given_weather(known: Known) -> GivenWeather | None:
    if known.timezone is not None:
        eesim.Zone.named(known.timezone)
    if known.weather is None and known.weather_option:
        raise eesim.InputError("--weather-option needs --weather.")
    return None if known.weather is None else GivenWeather(known.weather, known)


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    keys = sorted(File.model_fields.keys() - {"path"})
    if not equals or key not in keys:
        raise eesim.InputError(
            f"--weather-option {text}: Write it as KEY=VALUE. {eesim.suggest(key, keys)}"
        )
    with suppress(tomllib.TOMLDecodeError):  # as in --set, a bare word is a string
        return key, tomllib.loads(f"value = {value}")["value"]
    return key, value


def _source(path: Path, options: dict[str, Any]) -> File:
    if not path.is_file():
        raise eesim.InputError(f"--weather {path}: There is no such file.")
    try:
        return File(path=path, **options)
    except ValidationError as error:
        first = error.errors()[0]
        raise eesim.InputError(f"--weather-option {first['loc'][0]}: {first['msg']}.") from None


@contextmanager
def _advice_as_flags(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise eesim.InputError(f"{path}: It cannot be read: {error.strerror}.") from None
    except eesim.InputError as error:
        message = re.sub(r"world\.(timezone|latitude|longitude)", r"--\1", str(error))
        raise eesim.InputError(
            f"--weather: {message} Give a file's option as --weather-option KEY=VALUE, "
            "such as --weather-option timezone=UTC."
        ) from None
