"""A budget in the house: a bound on each month's bill."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.sizes import require_small_lookahead

_MONTH_H = 30 * 24
_REVIEW_H = 6.0
_WEIGHTS = np.append(0, np.geomspace(1e-3, 1, 46))
_FORECAST_WEIGHT = 0.05
"""It believes its forecast of the bill as much as this share of a month's real spending."""


class MonthlyPlanner(eesim.Controller):
    """The planner, with comfort marked down until the month's bill is expected to meet a budget.

    A month is 30 days from the run's start, and a last, shorter one has its share. Nothing is
    carried over.
    """

    needs: ClassVar[tuple[str, ...]] = ("house", "belief", "lookahead")

    budget_per_month: float = Field(gt=0)
    """Money."""

    def check(self, world: eesim.WorldInfo) -> None:
        hours = min(_MONTH_H, world.timing.hours)
        # A sketch holds the weather's moves for every step, but no rewards.
        require_small_lookahead(world.lookahead_shape[:1], world.timing, hours, None)

    def setup(self, context: eesim.Context) -> None:
        self._log = context.log
        self._weight = 1.0
        self._month = -1
        self._spent_before = 0.0
        self._forecast_spent = self._due_h = 0.0

    def act(self, view: eesim.View) -> str | eesim.Setpoints:
        if view.time_h >= self._due_h - 1e-9:
            self._review(view)
        rewards = self._weight * view.rewards
        setpoints = view.world.prefers_setpoints and view.lookahead.best_setpoints(rewards)
        return (
            setpoints
            or view.world.actions[eesim.best_action(view.lookahead.action_values(rewards))]
        )

    def plan(self, view: eesim.View) -> eesim.Plan:
        return view.lookahead.best_plan(self._weight * view.rewards)

    def _review(self, view: eesim.View) -> None:
        """Choose the weight on comfort at which the rest of the month would cost what is left."""
        timing = view.world.timing
        month = math.floor(round(view.time_h / _MONTH_H, 9))
        if month > self._month:
            self._month = month
            self._spent_before = view.spent
        end_h = min((month + 1) * _MONTH_H, timing.hours)
        budget = self.budget_per_month * (end_h / _MONTH_H - month)
        left = budget - (view.spent - self._spent_before)
        hours = end_h - view.time_h
        # A sketch misses the hours away, the house's inertia and overrides. The meter does not.
        pseudo_spending = _FORECAST_WEIGHT * self.budget_per_month
        bills = (
            _bills(view, hours)
            * (view.spent + pseudo_spending)
            / (self._forecast_spent + pseudo_spending)
        )
        self._weight = _weight_for(left, bills)
        stretch_h = timing.step_h * timing.steps_in(min(_REVIEW_H, hours / 8))
        self._forecast_spent += float(np.interp(self._weight, _WEIGHTS, _bills(view, stretch_h)))
        self._due_h = view.time_h + stretch_h
        self._log("budget.comfort_weight", self._weight)


def _bills(view: eesim.View, hours: float) -> np.ndarray:
    """The next hours' bill at each of `_WEIGHTS`. The best value's slope in it is the comfort."""
    sketch = view.lookahead.sketch(hours)
    if not math.prod(sketch.states.shape):
        return np.zeros(len(_WEIGHTS))
    tables = view.expected(sketch.states)[..., None] * _WEIGHTS
    epsilon = 1e-6
    values = sketch.best_values(tables)
    bills = (sketch.best_values(tables * (1 + epsilon)) - values) / epsilon - values
    return np.maximum.accumulate(bills.clip(0))


def _weight_for(money: float, bills: np.ndarray) -> float:
    if money <= bills[0]:
        return 0.0
    return 1.0 if money >= bills[-1] else float(np.interp(money, bills, _WEIGHTS))
