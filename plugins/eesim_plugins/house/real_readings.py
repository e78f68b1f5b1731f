"""From the readings of a real home to a state, with its place among the agent's steps."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, cast

import numpy as np
from pydantic import BeforeValidator, Field, Strict, ValidationError

import eesim
from eesim_plugins.house import description
from eesim_plugins.house.planning.forecasts import Forecaster
from eesim_plugins.house.surroundings.clock import HOUR, minutes
from eesim_plugins.house.surroundings.contexts import Stretch, duration
from eesim_plugins.house.surroundings.feed import Sensors
from eesim_plugins.house.surroundings.occupancy import Doings, for_anyone
from eesim_plugins.house.thermostat import on_the_dial

JITTER = 0.05
"""The share of a step by which a reading may be early or late."""
_USUAL_HUMIDITY_PCT = 50.0
_LONGEST_GAP_H = 2 * 8784
_RESET_GAP_H = 24.0
_READINGS_OF_A_RESET = 3
"""So many in a row, each over a day before the last good one, show that it was not good."""


def _as_flag(value: object) -> object:
    return bool(value) if isinstance(value, int | float) and value in (0, 1) else value


def _parsed(time: object) -> object:
    return datetime.fromisoformat(time) if isinstance(time, str) else time


_Time = Annotated[datetime, Strict(), BeforeValidator(_parsed)]
_OutdoorC = Annotated[float, Field(ge=-90, le=60)]


class Readings(eesim.Options):
    time: _Time
    indoor_c: float = Field(ge=-50, le=55)
    outdoor_c: _OutdoorC
    home: Annotated[bool | None, BeforeValidator(_as_flag)] = None
    awake: Annotated[bool | None, BeforeValidator(_as_flag)] = None
    price_per_kwh: float | None = None
    humidity_pct: float | None = Field(default=None, ge=0, le=100)
    radiant_c: float | None = Field(default=None, ge=-50, le=70)
    heat_to_c: float | None = Field(default=None, ge=-50, le=70)
    cool_to_c: float | None = Field(default=None, ge=-50, le=70)
    hvac_action: Literal["heating", "cooling", "idle", "off"] | None = None
    power_kw: float | None = Field(default=None, ge=0)
    overridden: Annotated[bool, BeforeValidator(_as_flag)] = False
    forecast: list[tuple[_Time, _OutdoorC]] | None = Field(default=None, max_length=1000)

    @property
    def setpoints(self) -> eesim.Setpoints | None:
        """The thermostat's own, if it gave any."""
        if self.heat_to_c is None and self.cool_to_c is None:
            return None
        heat_to_c = -math.inf if self.heat_to_c is None else self.heat_to_c
        cool_to_c = math.inf if self.cool_to_c is None else self.cool_to_c
        return on_the_dial(heat_to_c, max(heat_to_c, cool_to_c))


def running(readings: Readings, dynamics: eesim.Dynamics) -> tuple[float, float]:
    """The equipment's share of its capacity, negative when cooling, and its kW of electricity."""
    sign = {"heating": 1.0, "cooling": -1.0}.get(readings.hvac_action or "", 0.0)
    if readings.power_kw is None:
        return sign, dynamics.power(sign, readings.outdoor_c)[1]
    shares = sign * np.linspace(0, 1, 6)
    drawn_kw = [dynamics.power(share, readings.outdoor_c)[1] for share in shares.tolist()]
    return float(np.interp(readings.power_kw, drawn_kw, shares)), readings.power_kw


class RealReadings:
    """The first reading is hour 0. Steps count from there."""

    def __init__(self, forecaster: Forecaster, further_features: tuple[str, ...] = ()) -> None:
        self._forecaster = forecaster
        self._further_features = further_features
        self._first: np.datetime64 | None = None
        self._latest: np.datetime64 | None = None
        self._far_behind: list[np.datetime64] = []
        self._humidity_pct = _USUAL_HUMIDITY_PCT
        self._radiant_over_air_k = 0.0

    def read(self, given: dict[str, Any]) -> tuple[eesim.Observation, Readings] | None:
        """None for readings from before the last ones."""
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
        first = self._hour_zero(now)
        if first is None:
            return None
        time_h = float((now - first) / HOUR)
        price = readings.price_per_kwh
        if price is None:
            price = self._forecaster.tariff.known_at(now)
        if math.isnan(price):
            raise eesim.InputError(f"There is no price for {clock.tell(now)}. Give price_per_kwh.")
        if readings.forecast is not None:
            times = np.array([self._steady(time) for time, _ in readings.forecast], "M8[ms]")
            self._forecaster.expect(times, np.array([each for _, each in readings.forecast]))
        self._first = first
        self._latest = now
        step = math.floor(time_h / timing.step_h + JITTER)
        calendar = clock.calendar_at(int(now.astype(np.int64)))
        state = description.state(
            time_h,
            calendar,
            readings.outdoor_c,
            readings.indoor_c,
            whereabouts,
            self._further(readings),
        )
        stretch = Stretch(now - duration(step * timing.step_h), 0.0, math.inf)
        present = whereabouts is None or bool(whereabouts[0])
        attentive = whereabouts is None or all(whereabouts)
        seen = eesim.Observation(step, time_h, state, present, attentive, readings.overridden)
        return seen._replace(people=people, readings=Sensors(stretch, price)), readings

    def usable(self, given: dict[str, Any]) -> dict[str, Any]:
        """Without those that this building has no use for."""
        unused = description.FURTHER_FEATURES.keys() - set(self._further_features)
        return {name: value for name, value in given.items() if name not in unused}

    def times(self) -> dict[str, str | None]:
        """Of the last readings, on the local clock and in UTC."""
        clock = self._forecaster.clock
        steady = np.array([self._latest])
        (utc,) = clock.utc(steady)
        return {"time": str(clock.local(steady)[0]), "time_utc": utc.isoformat() if utc else None}

    def _hour_zero(self, now: np.datetime64) -> np.datetime64 | None:
        """None for a late reading. If the clock must have been reset, time goes on after a gap."""
        if self._first is None or self._latest is None:
            return now
        ahead_h = (now - self._latest) / HOUR
        is_next = bool(self._far_behind) and now > self._far_behind[-1]
        self._far_behind = [*self._far_behind, now] if is_next else [now]
        if ahead_h > -_RESET_GAP_H:
            self._far_behind = []
        if ahead_h > _LONGEST_GAP_H or len(self._far_behind) >= _READINGS_OF_A_RESET:
            self._far_behind = []
            return cast(np.datetime64, now - (self._latest - self._first) - duration(_RESET_GAP_H))
        return None if ahead_h < 0 else self._first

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

    def _further(self, readings: Readings) -> list[tuple[str, float]]:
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

    def _refuse_unused(self, readings: Readings) -> None:
        for name in description.FURTHER_FEATURES:
            if getattr(readings, name) is not None and name not in self._further_features:
                raise eesim.InputError(
                    f"The scenario's building has no {name}. Leave it out, or set "
                    'world.building = "rc".'
                )

    def _whereabouts(self, readings: Readings) -> tuple[float, float] | None:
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


def _validated(given: dict[str, Any]) -> Readings:
    try:
        return Readings(**given)
    except ValidationError as invalid:
        errors = invalid.errors()
    for name in given.keys() - Readings.model_fields.keys():
        hint = eesim.suggest(name, Readings.model_fields)
        raise eesim.InputError(f"The house has no reading '{name}'. {hint}")
    name = str(errors[0]["loc"][0])
    if name not in given:
        raise eesim.InputError(f"The reading {name} is missing.")
    unit = " Temperatures are in Celsius." if name.endswith("_c") else ""
    raise eesim.InputError(f"{name} cannot be {given[name]!r:.60}: {errors[0]['msg']}.{unit}")
