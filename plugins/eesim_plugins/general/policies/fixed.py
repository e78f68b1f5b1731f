"""Policies that do not weigh a query's worth."""

from typing import ClassVar

from pydantic import Field

import eesim
from eesim_plugins.general.policies.candidate import candidate_query, require_free_choice
from eesim_plugins.general.sizes import require_few_queries


class Never(eesim.Policy):
    """Asks nothing."""

    def ask(self, view: eesim.View) -> None:
        return None


class Always(eesim.Policy):
    """Asks the candidate query at every step: the best action's next state against the second's."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "lookahead")

    limit: int | None = Field(default=None, ge=0)
    """Stop after this many queries."""

    def check(self, world: eesim.WorldInfo) -> None:
        require_free_choice(world)
        require_few_queries(world, self.max_per_step, self.limit)

    def kinds_asked(self) -> tuple[str, ...]:
        return ("difference",)

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        if self.limit is not None and len(view.past.asked_h) >= self.limit:
            return None
        query = candidate_query(view, self._rng)
        return None if query is None else eesim.Proposal(query)


class Cheapest(eesim.Policy):
    """Asks the cheapest query on the world's menu at every step, the earliest among equals."""

    needs: ClassVar[tuple[str, ...]] = ("lookahead",)

    most_cost: float | None = Field(default=None, ge=0)
    """Ask nothing that costs more."""

    def check(self, world: eesim.WorldInfo) -> None:
        require_few_queries(world, self.max_per_step)

    def check_start(self, view: eesim.View) -> None:
        if view.lookahead.menu_items() is None:
            raise eesim.InputError("This world has no menu of queries.")

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        menu = [each for each in view.lookahead.menu_items() or () if each not in view.open_queries]
        query = min(menu, key=lambda each: float(view.cost(each)), default=None)
        if query is None or (
            self.most_cost is not None and view.cost(query) > self.most_cost + 1e-12
        ):
            return None
        return eesim.Proposal(query)
