"""Controllers that suit any world."""

from typing import ClassVar

import numpy as np

import eesim


class BestAction(eesim.Controller):
    """Takes the action that is best over the lookahead, under the belief's expected utility.

    Where the world allows it, it keeps a plan until the belief changes or the plan no longer holds.
    """

    needs: ClassVar[tuple[str, ...]] = ("belief", "lookahead")

    def model_post_init(self, context: object) -> None:
        self._kept: object = None
        self._kept_at = -1

    def act(self, view: eesim.View) -> str | eesim.Setpoints:
        lookahead = view.lookahead
        current = self._kept is not None and self._kept_at == view.updates
        if current and (action := lookahead.follow(self._kept)):
            return action
        self._kept = lookahead.keep_plan(view.rewards)
        if self._kept is not None and view.ranks(view.state) is not None:
            self._kept = None  # it would not break ties as the belief wishes
        self._kept_at = view.updates
        action = None if self._kept is None else lookahead.follow(self._kept)
        return action or view.world.actions[self._best(view)]

    def plan(self, view: eesim.View) -> eesim.Plan:
        plan = view.lookahead.best_plan(view.rewards)
        return eesim.Plan(self._best(view), plan.later) if self._kept is None else plan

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
