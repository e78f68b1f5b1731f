"""The `comfort` belief: its options, and the posterior that suits its population."""

import copy
import importlib
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.house.beliefs.band_hypotheses import LEARNED
from eesim_plugins.house.beliefs.band_posterior import BandPosterior
from eesim_plugins.house.beliefs.curve_posterior import CurvePosterior
from eesim_plugins.house.beliefs.hypotheses import Doubts
from eesim_plugins.house.beliefs.pooling import pooled_priors
from eesim_plugins.house.beliefs.population import HOUSEHOLDERS, Prior
from eesim_plugins.house.people.voters import Band

_USUAL_SLOPE_PER_K = 0.5


class Comfort(eesim.Belief):
    """Starts from a population, and leaves it as far as the answers demand. Its size has a limit.

    If the population's utility is `band`, it learns the person's neutral, band, noise and mood.
    Otherwise it weighs up to 60 Gaussian hypotheses about their comfort curve. What it learns at
    one hour holds at others, unless the answers say otherwise.
    """

    needs: ClassVar[tuple[str, ...]] = ("indoor_c", "outdoor_c", "hour", "weekday")
    learns_categories: ClassVar[bool] = True

    population: Prior = HOUSEHOLDERS
    """Whom it expects: the scenario's `prior`, or else people like `household`'s."""
    doubts: Doubts = Doubts()
    """The prior chance of each way of being unlike them."""
    slope_per_k: float = Field(default=_USUAL_SLOPE_PER_K, gt=0)
    """What a degree typically matters, in money per hour. It sets the size of a curve's doubts."""
    pools: bool = True
    """In a shared room, it learns from each person's answers what the others are likely to be."""

    @classmethod
    def learn_population(cls, beliefs: Sequence["Comfort"]) -> None:
        posteriors = [each._posterior for each in beliefs]
        if beliefs[0].pools and len(posteriors) > 1:
            likelihoods = np.array([each.likelihoods() for each in posteriors])
            priors = pooled_priors(*posteriors[0].rooms(), likelihoods)
            for posterior, prior in zip(posteriors, priors, strict=True):
                posterior.start_from(prior)

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.interpolate")

    def check(self, world: eesim.WorldInfo) -> None:
        self.population.check()
        if not isinstance(self.population.utility, Band):
            return
        if self.slope_per_k != _USUAL_SLOPE_PER_K:
            raise eesim.InputError(
                "slope_per_k has no effect on people with a band. "
                "Set population.utility.discomfort_per_h."
            )
        if others := self.population.values(1).keys() - set(LEARNED):
            raise eesim.InputError(
                f"Of people with a band, it learns only {', '.join(LEARNED)}. "
                f"Give {min(others)} a value, and no range."
            )

    def setup(self, context: eesim.Context) -> None:
        self._log = context.log
        self._posterior: BandPosterior | CurvePosterior
        if isinstance(self.population.utility, Band):
            self._posterior = BandPosterior(self.population, self.doubts)
        else:
            self._posterior = CurvePosterior(
                self.population, self.doubts, self.slope_per_k, context
            )

    def expected(self, states: eesim.States) -> np.ndarray:
        return self._posterior.expected(states)

    def spread(self, states: eesim.States) -> np.ndarray:
        return self._posterior.spread(states)

    def draw_utilities(
        self, states: eesim.States, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        return self._posterior.draw_utilities(states, count, rng)

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        self._posterior.learn(answer, noise_sd)
        for name, value in self._posterior.settle().items():
            self._log(f"comfort.{name}", value)

    def supposing(self, answer: eesim.Answer, noise_sd: float) -> "Comfort":
        other = copy.copy(self)
        other._posterior = copy.copy(self._posterior)
        other._posterior.learn(answer, noise_sd)
        return other

    def preview_optimism(self) -> float:
        """As measured in the bundled households, whose people bear out none of the doubts."""
        return 1.3 if isinstance(self._posterior, BandPosterior) else 3.0

    def answer_chances(self, what_if: eesim.WhatIf) -> np.ndarray | None:
        return self._posterior.answer_chances(what_if)

    def preview(self, what_if: eesim.WhatIf) -> eesim.Preview:
        shared = {k: v for k, v in vars(what_if).items() if k not in ("query", "noise_sd")}
        noise_sds = np.array([what_if.noise_sd])
        one = self.preview_each(eesim.WhatIfEach(what_if.query, noise_sds, **shared))
        # The present belief is the answers' mean: `expected` has not forgotten since the last one.
        probabilities = one.probabilities[0]
        blend = np.column_stack([probabilities, np.eye(len(probabilities))])
        return eesim.Preview(one.answers[0], probabilities, one.rewards[..., 0, :], blend)

    def preview_each(self, what_if: eesim.WhatIfEach) -> eesim.Preview:
        return self._posterior.preview_each(what_if)
