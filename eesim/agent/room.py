"""An agent for several people, which keeps an agent of one person for each."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from eesim.agent.agent import Agent, no_such_occupant
from eesim.agent.budget import QueryBudget, RemainingBudget
from eesim.agent.company import Company, OnesLookahead
from eesim.agent.metrics import Metrics
from eesim.concepts.agent import Controller, Policy
from eesim.concepts.belief import Belief
from eesim.concepts.description import WorldInfo
from eesim.concepts.kinds import QueryKind
from eesim.concepts.observation import Observation, WorldModel
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.queries import Answer, Proposal, Query
from eesim.concepts.room import Objective
from eesim.concepts.states import States
from eesim.concepts.user import Cost, Response
from eesim.concepts.view import View
from eesim.concepts.wording import Names
from eesim.concepts.world import Lookahead, Valuation
from eesim.errors import InputError, PluginError

_POOLING_H = 6.0
"""What one person has taught about the population reaches the others at least this often."""


@dataclass(frozen=True)
class Member:
    """The agent's parts for one person, set up."""

    world: WorldInfo
    """As it is for them: it ends when they leave."""
    joins_h: float
    leaves_h: float
    belief: Belief | None
    policy: Policy | None
    cost: Cost
    response: Response


class RoomAgent(Agent):
    """Its own belief is about the room's objective. Answers go to each person's agent."""

    def __init__(
        self,
        world: WorldInfo,
        model: WorldModel,
        members: Mapping[str, Member],
        *,
        objective: Objective,
        controller: Controller,
        policy: Policy | None,
        kinds: Mapping[str, QueryKind],
        budget: QueryBudget,
        metrics: Metrics,
    ) -> None:
        """`policy` is one for the whole room, if the members have none."""
        first = next(iter(members.values()))
        super().__init__(
            world,
            model,
            controller=controller,
            cost=first.cost,
            response=first.response,
            kinds=kinds,
            belief=first.belief and _RoomBelief().of(self),
            policy=policy,
            budget=budget,
            metrics=metrics,
        )
        self._objective = objective
        self._members = members
        self._agents = {
            name: Agent(
                member.world,
                _OnesModel(self, position, member.leaves_h),
                controller=controller,
                cost=member.cost,
                response=member.response,
                kinds=kinds,
                belief=member.belief,
                policy=member.policy,
                budget=RemainingBudget(budget) if budget.per_person else self._budget,
                metrics=metrics,
            )
            for position, (name, member) in enumerate(members.items())
        }
        self._positions = {name: position for position, name in enumerate(members)}
        self._shown: dict[str, Observation] = {}
        self._put_to: dict[int, tuple[str, int]] = {}
        self._waiting: list[Proposal] = []
        self._company: Company | None = None
        self._pooled = 0, -math.inf
        """How many updates there had been when the beliefs were last pooled, and the hour."""

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_company": None}

    @property
    def company(self) -> Company:
        if self._company is None:
            beliefs = [_Expected(agent.belief) for agent in self._agents.values()]
            self._company = self.company_of(beliefs)
        return self._company

    def company_of(self, valuations: Sequence[Valuation]) -> Company:
        return Company(self.model, self.observation, valuations, self._objective)

    def serving(self, occupant: str | None) -> Agent:
        if occupant not in self._agents:
            raise InputError(no_such_occupant(occupant, self.world))
        assert occupant is not None
        agent = self._agents[occupant]
        seen = self.observation
        if self._shown.get(occupant) is not seen:
            self._shown[occupant] = seen
            home, awake = seen.people[self._positions[occupant]]
            state = seen.state.replace(home=home, awake=awake)
            attentive = bool(home and awake)
            agent.observe(seen._replace(state=state, present=bool(home), attentive=attentive))
        return agent

    def observe(self, observation: Observation) -> None:
        before = self._seen
        super().observe(observation)
        if self._lookahead is None:
            self._company = None
        if before is None or (observation.state, observation.people) != (
            before.state,
            before.people,
        ):
            self._waiting = []
        if before is None or observation.step != before.step:
            self._pool()
            for name in self._agents:
                self.serving(name)

    def choose(self, among: Collection[str] | None = None) -> Proposal | None:
        while proposal := self.propose():
            if not proposal.declined and (among is None or proposal.occupant in among):
                return proposal
            self.stop_asking(proposal.occupant)
        return None

    def serve_until(self, hours: float) -> None:
        super().serve_until(hours)
        for name, agent in self._agents.items():
            agent.serve_until(min(hours, self._members[name].leaves_h))

    def propose(self) -> Proposal | None:
        """Whoever's answer is worth most over its cost comes first, and so has the budget."""
        if not self._waiting:
            found = self._from_the_rooms_policy() if self.policy else self._from_each_policy()
            self._waiting = sorted(found, key=self._net_worth, reverse=True)
        if not self._waiting:
            return None
        proposal = self._waiting.pop(0)
        affordable = self.serving(proposal.occupant).affords(proposal.query)
        return proposal if affordable else replace(proposal, declined=True)

    def stop_asking(self, occupant: str | None = None) -> None:
        super().stop_asking()
        self.serving(occupant).stop_asking()

    def put(self, query: Query, cost: float | None = None, occupant: str | None = None) -> int:
        own_id = self.serving(occupant).put(query, cost)
        assert occupant is not None
        query_id = self._count(query)
        for agent in self._agents.values():
            agent.forget_view()  # they may share the budget
        self._put_to[query_id] = occupant, own_id
        return query_id

    def tell(self, query_id: int, value: float) -> None:
        occupant, own_id = self._put_to.pop(query_id)
        self.serving(occupant).tell(own_id, value)
        self.queries.close(query_id, "answered", self.observation.time_h, value)
        self._changed()

    def expire(self, query_id: int) -> None:
        occupant, own_id = self._put_to[query_id]
        self.serving(occupant).expire(own_id)
        super().expire(query_id)

    def learn(self, answer: Answer, occupant: str | None = None) -> None:
        self.serving(occupant).learn(answer)
        self._changed()

    def _views(self) -> dict[str, View]:
        return {name: self.serving(name).view for name in self._agents}

    def _from_each_policy(self) -> Iterator[Proposal]:
        """Among equals, whoever has been asked least comes first."""
        time_h = self.observation.time_h
        for name, member in sorted(self._members.items(), key=self._times_asked):
            if member.policy is None or not member.joins_h <= time_h < member.leaves_h:
                continue
            agent = self.serving(name)
            proposal = agent.propose()
            if proposal is not None:
                yield replace(proposal, occupant=name)
            elif agent.observation.attentive:  # or else they may yet come in within the step
                agent.stop_asking()

    def _from_the_rooms_policy(self) -> Iterator[Proposal]:
        assert self.policy is not None
        proposal = self.policy.ask(self.view) if self._asks_left > 0 else None
        if proposal is None:
            return
        occupant = getattr(proposal, "occupant", next(iter(self._agents)))
        if occupant not in self._agents:
            problem = no_such_occupant(occupant, self.world)
            raise PluginError(f"The {label(self.policy)} proposed a query for nobody. {problem}")
        yield self.serving(occupant).vetted(self.policy, proposal)

    def _times_asked(self, item: tuple[str, Member]) -> int:
        return self._agents[item[0]].queries.count

    def _net_worth(self, proposal: Proposal) -> float:
        if proposal.declined:
            return -math.inf
        if proposal.evoi is None:
            return 0.0
        return float(proposal.evoi - self.serving(proposal.occupant).view.cost(proposal.query))

    def _pool(self) -> None:
        updates, time_h = self._pooled
        now_h = self.observation.time_h
        if self.belief is None or updates == self._updates or now_h < time_h + _POOLING_H:
            return
        beliefs = [agent.belief for agent in self._agents.values() if agent.belief is not None]
        type(beliefs[0]).learn_population(beliefs)
        self._changed()
        self._pooled = self._updates, now_h

    def _changed(self) -> None:
        self._updates += 1
        self._view = None
        self._company = None


@dataclass(frozen=True)
class _Expected:
    belief: Belief | None

    def __call__(self, states: States) -> np.ndarray:
        if self.belief is None:
            raise PluginError('This agent has no belief. Give it one, such as belief = "gp".')
        expected = self.belief.expected(states)
        return checked(self.belief, expected, states.shape, "expected utilities")


class _RoomBelief(Belief):
    learns_categories: ClassVar[bool] = True

    def of(self, room: RoomAgent) -> "_RoomBelief":
        self._room = room
        return self

    def expected(self, states: States) -> np.ndarray:
        return self._room.company.value(states)

    def update(self, answer: Answer, noise_sd: float) -> None:
        raise PluginError("An answer is one person's. Use their view, from view.occupants.")


class _OnesModel(WorldModel):
    """The room's model, as one person's agent has it."""

    def __init__(self, room: RoomAgent, position: int, leaves_h: float) -> None:
        self._leaves_h = leaves_h
        self._room = room
        self._position = position
        self.dynamics = room.model.dynamics

    def shared(self) -> object:
        return self._room.model.shared()

    def lookahead(self, observation: Observation) -> Lookahead | None:
        view = self._room.view
        if not view.has_lookahead:
            return None
        left_h = self._leaves_h - observation.time_h
        return OnesLookahead(view.lookahead, lambda: self._room.company, self._position, left_h)

    def name_states(self, states: States, now: States) -> Names | None:
        return self._room.model.name_states(states, now)

    def objection_to(self, query: Query, now: States) -> str | None:
        return self._room.model.objection_to(query, now)
