"""Ways of looking further ahead that are not in the bundled agents."""

from dataclasses import replace

import numpy as np

import eesim
from eesim_plugins.general.controllers import BestAction
from eesim_plugins.general.policies.best_query import BestQuery
from eesim_plugins.general.policies.worth import Worth

_RUNS = (2, 4, 8)
_OFFSETS_K = np.array([-4.0, -2, 0, 2, 4])


class _WorthOfRuns(Worth):
    def evois(self, queries: eesim.Query, past: eesim.Experience | None = None) -> np.ndarray:
        """n like answers move the belief further than one, as a Gaussian's mean would move."""
        share = 1 / (self.view.updates + 4)
        means = [super().evois(queries, past)]
        for count in _RUNS:
            stretch = (count / (1 + (count - 1) * share)) ** 0.5
            belief = _Stretched(self.view.belief, stretch)
            further = Worth(**vars(self) | {"view": self.view.believing(belief)})
            means.append(further.evois(queries, past) / count)
        return np.max(means, axis=0)


class _Stretched:
    def __init__(self, belief: eesim.Belief, stretch: float) -> None:
        self._belief = belief
        self._stretch = stretch

    def preview_each(self, what_if: eesim.WhatIfEach) -> eesim.Preview:
        preview = self._belief.preview_each(what_if)
        mean = (preview.rewards * preview.probabilities).sum(axis=-1, keepdims=True)
        return replace(preview, rewards=mean + self._stretch * (preview.rewards - mean))


class RunsOfAnswers(BestQuery):
    """Frazier and Powell's KG(*): the best mean gain over runs of 1 to 8 like answers."""

    def worth(self, view: eesim.View) -> Worth:
        return _WorthOfRuns(**vars(super().worth(view)))


class Detours(BestAction):
    """While a vote would pay, each temperature of the next hour earns what a vote there saves."""

    def setup(self, context: eesim.Context) -> None:
        self._policy = BestQuery(kinds=["vote"])
        self._policy.setup(context)
        self._rests_until_h = 0.0

    def act(self, view: eesim.View) -> str | eesim.Setpoints:
        if view.time_h < self._rests_until_h or not view.past.attentive:
            return super().act(view)
        indoor_c = view.lookahead.states["indoor_c"].ravel()
        best_c = indoor_c[view.expected(view.state.replace(indoor_c=indoor_c)).argmax()]
        votes = view.about("vote", view.state.replace(indoor_c=best_c + _OFFSETS_K))
        evois = self._policy.worth(view).evois(votes)
        cost = view.cost(votes)[0]
        if evois.max() <= cost:
            self._rests_until_h = view.time_h + self._policy.rest_h
            return super().act(view)
        rewards = view.rewards.copy()
        rewards[0] += cost * np.interp(indoor_c, best_c + _OFFSETS_K, evois / evois.max())
        return view.world.actions[eesim.best_action(view.lookahead.action_values(rewards))]


@eesim.hookimpl
def eesim_policies() -> dict[str, type[eesim.Policy]]:
    return {"runs_of_answers": RunsOfAnswers}


@eesim.hookimpl
def eesim_controllers() -> dict[str, type[eesim.Controller]]:
    return {"detours": Detours}
