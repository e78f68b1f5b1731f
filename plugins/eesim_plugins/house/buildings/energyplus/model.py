"""An IDF, checked and made ready to take setpoints and a run's weather."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import eesim
from eesim_plugins.house.buildings.energyplus.idf import IdfObject, entry, parse

TIMESTEPS_PER_HOUR = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60)
_ENGINE_VERSION = "25.2"
"""Of the one release that the extra allows."""
_USUAL_TIMESTEPS_PER_HOUR = "4"
_SIZING_SETPOINTS_C = (21, 24)
_DUAL = "ThermostatSetpoint:DualSetpoint"
_OUTPUT_FILES = 33

_REPLACED = {
    "runperiod": 15,
    "timestep": 1,
    "simulationcontrol": 7,
    "outputcontrol:files": _OUTPUT_FILES,
    "zonecontrol:thermostat": 12,
}
"""With the most fields that each can have."""

_OTHER_FILE = "It reads another file, which the study could not keep track of."
_WHOLE_YEAR = "It needs a year's weather file, and the engine gets only the run's weather."
_REFUSED = {
    "hvactemplate:": "Run ExpandObjects on the file, and give the expanded.idf that it writes.",
    "groundheattransfer:": "Run ExpandObjects and the ground's preprocessor on the file first.",
    "schedule:file": f"{_OTHER_FILE} Write the values into the IDF, as a Schedule:Compact.",
    "construction:windowdatafile": _OTHER_FILE,
    "chiller:electric:ashrae205": _OTHER_FILE,
    "coil:dx:ashrae205": _OTHER_FILE,
    "externalinterface": "Only eesim can be coupled to the engine.",
    "pythonplugin:": "This build of the engine runs no Python plugins.",
    "sizingperiod:weatherfile": f"{_WHOLE_YEAR} Use SizingPeriod:DesignDay.",
    "foundation:kiva": _WHOLE_YEAR,
    "site:groundtemperature:undisturbed:finitedifference": _WHOLE_YEAR,
    "zonecontrol:thermostat:": "It would change the agent's setpoints. Use a plain thermostat.",
}
"""By the start of the class's name."""
_FILE_NAME_FIELDS = {"table:lookup": 9, "table:independentvariable": 8}


@dataclass(frozen=True)
class Model:
    text: str
    """Each object that was kept is on its own line still, so the engine's messages fit the file."""
    zone: str
    timesteps_per_hour: int

    def for_period(self, first: date, last: date, per_hour: int) -> str:
        """The whole input of the engine, for those days and all between."""
        dates = [part for day in (first, last) for part in (day.month, day.day, day.year)]
        return (
            self.text
            + entry("Timestep", per_hour)
            + entry("RunPeriod", "eesim", *dates, "", *["No"] * 5, "Yes")
            + entry("OutputControl:Files", *["No"] * _OUTPUT_FILES)
        )


@lru_cache(maxsize=8)
def read_model(text: str) -> Model:
    objects = parse(text)
    for each in objects:
        _check(each)
    thermostat = _only_thermostat(objects)
    zone = _zone_of(thermostat, objects)
    kept = [
        "\n" * each.source.count("\n") if each.kind in _REPLACED else each.source
        for each in objects
    ]
    added = [_simulation_control(objects), *_dual_thermostat(thermostat, zone)]
    return Model("".join([*kept, "\n", *added]), zone, _timesteps_per_hour(objects))


def _check(found: IdfObject) -> None:
    for start, reason in _REFUSED.items():
        if found.kind.startswith(start):
            raise found.error(reason)
    if found.kind in _FILE_NAME_FIELDS and found.field(_FILE_NAME_FIELDS[found.kind]):
        raise found.error(f"{_OTHER_FILE} Write the values into the IDF.")
    if found.kind in _REPLACED and len(found.fields) - 1 > _REPLACED[found.kind]:
        raise found.error("It has too many fields. Is its semicolon missing?")
    if found.kind == "energymanagementsystem:actuator" and (
        found.field(3).lower() in ("zone temperature control", "weather data")
    ):
        raise found.error("It would overrule the run's setpoints or weather.")
    version = ".".join(found.field(1).split(".")[:2])
    if found.kind == "version" and version not in ("", _ENGINE_VERSION):
        raise found.error(
            f"The file is for EnergyPlus {version}, and the engine is {_ENGINE_VERSION}, which "
            "could misread its fields. Convert it with IDFVersionUpdater; or, if none of its "
            "objects differ between the two, change this number."
        )


def _of_kind(objects: Sequence[IdfObject], kind: str) -> list[IdfObject]:
    return [each for each in objects if each.kind == kind]


def _only_thermostat(objects: Sequence[IdfObject]) -> IdfObject:
    found = _of_kind(objects, "zonecontrol:thermostat")
    if not found:
        raise eesim.InputError("It has no ZoneControl:Thermostat, so no zone takes setpoints.")
    if len(found) > 1:
        zones = ", ".join(each.field(2) for each in found[:3]) + (", ..." if found[3:] else "")
        raise eesim.InputError(
            f"It has {len(found)} thermostats ({zones}). Exactly one zone must be controlled."
        )
    return found[0]


def _zone_of(thermostat: IdfObject, objects: Sequence[IdfObject]) -> str:
    name = thermostat.field(2)
    for listed in _of_kind(objects, "zonelist"):
        if listed.field(1).lower() == name.lower():
            zones = [zone for zone in listed.fields[2:] if zone]
            if len(zones) != 1:
                raise thermostat.error(f"It controls {len(zones)} zones, and must control one.")
            return zones[0]
    return name


def _dual_thermostat(thermostat: IdfObject, zone: str) -> list[str]:
    """One that heats and cools all year. The setpoints that it names serve only for sizing."""
    named = {thermostat.field(k).lower(): thermostat.field(k + 1) for k in (4, 6, 8, 10)}
    setpoints = named.get(_DUAL.lower(), "eesim setpoints")
    heat_c, cool_c = _SIZING_SETPOINTS_C
    return [
        entry("Schedule:Constant", "eesim control type", "", 4),
        entry("Schedule:Constant", "eesim heating", "", heat_c),
        entry("Schedule:Constant", "eesim cooling", "", cool_c),
        entry(_DUAL, "eesim setpoints", "eesim heating", "eesim cooling"),
        entry(*thermostat.fields[:2], zone, "eesim control type", _DUAL, setpoints),
    ]


def _simulation_control(objects: Sequence[IdfObject]) -> str:
    """Its own sizing, and then the run period alone."""
    found = _of_kind(objects, "simulationcontrol")
    fields = [found[0].field(k) if found else "" for k in range(1, 8)]
    return entry("SimulationControl", *fields[:3], "No", "Yes", *fields[5:])


def _timesteps_per_hour(objects: Sequence[IdfObject]) -> int:
    found = _of_kind(objects, "timestep")
    count = (found[0].field(1) if found else "") or _USUAL_TIMESTEPS_PER_HOUR
    if count.partition(".")[0] not in map(str, TIMESTEPS_PER_HOUR):
        raise found[0].error(f"It must be a whole number that divides 60, not '{count}'.")
    return int(count.partition(".")[0])
