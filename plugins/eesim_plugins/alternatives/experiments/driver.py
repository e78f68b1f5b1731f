"""Driving an agent with an experiment's trials."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cloudpickle
import numpy as np

import eesim
from eesim_plugins.alternatives.choice import Choice, ChoiceModel
from eesim_plugins.alternatives.experiments.trials import Trials
from eesim_plugins.alternatives.rows import measured_row
from eesim_plugins.general.controllers import BestAction
from eesim_plugins.general.people.query_kinds import TrialKind, Value

Part = TypeVar("Part", bound=eesim.Component)
_KINDS = {"trial": TrialKind(), "value": Value()}


@dataclass(frozen=True)
class AgentParts:
    """What the agent is made from. A driver takes copies, so these stay as they were given."""

    belief: eesim.Belief
    policy: eesim.Policy
    cost: eesim.Cost
    response: eesim.Response
    world: eesim.WorldInfo
    choice: Choice


class Driver:
    """Keeps the belief and the policy between calls, and brings an agent up to the trials."""

    def __init__(self, parts: AgentParts, seed: Sequence[int]) -> None:
        self._parts = parts
        self._rows = {name: row for row, name in enumerate(parts.world.actions)}
        self._belief_seed = [seed[0], 0, 1]
        self._rng = np.random.default_rng(seed)
        self._belief = self._prior()
        self._learned: list[tuple[str, float]] | None = []
        self.policy = self._set_up(parts.policy, self._rng)
        self._response = self._set_up(parts.response, self._rng)

    @property
    def random_state(self) -> Mapping[str, Any]:
        """Of the policy's random numbers."""
        return self._rng.bit_generator.state

    @random_state.setter
    def random_state(self, state: Mapping[str, Any]) -> None:
        self._rng.bit_generator.state = state

    def agent(self, trials: Trials) -> eesim.Agent:
        """It has learned the results in the order of their rows, whenever each was told.

        Most beliefs depend on the order, and a saved table has no other.
        """
        results = trials.results()
        learned = self._learned
        self._learned = None  # until it is done, in case it is interrupted
        if learned is None or results[: len(learned)] != learned:
            self._belief = self._prior()
            learned = []
        agent = eesim.Agent(
            self._parts.world,
            ChoiceModel(self._parts.choice),
            controller=BestAction(),
            cost=self._parts.cost,
            response=self._response,
            kinds=_KINDS,
            belief=self._belief,
            policy=self.policy,
        )
        # Each measurement counts as a step, and takes no time. `put` would count the open ones
        # again, as queries of the present step.
        awaited = trials.awaited()
        for name in awaited:
            agent.queries.add(self._measurement(name), 0.0)
        step = len(results) + len(awaited)
        agent.observe(eesim.Observation(step, 0.0, self._parts.choice.states.take(0)))
        for name, result in results[len(learned) :]:
            query = self._measurement(name)
            agent.learn(eesim.Answer(query, result, cuts=_KINDS[query.kind].cuts()))
        self._learned = results
        return agent

    def suggest(self, trials: Trials) -> str | None:
        proposal = self.agent(trials).propose()
        if proposal is None or proposal.declined:
            return None
        return self._parts.world.actions[measured_row(proposal.query)]

    def policy_state(self) -> object:
        """Equal for two calls only if the policy has changed in nothing but its random numbers."""
        state = self.random_state
        self.random_state = np.random.PCG64(0).state
        try:
            return cloudpickle.dumps(self.policy)
        except Exception:  # what cannot be pickled cannot be shown to be unchanged
            return object()
        finally:
            self.random_state = state

    def _measurement(self, name: str) -> eesim.Query:
        return self._parts.choice.menu().take(self._rows[name])

    def _prior(self) -> eesim.Belief:
        return self._set_up(self._parts.belief, np.random.default_rng(self._belief_seed))

    def _set_up(self, given: Part, rng: np.random.Generator) -> Part:
        part = copy.deepcopy(given)
        parts = self._parts
        part.setup(eesim.Context(rng, _log_nothing, parts.world, parts.choice.states))
        return part


def _log_nothing(name: str, value: float) -> None:
    """An experiment has no table of metrics."""
