"""The person in a tabular world: their rewards, and what asking them costs and yields."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat

import eesim
from eesim_plugins.general.people.responses import CarelessResponse
from eesim_plugins.tabular.instance import instance_in
from eesim_plugins.tabular.prior import FinitePrior


class FromPrior(eesim.Utility):
    """Rewards drawn from the tabular world's prior, once in each replication."""

    needs: ClassVar[tuple[str, ...]] = ("tabular",)

    rewards: Any = None
    """These rewards, in place of a draw: a table by name, a list, or a person of the prior."""

    def setup(self, context: eesim.Context) -> None:
        instance = instance_in(context)
        self._instance = instance
        if self.rewards is None:
            self._rewards = instance.prior.draw(context.rng)
        elif isinstance(self.rewards, str) and isinstance(prior := instance.prior, FinitePrior):
            self._rewards = prior.rewards[prior.people.index(self.rewards, "rewards")]
        else:
            self._rewards = instance.items.numbers(self.rewards, "rewards")

    def __call__(self, states: eesim.States) -> np.ndarray:
        return self._instance.look_up(self._rewards, states)


class _StateDependent(eesim.Component):
    needs: ClassVar[tuple[str, ...]] = ("tabular",)

    by_state: dict[str, NonNegativeFloat] = {}
    """Added in each state that it names."""
    forgotten_after: int = Field(default=12, ge=1)
    """Steps. A reward earned longer ago, or never, counts as earned this long ago."""

    def setup(self, context: eesim.Context) -> None:
        self._instance = instance_in(context)
        self._added = self._instance.states.numbers(self.by_state, "by_state")

    def _total(
        self, fixed: float, per_step: float, query: eesim.Query, past: eesim.Experience
    ) -> np.ndarray:
        """A query is as remote as the least recent of its terms."""
        instance = self._instance
        recent = slice(-self.forgotten_after, None)
        total = np.full(query.shape, fixed + self._added[int(past.now["state"])])
        if not per_step:
            return total
        ages = np.full(len(instance.items) + 1, float(self.forgotten_after))
        experienced = eesim.States(dict(zip(past.now.names, past.rows[recent].T, strict=True)))
        np.minimum.at(ages, instance.items_in(experienced), past.time_h - past.times_h[recent])
        ages[instance.items_in(past.now)] = 0
        return np.asarray(total + per_step * ages[instance.items_in(query.states)].max(axis=-1))


class StateCost(_StateDependent, eesim.Cost):
    """Depends on the present state, and on how long ago the person earned what is asked about."""

    fixed: float = Field(default=0.0, ge=0)
    """Money, for any query."""
    per_step_since: float = Field(default=0.0, ge=0)
    """More for each step since."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        return self._total(self.fixed, self.per_step_since, query, past)


class StateResponse(_StateDependent, CarelessResponse):
    """Depends on the present state, and on how long ago the person earned what is asked about."""

    fixed_sd: float = Field(default=0.0, ge=0)
    """The standard deviation of any answer's noise."""
    sd_per_step_since: float = Field(default=0.0, ge=0)
    """More for each step since."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        return self._total(self.fixed_sd, self.sd_per_step_since, query, past)
