"""What the policies for alternatives share: measuring the one with the highest score."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

import eesim
from eesim_plugins.alternatives.beliefs.scored import Scored
from eesim_plugins.alternatives.choice import choice_in
from eesim_plugins.alternatives.rows import measured_row
from eesim_plugins.general.sizes import MOST_PAIRED, require_at_most, require_few_queries


class Measuring(eesim.Policy):
    """Measures the alternative with the highest score, choosing at random among ties."""

    needs: ClassVar[tuple[str, ...]] = ("alternatives",)

    repeat_open: bool | None = None
    """Measure an alternative whose last result is still to come, even if there are others.
    Unset: only with the online objective, where measuring the best again is what earns."""

    def check(self, world: eesim.WorldInfo) -> None:
        require_few_queries(world, self.max_per_step)

    def setup(self, context: eesim.Context) -> None:
        self.rng = context.rng

    @abstractmethod
    def scores(self, view: eesim.View) -> np.ndarray:
        """One for each alternative."""

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        return eesim.Proposal(choice_in(view).menu().take(self.pick(self.scores(view), view)))

    def awaited(self, view: eesim.View) -> np.ndarray:
        """Which alternatives have a result still to come, or the same features as one that has."""
        awaited = np.zeros(len(view.world.actions), bool)
        for query in view.open_queries:
            row = measured_row(query)
            awaited[view.belief.alike(row) if isinstance(view.belief, Scored) else row] = True
        return awaited

    def pick(self, scores: np.ndarray, view: eesim.View) -> int:
        awaited = self.awaited(view)
        if np.shape(scores) != awaited.shape:
            raise eesim.PluginError(f"The {eesim.label(self)} must give {len(awaited)} scores.")
        scores = eesim.checked(self, scores, awaited.shape, "scores")
        repeats = choice_in(view).online if self.repeat_open is None else self.repeat_open
        if not repeats and not awaited.all():
            scores = np.where(awaited, -np.inf, scores)
        tied = np.flatnonzero(eesim.tied_best(scores))
        return int(tied[self.rng.integers(len(tied))])


def require_few_pairs(world: eesim.WorldInfo) -> None:
    """For a policy that weighs each alternative's effect on all the others."""
    what = "It weighs {} alternatives against each other"
    advice = "Lower world.generator.count, or cut the table, or take a policy such as ucb."
    require_at_most(MOST_PAIRED, len(world.actions), what, advice)


def scored(view: eesim.View) -> Scored:
    """The belief, for a policy that `needs` "scores"."""
    assert isinstance(view.belief, Scored)
    return view.belief
