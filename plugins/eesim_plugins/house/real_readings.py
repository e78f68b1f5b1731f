"""From the readings of a real home to a state, with its place among the agent's steps."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any, cast

import numpy as np
from pydantic import BeforeValidator, Field, Strict, ValidationError

import eesim
from eesim_plugins.house import description
from eesim_plugins.house.planning.forecasts import Forecaster
from eesim_plugins.house.surroundings.clock import HOUR, minutes
from eesim_plugins.house.surroundings.contexts import Stretch, duration
from eesim_plugins.house.surroundings.occupancy import Doings, for_anyone

JITTER = 0.05
"""The share of a step by which a reading may be early or late."""
_USUAL_HUMIDITY_PCT = 50.0


def _as_flag(value: object) -> object:
    return bool(value) if isinstance(value, int | float) and value in (0, 1) else value


def _parsed(time: object) -> object:
    if isinstance(time, datetime | np.datetime64) and time != time:  # NaT
        raise ValueError("it is missing")
    if isinstance(time, np.datetime64):
        return time.astype("datetime64[us]").item()
    return datetime.fromisoformat(time) if isinstance(time, str) else time


class _Readings(eesim.Options):
    time: Annotated[datetime, Strict(), BeforeValidator(_parsed)]
    indoor_c: float = Field(ge=-50, le=55)
    outdoor_c: float = Field(ge=-90, le=60)
    home: Annotated[bool | None, BeforeValidator(_as_flag)] = None
    awake: Annotated[bool | None, BeforeValidator(_as_flag)] = None
    price_per_kwh: float | None = None
    humidity_pct: float | None = Field(default=None, ge=0, le=100)
    radiant_c: float | None = Field(default=None, ge=-50, le=70)


class RealReadings:
    """The first reading is hour 0. Steps count from there."""

    def __init__(self, forecaster: Forecaster, further_features: tuple[str, ...] = ()) -> None:
        self._forecaster = forecaster
        self._further_features = further_features
        self._first: np.datetime64 | None = None
        self._latest: np.datetime64 | None = None
        self._humidity_pct = _USUAL_HUMIDITY_PCT
        self._radiant_over_air_k = 0.0

    def read(self, given: dict[str, Any]) -> tuple[int, eesim.States, Stretch, float, Doings]:
        """The step, the state, the calendar on which the step starts now, the price, the people."""
        people = self._people(given)
        if people:
            home, awake = for_anyone(np.array(people).T[..., None])[:, 0].tolist()
            given = given | {"home": home, "awake": awake}
        readings = _validated(given)
        self._refuse_unused(readings)
        whereabouts = self._whereabouts(readings)
        clock = self._forecaster.clock
        timing = self._forecaster.timing
        now = self._steady(readings.time)
        if self._latest is not None and now < self._latest:
            raise eesim.InputError(
                f"The time {clock.tell(now)} is before the last one, {clock.tell(self._latest)}."
            )
        first = now if self._first is None else self._first
        time_h = float((now - first) / HOUR)
        if time_h >= timing.hours:
            raise eesim.InputError(
                f"The agent was opened for {timing.hours:g} h from {clock.tell(first)}, and they "
                'are over. Open one for longer, as with overrides={"hours": 8760}.'
            )
        price = readings.price_per_kwh
        if price is None:
            price = self._forecaster.tariff.known_at(now)
        if math.isnan(price):
            raise eesim.InputError(f"There is no price for {clock.tell(now)}. Give price_per_kwh.")
        self._first = first
        self._latest = now
        step = min(math.floor(time_h / timing.step_h + JITTER), timing.steps - 1)
        calendar = clock.calendar_at(int(now.astype(np.int64)))
        state = description.state(
            time_h,
            calendar,
            readings.outdoor_c,
            readings.indoor_c,
            whereabouts,
            self._further(readings),
        )
        stretch = Stretch(now - duration(step * timing.step_h), 0.0, timing.hours)
        return step, state, stretch, price, people

    def _people(self, given: dict[str, Any]) -> Doings:
        """In a shared room, from the names of those who are at home, and of those who are awake."""
        if self._forecaster.attendance is None:
            return ()
        names = [stay.name for stay in self._forecaster.attendance.stays]
        for key in ("home", "awake"):
            listed = given.get(key)
            if not isinstance(listed, list | tuple | set | frozenset):
                raise eesim.InputError(
                    f"The room is shared, so give {key} as a list of names, such as {names[:2]}."
                )
            for name in (each for each in listed if each not in names):
                hint = eesim.suggest(str(name), names)
                raise eesim.InputError(f"{key}: There is no occupant {name!r}. {hint}")
        return tuple((float(n in given["home"]), float(n in given["awake"])) for n in names)

    def _further(self, readings: _Readings) -> list[tuple[str, float]]:
        """Left out, the humidity is as last given, and the surfaces as far from the air."""
        if readings.humidity_pct is not None:
            self._humidity_pct = readings.humidity_pct
        if readings.radiant_c is not None:
            self._radiant_over_air_k = readings.radiant_c - readings.indoor_c
        values = {
            "humidity_pct": self._humidity_pct,
            "radiant_c": readings.indoor_c + self._radiant_over_air_k,
        }
        return [(name, values[name]) for name in self._further_features]

    def _refuse_unused(self, readings: _Readings) -> None:
        for name in description.FURTHER_FEATURES:
            if getattr(readings, name) is not None and name not in self._further_features:
                raise eesim.InputError(
                    f"The scenario's building has no {name}. Leave it out, or set "
                    'world.building = "rc".'
                )

    def _whereabouts(self, readings: _Readings) -> tuple[float, float] | None:
        if self._forecaster.occupancy.schedule is None and self._forecaster.attendance is None:
            if readings.home is False or readings.awake is False:
                raise eesim.InputError(
                    "The agent expects someone who is always at home and awake. Give "
                    "world.schedule, so that it can plan for an empty house."
                )
            return None
        if readings.home is None or readings.awake is None:
            raise eesim.InputError("The house has a schedule, so give both home and awake.")
        return float(readings.home), float(readings.awake)

    def _steady(self, time: datetime) -> np.datetime64:
        """A time with no offset is on the house's local clock."""
        clock = self._forecaster.clock
        if time.tzinfo is not None and clock.zone is None:
            raise eesim.InputError(
                "The time has an offset, and the house no zone. Set world.timezone."
            )
        if time.tzinfo is not None:
            utc = np.datetime64(time.astimezone(UTC).replace(tzinfo=None), "ms")
            return cast(np.datetime64, utc + duration(clock.steady_offset_h))
        local = np.array([time], "datetime64[ms]")
        if clock.zone is not None and np.less(*clock.zone.instants(local))[0]:
            raise eesim.InputError(
                f"Clocks in {clock.zone.name} show {minutes(local[0])} twice. Add its offset."
            )
        return cast(np.datetime64, clock.steady(local)[0])


def _validated(given: dict[str, Any]) -> _Readings:
    plain = {
        name: value.item() if isinstance(value, np.number | np.bool_) else value
        for name, value in given.items()
    }
    try:
        return _Readings(**plain)
    except ValidationError as invalid:
        errors = invalid.errors()
    for name in given.keys() - _Readings.model_fields.keys():
        hint = eesim.suggest(name, _Readings.model_fields)
        raise eesim.InputError(f"The house has no reading '{name}'. {hint}")
    name = str(errors[0]["loc"][0])
    if name not in given:
        raise eesim.InputError(f"The reading {name} is missing.")
    unit = " Temperatures are in Celsius." if name.endswith("_c") else ""
    raise eesim.InputError(f"{name} cannot be {given[name]!r}: {errors[0]['msg']}.{unit}")
