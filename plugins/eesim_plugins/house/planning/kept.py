"""A plan that is kept from step to step, until something changes it."""

from dataclasses import dataclass

import numpy as np

from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.transitions import Transitions

_ROUNDING_H = 1e-9
_DOING = ("home", "awake")
_SAME_CALENDAR_MS = 1000


@dataclass(frozen=True, eq=False)
class KeptPlan:
    """It has a value for every state, so no surprise in the weather or the house outdates it."""

    values: np.ndarray
    """(steps, outdoor, indoor), at the end of each of the first steps."""
    moves: np.ndarray
    """(steps, outdoor, outdoor): the weather's, through each."""
    prices: list[float]
    """As foreseen, at the start of each."""
    made_from: Forecasts
    transitions: Transitions
    """They are made anew whenever the dynamics change."""

    def ahead(self, forecasts: Forecasts) -> np.ndarray | None:
        """The value of ending this step in each indoor bucket. None if the plan no longer holds."""
        from eesim_plugins.house.planning.spreading import values_ahead

        made = self.made_from
        if forecasts.now is made.now:
            return np.asarray(forecasts.discount * (made.outdoor_first @ self.values[0]))
        age_h = forecasts.now.number("time_h") - made.now.number("time_h")
        step = round(age_h / made.timing.step_h)
        if not 0 <= step < len(self.values) or age_h > made.replan_h - _ROUNDING_H:
            return None
        if not self._is_as_foreseen(forecasts, step, age_h):
            return None
        outdoor_c = forecasts.now.number("outdoor_c")
        values = values_ahead(self.values[step], self.moves[step], outdoor_c, made.outdoor_c)
        return np.asarray(forecasts.discount * values)

    def _is_as_foreseen(self, forecasts: Forecasts, step: int, age_h: float) -> bool:
        """The price, the calendar, and what each person is doing."""
        made = self.made_from
        jump_ms = forecasts.steady_ms - made.steady_ms - 3_600_000 * age_h
        return (
            forecasts.price_per_kwh == self.prices[step]
            and abs(jump_ms) < _SAME_CALENDAR_MS
            and forecasts.people == made.people
            and ("home" not in made.now or forecasts.now.row(_DOING) == made.now.row(_DOING))
        )
