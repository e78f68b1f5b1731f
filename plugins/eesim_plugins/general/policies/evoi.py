"""The expected value of information, and the policy that asks when it exceeds the cost.

It is the knowledge gradient, with a lookahead in place of the maximum.
"""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.beliefs.matching import MOST_NODES
from eesim_plugins.general.policies.candidate import candidate_query
from eesim_plugins.general.sizes import MOST_SAMPLES, require_at_most, require_small_lookahead

_MOST_REWARDS_HELD = 100_000_000
_MOST_REWARDS_PLANNED = 10_000_000_000
_LONGEST_HORIZON_H = 1_000_000
_FEWER_ACTIONS = "Lower samples, or take a smaller world."


class Evoi(eesim.Policy):
    """Asks the candidate query if its sampled myopic EVOI exceeds its cost.

    Perrault and Boutilier's Definition 1, with their scaling to the run's length. Where the world
    has a menu of queries, it weighs them all, unscaled, and proposes the best.
    """

    needs: ClassVar[tuple[str, ...]] = ("belief", "preview", "lookahead")

    samples: int = Field(default=10, ge=1, le=MOST_SAMPLES)
    """How many answers to draw."""
    horizon_h: float = Field(default=50.0, gt=0)
    """How far ahead each answer's plan looks."""
    scale_to_run: bool = True
    """Multiply the EVOI by the run's discounted length over the horizon's."""

    def check(self, world: eesim.WorldInfo) -> None:
        shape = world.lookahead_shape
        if not shape:
            weighed = len(world.actions) ** 2 * self.samples
            what = "It would weigh {} values in a step"
            require_at_most(_MOST_REWARDS_PLANNED, weighed, what, _FEWER_ACTIONS)
            held = len(world.actions) * self.samples
            require_at_most(_MOST_REWARDS_HELD, held, "It would hold {} values", _FEWER_ACTIONS)
            return
        if "difference" not in (allowed := world.query_kinds or ["difference"]):
            raise eesim.InputError(
                f"It asks for differences, and this scenario allows only: {', '.join(allowed)}."
            )
        require_at_most(_LONGEST_HORIZON_H, self.horizon_h, "horizon_h is {}", "Shorten it.")
        require_small_lookahead(shape, world.timing, self.horizon_h, "horizon_h")
        states = world.timing.steps_in(self.horizon_h) * math.prod(shape)
        advice = "Lower samples or horizon_h, or lengthen step_minutes."
        # Some beliefs give a table for each answer, but never for more than so many.
        held = states * min(self.samples, MOST_NODES)
        require_at_most(_MOST_REWARDS_HELD, held, "Its previews would hold {} rewards", advice)
        what = "It would plan over {} rewards in a step"
        require_at_most(_MOST_REWARDS_PLANNED, states * self.samples, what, advice)

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        discount = context.world.discount_per_h
        hours = context.world.timing.hours
        ratio = _discounted_hours(discount, hours) / _discounted_hours(discount, self.horizon_h)
        self._scale = ratio if self.scale_to_run else 1.0

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        menu = view.lookahead.menu_items()
        queries = [candidate_query(view, self._rng)] if menu is None else menu
        weighed = [
            (query, self.evoi(query, view), float(view.cost(query)))
            for query in queries
            if query is not None and query not in view.open_queries
        ]
        if not weighed:
            return None
        affordable = [each for each in weighed if view.allowance.covers(each[2])]
        query, evoi, cost = max(affordable or weighed, key=lambda each: each[1] - each[2])
        return eesim.Proposal(query, evoi, declined=evoi <= cost)

    def evoi(self, query: eesim.Query, view: eesim.View) -> float:
        lookahead = view.lookahead.over(self.horizon_h)
        listed = lookahead.menu() is not None or lookahead.menu_items() is not None
        scale = 1.0 if listed else self._scale
        return scale * expected_gain(query, view, lookahead, self.samples, self._rng)


def expected_gain(
    query: eesim.Query,
    view: eesim.View,
    lookahead: eesim.Lookahead,
    samples: int,
    rng: np.random.Generator,
) -> float:
    """The mean value of the best plan after an answer, less that of the best plan now."""
    preview = view.preview(query, lookahead.states, samples, rng)
    assert preview.blend is not None
    values = lookahead.blended_values(preview.rewards, preview.blend).max(axis=0)
    return float(preview.probabilities @ (values[1:] - values[0]))


def _discounted_hours(discount: float, hours: float) -> float:
    """The sum of discount**i for i from 0 to `hours`."""
    return hours + 1 if discount == 1 else float((1 - discount ** (hours + 1)) / (1 - discount))
