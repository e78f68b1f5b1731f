"""The agent: it observes, asks, is told and acts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from eesim.agent.budget import QueryBudget, RemainingBudget
from eesim.agent.metrics import Metrics
from eesim.agent.open_queries import OpenQueries
from eesim.agent.proposals import check_proposal, fault_in
from eesim.concepts.agent import Controller, Policy
from eesim.concepts.belief import Belief
from eesim.concepts.description import WorldInfo
from eesim.concepts.experience import Memory
from eesim.concepts.kinds import QueryKind, QueryKinds
from eesim.concepts.observation import Observation, WorldModel
from eesim.concepts.plugin_checks import checked, checked_action, label
from eesim.concepts.queries import Answer, Proposal, Query
from eesim.concepts.setpoints import Action
from eesim.concepts.states import States
from eesim.concepts.user import Cost, Response, carelessness
from eesim.concepts.view import View
from eesim.concepts.wording import Names, Wording, names_from_features
from eesim.concepts.world import Lookahead
from eesim.errors import InputError, PluginError, suggest


@dataclass(frozen=True)
class Question:
    """A query that has been put, in the words that the person is to see."""

    id: int
    occupant: str
    wording: str
    replies: tuple[str, ...]
    """One for each category, from 0. Empty if the answer is a number."""
    query: Query


class Agent:
    """Learns what a person wants by asking, and acts for them.

    It knows no simulator, and can be pickled between any two calls. `eesim.open_agent` makes one
    from a scenario. Build one yourself only to drive it from something new.

    Args:
        world: The world's description of itself.
        model: What the agent knows of that world.
        controller: Chooses the actions. It has been set up, as have all the other parts.
        cost: What the agent assumes that a query costs.
        response: The noise that it assumes in an answer.
        kinds: The kinds of query, by name.
        belief: What it learns, if anything.
        policy: What it asks. Without one it never asks.
        budget: Limits on its queries.
        metrics: The list to which its parts log.
    """

    def __init__(
        self,
        world: WorldInfo,
        model: WorldModel,
        *,
        controller: Controller,
        cost: Cost,
        response: Response,
        kinds: Mapping[str, QueryKind],
        belief: Belief | None = None,
        policy: Policy | None = None,
        budget: QueryBudget | RemainingBudget | None = None,
        metrics: Metrics | None = None,
    ) -> None:
        self.metrics = [] if metrics is None else metrics  # first, for `MetricLogger.__deepcopy__`
        self.world = world
        self.model = model
        self.belief = belief
        self.policy = policy
        self.controller = controller
        self.queries = OpenQueries()
        self._cost = cost
        self._response = response
        self._kinds = QueryKinds(kinds, belief)
        if not isinstance(budget, RemainingBudget):
            budget = RemainingBudget(budget or QueryBudget())
        self._budget = budget
        self._memory = Memory(world.feature_names)
        self._seen: Observation | None = None
        self._asks_left = 0
        self._updates = 0
        self._view: View | None = None
        self._lookahead: _LookaheadOnDemand | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_view": None, "_lookahead": None}

    @property
    def observation(self) -> Observation:
        """The latest one."""
        if self._seen is None:
            raise InputError("The agent has seen nothing yet. Call observe first.")
        return self._seen

    @property
    def view(self) -> View:
        """What its policy and its controller are shown now."""
        if self._view is None:
            seen = self.observation
            if self._lookahead is None:
                self._lookahead = _LookaheadOnDemand(self.model, seen)
            self._view = View(
                step=seen.step,
                world=self.world,
                past=self._memory.recall(
                    seen.state, seen.time_h, present=seen.present, attentive=seen.attentive
                ),
                belief=self.belief,
                lookahead=self._lookahead.made or self._lookahead,
                open_queries=self.queries.open,
                cost=self._cost,
                response=self._response,
                kinds=self._kinds,
                asked=self.queries.latest,
                overridden=seen.overridden,
                model=self.model.shared(),
                spent=seen.spent,
                allowance=self._budget.left(seen.time_h),
                dynamics=self.model.dynamics,
                updates=self._updates,
                occupants=self._views,
            )
        return self._view

    def serving(self, occupant: str | None) -> "Agent":
        """The agent that asks one person, and learns from them. With only one, it is this."""
        if occupant is not None and occupant not in self.world.occupants:
            raise InputError(no_such_occupant(occupant, self.world))
        return self

    def observe(self, observation: Observation) -> None:
        """Take in the present. All that follows happens at its time, until the next one."""
        before = self._seen
        self._seen = observation
        self._view = None
        if before is None or observation.step != before.step:
            self._lookahead = None
            self._asks_left = 0 if self.policy is None else self.policy.max_per_step
            self.model.begin_step(observation)
            if observation.present:
                self._memory.remember(observation.state, observation.time_h)
        elif self._lookahead is not None and not _is_same(observation, before):
            self._lookahead = None

    def ask(self) -> Question | None:
        """The next question, or None if there are no more in this step."""
        proposal = self.choose()
        return None if proposal is None else self._question(proposal)

    def choose(self, among: Collection[str] | None = None) -> Proposal | None:
        """The next proposal that is not declined, and is for one of these people."""
        proposal = self.propose()
        if proposal and not proposal.declined and (among is None or self.world.occupant in among):
            return proposal
        if self.observation.attentive:  # or else they may yet come back within the step
            self.stop_asking()
        return None

    def as_of_now(self, query: Query, occupant: str | None = None) -> Query:
        """What an answer that is given now is an answer to."""
        return self._kinds.as_of(query, self.serving(occupant).observation.state)

    def serve_until(self, hours: float) -> None:
        """Expect to be in use until this hour, and not until the scenario's last."""
        self.world = replace(self.world, timing=replace(self.world.timing, hours=hours))
        self._view = None

    def tell(self, query_id: int, value: float) -> None:
        """Learn the answer to a query: a number, or a category from 0."""
        asked = self.queries[query_id]
        time_h = self.observation.time_h
        cuts = self._kinds.cuts(asked.query.kind)
        query = self.as_of_now(asked.query)
        self.learn(Answer(query, value, asked.asked_h, time_h, cuts))
        self.queries.close(query_id, "answered", time_h, value)
        self._view = None

    def act(self) -> Action:
        """One of `world.actions`, or `Setpoints` if the controller chose those."""
        return checked_action(self.controller, self.controller.act(self.view), self.world)

    def carried_out(self, action: Action) -> Action:
        """An action as it reaches the world: as setpoints, if that takes nothing else."""
        if isinstance(action, str) and self.world.setpoints == "only":
            return self.model.setpoints(action, self.observation)
        return action

    def propose(self) -> Proposal | None:
        """The first half of `ask`: the policy's choice, declined if it exceeds the budget."""
        if self.policy is None or self._asks_left <= 0:
            return None
        proposal = self.policy.ask(self.view)
        if proposal is None:
            return None
        proposal = self.vetted(self.policy, proposal)
        own = self.world.occupant
        if proposal.occupant not in (None, own):
            problem = f"It serves '{own}' alone, unless it has `serves_the_room = True`."
            if proposal.occupant not in self.world.occupants:
                problem = no_such_occupant(proposal.occupant, self.world)
            raise PluginError(f"The {label(self.policy)} proposed a query for another. {problem}")
        return proposal

    def vetted(self, policy: Policy, proposal: Proposal) -> Proposal:
        """A faulty one is an error, and one that exceeds the budget is declined."""
        check_proposal(policy, proposal, self.fault_in)
        self._kinds.cuts(proposal.query.kind)  # refuses an answer that the belief would misread
        return proposal if self.affords(proposal.query) else replace(proposal, declined=True)

    def forget_view(self) -> None:
        """Something that it shows has been changed from outside."""
        self._view = None

    def stop_asking(self, occupant: str | None = None) -> None:
        """Until the next step, as after a proposal for that person was declined."""
        self._asks_left = 0

    def put(self, query: Query, cost: float | None = None, occupant: str | None = None) -> int:
        """The second half: count a query as asked, at its assumed cost. Gives its id."""
        self._kinds.cuts(query.kind)
        cost = float(self.view.cost(query)) if cost is None else cost
        self._budget.pay(self.observation.time_h, cost)
        return self._count(query)

    def expire(self, query_id: int) -> None:
        """Stop waiting for an answer."""
        self.queries.close(query_id, "expired", self.observation.time_h)
        self._view = None

    def learn(self, answer: Answer, occupant: str | None = None) -> None:
        """Learn from an answer that need not have been asked for, such as an override."""
        if self.belief is None or (answer.cuts and not self.belief.learns_categories):
            return
        noise_sd = self._response(answer.query, self.view.past)
        noise_sd = checked(self._response, noise_sd, (), "a noise_sd", negative=False)
        if answer.cuts and answer.requested:
            answer = replace(answer, careless=carelessness(self._response))
        self._view = None
        self._updates += 1
        self.belief.update(answer, float(noise_sd))

    def affords(self, query: Query) -> bool:
        """Whether the budget covers a query now."""
        left = self._budget.left(self.observation.time_h)
        priced = min(left.cost, left.cost_today) < math.inf
        return left.covers(float(self.view.cost(query)) if priced else 0.0)

    def fault_in(self, query: object) -> str | None:
        """What was given in place of a query that can be asked now, to end a sentence with."""
        if fault := fault_in(query, self._kinds.by_name, self.world):
            return fault
        assert isinstance(query, Query)
        objection = self.objection_to(query)
        return f"a query that is impossible: {objection}." if objection else None

    def objection_to(self, query: Query) -> str | None:
        """Why one query cannot be asked now, though it may be sound."""
        now = self.observation.state
        if query.kind in self.world.present_only_kinds and self._kinds.as_of(query, now) != query:
            return f"a '{query.kind}' can only be about the present state"
        return self.model.objection_to(query, now)

    def wording(self, query: Query) -> Wording:
        """The model names the states, and the query's kind makes the sentence."""
        return self._kinds.wording(query, self.names)

    def names(self, states: States) -> Names:
        """Words for some states along one axis."""
        names = self.model.name_states(states, self.observation.state)
        names = names or names_from_features(states, self.world)
        if not isinstance(names, Names) or (len(names.each),) != states.shape:
            raise PluginError("The world's name_states must give Names, one for each state.")
        return names

    def _views(self) -> dict[str, View] | None:
        """Each person's, if there are several."""
        return None

    def _question(self, proposal: Proposal) -> Question:
        occupant = proposal.occupant or self.world.occupant
        words = self.serving(occupant).wording(proposal.query)
        query_id = self.put(proposal.query, occupant=occupant)
        return Question(query_id, occupant, words.question, words.replies, proposal.query)

    def _count(self, query: Query) -> int:
        time_h = self.observation.time_h
        self._memory.remember_query(time_h)
        self._asks_left -= 1
        self._view = None
        return self.queries.add(query, time_h)


def no_such_occupant(name: object, world: WorldInfo) -> str:
    problem = "Name an occupant." if name is None else f"There is no occupant {name!r}."
    return f"{problem} {suggest(str(name or ''), world.occupants)}"


def _is_same(one: Observation, other: Observation) -> bool:
    """A world's readings can be anything, so they are not compared by value."""
    return one.readings is other.readings and one[:-1] == other[:-1]


class _LookaheadOnDemand:
    """The views of one instant share a lookahead, which is made when the first of them needs it."""

    __slots__ = ("_model", "_observation", "made")

    def __init__(self, model: WorldModel, observation: Observation) -> None:
        self._model = model
        self._observation = observation
        self.made: Lookahead | None = None

    def __call__(self) -> Lookahead | None:
        if self.made is None:
            self.made = self._model.lookahead(self._observation)
        return self.made
