"""All that an agent knows of a tabular world: everything but the rewards themselves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import eesim
from eesim_plugins.tabular.prior import FinitePrior, GaussianPrior
from eesim_plugins.tabular.solving import MarkovDynamics
from eesim_plugins.tabular.tables import NameIndex

NONE = -1
"""The last state and action before the first step; and the state, where only those two matter."""


@dataclass(frozen=True, eq=False)
class ListedQuery:
    name: str
    kind: str
    weights: np.ndarray
    """(items,)"""
    in_states: np.ndarray
    """(states,): it can be asked in these,"""
    in_items: np.ndarray
    """(items + 1,): and while these are earning. The last entry is for `NONE`."""


@dataclass(frozen=True, eq=False)
class Instance:
    """An *item* has a reward. It is a state; or if `folded`, a state and an action taken there."""

    states: NameIndex
    actions: NameIndex
    items: NameIndex
    folded: bool
    dynamics: MarkovDynamics
    action_costs: np.ndarray
    """(states, actions)"""
    start: np.ndarray
    prior: FinitePrior | GaussianPrior
    questions: tuple[ListedQuery, ...]

    def __post_init__(self) -> None:
        """The world, the person and the agent all hold these arrays."""
        for part in (self, self.dynamics, self.prior, *self.questions):
            for value in vars(part).values():
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False

    @cached_property
    def item_states(self) -> eesim.States:
        index = np.arange(len(self.items))
        return self.situation(NONE, index) if self.folded else self.situation(index)

    @cached_property
    def queries(self) -> tuple[eesim.Query, ...]:
        """One for each of `questions`."""
        queries = []
        for each in self.questions:
            # With the positive term first, a pair is a - b, as the trace and the wordings expect.
            terms = np.append(np.flatnonzero(each.weights > 0), np.flatnonzero(each.weights < 0))
            queries.append(
                eesim.Query(each.kind, self.item_states.take(terms), each.weights[terms])
            )
        return tuple(queries)

    def situation(self, state: np.ndarray | int, last: np.ndarray | int = NONE) -> eesim.States:
        """`last` is the item of the step before."""
        if not self.folded:
            return eesim.States(state=state)
        last_state, last_action = np.where(np.less(last, 0), NONE, divmod(last, len(self.actions)))
        return eesim.States(state=state, last_state=last_state, last_action=last_action)

    def items_in(self, states: eesim.States) -> np.ndarray:
        if not self.folded:
            return states["state"].astype(int)
        items = states["last_state"] * len(self.actions) + states["last_action"]
        return np.asarray(np.maximum(items, NONE), int)

    def look_up(self, table: np.ndarray, states: eesim.States) -> np.ndarray:
        """The rows of a table (items, ...) for some states. Before the first action, 0."""
        padded = np.concatenate([table, np.zeros_like(table[:1])])
        return np.asarray(padded[self.items_in(states)])

    def weights_of(self, query: eesim.Query) -> np.ndarray:
        """Of one query, on the items."""
        slots = self.items_in(query.states) % (len(self.items) + 1)
        return np.bincount(slots, query.weights, len(self.items) + 1)[:-1]

    def possible(self, now: eesim.States) -> list[int]:
        """The positions of the questions that can be asked."""
        state = int(now["state"])
        item = int(self.items_in(now))
        return [i for i, q in enumerate(self.questions) if q.in_states[state] or q.in_items[item]]

    def gains(self, rewards: np.ndarray) -> np.ndarray:
        """For rewards (..., items): each action's next reward, discounted, less its cost."""
        if not self.folded:
            return np.asarray(self.dynamics.ahead(rewards) - self.action_costs)
        earned = rewards.reshape(*rewards.shape[:-1], *self.action_costs.shape)
        return np.asarray(self.dynamics.discount * earned - self.action_costs)


def instance_in(context: eesim.Context) -> Instance:
    """For a part that `needs` "tabular"."""
    assert isinstance(context.model, Instance)
    return context.model
