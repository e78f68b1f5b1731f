"""Controllers."""

from typing import ClassVar

import numpy as np

import eesim


class Planner(eesim.Controller):
    """Takes the action that is best over the lookahead, under the belief's expected utility."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "lookahead")

    def act(self, view: eesim.View) -> str:
        return view.world.actions[eesim.best_action(view.action_values)]

    def plan(self, view: eesim.View) -> eesim.Plan:
        return view.lookahead.best_plan(view.rewards)


class Idle(eesim.Controller):
    """Does nothing: in the house, `off`."""

    def act(self, view: eesim.View) -> str:
        return view.world.actions[0]

    def plan(self, view: eesim.View) -> eesim.Plan:
        return eesim.Plan(0, np.array(0))
