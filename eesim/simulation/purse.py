"""Keeping an agent's queries within its budget."""

import math

from pydantic import Field

from eesim.concepts.allowance import Allowance
from eesim.concepts.component import Options


class QueryBudget(Options):
    """A day is 24 hours from the run's start. Costs are those that the agent assumes."""

    queries_per_day: int | None = Field(default=None, ge=0)
    """The most queries in a day."""
    queries_per_run: int | None = Field(default=None, ge=0)
    """The most queries in all."""
    cost_per_day: float | None = Field(default=None, ge=0)
    """The most money that they may cost in a day."""
    cost_per_run: float | None = Field(default=None, ge=0)
    """The most money that they may cost in all."""


class Purse:
    def __init__(self, budget: QueryBudget) -> None:
        counts = budget.queries_per_day, budget.queries_per_run
        costs = budget.cost_per_day, budget.cost_per_run
        self._full = Allowance(*(math.inf if each is None else each for each in (*counts, *costs)))
        self._left, self._day = self._full, 0

    def left(self, time_h: float) -> Allowance:
        if (day := math.floor(round(time_h / 24, 9))) > self._day:
            full, left, self._day = self._full, self._left, day
            self._left = Allowance(full.queries_today, left.queries, full.cost_today, left.cost)
        return self._left

    def pay(self, time_h: float, cost: float) -> None:
        left = self.left(time_h)
        self._left = Allowance(
            left.queries_today - 1, left.queries - 1, left.cost_today - cost, left.cost - cost
        )
