"""Weighing many candidate queries by their EVOI net of cost."""

import math
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

import eesim
from eesim_plugins.general.policies.awaited import AnswerDelays, after_open_queries
from eesim_plugins.general.policies.candidate import require_free_choice
from eesim_plugins.general.policies.putting_up import putting_up
from eesim_plugins.general.policies.waiting import wait_h
from eesim_plugins.general.policies.worth import Worth
from eesim_plugins.general.sizes import MOST_SAMPLES, require_at_most, require_small_lookahead

_SKETCH_H = 120.0
"""Five days: the house's 24 moments then fall on every hour of the day."""
_SKETCH_MOMENTS = 24
_MOST_CANDIDATES = 1000
_MOST_REWARDS = 50_000_000
_AMONG_OTHERS_H = 6.0
"""In a shared room, others' answers can change a belief about this often."""
_LEAST_REST_H = 1.0
"""So that short steps bring no more weighing than hourly ones."""


class BestQuery(eesim.Policy):
    """Asks the query whose answer is worth most over its cost, while any is worth that.

    The candidates are small changes to the present state, and to a few that the person remembers.
    It asks only while the person could answer, repeats no open query, and may wait for a better
    hour.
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
    payback_h: float = Field(default=1000.0, gt=0)
    """An answer must earn its cost within this time, and before the run ends."""
    samples: int = Field(default=9, ge=2, le=MOST_SAMPLES)
    """How many answers to each candidate are previewed, if they are numbers."""
    rest_h: float = Field(default=16.0, ge=0)
    """After declining a worthless query, it waits this long or for news; less for a close call."""
    allow_for_open: bool = True
    """Value a candidate as if the open queries had been answered as expected."""
    allow_for_delay: bool = True
    """Count on an answer only as soon, and as often, as earlier ones have come."""
    tolerance: Annotated[float | None, eesim.StartsFrom("user.override.tolerance")] = Field(
        default=None, ge=0
    )
    """The loss per hour at which it expects an override, which teaches for free. Unset: never."""
    may_wait: bool = True
    """Put a query off if a later hour is enough cheaper or more telling."""
    optimism: float | None = Field(default=None, gt=0)
    """Each previewed gain is divided by this. Unset: the belief's own figure."""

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
        self._last_news: object = None
        self._asked_in = -1
        self._supposed: tuple[object, eesim.Belief] | None = None

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        news = view.updates, len(view.past.asked_h) - len(view.open_queries), view.overridden
        resting = view.time_h < self._rests_until_h - 1e-9 and view.step != self._asked_in
        if not view.past.attentive or (resting and news == self._last_news):
            return None
        self._last_news = news
        worth = self.worth(view)
        best = self._best_candidate(view, worth)
        if best is None:
            return None
        query, evoi, cost = best
        rest_h = 0.0
        if evoi <= cost:
            rest_h = self.rest_h * (1 - evoi / cost if cost else 1)
        elif self.may_wait:
            rest_h = wait_h(query, evoi, view, worth)
        declined = evoi <= cost or rest_h > 0
        rest_h = min(max(rest_h, _LEAST_REST_H), self.rest_h)
        self._rests_until_h = view.time_h + rest_h
        self._asked_in = -1 if declined else view.step
        return eesim.Proposal(query, evoi, declined=declined)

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

    def worth(self, view: eesim.View) -> Worth:
        """What values the candidates, once it has allowed for all that will come unasked."""
        delays = AnswerDelays(view)
        sketch = view.lookahead.sketch(_SKETCH_H)
        hours = min(self.payback_h, view.world.timing.hours - view.time_h)
        useful_h = delays.useful_h(hours) if self.allow_for_delay else hours
        if math.prod(sketch.states.shape):
            view = self._after_overrides(view, sketch)
        if self.allow_for_open:
            view = after_open_queries(view, delays, self._rng)
        scale = useful_h / _SKETCH_H / (self.optimism or view.optimism)
        return Worth(view, sketch, scale, useful_h, self.samples, self._rng)

    def _best_candidate(
        self, view: eesim.View, worth: Worth
    ) -> tuple[eesim.Query, float, float] | None:
        """With its EVOI and its cost."""
        weighed = []
        for kind in self.kinds:
            batch = self.candidates(view, kind)
            evois = worth.evois(batch)
            costs = view.cost(batch)
            for row in np.argsort(costs - evois, kind="stable"):
                if (query := batch.take(row)) not in view.open_queries:
                    weighed.append((query, float(evois[row]), float(costs[row])))
                    break
        return max(weighed, key=lambda each: each[1] - each[2], default=None)

    def _after_overrides(self, view: eesim.View, sketch: eesim.Sketch) -> eesim.View:
        learns = view.belief is not None and view.belief.learns_categories
        taught = learns and view.world.overrides_teach and "indoor_c" in sketch.states
        if self.tolerance is None or not taught:
            return view
        lasts_h = _AMONG_OTHERS_H if len(view.world.occupants) > 1 else _SKETCH_H
        occasion = view.updates, view.time_h // lasts_h
        if self._supposed is None or self._supposed[0] != occasion:
            choices_c = np.unique(sketch.states["indoor_c"])
            self._supposed = occasion, putting_up(view, choices_c, self.tolerance)
        return view.believing(self._supposed[1])
