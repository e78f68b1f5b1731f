"""Weighing many candidate queries by their EVOI net of cost."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

import eesim
from eesim_plugins.general.policies.candidate import require_free_choice
from eesim_plugins.general.policies.evoi import expected_gains
from eesim_plugins.general.sizes import MOST_SAMPLES, require_at_most, require_small_lookahead

_SKETCH_H = 120.0
"""Five days: the house's 24 moments then fall on every hour of the day."""
_SKETCH_MOMENTS = 24
_MOST_CANDIDATES = 1000
_MOST_REWARDS = 50_000_000
_LEAST_ANSWER_CHANCE = 0.1
"""An open query with less chance of an answer is ignored."""
_CATEGORY_INFORMATION = 2 / math.pi
"""The share of a noisy number's Fisher information that survives a cut at its mean."""
_PRIOR_ANSWERS = 2
"""Before any evidence, it reckons as if this many queries had been answered at once."""
_FADING_H = 24.0
"""With no evidence, the chance that an open query is answered fades in about this time."""
_UNANSWERED_AFTER_H = 48.0
"""A query that has been open for longer counts as unanswered."""


class BestQuery(eesim.Policy):
    """Asks the query whose answer is worth most over its cost, while any is worth that.

    The candidates are small changes to the present state, and to a few that the person remembers.
    It asks only while the person could answer, and repeats no open query.
    """

    needs: ClassVar[tuple[str, ...]] = ("belief", "preview", "lookahead")

    kinds: Annotated[list[str], eesim.StartsFrom("user.allowed_queries")] = Field(
        default=["difference"], min_length=1
    )
    """The kinds of query that it chooses among. It starts from `user.allowed_queries`."""
    feature: str = "indoor_c"
    """What the candidates vary."""
    changes: list[tuple[float, float]] = Field(default=[(1.5, -1.5)], min_length=1)
    """Each pair, added to that feature, gives the states of a difference or a comparison."""
    shifts: list[float] = Field(default=[0], min_length=1)
    """Each, added to that feature, gives the state of a vote, an approval or a value."""
    ages_h: list[PositiveFloat] = [4, 8, 12, 18]
    """It also asks about the first state that the person experienced within each of these ages."""
    payback_h: float = Field(default=150.0, gt=0)
    """An answer must earn its cost within this time, and before the run ends."""
    samples: int = Field(default=9, ge=2, le=MOST_SAMPLES)
    """How many answers to each candidate are previewed, if they are numbers."""
    rest_h: float = Field(default=8.0, ge=0)
    """After declining a worthless query, it waits this long or for news; less for a close call."""
    allow_for_open: bool = True
    """Value a candidate as if the open queries had been answered as expected."""
    allow_for_delay: bool = True
    """Count on an answer only as soon, and as often, as earlier ones have come."""

    def check(self, world: eesim.WorldInfo) -> None:
        require_free_choice(world)
        if self.feature not in world.feature_names:
            hint = eesim.suggest(self.feature, world.feature_names)
            raise eesim.InputError(f"The world has no feature '{self.feature}' to vary. {hint}")
        if any(self.shifts) and set(self.kinds) <= set(world.present_only_kinds):
            raise eesim.InputError("These people answer only about the present. Remove shifts.")
        shape = world.lookahead_shape
        # A sketch holds the weather's moves for every step, but rewards only at its moments.
        require_small_lookahead(shape[:1], world.timing, _SKETCH_H, None)
        variations = max(len(self.changes), len(self.shifts))
        candidates = len(self.kinds) * variations * (1 + len(self.ages_h))
        advice = "List fewer kinds, changes, shifts or ages_h"
        require_at_most(_MOST_CANDIDATES, candidates, "It would weigh {} candidates", f"{advice}.")
        rewards = _SKETCH_MOMENTS * math.prod(shape[1:]) * candidates * self.samples
        what = "Its previews would hold {} rewards"
        require_at_most(_MOST_REWARDS, rewards, what, f"{advice}, or lower samples.")

    def kinds_asked(self) -> tuple[str, ...]:
        return tuple(self.kinds)

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        self._rests_until_h = 0.0
        self._last_situation: object = None

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        situation = len(view.past.asked_h), len(view.open_queries), view.overridden
        if not view.past.attentive or (
            view.time_h < self._rests_until_h and situation == self._last_situation
        ):
            return None
        self._last_situation = situation
        batches = [self.candidates(view, kind) for kind in self.kinds]
        weighed = []
        for batch, evois in zip(batches, self.evois(batches, view), strict=True):
            costs = view.cost(batch)
            for row in np.argsort(costs - evois, kind="stable"):
                if (query := batch.take(row)) not in view.open_queries:
                    weighed.append((query, float(evois[row]), float(costs[row])))
                    break
        if not weighed:
            return None
        query, evoi, cost = max(weighed, key=lambda each: each[1] - each[2])
        if evoi <= cost:
            self._rests_until_h = view.time_h + self.rest_h * (1 - evoi / cost if cost else 1)
        return eesim.Proposal(query, evoi, declined=evoi <= cost)

    def candidates(self, view: eesim.View, kind: str) -> eesim.Query:
        if kind in view.world.present_only_kinds:
            present = view.about(kind, eesim.States.stack([view.state]))
            assert present is not None
            return present
        past = view.past
        names = view.state.names
        recalled = np.unique(past.times_h.searchsorted(past.time_h - np.array(self.ages_h)))
        recalled = recalled[recalled < past.times_h.searchsorted(past.time_h)]
        anchors = np.vstack([past.now.matrix(names), past.rows[recalled]])

        def varied(changes: np.ndarray) -> eesim.States:
            columns = anchors.repeat(len(changes), axis=0).T[..., None]
            features = dict(zip(names, columns, strict=True))
            features[self.feature] = features[self.feature] + np.tile(changes, (len(anchors), 1))
            return eesim.States(features)

        singles = view.about(kind, varied(np.array(self.shifts)[:, None]).take(np.s_[:, 0]))
        return singles or eesim.Query(kind, varied(np.array(self.changes)), [1, -1])

    def evois(self, batches: Sequence[eesim.Query], view: eesim.View) -> list[np.ndarray]:
        delays = _AnswerDelays(view)
        sketch = view.lookahead.sketch(_SKETCH_H)
        if not math.prod(sketch.states.shape):  # nobody is expected home
            return [np.zeros(batch.shape) for batch in batches]
        hours = min(self.payback_h, view.world.timing.hours - view.time_h)
        useful_h = delays.useful_h(hours) if self.allow_for_delay else hours
        if self.allow_for_open:
            view = _after_open_queries(view, delays)
        gains = (expected_gains(batch, view, sketch, self.samples, self._rng) for batch in batches)
        return [each * useful_h / _SKETCH_H for each in gains]


class _AnswerDelays:
    """How soon answers come, and whether, as the agent has found so far."""

    def __init__(self, view: eesim.View) -> None:
        self._waits_h = np.array(
            [
                each.closed_h - each.asked_h
                if each.status == "answered" and each.closed_h is not None
                else np.inf
                for each in view.asked
                if each.status != "pending" or view.time_h - each.asked_h > _UNANSWERED_AFTER_H
            ]
        )

    def chance_after(self, open_h: float) -> float:
        """That a query which has been open for this long will still be answered."""
        longer = self._waits_h[self._waits_h > open_h]
        prior = _PRIOR_ANSWERS * np.exp(-open_h / _FADING_H)
        return float((np.isfinite(longer).sum() + prior) / (len(longer) + _PRIOR_ANSWERS))

    def useful_h(self, hours: float) -> float:
        """For how many of the next hours the answer to a new query is expected to be at hand."""
        known_h = np.maximum(hours - self._waits_h, 0).sum() + _PRIOR_ANSWERS * hours
        return float(known_h / (len(self._waits_h) + _PRIOR_ANSWERS))


def _after_open_queries(view: eesim.View, delays: _AnswerDelays) -> eesim.View:
    """Each is imagined as a number: less precise if it may never come, or will be a category."""
    for each in view.asked:
        if each.status != "pending":
            continue
        if (chance := delays.chance_after(view.time_h - each.asked_h)) > _LEAST_ANSWER_CHANCE:
            query = each.query
            share = _CATEGORY_INFORMATION if view.cuts(each.query.kind) else 1.0
            expected = float(query.weights @ view.expected(query.states))
            noise_sd = float(view.noise_sd(query)) / math.sqrt(chance * share)
            number = eesim.Query("difference", query.states, query.weights)
            view = view.supposing(number, expected, noise_sd)
    return view
