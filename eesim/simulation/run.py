"""A run, driven by its agent or stepped from outside."""

import itertools
import math
from dataclasses import replace

import numpy as np

from eesim.concepts.blame import checked, label
from eesim.concepts.component import Component
from eesim.concepts.events import Event
from eesim.concepts.kinds import QueryKinds
from eesim.concepts.queries import Answer, Proposal, Query
from eesim.concepts.randomness import stream
from eesim.concepts.timeline import Phase, Process, Timeline
from eesim.concepts.user import Hold, carelessness
from eesim.concepts.view import View
from eesim.concepts.world import Lookahead, Step
from eesim.errors import PluginError, suggest
from eesim.simulation.books import Books, MetricRecord, QueryRecord, StepRecord
from eesim.simulation.cast import Agent, Stage
from eesim.simulation.contexts import set_up
from eesim.simulation.outbox import Outbox
from eesim.simulation.person import Person
from eesim.simulation.proposals import check_proposal, fault_in
from eesim.simulation.purse import Purse
from eesim.simulation.recorder import Recorder
from eesim.simulation.words import Words


class Run:
    """One agent with one user in one world.

    `play` lets the agent decide to the end. Or a caller looks at `view` and decides, one `ask` or
    `act` at a time, until `done`. Either way, answers update the agent's belief as they come.
    """

    def __init__(self, stage: Stage, agent: Agent, replication: int) -> None:
        self._stage, self._agent, self._replication = stage, agent, replication
        self._world = stage.world
        self.info = stage.describe_world()
        self.books = Books(self.info.discount_per_h)
        self._step, self._query_ids = 0, itertools.count()
        self._timeline = Timeline()
        self._person = Person(
            stage.user, self._world, self.info, self._timeline, self._stream, self._announce
        )
        self._recorder = Recorder(stage, self.info, replication, self.books, self._person.utility)
        self._kinds = QueryKinds(stage.user.queries, agent.belief)
        self._words = Words(self._world, self.info, self._kinds)
        self._outbox, self._purse, self._spent = Outbox(), Purse(agent.query_budget), 0.0
        self._override_costs: dict[int, float] = {}  # by step, until it is settled
        self._asked: list[QueryRecord] = []  # in this step
        self._view: View | None = None
        self._lookahead: Lookahead | None = None

        self.states = set_up(stage, agent, self.info, self._stream, self._log, self._person.utility)
        """Every state, if the world has a list of them."""
        for process in (*self._world.processes(self._timeline), self._person.live(self._override)):
            self._timeline.start(process)
        self._timeline.run_until(self._timeline.at(0, Phase.AGENT))

    @property
    def step(self) -> int:
        return self._step

    @property
    def parts(self) -> tuple[Stage, Agent]:
        """Its components, which hold the truth. They are not part of the stable interface."""
        return self._stage, self._agent

    @property
    def done(self) -> bool:
        return self.step == self.info.timing.steps

    @property
    def view(self) -> View:
        """What the agent can see now."""
        if self.done:
            raise RuntimeError("The run is over.")
        if self._view is None:
            assumes = self._agent.assumes
            self._view = View(
                step=self.step,
                world=self.info,
                past=self._person.past(),
                belief=self._agent.belief,
                lookahead=self._lookahead_now(),
                open_queries=self._outbox.open,
                cost=assumes.cost,
                response=assumes.response,
                kinds=self._stage.user.queries,
                asked=self._outbox.latest,
                overridden=self._person.hold is not None,
                model=self._world.shared_model(),
                spent=self._spent,
                allowance=self._purse.left(self._timeline.time_h),
            )
        return self._view

    def queries_listed(self) -> list[tuple[str, Query]]:
        """The world's own list of queries, if any. A menu's have their positions as names."""
        if named := list(self._world.queries_offered()):
            return named
        menu = self._lookahead_now() and self.view.lookahead.menu_items()
        return [(str(position), query) for position, query in enumerate(menu or ())]

    def allows(self, query: Query) -> bool:
        """Whether the world and the budget let it be asked now. A faulty one is an error."""
        if isinstance(query, Query) and not query.shape and self._world.objection_to(query):
            return False
        self._require_sound(query)
        return self._affords(query)

    def ask(self, query: Query) -> QueryRecord:
        """Put a query to the user. With no delay, it has been answered when this returns."""
        self._require_sound(query)
        if not self._affords(query):
            raise ValueError("Cannot ask it: that would exceed the agent's query_budget.")
        self._drive(self._asking(Proposal(query)))
        return self.books.queries[-1]

    def act(self, action: str) -> StepRecord:
        """Take an action, and move on to the next step."""
        if action not in self.info.actions:
            hint = suggest(str(action), self.info.actions)
            raise ValueError(f"There is no action {action!r}. {hint}")
        self._drive(self._acting(action, None))
        return self.books.steps[-1]

    def play(self, steps: int | None = None) -> Books:
        """Let the agent decide, for some steps or to the end."""
        last = math.inf if steps is None else self.step + steps
        self._timeline.run_until(self._timeline.start(self._decide(last)))
        return self.books

    def _drive(self, process: Process) -> None:
        for event in process:
            self._timeline.run_until(event)

    def _decide(self, last: float) -> Process:
        """The agent's process."""
        policy, controller = self._agent.policy, self._agent.controller
        while not self.done and self.step < last:
            while policy is not None and len(self._asked) < policy.max_per_step:
                proposal = policy.ask(self.view)
                if proposal is None:
                    break
                check_proposal(policy, proposal, self._stage, self.info)
                if not self._affords(proposal.query):
                    proposal = replace(proposal, declined=True)
                yield from self._asking(proposal)
                if proposal.declined:
                    break
            action = self._checked_action(controller, controller.act(self.view))
            yield from self._acting(action, self._policy_value())

    def _lookahead_now(self) -> Lookahead | None:
        self._lookahead = self._lookahead or self._world.lookahead()
        return self._lookahead

    def _require_sound(self, query: Query) -> None:
        if fault := fault_in(query, self._stage, self.info):
            raise ValueError(f"Cannot ask {fault}")

    def _affords(self, query: Query) -> bool:
        left = self.view.allowance
        priced = min(left.cost, left.cost_today) < math.inf
        return left.covers(float(self.view.cost(query)) if priced else 0.0)

    def _asking(self, proposal: Proposal) -> Process:
        query, view = proposal.query, self.view
        self._kinds.cuts(query.kind)  # refuses an answer that the belief would misread
        record = QueryRecord(
            query_id=next(self._query_ids),
            step=self.step,
            query=query,
            status="declined" if proposal.declined else "pending",
            asked_h=view.time_h,
            evoi=None if proposal.evoi is None else float(proposal.evoi),
            expected_cost=float(view.cost(query)),
            truth=self._person.truth(query),
            words=self._words.of(query, view.state),
        )
        self.books.queries.append(record)
        if proposal.declined:
            self._announce(record.event("declined", view.time_h))
            return
        self._timeline.start(self._person.receive(record, self._kinds))
        self._asked.append(record)
        self._purse.pay(view.time_h, record.expected_cost)
        self._view = None
        self._announce(record.event("asked", view.time_h))
        yield self._timeline.at(view.time_h, Phase.AGENT)  # an answer due now comes first

    def _acting(self, action: str, policy_value: float | None) -> Process:
        view, timing, world = self.view, self.info.timing, self._world
        end_h = timing.start_h(self.step + 1)
        believed = None if view.belief is None else view.expected
        assessed = world.assess(believed, self._person.utility)
        self._recorder.look_at(view)
        if hold := self._person.hold:
            action = self._checked_action(world, world.action_towards(hold.wanted))
        world.act(action)
        self._announce(Event(view.time_h, "acted", action=action))
        yield self._timeline.at(end_h, Phase.AGENT)
        queries = tuple([record.query for record in self._asked])
        step = Step(self.step, end_h - timing.start_h(self.step), view.state, queries, action)
        paid = self._override_costs.pop(self.step, 0.0)
        overriding = {"override_cost": paid, "overridden": hold is not None}
        outcome = world.settle(step, self._person.utility)
        money = checked(world, [outcome.utility, outcome.action_cost], (2,), "a step's outcome")
        utility, action_cost = money.tolist()
        self.books.steps.append(
            StepRecord(
                step=self.step,
                time_h=view.time_h,
                action=action,
                utility=utility,
                action_cost=action_cost,
                query_cost=math.fsum([record.cost for record in self._asked]),
                policy_value=policy_value,
                columns={**overriding, **assessed, **outcome.columns},
                override_cost=paid,
            )
        )
        self._step += 1
        self._spent += action_cost
        self._asked, self._view, self._lookahead = [], None, None

    def _override(self, step: int, hold: Hold) -> None:
        """To the agent, it is the answer to a comparison that nobody asked for."""
        now, time_h = self._world.state(), self._timeline.time_h
        query = Query.comparison(hold.wanted, now)
        record = QueryRecord(
            query_id=next(self._query_ids),
            step=step,
            query=query,
            status="answered",
            asked_h=time_h,
            evoi=None,
            expected_cost=0.0,
            truth=self._person.truth(query),
            words=self._words.of_override(query, now),
            requested=False,
            answered_h=time_h,
            answer=1.0,
        )
        self.books.queries.append(record)
        self._override_costs[step] = float(hold.cost)
        answer = Answer(query, 1.0, time_h, time_h, cuts=(0.0,), requested=False)
        self._announce(record.event("overrode", time_h, answer))

    def _announce(self, event: Event) -> None:
        self._recorder.hear(event)
        self._outbox.hear(event)
        if event.answer is not None:
            self._learn(event.answer)
        for observer in self._stage.observers.values():
            observer.observe(event)

    def _learn(self, answer: Answer) -> None:
        belief, response = self._agent.belief, self._agent.assumes.response
        if belief is not None and (belief.learns_categories or not answer.cuts):
            noise_sd = response(answer.query, self._person.past())
            noise_sd = checked(response, noise_sd, (), "a noise_sd", negative=False)
            if answer.cuts and answer.requested:
                answer = replace(answer, careless=carelessness(response))
            belief.update(answer, float(noise_sd))

    def _policy_value(self) -> float | None:
        every = self._stage.policy_value_every_steps
        if not every or self.step % every or self._lookahead is None:
            return None
        plan, lookahead = self._agent.controller.plan(self.view), self.view.lookahead
        if plan is None:
            return None
        actions, count = np.append(plan.later, plan.first), len(self.info.actions)
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= count:
            raise PluginError(f"The {label(self._agent.controller)} planned an unknown action.")
        value = lookahead.value_of(plan, self._person.utility(lookahead.states))
        return float(checked(self._world, value, (), "a plan's value"))

    def _checked_action(self, chooser: Component, action: object) -> str:
        if not isinstance(action, str) or action not in self.info.actions:
            hint = suggest(str(action), self.info.actions)
            raise PluginError(f"The {label(chooser)} chose the action {action!r}. {hint}")
        return action

    def _stream(self, name: str) -> np.random.Generator:
        return stream(self._stage.seed, self._replication, name)

    def _log(self, name: str, value: float) -> None:
        self.books.metrics.append(MetricRecord(self._timeline.time_h, name, value))
