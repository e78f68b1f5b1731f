"""A plan that is kept from step to step, until something changes it."""

from dataclasses import dataclass

import numpy as np

from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.transitions import Transitions

_ROUNDING = 1e-9
_SAME_CALENDAR_MS = 1000


@dataclass(frozen=True, eq=False)
class KeptPlan:
    """It has a value for every state, so no surprise in the weather or the house outdates it."""

    values: np.ndarray
    """(stages, outdoor, indoor), at the end of each of the first stages."""
    moves: np.ndarray
    """(stages, outdoor, outdoor): the weather's, through each."""
    prices: list[float]
    """As foreseen, at the start of each."""
    made_from: Forecasts
    transitions: Transitions

    def holds(self, forecasts: Forecasts, transitions: Transitions) -> bool:
        """Until it is old, or the dynamics, calendar, price or whereabouts are not as foreseen."""
        made = self.made_from
        if forecasts is made:
            return True
        age_h = self._age_h(forecasts)
        if transitions is not self.transitions or not 0 <= age_h < made.replan_h - _ROUNDING:
            return False
        stage = int(age_h / made.timing.step_h + _ROUNDING)
        if stage >= len(self.prices) or forecasts.price_per_kwh != self.prices[stage]:
            return False
        if abs(forecasts.steady_ms - made.steady_ms - 3_600_000 * age_h) > _SAME_CALENDAR_MS:
            return False
        names = ("home", "awake")
        return "home" not in made.now or forecasts.now.row(names) == made.now.row(names)

    def ahead(self, forecasts: Forecasts, lag: float) -> np.ndarray:
        """By indoor bucket: the value of being there a stage from now, less `lag` of a stage."""
        if forecasts is self.made_from:
            return np.asarray(forecasts.discount * (forecasts.outdoor_first @ self.values[0]))
        from eesim_plugins.house.planning.spreading import values_ahead

        stage = self._age_h(forecasts) / forecasts.timing.step_h - lag
        outdoor_c = forecasts.now.number("outdoor_c")
        grid_c = forecasts.outdoor_c
        return values_ahead(self.values, self.moves, stage, outdoor_c, grid_c, forecasts.discount)

    def _age_h(self, forecasts: Forecasts) -> float:
        return forecasts.now.number("time_h") - self.made_from.now.number("time_h")
