"""What the agent asks, and when."""

from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim

_DIAL_C = np.arange(12.0, 30.1, 0.5)
_DRAWS = 200


class Sittings(eesim.Policy):
    """Asks while not knowing the ideal costs more than the next question.

    It weighs the value of knowing everything, and not that of one answer. So it will pay for an
    interruption that only a whole sitting can earn back.
    """

    needs: ClassVar[tuple[str, ...]] = ("belief", "draw_utilities", "indoor_c")

    max_per_step: int = Field(default=6, ge=0)
    """The most questions in a sitting."""
    payback_h: float = Field(default=48.0, gt=0)
    """A question must earn its cost within this time."""
    apart_k: float = Field(default=2.0, gt=0)
    """It compares this much warmer and cooler than its best guess."""

    def setup(self, context: eesim.Context) -> None:
        self.rng = context.rng

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        if view.open_queries:
            return None
        drawn = view.draw_utilities(view.state.replace(indoor_c=_DIAL_C), _DRAWS, self.rng)
        best = drawn.mean(axis=0).argmax()
        lost_per_h = (drawn.max(axis=1) - drawn[:, best]).mean()
        worth = lost_per_h * min(self.payback_h, view.world.timing.hours - view.time_h)
        warmer, cooler = (
            view.state.replace(indoor_c=_DIAL_C[best] + side * self.apart_k) for side in (1, -1)
        )
        query = eesim.Query.difference(warmer, cooler)
        return eesim.Proposal(query, worth, declined=bool(worth <= view.cost(query)))
