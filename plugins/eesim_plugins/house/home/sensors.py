"""The entities that a home's file names: checking them, and reading them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import eesim
from eesim_plugins.general.daytime import within
from eesim_plugins.house.home import units
from eesim_plugins.house.home.settings import Home, Person
from eesim_plugins.house.home.thermostat import COOL, HEAT, Thermostat

State = Mapping[str, Any]

_OUTDOOR_KEPT_S = 3 * 3600
_FORECAST_HOURS = 48
_NO_STATE = ("unavailable", "unknown")
_DOMAINS = {
    "climate": ("climate",),
    "outdoor": ("sensor", "weather", "input_number", "number"),
    "forecast": ("weather",),
    "price": ("sensor", "input_number", "number"),
    "power": ("sensor",),
    "presence": ("person", "device_tracker", "binary_sensor", "input_boolean", "group"),
}
_READERS = {
    "outdoor": (units.temperature_c, "°C or °F"),
    "price": (units.price_per_kwh, "money per kWh or MWh"),
    "power": (units.power_kw, "W or kW"),
}


def named_entities(home: Home) -> Iterator[tuple[str, str]]:
    """Each key, and the entity that it names."""
    for key, entity in home.entities.model_dump(exclude_none=True).items():
        yield f"entities.{key}", entity
    for name, person in home.occupants.items():
        if person.presence is not None:
            yield f"occupants.{name}.presence", person.presence


def check_entities(home: Home, states: Mapping[str, State], notifiers: list[str]) -> None:
    """Home Assistant itself takes a call to a mistyped entity without complaint."""
    faults = []
    for key, entity in named_entities(home):
        role = key.rpartition(".")[2]
        fitting = [each for each in states if each.partition(".")[0] in _DOMAINS[role]]
        if entity not in fitting:
            problem = "is not of the right kind" if entity in states else "does not exist"
            faults.append(f"{key}: {entity} {problem}. {_hint(entity, fitting)}")
        elif role in _READERS and states[entity]["state"] not in _NO_STATE:
            read, wanted = _READERS[role]
            if read(states[entity]) is None:
                faults.append(f"{key}: {entity} must give a number, in {wanted}.")
    for name, person in home.occupants.items():
        if person.phone is not None and person.phone.removeprefix("notify.") not in notifiers:
            hint = _hint(person.phone.removeprefix("notify."), notifiers)
            faults.append(f"occupants.{name}.phone: There is no notifier {person.phone}. {hint}")
    if home.sensor in states and "eesim_version" not in states[home.sensor]["attributes"]:
        faults.append(f"sensor: {home.sensor} is something else's. Choose another name.")
    if faults:
        raise eesim.InputError("\n".join(faults))


def _hint(name: str, choices: list[str]) -> str:
    hint = eesim.suggest(name, choices)
    return hint if len(hint) < 400 else ""


class Sensors:
    """The latest states, and the readings that they make."""

    def __init__(self, home: Home, unit: str, zone: str) -> None:
        self._home = home
        self.unit = unit
        self._zone = ZoneInfo(zone)
        self.entities = {entity for _, entity in named_entities(home)}
        self.states: dict[str, State | None] = {}
        self._outdoor: tuple[float, float] | None = None
        """The last that was known, and when."""
        self._indoor: tuple[float | None, float] = None, 0.0
        """The latest, and since when it has been that."""

    @property
    def thermostat(self) -> Thermostat | None:
        return Thermostat.of(self.states.get(self._home.entities.climate), self.unit)

    def hour(self, now: float) -> float:
        local = datetime.fromtimestamp(now, self._zone)
        return local.hour + local.minute / 60

    def is_home(self, person: Person) -> bool | None:
        """None if it is not known."""
        if person.presence is None:
            return True
        state = self.states.get(person.presence)
        if state is None or state["state"] in _NO_STATE:
            return None
        return state["state"] in ("home", "on")

    def at_home(self) -> list[str]:
        """Whoever may be there counts as there, so that a flat phone leaves nobody in the cold."""
        people = self._home.occupants
        return [name for name, person in people.items() if self.is_home(person) is not False]

    def readings(self, now: float) -> dict[str, Any] | str:
        """For the agent's `observe`; or else what is wrong."""
        entities = self._home.entities
        shown = self.thermostat
        if (outdoor_c := self._read(entities.outdoor, "outdoor")) is not None:
            self._outdoor = outdoor_c, now
        if shown is None or shown.indoor_c is None:
            return f"{entities.climate} gives no temperature"
        if shown.indoor_c != self._indoor[0]:
            self._indoor = shown.indoor_c, now
        if now - self._indoor[1] > 3600 * self._home.limits.frozen_h:
            return f"the temperature of {entities.climate} has stopped changing"
        if self._outdoor is None or now - self._outdoor[1] > _OUTDOOR_KEPT_S:
            return f"{entities.outdoor} gives no temperature"
        people = self._home.occupants
        setting_c = shown.celsius(shown.setting)
        found = {
            "time": datetime.fromtimestamp(now, UTC).astimezone(self._zone),
            "indoor_c": shown.indoor_c,
            "outdoor_c": self._outdoor[0],
            "home": self.at_home(),
            "awake": [k for k, v in people.items() if not within(self.hour(now), v.asleep_hours)],
            "heat_to_c": setting_c.get(HEAT) if shown.mode != COOL else None,
            "cool_to_c": setting_c.get(COOL) if shown.mode != HEAT else None,
            "hvac_action": shown.hvac_action,
            "price_per_kwh": self._read(entities.price, "price"),
            "power_kw": self._read(entities.power, "power"),
        }
        return {name: value for name, value in found.items() if value is not None}

    def forecast(self, response: Mapping[str, Any]) -> list[tuple[str, float]]:
        """From what `weather.get_forecasts` gave."""
        entity = self._home.entities.forecast or ""
        state = self.states.get(entity) or {"attributes": {}}
        unit = state["attributes"].get("temperature_unit", self.unit)
        found = []
        for each in ((response.get(entity) or {}).get("forecast") or [])[:_FORECAST_HOURS]:
            with suppress(KeyError, TypeError, ValueError):  # one bad hour leaves the rest
                time = datetime.fromisoformat(each["datetime"])
                outdoor_c = units.to_celsius(float(each["temperature"]), unit)
                if time.tzinfo is not None and -90 <= outdoor_c <= 60:
                    found.append((time.isoformat(), outdoor_c))
        return found

    def _read(self, entity: str | None, role: str) -> float | None:
        state = self.states.get(entity or "")
        return None if state is None else _READERS[role][0](state)
