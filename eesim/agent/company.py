"""What the agent expects of everyone in a room together, and one person's part in that."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from eesim.concepts.observation import Observation, WorldModel
from eesim.concepts.room import Objective, RoomUtility, as_lived
from eesim.concepts.states import States
from eesim.concepts.world import Lookahead, Outlook, Plan, Sketch, Valuation

_STATES_KEPT = 4
_NUDGES = np.array([-0.125, 0, 0.125])
"""In money per hour: about what an answer moves an expected utility by."""


class _Foreseen(NamedTuple):
    """Each array has a row for every person."""

    states: States
    presence: np.ndarray
    awake: np.ndarray
    anyone: np.ndarray
    """The chance that the room is in use. This one has no such rows."""
    utilities: list[np.ndarray]
    tangents: dict[int, tuple[np.ndarray, np.ndarray]]
    """By person, as they are needed."""


class Company:
    """It holds for one observation, and until any of the valuations changes."""

    def __init__(
        self,
        model: WorldModel,
        observation: Observation,
        valuations: Sequence[Valuation],
        objective: Objective,
    ) -> None:
        self._model = model
        self._observation = observation
        self._room = RoomUtility(valuations, objective)
        self._foreseen: list[_Foreseen] = []
        self._derived: dict[tuple[str, float], Lookahead | Sketch] = {}

    def value(self, states: States) -> np.ndarray:
        """The expected objective, given that somebody is there."""
        foreseen = self._at(states)
        total = self._room.combined(foreseen.utilities, foreseen.presence, states.shape)
        return np.asarray(total / foreseen.anyone)

    def value_with(self, states: States, person: int, own: np.ndarray) -> np.ndarray:
        """`value`, with other utilities for one person. Those may have an axis more, at the end.

        It is linear in them. Under a concave objective, such as one that favours the worst off, any
        answer would otherwise seem to do harm, by showing that somebody is worse off than the rest.
        """
        foreseen = self._at(states)
        if person not in foreseen.tangents:
            foreseen.tangents[person] = self._tangent(foreseen, person)
        own = np.asarray(own, float)
        more = (..., *[None] * (own.ndim - len(states.shape)))
        at_zero, slope = foreseen.tangents[person]
        return np.asarray(at_zero[more] + slope[more] * own)

    def states_of(self, states: States, person: int) -> States:
        return as_lived(states, self._at(states).awake[person])

    def shared(self, key: tuple[str, float], make: Callable[[], Lookahead | Sketch]) -> object:
        """Everyone's policy asks for the same horizons and sketches."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    def _tangent(self, foreseen: _Foreseen, person: int) -> tuple[np.ndarray, np.ndarray]:
        """The objective as a line in one person's utility: its value at zero, and its slope."""
        shape = foreseen.states.shape
        own = foreseen.utilities[person]
        utilities = [each[..., None] for each in foreseen.utilities]
        utilities[person] = own[..., None] + _NUDGES
        totals = self._room.combined(
            utilities, foreseen.presence[..., None], (*shape, len(_NUDGES))
        )
        below, value, above = np.moveaxis(totals, -1, 0) / foreseen.anyone
        slope = (above - below) / (_NUDGES[-1] - _NUDGES[0])
        return value - slope * own, slope

    def _at(self, states: States) -> _Foreseen:
        for foreseen in self._foreseen:
            if foreseen.states is states:
                return foreseen
        presence, awake = self._model.foreseen_people(self._observation, states)
        anyone = 1 - np.prod(1 - presence, axis=0)
        empty = anyone <= 0  # no plan counts such a state, so it is valued as if all were there
        presence = np.where(empty, 1.0, presence)
        utilities = self._room.each(states, awake)
        foreseen = _Foreseen(states, presence, awake, np.where(empty, 1.0, anyone), utilities, {})
        self._foreseen = [foreseen, *self._foreseen[: _STATES_KEPT - 1]]
        return foreseen


class OnesLookahead(Lookahead):
    """It takes one person's rewards, and gives the room's values.

    So a policy that was written for one person finds what an answer is worth to everyone.
    """

    def __init__(
        self, whole: Lookahead, company: Callable[[], Company], person: int, left_h: float
    ) -> None:
        """`left_h` is the time until they leave for good."""
        self._left_h = left_h
        self._whole = whole
        self._company = company
        self._person = person

    @cached_property
    def states(self) -> States:
        return self._company().states_of(self._whole.states, self._person)

    def over(self, hours: float) -> "OnesLookahead":
        whole = self._company().shared(("over", hours), partial(self._whole.over, hours))
        assert isinstance(whole, Lookahead)
        return OnesLookahead(whole, self._company, self._person, self._left_h)

    def sketch(self, hours: float) -> Sketch:
        """It is of their stay, as if that went on. Their `world.timing` says when it ends."""
        company = self._company()
        stay_h = min(hours, max(self._left_h, 1.0))
        whole = company.shared(("sketch", stay_h), partial(self._whole.sketch, stay_h))
        assert isinstance(whole, Sketch)
        if 0 in whole.states.shape:
            return whole
        for_all = partial(company.value_with, whole.states, self._person)
        states = company.states_of(whole.states, self._person)
        return Sketch(states, lambda tables: hours / stay_h * whole.best_values(for_all(tables)))

    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        return self._whole.action_values(self._for_all(rewards))

    def best_plan(self, rewards: np.ndarray) -> Plan:
        return self._whole.best_plan(self._for_all(rewards))

    def value_of(self, plan: Plan, rewards: np.ndarray) -> float:
        return self._whole.value_of(plan, self._for_all(rewards))

    def sample_next(self, action: int, rng: np.random.Generator) -> States:
        return self._company().states_of(self._whole.sample_next(action, rng), self._person)

    def outlook(self) -> Mapping[str, Outlook]:
        return self._whole.outlook()

    def _for_all(self, rewards: np.ndarray) -> np.ndarray:
        return self._company().value_with(self._whole.states, self._person, rewards)
