"""Telling which of a log's columns is which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from eesim_plugins.files.records.columns import list_columns
from eesim_plugins.files.tables.table import Table
from eesim_plugins.house.logs.log import Machine, Stage
from eesim_plugins.house.logs.options import LogFile

_DEGREES = "(deg)?(c|f|celsius|fahrenheit)?"
_TEMP = "(air)?temp(erature)?"
_HEAT_UNIT = "kwh?|wh?|watts|btuh|btuhr|s|secs?|seconds|mins?|minutes|share|on|pct|percent"
_USE = f"(power|rate|load|runtime)?({_HEAT_UNIT})?"

# Each is matched against a header's letters and digits. The first pattern that fits any is taken.
_INDOOR = (
    "indoorc",
    f"currenttemp{_DEGREES}",
    f"((indoors?|inside|room|zone)({_TEMP})?|(t|{_TEMP})(in|int|indoors?|inside|room)|ti){_DEGREES}",
    f"thermostattemperature{_DEGREES}",
)
_OUTDOOR = (
    "outdoorc",
    f"((outdoors?|outside|ambient)({_TEMP})?|(t|{_TEMP})(out|ext|amb|outdoors?|outside)){_DEGREES}",
    "t[aoe]",
)
_SUN = ("(sun|solar|ghi|isol|(solar|global)?(irradiance|radiation))(w(per)?m2)?",)
_MACHINES: dict[Machine, tuple[str, ...]] = {
    "heat": ("heatkw", f"(heat|heating|heater|[pq]h(eat?)?){_USE}"),
    "cool": (f"(cool|cooling){_USE}",),
    "backup": (f"(backup|aux|auxiliary)(heat)?{_USE}",),
}
_ECOBEE_STAGE = re.compile(r"(heat|cool|auxheat)(?:stage)?([1-3]?)sec")
_ECOBEE_MACHINES: dict[str, Machine] = {"heat": "heat", "cool": "cool", "auxheat": "backup"}


@dataclass(frozen=True)
class Columns:
    indoor: int
    outdoor: int | None
    sun: int | None
    stages: dict[Stage, int]


def letters(title: str) -> str:
    """A header in any style: `Indoor (°C)` is `indoorc`."""
    return re.sub(r"\\x[0-9a-f]{2}|[^a-z0-9]", "", title.lower().replace("²", "2"))


def find_columns(table: Table, options: LogFile) -> Columns:
    indoor = _column(table, "indoor", options.indoor_column, _INDOOR)
    stages = dict(_stages(table, options))
    lacking = []
    if indoor is None:
        lacking.append("the indoor temperature (--indoor-column)")
    if not stages:
        lacking.append("the equipment's heat or run time (--heat-column or --cool-column)")
    if indoor is None or not stages:
        raise table.error(
            f"No header is sure to mean {', or '.join(lacking)}. "
            f"Its columns are {list_columns(table, range(table.width))}."
        )
    outdoor = _column(table, "outdoor", options.outdoor_column, _OUTDOOR)
    sun = _column(table, "sun", options.sun_column, _SUN)
    taken = [each for each in (indoor, outdoor, sun, *stages.values()) if each is not None]
    for column in taken:
        if taken.count(column) > 1:
            raise table.error("It is taken for two things. See the --*-column flags.", column)
    return Columns(indoor, outdoor, sun, stages)


def named(table: Table, name: str) -> int:
    """By its header, or else by its position."""
    is_position = re.fullmatch(r"-?[0-9]{1,9}", name) and name not in (table.header or ())
    return table.find(int(name) if is_position else name)


def _stages(table: Table, options: LogFile) -> Iterator[tuple[Stage, int]]:
    for machine, patterns in _MACHINES.items():
        given = getattr(options, f"{machine}_column")
        staged = [] if given else list(_ecobee_stages(table, machine))
        yield from staged
        if not staged and (column := _column(table, machine, given, patterns)) is not None:
            yield Stage(machine, 1), column


def _ecobee_stages(table: Table, machine: Machine) -> Iterator[tuple[Stage, int]]:
    for column in range(table.width):
        match = _ECOBEE_STAGE.fullmatch(letters(table.title(column)))
        if match and _ECOBEE_MACHINES[match[1]] == machine:
            yield Stage(machine, int(match[2] or 1)), column


def _column(table: Table, flag: str, given: str | None, patterns: tuple[str, ...]) -> int | None:
    if given is not None:
        return None if given.casefold() == "none" else named(table, given)
    titles = [letters(table.title(column)) for column in range(table.width)]
    for pattern in patterns:
        found = [column for column, title in enumerate(titles) if re.fullmatch(pattern, title)]
        if len(found) > 1:
            raise table.error(
                f"Several columns could be meant. Give --{flag}-column one of: "
                f"{list_columns(table, found)}."
            )
        if found:
            return found[0]
    return None
