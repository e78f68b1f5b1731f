"""Asking when the expected value of information exceeds the cost."""

from typing import ClassVar

from pydantic import Field

import eesim
from eesim_plugins.policies.candidate import candidate_query


class Evoi(eesim.Policy):
    """Asks the candidate query if its sampled myopic EVOI exceeds its cost.

    Perrault and Boutilier's Definition 1, with their scaling to the run's length.
    """

    needs: ClassVar[tuple[str, ...]] = ("belief", "preview", "lookahead")

    samples: int = Field(default=10, ge=1)
    """How many answers to draw."""
    horizon_h: float = Field(default=50.0, gt=0)
    """How far ahead each answer's plan looks."""
    scale_to_run: bool = True
    """Multiply the EVOI by the run's discounted length over the horizon's."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        discount, hours = context.world.discount_per_h, context.world.timing.hours
        ratio = _discounted_hours(discount, hours) / _discounted_hours(discount, self.horizon_h)
        self._scale = ratio if self.scale_to_run else 1.0

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        query = candidate_query(view, self._rng)
        if query is None:
            return None
        evoi = self.evoi(query, view)
        return eesim.Proposal(query, evoi, declined=evoi <= float(view.cost(query)))

    def evoi(self, query: eesim.Query, view: eesim.View) -> float:
        """The mean value of the best plan after an answer, less that of the best plan now."""
        lookahead = view.lookahead.over(self.horizon_h)
        preview = view.preview(query, lookahead.states, self.samples, self._rng)
        assert preview.blend is not None
        values = lookahead.blended_values(preview.rewards, preview.blend).max(axis=0)
        return self._scale * float(preview.probabilities @ (values[1:] - values[0]))


def _discounted_hours(discount: float, hours: float) -> float:
    """The sum of discount**i for i from 0 to `hours`."""
    return hours + 1 if discount == 1 else float((1 - discount ** (hours + 1)) / (1 - discount))
