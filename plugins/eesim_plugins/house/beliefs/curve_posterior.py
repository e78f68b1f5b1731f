"""A posterior over comfort curves, and how answers and time move it."""

from dataclasses import replace

import numpy as np

import eesim
from eesim_plugins.general.beliefs.drawing import draw_gaussian
from eesim_plugins.house.beliefs.curves import SIZE
from eesim_plugins.house.beliefs.hypotheses import Doubts, hypotheses
from eesim_plugins.house.beliefs.mixture import Mixture, Sums, normalised
from eesim_plugins.house.beliefs.people import from_people

_PEOPLE = 64
_MISFIT_K = 0.06
"""The curves cannot fit everyone exactly. This times `slope_per_k` is noise in every answer."""
_FORGETTING_H = 180 * 24
"""The time in which the hypotheses' chances go back towards their priors."""


class CurvePosterior:
    def __init__(
        self,
        population: eesim.Population,
        doubts: Doubts,
        slope_per_k: float,
        context: eesim.Context,
    ) -> None:
        prior = from_people(hypotheses, population, _PEOPLE, context, doubts, slope_per_k)
        self._prior = prior
        self._start = prior.chances
        """The hypotheses' prior, with what any others in the room have told."""
        self._slope_per_k = slope_per_k
        self._drifts = doubts.drifting > 0
        zeros = np.zeros((len(prior.chances), prior.basis.shape[1]))
        self._set_mixture(Mixture(np.log(prior.chances), zeros, prior.covariances), 0.0)

    def expected(self, states: eesim.States) -> np.ndarray:
        return self._prior.curves.utilities(states, self._weights[:, None])[..., 0]

    def spread(self, states: eesim.States) -> np.ndarray:
        times_h = np.broadcast_to(states["time_h"], states.shape)
        spreads = np.empty(states.shape)
        for time_h in np.unique(times_h).tolist():
            mixture = self._at(time_h)
            then = times_h == time_h
            means, variances, _ = mixture.predict(self._sums(eesim.Query.value(states.take(then))))
            apart = means - mixture.chances @ means
            spreads[then] = np.sqrt(mixture.chances @ (variances + apart**2))
        return spreads

    def draw_utilities(
        self, states: eesim.States, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        mixture = self._at(float(states["time_h"].min()))
        sums = self._sums(eesim.Query.value(states))
        means, _, covariances = mixture.predict(sums)
        return np.array(
            [
                draw_gaussian(means[h], covariances[h] @ sums.rows.T, 1, rng)[0]
                for h in rng.choice(len(means), count, p=mixture.chances)
            ]
        )

    def settle(self) -> dict[str, float]:
        """Fold what it has learned into its bounded form. Gives the chance of each doubt."""
        self._mixture: Mixture = self._mixture.compact()
        held = self._mixture.chances @ self._prior.traits
        return dict(zip(Doubts.model_fields, held, strict=True))

    def rooms(self) -> tuple[np.ndarray, np.ndarray]:
        """The prior over hypotheses, and the kinds of room that each may be in."""
        return self._prior.chances, self._prior.rooms

    def likelihoods(self) -> np.ndarray:
        return np.asarray(self._mixture.chances / self._start)

    def start_from(self, chances: np.ndarray) -> None:
        """Take another prior, and keep what the person's own answers have told."""
        logs, _ = normalised(self._mixture.log_chances + np.log(chances / self._start))
        self._start = chances
        self._set_mixture(replace(self._mixture, log_chances=logs), self._time_h)

    def answer_chances(self, what_if: eesim.WhatIf) -> None:
        """They come from the preview."""

    def preview_each(self, what_if: eesim.WhatIfEach) -> eesim.Preview:
        prior = self._prior
        mixture = self._at(what_if.time_h)
        prediction = mixture.predict(self._sums(what_if.queries))
        noises = self._noise(what_if.noise_sds)
        answers, probabilities, chances, means = mixture.after_each(
            prediction, noises, what_if.samples, what_if.cuts, what_if.careless
        )
        weights = prior.means.T @ chances.reshape(-1, answers.size)
        weights += prior.basis @ means.reshape(answers.size, -1).T
        tables = prior.curves.utilities(what_if.states, weights)
        return eesim.Preview(
            answers, probabilities, tables.reshape(*tables.shape[:-1], *answers.shape)
        )

    def learn(self, answer: eesim.Answer, noise_sd: float) -> None:
        time_h = max(answer.answered_h, self._time_h)
        mixture = self._at(time_h)
        noise = self._noise(noise_sd, answer.requested and not answer.imagined)
        prediction = mixture.predict(self._sums(answer.query))
        after = mixture.after(prediction, noise, answer.value, answer.cuts, answer.careless)
        self._set_mixture(after, time_h)

    def _set_mixture(self, mixture: Mixture, time_h: float) -> None:
        self._mixture = mixture
        self._time_h = time_h
        chances = mixture.chances
        self._weights = chances @ self._prior.means + self._prior.basis @ (chances @ mixture.means)

    def _at(self, time_h: float) -> Mixture:
        """The mixture, less sure for the time that has passed since the last answer."""
        mixture = self._mixture
        prior = self._prior
        hours = time_h - self._time_h
        if hours <= 0 or not self._drifts:
            return mixture
        lost = -np.expm1(-hours / _FORGETTING_H)
        chances = (1 - lost) * mixture.chances + lost * self._start
        covariances = mixture.covariances.widen(hours * prior.drifting)
        return Mixture(np.log(chances), mixture.means, covariances)

    def _sums(self, queries: eesim.Query) -> Sums:
        terms = self._prior.curves.features(queries.states) * queries.weights[..., None]
        features = terms.sum(axis=-2).reshape(-1, SIZE)
        return Sums(features @ self._prior.basis, self._prior.means @ features.T)

    def _noise(self, noise_sd: np.ndarray | float, requested: bool = True) -> np.ndarray:
        """Its variance under each hypothesis. An override says nothing of how people answer."""
        factors = self._prior.noise_factors[:, None] if requested else 1
        return np.asarray((noise_sd * factors) ** 2 + (_MISFIT_K * self._slope_per_k) ** 2)
