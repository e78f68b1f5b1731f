"""A run's weather as the engine reads it: an EPW file with a row for each timestep."""

from dataclasses import dataclass
from datetime import date
from typing import cast

import numpy as np

from eesim_plugins.house.surroundings.run_weather import RunWeather
from eesim_plugins.house.weather import moist_air

_MINUTE = np.timedelta64(60_000, "ms")
_HOUR = 60 * _MINUTE
_JUMP = np.timedelta64(1, "s")
_SEA_LEVEL_PA = 101_325
_WIND_M_PER_S = 3
_CLOUD_TENTHS = 5
"""The engine works out the sky's temperature from this."""


@dataclass(frozen=True)
class Period:
    """Some of a run's timesteps, in which the calendar does not jump."""

    first: int
    count: int
    start: np.datetime64
    """On the steady clock, to the nearest timestep."""
    minutes: int
    """Of a timestep."""

    @property
    def days(self) -> tuple[date, date]:
        """The engine's first and last. One timestep at least comes before the start."""
        timestep = self.minutes * _MINUTE
        first = self.start - timestep
        last = self.start + (self.count - 1) * timestep
        return _day(first), _day(last)

    @property
    def lead_in(self) -> int:
        """The timesteps from the engine's first midnight to the start."""
        return int((self.start - np.datetime64(self.days[0])) // (self.minutes * _MINUTE))


def periods(weather: RunWeather, timesteps: int, minutes: int) -> list[Period]:
    """A jump takes effect at the nearest timestep."""
    origins = weather.steady - np.rint(weather.time_h * 3_600_000).astype("timedelta64[ms]")
    begins = np.append(0, np.flatnonzero(abs(np.diff(origins)) > _JUMP) + 1)
    firsts = np.rint(weather.time_h[begins] * 60 / minutes).astype(int).clip(max=timesteps)
    counts = np.diff(firsts, append=timesteps)
    timestep = minutes * _MINUTE
    starts = origins[begins] + firsts * timestep + timestep // 2
    starts -= (starts - np.datetime64(0, "ms")) % timestep
    return [
        Period(int(first), int(count), start, minutes)
        for first, count, start in zip(firsts, counts, starts, strict=True)
        if count
    ]


def epw(weather: RunWeather, period: Period, hours: float) -> str:
    """`hours` is the run's length."""
    first, last = map(np.datetime64, period.days)
    timestep = period.minutes * _MINUTE
    times = np.arange(first, last + 1, timestep, dtype="datetime64[ms]")
    # Before the start, it is the same time on the next day. After the end, the last value holds.
    positions = np.arange(len(times)) - period.lead_in
    positions[positions < 0] += 24 * _HOUR // timestep
    edges_h = (period.first + np.arange(period.count + 1)) * period.minutes / 60
    sun = weather.sunlight
    columns = [
        _means(values, weather.time_h, edges_h.clip(max=hours))[
            positions.clip(max=period.count - 1)
        ]
        for values in (weather.outdoor_c, weather.dew_point_c, sun.level, sun.direct, sun.diffuse)
    ]
    outdoor_c, dew_point_c, *light = columns
    humidity_pct = moist_air.humidity_pct(outdoor_c, moist_air.humidity_ratio(dew_point_c)).clip(
        max=100
    )
    table = np.column_stack([outdoor_c, dew_point_c, humidity_pct, *light]).tolist()
    rows = [
        f"{time.year},{time.month},{time.day},{time.hour + 1},{time.minute + period.minutes},-,"
        f"{dry:.4f},{dew:.4f},{humidity:.2f},{_SEA_LEVEL_PA},9999,9999,9999,"
        f"{level:.2f},{direct:.2f},{diffuse:.2f},0,0,0,0,"
        f"180,{_WIND_M_PER_S},{_CLOUD_TENTHS},{_CLOUD_TENTHS},20,77777,9,999999999,0,0,0,88,0,0,0"
        for time, (dry, dew, humidity, level, direct, diffuse) in zip(
            times.tolist(), table, strict=True
        )
    ]
    return "\n".join([*_header(weather, period), *rows, ""])


def _day(time: np.datetime64) -> date:
    return cast(date, time.astype("datetime64[D]").item())


def _header(weather: RunWeather, period: Period) -> list[str]:
    place = weather.place
    first, last = period.days
    weekdays = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
    dates = f"{weekdays[first.weekday()]},{first:%m/%d/%Y},{last:%m/%d/%Y}"
    return [
        f"LOCATION,eesim,-,-,-,0,{place.latitude},{place.longitude},{place.utc_offset_h},0",
        "DESIGN CONDITIONS,0",
        "TYPICAL/EXTREME PERIODS,0",
        "GROUND TEMPERATURES,0",
        "HOLIDAYS/DAYLIGHT SAVINGS,Yes,0,0,0",
        "COMMENTS 1,",
        "COMMENTS 2,",
        f"DATA PERIODS,1,{60 // period.minutes},Data,{dates}",
    ]


def _means(values: np.ndarray, time_h: np.ndarray, edges_h: np.ndarray) -> np.ndarray:
    """Between the edges, of readings that each hold until the next."""
    knots_h = np.append(time_h, max(time_h[-1], edges_h[-1]) + 1)
    totals = np.append(0, np.cumsum(values * np.diff(knots_h)))
    return np.asarray(np.diff(np.interp(edges_h, knots_h, totals)) / np.diff(edges_h))
