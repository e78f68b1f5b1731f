"""Beliefs that know people in general, and learn nothing of this one."""

from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np

import eesim
from eesim_plugins.general.people.query_kinds import state_voted_on
from eesim_plugins.house.beliefs.people import from_people
from eesim_plugins.house.people import probit
from eesim_plugins.house.people.voters import Voter

HOUSEHOLDERS = eesim.Population(
    ranges={
        "preferred_c": (18.0, 22.0),
        "bias": (0.0, 0.4),
        "slope_per_k": (0.2, 0.8),
        "rounding_k": (1.0, 2.0),
    }
)
Prior = Annotated[eesim.Population, eesim.StartsFrom("prior")]

_PEOPLE = 128


class _Unlearning(eesim.Belief):
    learns_categories: ClassVar[bool] = True

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        pass


class PopulationMean(_Unlearning):
    """The mean utility of a population. It learns nothing."""

    population: Prior = HOUSEHOLDERS
    """Whom it expects: the scenario's `prior`, or else people like `household`'s."""

    def check(self, world: eesim.WorldInfo) -> None:
        self.population.check()

    def setup(self, context: eesim.Context) -> None:
        self._people = from_people(tuple, self.population, _PEOPLE, context)
        self._key: object = None

    def expected(self, states: eesim.States) -> np.ndarray:
        # The planner's grid changes only in time. If that axis does not show in a person's
        # utilities, they do not depend on it, and the last mean still holds.
        shape = np.shape(self._people[0](states))
        key = [
            (name, value.shape, value.tobytes())
            for name, value in states.items()
            if np.broadcast_shapes(value.shape, shape) == shape
        ]
        if key != self._key:
            total = sum(person(states) for person in self._people)
            self._mean = np.asarray(total / len(self._people))
            self._key = key if self._mean.shape == shape else None
        return self._mean

    def answer_chances(self, what_if: eesim.WhatIf) -> np.ndarray | None:
        return _vote_chances(self._everyone, what_if)

    @cached_property
    def _everyone(self) -> eesim.Utility:
        """With arrays for its options, one voter stands for all the people."""
        return self.population.utility.model_copy(update=self.population.values(_PEOPLE))


class PmvBelief(_Unlearning):
    """Takes everyone to feel the predicted mean vote. It learns nothing."""

    utility: eesim.Utility = eesim.named("pmv")
    """The clothing, the activity and the rest."""

    def expected(self, states: eesim.States) -> np.ndarray:
        return self.utility(states)

    def answer_chances(self, what_if: eesim.WhatIf) -> np.ndarray | None:
        return _vote_chances(self.utility, what_if)


def _vote_chances(people: eesim.Utility, what_if: eesim.WhatIf) -> np.ndarray | None:
    if not isinstance(people, Voter) or what_if.query.kind != "vote":
        return None
    chances = probit.vote_chances(*people.probit(state_voted_on(what_if.query)))
    return probit.with_carelessness(chances.reshape(3, -1).mean(axis=1), what_if.careless)
