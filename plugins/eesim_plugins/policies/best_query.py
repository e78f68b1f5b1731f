"""Weighing many candidate queries by their EVOI net of cost."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

import eesim
from eesim_plugins.policies.information import expected_gains
from eesim_plugins.policies.replies import Replies

_SKETCH_H = 120.0
"""Five days: the house's 24 moments then fall on every hour of the day."""
_FORLORN = 0.1
"""An open query with less chance of an answer is ignored."""


class BestQuery(eesim.Policy):
    """Asks the difference whose answer is worth most over its cost, while any is worth that.

    The candidates are small changes to the present state, and to a few that the person remembers.
    It asks only while the person could answer.
    """

    needs: ClassVar[tuple[str, ...]] = ("belief", "preview", "lookahead")

    max_per_step: int = Field(default=3, ge=0)
    """The most queries that it may ask in one step."""
    feature: str = "indoor_c"
    """What the two states of a query differ in."""
    changes: list[tuple[float, float]] = Field(
        default=[
            *[(1.5, -1.5), (2.5, -2.5), (3, -1), (1, -3)],
            *[(3, 0), (0, -3), (5, 0), (0, -5), (6, 2), (-2, -6)],
        ],
        min_length=1,
    )
    """Each pair, added to that feature, gives the two states of a candidate."""
    ages_h: list[PositiveFloat] = [4, 8, 12, 18]
    """It also asks about the first state that the person experienced within each of these ages."""
    payback_h: float = Field(default=150.0, gt=0)
    """An answer must earn its cost within this time, and before the run ends."""
    samples: int = Field(default=9, ge=2)
    """How many answers to each candidate are previewed."""
    rest_h: float = Field(default=8.0, ge=0)
    """After declining a worthless query, it waits this long or for news; less for a close call."""
    allow_for_open: bool = True
    """Value a candidate as if the open queries had been answered as expected."""
    allow_for_delay: bool = True
    """Count on an answer only as soon, and as often, as earlier ones have come."""

    def check(self, world: eesim.WorldInfo) -> None:
        if self.feature not in world.feature_names:
            hint = eesim.suggest(self.feature, world.feature_names)
            raise eesim.InputError(f"The world has no feature '{self.feature}' to vary. {hint}")
        if "difference" not in (world.query_kinds or ["difference"]):
            raise eesim.InputError("It asks for differences, which this world does not allow.")

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        self._rests_until_h = 0.0
        self._news: object = None

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        news = len(view.past.asked_h), len(view.open_queries), view.overridden
        if not view.past.attentive or (view.time_h < self._rests_until_h and news == self._news):
            return None
        self._news = news
        candidates = self.candidates(view.past)
        evois, costs = self.evois(candidates, view), view.cost(candidates)
        best = int(np.argmax(evois - costs))
        evoi, cost = float(evois[best]), float(costs[best])
        if evoi <= cost:
            self._rests_until_h = view.time_h + self.rest_h * (1 - evoi / cost if cost else 1)
        return eesim.Proposal(candidates.take(best), evoi, declined=evoi <= cost)

    def candidates(self, past: eesim.Experience) -> eesim.Query:
        names = past.now.names
        recalled = np.unique(past.times_h.searchsorted(past.time_h - np.array(self.ages_h)))
        recalled = recalled[recalled < past.times_h.searchsorted(past.time_h)]
        anchors = np.vstack([past.now.matrix(names), past.rows[recalled]])
        columns = anchors.repeat(len(self.changes), axis=0).T[..., None]
        features = dict(zip(names, columns, strict=True))
        features[self.feature] = features[self.feature] + np.tile(self.changes, (len(anchors), 1))
        return eesim.Query("difference", eesim.States(features), [1, -1])

    def evois(self, candidates: eesim.Query, view: eesim.View) -> np.ndarray:
        replies, sketch = Replies(view), view.lookahead.sketch(_SKETCH_H)
        if not math.prod(sketch.states.shape):  # nobody is expected home
            return np.zeros(candidates.shape)
        hours = min(self.payback_h, view.world.timing.hours - view.time_h)
        useful_h = replies.useful_h(hours) if self.allow_for_delay else hours
        if self.allow_for_open:
            view = _after_open_queries(view, replies)
        gains = expected_gains(candidates, view, sketch, self.samples, self._rng)
        return np.asarray(gains * useful_h / _SKETCH_H)


def _after_open_queries(view: eesim.View, replies: Replies) -> eesim.View:
    """An answer that may never come is imagined as that much less precise."""
    for each in view.asked:
        if each.status != "pending" or each.query.kind not in ("difference", "value"):
            continue
        if (chance := replies.chance_after(view.time_h - each.asked_h)) > _FORLORN:
            expected = float(each.query.weights @ view.expected(each.query.states))
            noise_sd = float(view.noise_sd(each.query)) / math.sqrt(chance)
            view = view.supposing(each.query, expected, noise_sd)
    return view
