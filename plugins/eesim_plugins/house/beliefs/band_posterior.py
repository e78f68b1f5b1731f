"""A posterior over people with a band, and over the mood that they are in."""

import numpy as np

import eesim
from eesim_plugins.general.beliefs.matching import moment_update, normal_nodes
from eesim_plugins.general.people.query_kinds import state_voted_on
from eesim_plugins.general.sharing import read_only
from eesim_plugins.house.beliefs.band_hypotheses import (
    LEARNED,
    band_hypotheses,
    kinds_of_room,
    vote_chances,
)
from eesim_plugins.house.beliefs.hypotheses import Doubts
from eesim_plugins.house.people import probit
from eesim_plugins.house.people.voters import Band

_MONTH_H = 720
_GRIDS_KEPT = 4
_LEAST_CARELESS = 1e-6
"""So that no vote can rule everyone out."""
_OVERRIDES_CARELESS = 0.02
_MISFIT = 0.02
"""None of the people fits exactly. This share of `discomfort_per_h` is noise in every sum."""


class BandPosterior:
    """Its chances have shape (K, M, H): for each kind of mood, mood and person."""

    def __init__(self, population: eesim.Population, doubts: Doubts) -> None:
        assert isinstance(population.utility, Band)
        self._typical: Band = population.utility
        self._prior = band_hypotheses(population, doubts)
        self._start = self._prior.chances
        """(K, H): the prior, with what any others in the room have told."""
        self._stays_each_month = 1 - doubts.drifting
        self._set_chances(self._prior.chances[:, None] * probit.MOOD_CHANCES[:, None], None)

    def expected(self, states: eesim.States) -> np.ndarray:
        """A planner asks about the same temperatures until the next answer, so those are kept."""
        felt_c = self._typical.as_in_usual_weather_c(states)
        key = tuple((each.shape, each.tobytes()) for each in (felt_c, states["indoor_c"]))
        if key not in self._expected:
            if len(self._expected) >= _GRIDS_KEPT:
                self._expected.clear()
            self._expected[key] = read_only(self._utilities(self._people[:, None], states)[..., 0])
        return self._expected[key]

    def spread(self, states: eesim.States) -> np.ndarray:
        each = self._each_utility(states)
        return np.asarray(np.sqrt((each - (each @ self._people)[..., None]) ** 2 @ self._people))

    def draw_utilities(
        self, states: eesim.States, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        drawn = rng.choice(len(self._people), count, p=self._people)
        return np.broadcast_to(self._each_utility(states)[..., drawn], (*states.shape, count)).T

    def learn(self, answer: eesim.Answer, noise_sd: float) -> None:
        query = answer.query
        time_h = max(answer.answered_h, self._time_h or 0.0)
        chances = self._at(time_h)
        if not answer.requested and query.kind == "comparison":
            # An override says that they want a change, and would want none at their setting.
            wanted_c, now_c = self._typical.as_in_usual_weather_c(query.states).tolist()
            wish = probit.WARMER if wanted_c > now_c else probit.COOLER
            chances = chances * self._votes(now_c, _OVERRIDES_CARELESS)[wish]
            chances *= self._votes(wanted_c, _OVERRIDES_CARELESS)[probit.SAME]
        elif query.kind == "vote":
            chances = (
                chances * self._votes(self._voted_c(query), answer.careless)[int(answer.value)]
            )
        else:
            sums, variance = self._sums(query, noise_sd)
            fit = moment_update(sums, variance, answer.value, answer.cuts, answer.careless)
            people = chances.sum(axis=(0, 1))
            chances = chances * (_reweighted(people, fit.log_chance) / np.maximum(people, 1e-300))
        self._set_chances(chances / chances.sum(), time_h)

    def settle(self) -> dict[str, float]:
        """What it now holds, for the `metrics` table."""
        means = self._prior.people @ self._people
        return dict(zip(LEARNED, means.tolist(), strict=True)) | {
            "stranger": self._people[self._prior.strangers].sum(),
            "daily": self._chances[1:].sum(),
            "noisier": self._people[self._prior.noisier].sum(),
        }

    def rooms(self) -> tuple[np.ndarray, np.ndarray]:
        """The prior over people, and the kinds of room that each may be in."""
        return self._prior.chances.sum(axis=0), kinds_of_room(self._prior)

    def likelihoods(self) -> np.ndarray:
        return np.asarray(self._people / np.maximum(self._start.sum(axis=0), 1e-300))

    def start_from(self, people: np.ndarray) -> None:
        """Take another prior, and keep what the person's own answers have told."""
        factors = people / np.maximum(self._start.sum(axis=0), 1e-300)
        self._start = self._start * factors
        chances = self._chances * factors
        self._set_chances(chances / chances.sum(), self._time_h)

    def answer_chances(self, what_if: eesim.WhatIf) -> np.ndarray:
        return np.asarray(self._joint(what_if.query, what_if.noise_sd, what_if)[1].sum(axis=1))

    def preview_each(self, what_if: eesim.WhatIfEach) -> eesim.Preview:
        batch = what_if.queries
        queries = [batch.take(row) for row in range(batch.shape[0])] if batch.shape else [batch]
        found = [
            self._joint(query, noise_sd, what_if)
            for query, noise_sd in zip(queries, what_if.noise_sds.tolist(), strict=True)
        ]
        answers, joint = map(np.array, zip(*found, strict=True))
        probabilities = joint.sum(axis=-1)
        after = joint / np.maximum(probabilities, 1e-300)[..., None]
        rewards = self._utilities(after.reshape(answers.size, -1).T, what_if.states)
        return eesim.Preview(
            answers, probabilities, rewards.reshape(*rewards.shape[:-1], *answers.shape)
        )

    def _joint(
        self, query: eesim.Query, noise_sd: float, what_if: eesim.WhatIf | eesim.WhatIfEach
    ) -> tuple[np.ndarray, np.ndarray]:
        """The answers (A,), and the chance of each together with each person (A, H)."""
        chances = self._at(what_if.time_h)
        answers = np.arange(len(what_if.cuts) + 1.0)
        if query.kind == "vote":
            votes = self._votes(self._voted_c(query), what_if.careless)
            return answers, np.einsum("akmh,kmh->ah", votes, chances)
        people = chances.sum(axis=(0, 1))
        sums, variance = self._sums(query, noise_sd)
        log_rule = np.zeros(len(answers))
        if not what_if.cuts:  # the nodes of a Gauss-Hermite rule, reweighted to the true density
            nodes, rule = normal_nodes(what_if.samples)
            mean = people @ sums
            answers = mean + nodes * np.sqrt(people @ (sums - mean) ** 2 + variance)
            log_rule = np.log(rule) + nodes**2 / 2
        fits = [moment_update(sums, variance, a, what_if.cuts, what_if.careless) for a in answers]
        joint = _reweighted(people, np.array([fit.log_chance for fit in fits]) + log_rule[:, None])
        return answers, joint / joint.sum()

    def _votes(self, indoor_c: float, careless: float) -> np.ndarray:
        """The chance of each vote: (3, K, M, H)."""
        return vote_chances(self._prior, indoor_c, max(careless, _LEAST_CARELESS))

    def _voted_c(self, vote: eesim.Query) -> float:
        return float(self._typical.as_in_usual_weather_c(state_voted_on(vote))[0])

    def _sums(self, query: eesim.Query, noise_sd: float) -> tuple[np.ndarray, np.ndarray]:
        """Each person's, and the variance of the noise."""
        variance = noise_sd**2 + (_MISFIT * self._typical.discomfort_per_h) ** 2
        return query.weights @ self._each_utility(query.states), np.array(max(variance, 1e-12))

    def _each_utility(self, states: eesim.States) -> np.ndarray:
        indoor_c = self._typical.as_in_usual_weather_c(states)
        return self._typical.priced(self._prior.discomfort(indoor_c), states["indoor_c"][..., None])

    def _utilities(self, weights: np.ndarray, states: eesim.States) -> np.ndarray:
        indoor_c = self._typical.as_in_usual_weather_c(states)
        discomfort = self._prior.mean_discomfort(indoor_c, weights)
        return self._typical.priced(discomfort, states["indoor_c"][..., None])

    def _at(self, time_h: float) -> np.ndarray:
        """The chances, once moods have had time to pass and the person to change."""
        if self._time_h is None or time_h <= self._time_h:
            return self._chances
        hours = time_h - self._time_h
        stays = self._stays_each_month ** (hours / _MONTH_H)
        lasts = stays * np.exp(-hours / self._prior.moods[1])[:, None]
        afresh = (stays - lasts) * self._chances.sum(axis=1) + (1 - stays) * self._start
        return np.asarray(
            lasts[:, None] * self._chances + afresh[:, None] * probit.MOOD_CHANCES[:, None]
        )

    def _set_chances(self, chances: np.ndarray, time_h: float | None) -> None:
        self._chances = chances
        self._time_h = time_h
        self._expected: dict[object, np.ndarray] = {}
        self._people: np.ndarray = chances.sum(axis=(0, 1))


def _reweighted(chances: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """In proportion to `chances * exp(logs)`, with no underflow where it counts."""
    with np.errstate(divide="ignore"):
        total = np.log(chances) + logs
    return np.asarray(np.exp(total - total.max()))
