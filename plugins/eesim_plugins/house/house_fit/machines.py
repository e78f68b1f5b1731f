"""The machines that ran in a log, and what is known of their sizes before the fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.house.buildings.equipment import HEATING, MILD_COOLING
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.logs.log import Log, Machine, Stage

ASSUMED_KW = 10.0
FLAGS: dict[Machine, str] = {
    "heat": "capacity_kw",
    "cool": "cooling_capacity_kw",
    "backup": "backup_kw",
}
"""Each machine's size, as a field of `Known` and as an option of the world."""


@dataclass(frozen=True, eq=False)
class Machines:
    metered: bool
    heat_pump: bool
    stages: Mapping[Stage, Stage]
    """Those that ran, each with its name in the log."""
    known_kw: Mapping[Machine, float]
    assumed: Machine | None
    """The one whose size was made up to set the scale, if any was."""

    @classmethod
    def of(cls, log: Log, known: Known) -> "Machines":
        ran = [stage for stage, use in log.use.items() if np.nansum(np.abs(use)) > 0]
        if not ran:
            raise eesim.InputError(
                "The equipment never ran, so the log cannot tell its effect. "
                "Use a log from a season in which it heats or cools."
            )
        if log.metered:
            sizes_kw = np.abs(log.use[ran[0]])
            peak_kw = float(np.quantile(sizes_kw[sizes_kw > 0], 0.99))
            return cls(True, bool(known.heat_pump), {ran[0]: ran[0]}, {"heat": peak_kw}, None)
        in_log = {stage.machine for stage in ran}
        stages = {stage: stage for stage in ran}
        heat_pump = known.heat_pump if known.heat_pump is not None else log.heat_pump
        if heat_pump is None:  # cooling alone is a compressor's, and a backup is a heat pump's
            heat_pump = in_log == {"cool"} or {"heat", "backup"} <= in_log
        if "backup" in in_log and "heat" not in in_log and not heat_pump:
            # ecobee's own name for a furnace, in some exports
            stages = {_as_main(stage): stage for stage in ran}
        sizes = {stage.machine: getattr(known, FLAGS[stage.machine]) for stage in stages}
        for machine, kw in sizes.items():
            if kw == 0:
                flag = FLAGS[machine].replace("_", "-")
                raise eesim.InputError(f"--{flag} is 0, but that machine ran in the log.")
        if given := {machine: kw for machine, kw in sizes.items() if kw is not None}:
            return cls(False, heat_pump, stages, given, None)
        busiest = max(stages, key=lambda stage: np.nansum(log.use[stages[stage]])).machine
        return cls(False, heat_pump, stages, {busiest: ASSUMED_KW}, busiest)

    def output(self, use: Mapping[Stage, np.ndarray], outdoor_c: np.ndarray) -> np.ndarray:
        """(stages, steps): heat, as a share of each stage's rated output."""
        if self.metered:
            return np.array([kw / self.known_kw["heat"] for kw in use.values()])
        factors: dict[Machine, np.ndarray | float] = {"heat": 1.0, "cool": -1.0, "backup": 1.0}
        if self.heat_pump:
            factors["heat"] = np.interp(outdoor_c, HEATING.outdoor_c, HEATING.capacity)
            factors["cool"] = -np.interp(outdoor_c, MILD_COOLING.outdoor_c, MILD_COOLING.capacity)
        return np.array([use[name] * factors[each.machine] for each, name in self.stages.items()])


def _as_main(stage: Stage) -> Stage:
    return Stage("heat", stage.number) if stage.machine == "backup" else stage
