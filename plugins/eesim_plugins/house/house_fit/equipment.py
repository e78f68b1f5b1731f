"""The equipment of the written scenario, and where each of its numbers comes from."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eesim_plugins.house.buildings.equipment import Equipment
from eesim_plugins.house.house_fit.fit import HouseFit
from eesim_plugins.house.house_fit.forecasts import House
from eesim_plugins.house.house_fit.machines import ASSUMED_KW, FLAGS
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.logs.log import Machine

_HELD_C = 24.0
_DESIGN_C = (-5.0, 38.0)
"""Outdoors, for the bundled weather. Another's own extremes widen this."""
_DESIGN_SUN_KW_PER_M2 = np.array([0.1, 0.25, 0.2, 0.25, 0.6])
"""By facing: means over a clear summer day's daylight."""
_RESERVE = 1.25
_USUAL_KW_PER_K = 0.25
_LARGEST_KW_PER_K = 1.0
"""Of one household's house."""
_MOST_SE = 0.35
"""Of the logarithm of a fitted size. That of its prior is 0.7."""


class Setting(NamedTuple):
    value: Any
    source: str
    """It begins with "given", "fitted", "logged" or "assumed"."""


def equipment_of(fit: HouseFit) -> dict[str, Setting]:
    """By the options of `[world]`."""
    known = fit.known
    outdoor_c = fit.weather.series.values if fit.weather else fit.history.outdoor_c
    machines = fit.machines
    heating_kw, cooling_kw = _design_loads(fit.estimate.house, outdoor_c)
    sized = "assumed: enough for the weather"
    sizes: dict[Machine, Setting] = {
        "heat": Setting(heating_kw, sized),
        "cool": Setting(cooling_kw, sized),
        "backup": Setting(0.0, "assumed: none ran"),
    }
    has_heating = machines.metered or "heat" in {stage.machine for stage in machines.stages}
    if machines.heat_pump and (machines.metered or not has_heating):
        sizes["backup"] = Setting(heating_kw, sized)
    sizes |= _peaks(fit, sizes) if machines.metered else _from_run_times(fit)
    for machine, flag in FLAGS.items():
        if (given := getattr(known, flag)) is not None:
            sizes[machine] = Setting(given, "given")
    settings = {FLAGS[machine]: each for machine, each in sizes.items()}
    settings["heat_pump"] = Setting(machines.heat_pump, _kind_source(fit, known))
    return settings | dict(_lockouts(fit))


def households(fit: HouseFit) -> int:
    """How many share the bill. One person's comfort is not worth heating a school for."""
    ua_kw_per_k = fit.estimate.house.network.ua_kw_per_k
    return round(ua_kw_per_k / _USUAL_KW_PER_K) if ua_kw_per_k > _LARGEST_KW_PER_K else 1


def scale_notes(fit: HouseFit) -> Iterator[str]:
    if machine := fit.machines.assumed:
        flag = FLAGS[machine]
        yield (
            f"The log has run times and no power, so {flag} is assumed to be {ASSUMED_KW:g}. Every "
            f"kW, kWh, area and bill is in proportion to it. Give --{flag.replace('_', '-')}."
        )
    if (count := households(fit)) > 1:
        yield (
            f"It loses as much heat as {count} usual houses, so the user is assumed to pay "
            f"1/{count} of its bill. See world.bill_share."
        )


def _design_loads(house: House, outdoor_c: np.ndarray) -> tuple[float, float]:
    network = house.network
    coldest_c, hottest_c = np.nanquantile(outdoor_c, [0.004, 0.996])
    sun_kw = (network.sun_m2 @ _DESIGN_SUN_KW_PER_M2).sum()
    heating_kw = network.ua_kw_per_k * (_HELD_C - min(coldest_c, _DESIGN_C[0]))
    cooling_kw = network.ua_kw_per_k * (max(hottest_c, _DESIGN_C[1]) - _HELD_C)
    return _RESERVE * heating_kw, _RESERVE * (cooling_kw + network.gains_kw.sum() + sun_kw)


def _peaks(fit: HouseFit, least: dict[Machine, Setting]) -> dict[Machine, Setting]:
    """A machine can give at least what it was seen to."""
    heat_kw = fit.history.output[0] * fit.machines.known_kw["heat"]
    peaks: dict[Machine, float] = {"heat": np.nanmax(heat_kw), "cool": -np.nanmin(heat_kw)}
    return {
        machine: Setting(kw, "logged: the most that it gave")
        for machine, kw in peaks.items()
        if kw >= least[machine].value
    }


def _from_run_times(fit: HouseFit) -> dict[Machine, Setting]:
    return {stage.machine: _size(fit, stage.machine) for stage in fit.history.stages}


def _size(fit: HouseFit, machine: Machine) -> Setting:
    own = np.array([stage.machine == machine for stage in fit.history.stages])

    def full_kw(house: House) -> float:
        return float(house.stage_kw[own].sum())

    kw = full_kw(fit.estimate.house)
    if machine in fit.machines.known_kw:
        return Setting(kw, "assumed: it sets the scale")
    if (se := fit.estimate.log_se(full_kw)) > _MOST_SE:
        return Setting(kw, "assumed: it ran too little to be fitted")
    return Setting(kw, f"fitted: se {se * kw:.2g}")


def _kind_source(fit: HouseFit, known: Known) -> str:
    if known.heat_pump is not None:
        return "given"
    return "assumed" if fit.machines.metered else "assumed, from what ran"


def _lockouts(fit: HouseFit) -> Iterator[tuple[str, Setting]]:
    """The usual ones are moved where a machine ran beyond them."""
    history = fit.history
    if fit.machines.metered or not fit.machines.heat_pump:
        return
    for stage, output in zip(history.stages, history.output, strict=True):
        ran_c = history.outdoor_c[history.complete & (output > 0.01)]
        if stage.number > 1 or not len(ran_c):
            continue
        if stage.machine == "heat" and ran_c.min() < Equipment.pump_lockout_c:
            yield "pump_lockout_c", Setting(math.floor(ran_c.min()), "logged: it ran this cold")
        if stage.machine == "backup" and ran_c.max() >= Equipment.backup_lockout_c:
            yield "backup_lockout_c", Setting(int(ran_c.max()) + 1, "logged: it ran this warm")
