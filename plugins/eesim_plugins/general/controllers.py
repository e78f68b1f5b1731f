"""Controllers that suit any world."""

from typing import ClassVar

import numpy as np

import eesim


class BestAction(eesim.Controller):
    """Takes the action that is best over the lookahead, under the belief's expected utility."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "lookahead")

    def act(self, view: eesim.View) -> str | eesim.Setpoints:
        setpoints = view.world.prefers_setpoints and view.lookahead.best_setpoints(view.rewards)
        return setpoints or view.world.actions[self._best(view)]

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
