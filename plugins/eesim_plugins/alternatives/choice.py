"""The lookahead among alternatives: a plain maximum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import eesim
from eesim_plugins.alternatives.rows import INDEX


@dataclass(frozen=True, eq=False)
class Choice(eesim.Lookahead):
    """Recommending an alternative earns `value` times its mean."""

    alternatives: eesim.States
    query_kind: str
    value: float
    online: bool
    """It is the measurements that earn, and not the last recommendation."""

    @property
    def states(self) -> eesim.States:
        return self.alternatives

    def over(self, hours: float) -> "Choice":
        return self

    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        return np.asarray(self.value * rewards)

    def menu(self) -> eesim.Query:
        """A measurement of each alternative, in their order."""
        return self._measurements

    def best_plan(self, rewards: np.ndarray) -> eesim.Plan:
        return eesim.Plan(eesim.best_action(rewards), np.array(0))

    def value_of(self, plan: eesim.Plan, rewards: np.ndarray) -> float:
        return self.value * float(rewards[plan.first])

    def sample_next(self, action: int, rng: np.random.Generator) -> eesim.States:
        return self.alternatives.take(action)

    @cached_property
    def _measurements(self) -> eesim.Query:
        return eesim.Query(self.query_kind, eesim.States.stack([self.alternatives]), [1])


class ChoiceModel(eesim.WorldModel):
    """The agent knows the alternatives' features, and nothing else of them."""

    def __init__(self, choice: Choice) -> None:
        self._choice = choice

    def lookahead(self, observation: eesim.Observation) -> Choice:
        return self._choice

    def name_states(self, states: eesim.States, now: eesim.States) -> eesim.Names:
        each = tuple(f"alternative {index:.0f}" for index in states[INDEX].tolist())
        return eesim.Names(each, unit="measured units")


def choice_in(view: eesim.View) -> Choice:
    """The lookahead, for a policy that `needs` "alternatives"."""
    assert isinstance(view.lookahead, Choice)
    return view.lookahead
