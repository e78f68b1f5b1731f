"""The agent for a home, from its file and from what Home Assistant knows of the place."""

import re
from typing import Any

import eesim
from eesim_plugins.house.home.settings import Home

_TEN_YEARS_H = 87_600


def open_home_agent(home: Home, config: dict[str, Any]) -> eesim.LiveAgent:
    options: dict[str, Any] = {"journal": home.journal, "hours": _TEN_YEARS_H}
    try:
        overrides = _overrides(home, config) | home.set
        return eesim.open_agent(home.scenario, home.agent, overrides=overrides, **options)
    except eesim.JournalError:
        raise
    except eesim.InputError as error:
        raise eesim.InputError(re.sub("^--(set|agents)", "The home's file", str(error))) from None


def _overrides(home: Home, config: dict[str, Any]) -> dict[str, Any]:
    overrides: dict[str, Any] = {"world.timezone": config["time_zone"]}
    overrides["occupants"] = {name: {} for name in home.occupants}
    given = overrides | home.set
    scenario = eesim.read_scenario(home.scenario, agents=[home.agent], overrides=given)
    if scenario.setting("world.latitude") is None and config.get("latitude") is not None:
        # Whole degrees are enough for the sun, and do not give the address away.
        overrides |= {f"world.{name}": round(config[name]) for name in ("latitude", "longitude")}
    dynamics = f'agents."{home.agent}".dynamics'
    if scenario.setting(f"{dynamics}.kind") in (None, "learned"):
        overrides[dynamics] = {
            "kind": "learned",
            "from_building": _has_its_own_house(scenario, home),
        }
    return overrides


def _has_its_own_house(scenario: eesim.Scenario, home: Home) -> bool:
    building = scenario.setting("world.building")
    if home.scenario == "home" or building["kind"] != "rc":
        return False
    return bool(building != eesim.read_scenario("home", agents=["idle"]).setting("world.building"))
