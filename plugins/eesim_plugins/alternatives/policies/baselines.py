"""The policies that Wang, Wang and Powell compare the knowledge gradient with."""

from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.alternatives.beliefs.classifiers import Classifier
from eesim_plugins.alternatives.beliefs.scored import blocks
from eesim_plugins.alternatives.choice import choice_in
from eesim_plugins.alternatives.policies.measuring import Measuring, require_few_pairs, scored
from eesim_plugins.alternatives.rows import measured_row

_SCORES = ("alternatives", "belief", "scores")
_CLASSIFIER = ("alternatives", "belief", "classifier")


class Random(Measuring):
    """Measures any alternative with the same chance, with replacement."""

    def scores(self, view: eesim.View) -> np.ndarray:
        return np.zeros(len(view.world.actions))


class Greedy(Measuring):
    """Measures the alternative that it would recommend."""

    needs: ClassVar[tuple[str, ...]] = ("alternatives", "belief")

    only_online: bool = False
    """Measure only if measurements earn, as an agent with nothing to learn should."""

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        return None if self.only_online and not choice_in(view).online else super().ask(view)

    def scores(self, view: eesim.View) -> np.ndarray:
        ranks = view.ranks(view.lookahead.states)
        return view.rewards if ranks is None else ranks


class Thompson(Measuring):
    """Measures the best alternative under one draw from the belief."""

    needs: ClassVar[tuple[str, ...]] = _SCORES

    def check_start(self, view: eesim.View) -> None:
        scored(view).check_draws()

    def scores(self, view: eesim.View) -> np.ndarray:
        return scored(view).draw_scores(self.rng)


class Ucb(Measuring):
    """Measures the alternative whose score has the highest upper confidence bound."""

    needs: ClassVar[tuple[str, ...]] = _SCORES

    alpha: float = Field(default=1.0, ge=0)
    """Standard deviations above the mean."""

    def scores(self, view: eesim.View) -> np.ndarray:
        mean, variance = scored(view).score_moments()
        return np.asarray(mean + self.alpha * np.sqrt(variance))


class MostUncertain(Measuring):
    """Measures the alternative whose mean score is nearest to an even chance."""

    needs: ClassVar[tuple[str, ...]] = _CLASSIFIER

    def scores(self, view: eesim.View) -> np.ndarray:
        return np.asarray(-np.abs(scored(view).score_moments()[0]))


class Ei(Measuring):
    """Expected improvement of the chance of success over the best predictive chance."""

    needs: ClassVar[tuple[str, ...]] = _CLASSIFIER

    random_first: int = Field(default=5, ge=0)
    """Measure at random until it has this many results."""

    def scores(self, view: eesim.View) -> np.ndarray:
        belief = _classifier(view)
        if len(belief.outcomes) < self.random_first:
            return np.zeros(len(belief.rows))
        link = belief.posterior.link
        mean, variance = belief.score_moments()
        best = link.moderated(mean, variance).max()
        sd = np.sqrt(variance)
        # Integrate over t, for the score mean + t sd, from where it starts to improve.
        start = np.minimum((best - mean) / np.where(sd > 0, sd, 1), 40)
        low = np.maximum(start, -8)
        high = np.maximum(start, 0) + 8
        nodes, weights = _gauss_legendre()
        t = low[:, None] + (high - low)[:, None] * nodes
        gains = link.probability(-best) - link.probability(-mean[:, None] - t * sd[:, None])
        integrals = (high - low) * (gains * np.exp(-t * t / 2) @ weights) / np.sqrt(2 * np.pi)
        certain = link.probability(-best) - link.probability(-mean)
        return np.asarray(np.maximum(np.where(sd > 0, integrals, certain), 0))


class Disc(Measuring):
    """Discriminative active learning, one at a time: fit what is known, and be sure of the rest.

    A candidate's score, for its kinder outcome, is the log likelihood of all the outcomes less the
    entropy of the other unmeasured alternatives. It repeats none while any is unmeasured.
    """

    needs: ClassVar[tuple[str, ...]] = _CLASSIFIER

    def check(self, world: eesim.WorldInfo) -> None:
        super().check(world)
        require_few_pairs(world)

    def scores(self, view: eesim.View) -> np.ndarray:
        belief = _classifier(view)
        rows = belief.rows
        link = belief.posterior.link
        measured = [row for row, _ in belief.outcomes]
        signed = np.array([y for _, y in belief.outcomes])[:, None] * rows[measured]
        fresh = np.ones(len(rows), bool)
        fresh[[*measured, *(measured_row(query) for query in view.open_queries)]] = False
        pool = rows[fresh] if fresh.any() else rows
        means = belief.posterior.means_after(pool)  # (outcome, candidate, feature)
        own = (means * pool).sum(axis=-1)
        totals = link.log_probability(own * [[-1], [1]])
        for block in blocks(len(pool)):
            totals[:, block] += link.log_probability(means[:, block] @ signed.T).sum(axis=-1)
            if fresh.any():
                others = link.entropy(means[:, block] @ pool.T).sum(axis=-1)
                totals[:, block] -= others - link.entropy(own[:, block])
        scores = np.full(len(rows), 2 * min(totals.min(), 0) - 1)
        scores[fresh if fresh.any() else slice(None)] = totals.max(axis=0)
        return scores


def _classifier(view: eesim.View) -> Classifier:
    assert isinstance(view.belief, Classifier)
    return view.belief


@cache
def _gauss_legendre() -> tuple[np.ndarray, np.ndarray]:
    """64 nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    return (nodes + 1) / 2, weights / 2
