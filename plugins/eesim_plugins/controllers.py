"""Controllers."""

from typing import ClassVar, Self, cast

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.daytime import Span, within
from eesim_plugins.worlds.house.lookahead import HouseLookahead
from eesim_plugins.worlds.house.thermostat import thermostat_action


class Planner(eesim.Controller):
    """Takes the action that is best over the lookahead, under the belief's expected utility."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "lookahead")

    def act(self, view: eesim.View) -> str:
        return view.world.actions[self._best(view)]

    def plan(self, view: eesim.View) -> eesim.Plan:
        return eesim.Plan(self._best(view), view.lookahead.best_plan(view.rewards).later)

    def _best(self, view: eesim.View) -> int:
        tied = eesim.tied_best(view.action_values)
        ranks = view.ranks(view.lookahead.states) if tied.sum() > 1 else None
        if ranks is None:
            return int(tied.argmax())
        return eesim.best_action(np.where(tied, view.lookahead.action_values(ranks), -np.inf))


class Idle(eesim.Controller):
    """Does nothing: in the house, `off`."""

    def act(self, view: eesim.View) -> str:
        return view.world.actions[0]

    def plan(self, view: eesim.View) -> eesim.Plan:
        return eesim.Plan(0, np.array(0))


class Thermostat(eesim.Controller):
    """Heats to one setpoint and cools to another, with a setback while the house is empty."""

    needs: ClassVar[tuple[str, ...]] = ("house",)

    heat_c: float = 17.75
    """It heats to this."""
    cool_c: float = 21.25
    """It cools to this."""
    setback_k: float = Field(default=4.0, ge=0)
    """How far both move outwards during the setback."""
    setback_hours: Span = (7, 14)
    """The setback holds in these hours, Monday to Friday, while nobody is at home."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.heat_c > self.cool_c:
            raise ValueError("heat_c must be at most cool_c.")
        return self

    def act(self, view: eesim.View) -> str:
        now = view.state
        due = now["weekday"] < 5 and within(now["hour"], self.setback_hours)
        slack_k = self.setback_k if due and not view.past.present else 0.0
        after_c = cast(HouseLookahead, view.lookahead).indoor_after_c
        return thermostat_action(after_c, self.heat_c - slack_k, self.cool_c + slack_k)
