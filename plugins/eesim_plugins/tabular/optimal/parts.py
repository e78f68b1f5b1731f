"""The policy and the controller that follow the exact solution."""

from typing import ClassVar

from pydantic import Field

import eesim
from eesim_plugins.tabular.optimal.problem import Problem, finite_posterior
from eesim_plugins.tabular.optimal.solution import BeliefValues, Solution

_NEEDS = ("tabular", "belief", "answers at once")


class _Optimal(eesim.Component):
    most_beliefs: int = Field(default=5000, ge=1, le=1_000_000)
    """It refuses an instance in which answers can lead to more beliefs than this."""

    def setup(self, context: eesim.Context) -> None:
        self._solution: Solution | None = None

    def _belief_values(self, view: eesim.View) -> BeliefValues:
        self._solution = self._solution or Solution(Problem.seen_in(view), self.most_beliefs)
        self._solution.problem.confirm(view)
        return self._solution.values_at(finite_posterior(view).chances, view.allowance.queries)


class OptimalPolicy(_Optimal, eesim.Policy):
    """Asks as the exact solution over beliefs does. It needs the controller of this name."""

    needs: ClassVar[tuple[str, ...]] = (*_NEEDS, "an optimal controller")

    max_per_step: int = Field(default=1, ge=1, le=1)
    """The solution has at most one query in a step."""

    def setup(self, context: eesim.Context) -> None:
        super().setup(context)
        self._log = context.log

    def offers(self) -> tuple[str, ...]:
        return ("an optimal policy",)

    def check_start(self, view: eesim.View) -> None:
        self._belief_values(view)

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        values = self._belief_values(view)
        state = int(view.state["state"])
        asking = values.asking[state]
        acting = values.acting[state].max()
        if not view.step:
            self._log("optimal.value", max(asking, acting))
        if values.questions[state] < 0 or self._solution is None:
            return None
        query = self._solution.problem.instance.queries[values.questions[state]]
        worth_it = asking > acting + 1e-10 * abs(acting)
        return eesim.Proposal(query, float(asking + view.cost(query) - acting), not worth_it)


class OptimalController(_Optimal, eesim.Controller):
    """Acts as the exact solution over beliefs does, and so may go out of its way to ask."""

    needs: ClassVar[tuple[str, ...]] = (*_NEEDS, "an optimal policy")

    def offers(self) -> tuple[str, ...]:
        return ("an optimal controller",)

    def check_start(self, view: eesim.View) -> None:
        self._belief_values(view)

    def act(self, view: eesim.View) -> str:
        values = self._belief_values(view).acting[int(view.state["state"])]
        return view.world.actions[eesim.best_action(values)]
