"""The agent's model of a tabular world. Its lookahead is the MDP itself, with no end."""

from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.tabular.instance import Instance

_NUMBERS_AT_ONCE = 10_000_000


@dataclass(frozen=True, eq=False)
class InfiniteHorizon(eesim.Lookahead):
    """The present state's reward is left out, because no action changes it."""

    _instance: Instance
    _now: eesim.States

    @property
    def states(self) -> eesim.States:
        return self._instance.item_states

    def over(self, hours: float) -> "InfiniteHorizon":
        return self

    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        return self._values(rewards)[..., self._state, :].T

    def blended_values(self, tables: np.ndarray, blend: np.ndarray) -> np.ndarray:
        """Some blends at a time, because solving each takes a matrix of states by states."""
        states, actions = self._instance.action_costs.shape
        count = max(1, _NUMBERS_AT_ONCE // (states * (states + actions)))
        parts = np.split(blend, range(count, blend.shape[1], count), axis=1)
        # A copy, or each part would keep the values of all the other states alive.
        return np.hstack([self.action_values(tables @ part).copy() for part in parts])

    def menu_items(self) -> list[eesim.Query]:
        return [self._instance.queries[i] for i in self._instance.possible(self._now)]

    def best_plan(self, rewards: np.ndarray) -> eesim.Plan:
        later = np.array([eesim.best_action(each) for each in self._values(rewards)])
        return eesim.Plan(int(later[self._state]), later)

    def value_of(self, plan: eesim.Plan, rewards: np.ndarray) -> float:
        gains = self._instance.gains(rewards)
        dynamics = self._instance.dynamics
        values = dynamics.follow(np.broadcast_to(plan.later, len(gains)), gains)
        return float((gains + dynamics.ahead(values))[self._state, plan.first])

    def sample_next(self, action: int, rng: np.random.Generator) -> eesim.States:
        instance = self._instance
        if instance.folded:
            return self.states.take(self._state * len(instance.actions) + action)
        chances = instance.dynamics.transitions[action, self._state]
        return self.states.take(rng.choice(len(chances), p=chances))

    @property
    def _state(self) -> int:
        return int(self._now["state"])

    def _values(self, rewards: np.ndarray) -> np.ndarray:
        return self._instance.dynamics.action_values(self._instance.gains(np.asarray(rewards).T))


class TabularModel(eesim.WorldModel):
    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    def shared(self) -> Instance:
        return self._instance

    def lookahead(self, observation: eesim.Observation) -> InfiniteHorizon:
        return InfiniteHorizon(self._instance, observation.state)

    def name_states(self, states: eesim.States, now: eesim.States) -> eesim.Names:
        names = self._instance.items.names
        each = tuple(f"'{names[item]}'" for item in self._instance.items_in(states))
        return eesim.Names(each, unit="money per step")

    def objection_to(self, query: eesim.Query, now: eesim.States) -> str | None:
        if query in InfiniteHorizon(self._instance, now).menu_items():
            return None
        state = self._instance.states.names[int(now["state"])]
        return f"it is not among view.lookahead.menu_items() in the state '{state}'"
