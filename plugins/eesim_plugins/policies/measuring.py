"""What the policies for alternatives share: measuring the one with the highest score."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

import eesim
from eesim_plugins.beliefs.scored import Scored
from eesim_plugins.worlds.alternatives.choice import choice_in
from eesim_plugins.worlds.alternatives.rows import indices


class Measuring(eesim.Policy):
    """Measures the alternative with the highest score, choosing at random among ties."""

    needs: ClassVar[tuple[str, ...]] = ("alternatives",)

    repeat_open: bool = False
    """Measure an alternative whose last result is still to come, even if there are others."""

    def setup(self, context: eesim.Context) -> None:
        self.rng = context.rng

    @abstractmethod
    def scores(self, view: eesim.View) -> np.ndarray:
        """One for each alternative."""

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        return eesim.Proposal(choice_in(view).menu().take(self.pick(self.scores(view), view)))

    def pick(self, scores: np.ndarray, view: eesim.View) -> int:
        allowed = np.ones(len(view.world.actions), bool)
        scores = eesim.checked(self, scores, allowed.shape, "scores")
        for query in () if self.repeat_open else view.open_queries:
            row = int(indices(query.states)[0])
            allowed[view.belief.alike(row) if isinstance(view.belief, Scored) else row] = False
        if allowed.any():
            scores = np.where(allowed, scores, -np.inf)
        tied = np.flatnonzero(eesim.tied_best(scores))
        return int(tied[self.rng.integers(len(tied))])


def scored(view: eesim.View) -> Scored:
    """The belief, for a policy that `needs` "scores"."""
    assert isinstance(view.belief, Scored)
    return view.belief
