"""The machines that heat and cool a house."""

import bisect
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

ACTIONS = {"off": 0.0} | {
    f"{mode}_{percent}": sign * percent / 100
    for percent in (20, 40, 60, 80, 100)
    for mode, sign in (("heat", 1), ("cool", -1))
}
"""Each action's share of the capacity. Ties go to the earlier: the cheaper, then heating."""

SHARES = tuple(ACTIONS.values())
BY_HEAT = sorted(range(len(SHARES)), key=SHARES.__getitem__)
"""The actions' positions, from full cooling to full heating."""


class PumpCurve(NamedTuple):
    """Outdoor temperatures, and the multipliers there on the rated COP and capacity."""

    outdoor_c: tuple[float, ...]
    cop: tuple[float, ...]
    capacity: tuple[float, ...]

    def at(self, outdoor_c: float) -> tuple[float, float]:
        """Straight between the points, and level beyond them."""
        knots, cop, capacity = self
        k = max(bisect.bisect(knots, outdoor_c) - 1, 0)
        if outdoor_c <= knots[0] or k == len(knots) - 1:
            return cop[k], capacity[k]
        width = knots[k + 1] - knots[k]
        past = outdoor_c - knots[k]
        return (
            (cop[k + 1] - cop[k]) / width * past + cop[k],
            (capacity[k + 1] - capacity[k]) / width * past + capacity[k],
        )


# OCHRE's single-speed curves. The coldest point continues their line until no capacity is left.
HEATING = PumpCurve(
    (-39, -8.3, 0, 8.3, 15), (0.22, 0.74, 0.88, 1.01, 1.08), (0, 0.63, 0.8, 1, 1.17)
)
COOLING = PumpCurve((25, 35, 45), (1.33, 0.99, 0.72), (1.08, 0.99, 0.89))
MILD_COOLING = PumpCurve(
    (18.3, *COOLING.outdoor_c), (1.54, *COOLING.cop), (1.08, *COOLING.capacity)
)


@dataclass(frozen=True, kw_only=True)
class Equipment:
    """A main machine and a backup heater. Its fields are the `[world]` options of those names."""

    capacity_kw: float
    cop: float
    heat_pump: bool = False
    backup_kw: float = 0.0
    cooling_capacity_kw: float | None = None
    cooling_cop: float | None = None
    as_installed: bool = False
    pump_lockout_c: float = -17.8
    backup_lockout_c: float = 4.4

    @property
    def largest_kw(self) -> float:
        """The rating of its largest machine."""
        return max(self.capacity_kw, self.cooling_capacity_kw or 0.0, self.backup_kw)

    def power(self, share: float, outdoor_c: float) -> tuple[float, float]:
        """The heat delivered and the electricity drawn, in kW, at a share of all it can give.

        The backup gives only what the main machine cannot.
        """
        if not share:
            return 0.0, 0.0
        main_kw, cop, backup_kw = self.limits(bool(share > 0), float(outdoor_c))
        heat_kw = share * (main_kw + backup_kw)
        if heat_kw > main_kw:
            return heat_kw, main_kw / cop + (heat_kw - main_kw)
        return heat_kw, abs(heat_kw) / cop

    def limits(self, heating: bool, outdoor_c: float) -> tuple[float, float, float]:
        """In this weather: the main machine's kW and COP, and the backup's kW."""
        main_kw = self.capacity_kw
        cop = self.cop
        backup_kw = self.backup_kw if heating else 0.0
        if not heating:
            main_kw = main_kw if self.cooling_capacity_kw is None else self.cooling_capacity_kw
            cop = self.cooling_cop or cop
        if not self.heat_pump:
            return main_kw, cop, backup_kw
        cop_factor, capacity_factor = _pump_factors(heating, self.as_installed, outdoor_c)
        if heating and self.as_installed:
            capacity_factor = 0.0 if outdoor_c < self.pump_lockout_c else capacity_factor
            backup_kw = 0.0 if outdoor_c >= self.backup_lockout_c else backup_kw
        cop = max(cop * cop_factor, min(cop, 1))  # none is worse than a resistor
        return main_kw * capacity_factor, cop, backup_kw


@lru_cache(maxsize=2)
def _pump_factors(heating: bool, as_installed: bool, outdoor_c: float) -> tuple[float, float]:
    """Kept, as a step asks about many actions in the same weather."""
    cooling = MILD_COOLING if as_installed else COOLING
    return (HEATING if heating else cooling).at(outdoor_c)
