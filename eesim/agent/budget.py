"""Keeping an agent's queries within its budget."""

import math
from dataclasses import replace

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
    per_person: bool = False
    """In a shared room, each person has these limits. Otherwise they are for the whole room."""


class RemainingBudget:
    def __init__(self, budget: QueryBudget) -> None:
        limits = (
            budget.queries_per_day,
            budget.queries_per_run,
            budget.cost_per_day,
            budget.cost_per_run,
        )
        self._full = Allowance(*(math.inf if each is None else each for each in limits))
        self._left = self._full
        self._day = 0

    def left(self, time_h: float) -> Allowance:
        if self._left is not self._full and (day := _day_of(time_h)) > self._day:
            self._day = day
            self._left = replace(
                self._left, queries_today=self._full.queries_today, cost_today=self._full.cost_today
            )
        return self._left

    def pay(self, time_h: float, cost: float) -> None:
        left = self.left(time_h)
        self._day = _day_of(time_h)
        self._left = Allowance(
            left.queries_today - 1, left.queries - 1, left.cost_today - cost, left.cost - cost
        )


def _day_of(time_h: float) -> int:
    return math.floor(round(time_h / 24, 9))
