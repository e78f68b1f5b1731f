"""The scenario that a fit of a house writes."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house.buildings.moisture import AIR_KG_PER_M3, AIR_KWH_PER_KG_K
from eesim_plugins.house.buildings.rc import Rc
from eesim_plugins.house.extending import (
    Base,
    as_comments,
    path_from,
    quoted,
    toml_key,
    toml_value,
)
from eesim_plugins.house.house_fit.equipment import Setting, equipment_of, households
from eesim_plugins.house.house_fit.fit import CHECKED_H, HouseFit
from eesim_plugins.house.house_fit.forecasts import House
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.house_fit.summary import notes_on
from eesim_plugins.house.house_fit.weather_file import GivenWeather
from eesim_plugins.house.weather.austin import LATITUDE
from eesim_plugins.house.weather.files import File
from eesim_plugins.house.weather.sun import FACINGS

_MOST_INFILTRATION = 0.5
"""Of the heat that the air loses straight to outdoors."""
_OF_OTHER_EQUIPMENT = ("cooling_cop", "as_installed", "pump_lockout_c", "backup_lockout_c")
_OF_OTHER_WEATHER = ("timezone", "latitude", "longitude", "climate", "turn_h")


def scenario_text(fit: HouseFit, source: str, base: Base, out: Path) -> str:
    """It has been checked. With a file of weather, so has the start of a run."""
    known = fit.known
    weather = fit.weather
    equipment = equipment_of(fit)
    lines = [*_heading(fit, source), *as_comments(notes_on(fit))]
    lines += ["", f"extends = {quoted(base.spelled)}", *_length(weather, base)]
    lines += ["", "[world]", *_equipment(equipment, known, base), *_place(known, weather, base)]
    lines.append(f"bill_share = {_number(1 / households(fit))}  # assumed: what the user pays")
    lines += _building(fit)
    if weather:
        lines += _weather(weather, base, out)
    text = "\n".join(lines) + "\n"
    tables: dict[str, Any] = tomllib.loads(text) | {"extends": base.absolute}
    if weather:
        tables["world"]["weather"]["path"] = str(weather.path.resolve())
    try:
        scenario = eesim.read_scenario(tables)
        if tables["world"].get("weather") or base.setting("world.weather.path"):
            eesim.start(tables, base.agents[0], variant=scenario.variants[0])
    except eesim.InputError as error:
        raise eesim.InputError(f"--extends: It cannot take this house. {error}") from None
    return text


def _heading(fit: HouseFit, source: str) -> Iterator[str]:
    yield f"# A building fitted to {fit.history.days:.1f} days of {quoted(source)}."
    yield "#"
    yield "# A fit to the first three quarters made these errors in the last, open loop:"
    for hours in CHECKED_H:
        fitted_k, no_change_k, count = fit.check.miss(hours)
        if count:
            yield f'# {hours:4} h ahead, {fitted_k:.2f} K; "no change", {no_change_k:.2f} K'
    yield "#"


def _length(weather: GivenWeather | None, base: Base) -> Iterator[str]:
    if weather is None:
        return
    steps = base.setting("steps")
    hours = steps * base.setting("step_minutes") / 60 if steps else base.setting("hours")
    if hours > weather.longest_h - 2:
        yield f"hours = {max(1, int(weather.longest_h) - 2)}  # the weather has room for no more"
        if steps:
            yield "steps = false"


def _equipment(equipment: Mapping[str, Setting], known: Known, base: Base) -> Iterator[str]:
    for name, (value, source) in equipment.items():
        shown = _number(value) if isinstance(value, float) else toml_value(value)
        yield f"{name} = {shown}  # {source}"
    if known.cop is None:
        yield f"cop = {toml_value(base.setting('world.cop'))}  # assumed: no log of heat shows it"
    else:
        yield f"cop = {known.cop!r}  # given"
    yield from _removed([name for name in _OF_OTHER_EQUIPMENT if name not in equipment], base)


def _place(known: Known, weather: GivenWeather | None, base: Base) -> Iterator[str]:
    """The bundled weather keeps its own place and clock."""
    if weather is None:
        if base.setting("world.weather.path") and known.latitude is not None:
            yield f"latitude = {known.latitude!r}  # given"
        return
    given = {name: getattr(known, name) for name in ("timezone", "latitude", "longitude")}
    settings = {name: Setting(value, "given") for name, value in given.items() if value is not None}
    if not weather.knows_latitude:
        settings["latitude"] = Setting(LATITUDE, "assumed")
    yield from (f"{name} = {toml_value(v)}  # {source}" for name, (v, source) in settings.items())
    if not weather.series.repeats:
        yield 'start = "random"'
        if base.setting("world.contexts"):
            yield "contexts = []"
    kept = {"turn_h"} if weather.series.repeats else set()
    yield from _removed(
        [name for name in _OF_OTHER_WEATHER if name not in {*settings, *kept}], base
    )


def _removed(names: list[str], base: Base) -> Iterator[str]:
    for name in names:
        if base.setting(f"world.{name}") is not None:
            value = "true" if name == "as_installed" else "false"
            yield f"{name} = {value}  # not as in the scenario that this extends"


def _building(fit: HouseFit) -> Iterator[str]:
    """Every option is given, so that none is left from a building that this replaces."""
    house = fit.estimate.house
    network = house.network
    usual = Rc()
    size = network.ua_kw_per_k / usual.network().ua_kw_per_k
    volume_m3 = float(_number(size * usual.volume_m3))
    per_change = AIR_KWH_PER_KG_K * AIR_KG_PER_M3 * volume_m3
    from_air = network.to_outdoors_kw_per_k[0]
    changes = min(usual.air_changes_per_h, _MOST_INFILTRATION * from_air / per_change)
    moisture_kg_per_h = usual.moisture_kg_per_h * size * changes / usual.air_changes_per_h
    yield ""
    yield f"[world.building]  # fitted to the whole log. It loses {network.ua_kw_per_k:.3g} kW/K"
    yield 'kind = "rc"'
    yield f"air_kwh_per_k = {_number(network.c_kwh_per_k[0])}"
    yield f"air_to_outdoors_kw_per_k = {_number(from_air - changes * per_change)}"
    yield f"gains_kw = {_number(network.gains_kw.sum())}"
    yield f"windows_m2 = {_areas(house.windows_m2)}"
    yield "# Assumed, from a usual house with this heat loss. They matter only to the humidity, as"
    yield "# the infiltration has been taken out of air_to_outdoors_kw_per_k."
    yield f"volume_m3 = {volume_m3!r}"
    yield f"air_changes_per_h = {_number(changes)}"
    yield f"moisture_kg_per_h = {_number(moisture_kg_per_h)}"
    yield f"moisture_storage = {usual.moisture_storage!r}"
    for node in range(1, len(network.c_kwh_per_k)):
        yield from _mass(house, node)


def _mass(house: House, node: int) -> Iterator[str]:
    network = house.network
    sun_share = house.sun_shares[node]
    yield from ["", "[[world.building.masses]]  # fitted"]
    yield f"c_kwh_per_k = {_number(network.c_kwh_per_k[node])}"
    yield f"to_air_kw_per_k = {_number(network.to_air_kw_per_k[node])}"
    yield f"to_outdoors_kw_per_k = {_number(network.to_outdoors_kw_per_k[node])}"
    yield f"sun_share = {int(1e4 * sun_share) / 1e4}"  # rounded down, so that they sum to under 1
    if node == 1:
        yield f"walls_m2 = {_areas((network.sun_m2[node] - sun_share * house.windows_m2).clip(0))}"


def _weather(weather: GivenWeather, base: Base, out: Path) -> Iterator[str]:
    yield from ["", "[world.weather]", 'kind = "file"']
    yield f"path = {quoted(path_from(out, weather.path.resolve()))}"
    options = dict(weather.options)
    if base.setting("world.weather.path"):  # the same kind would keep the other file's options
        for name, field in File.model_fields.items():
            inherited = base.setting(f"world.weather.{name}")
            if name != "path" and inherited not in (None, field.default):
                options.setdefault(name, False if field.default is None else field.default)
    yield from (f"{toml_key(name)} = {toml_value(value)}" for name, value in options.items())


def _areas(m2: np.ndarray) -> str:
    return toml_value({name: float(_number(each)) for name, each in zip(FACINGS, m2, strict=True)})


def _number(value: Any) -> str:
    return repr(float(f"{value:.4g}"))
