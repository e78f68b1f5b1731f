"""A simulated run, which connects an agent to a world and its occupants."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from eesim.agent.agent import no_such_occupant
from eesim.concepts.events import Event
from eesim.concepts.observation import Observation
from eesim.concepts.plugin_checks import checked, checked_action
from eesim.concepts.queries import Answer, Proposal, Query
from eesim.concepts.randomness import stream
from eesim.concepts.setpoints import Action, Setpoints
from eesim.concepts.states import States
from eesim.concepts.timeline import Phase, Process, Timeline
from eesim.concepts.user import Hold
from eesim.concepts.view import View
from eesim.concepts.wording import Wording
from eesim.concepts.world import Step, Whereabouts
from eesim.errors import PluginError, suggest
from eesim.simulation.books import Books, QueryRecord, StepColumns, StepRecord
from eesim.simulation.judging import policy_value, true_expectation
from eesim.simulation.occupant import Occupant
from eesim.simulation.options import AgentOptions, RunOptions
from eesim.simulation.recorder import Recorder
from eesim.simulation.setup import set_up, true_utility

_STEPS_SCORED_AT_ONCE = 500


class Run:
    """One agent with its people in one world. `eesim.start` makes one.

    `play` lets the agent decide to the end. Or a caller looks at `view` and decides, one `ask` or
    `act` at a time, until `done`. Either way, answers update the agent's belief as they come.

    Example:
        >>> run = eesim.start("quickstart", "idle", overrides={"hours": 3})
        >>> run.act("heat_100").action
        'heat_100'
        >>> [step.action for step in run.play().steps]
        ['heat_100', 'off', 'off']
    """

    def __init__(
        self,
        run_options: RunOptions,
        options: AgentOptions,
        replication: int,
        restart: Callable[[], "Run"] | None = None,
    ) -> None:
        """`restart` sets the same run up again, so that this one can be copied."""
        self._restart = restart
        self._calls: list[tuple[Any, ...]] = []
        self._stage = run_options
        self._options = options
        self._world = run_options.world
        self.info = run_options.describe_world()
        self.books = Books(self.info.discount_per_h)
        self._timeline = Timeline()
        streams = partial(stream, run_options.seed, replication)
        self._occupants = {
            name: Occupant(name, run_options, self.info, self._timeline, streams)
            for name in self.info.occupants
        }
        self._utility = true_utility(run_options)
        self._recorder = Recorder(
            run_options, self.info, replication, self.books, self._truth_at, self._timeline
        )
        self._step = 0
        self._begun = 0
        """The latest step that the occupants have begun. The agent follows at the same instant."""
        self._spent = 0.0
        self._held: tuple[Hold | None, float] = None, 0.0
        """The latest override, and the hour at which it ends."""
        self._last_action: str | None = None
        self._query_count = 0
        self._asked: list[QueryRecord] = []  # in this step
        self._override_costs: dict[int, float] = {}  # by step, until it is settled
        self._unscored: list[StepRecord] = []

        agent, states = set_up(run_options, options, self.info, replication, self._recorder)
        self.agent = agent
        """It holds none of the truth, unless one of its parts is privileged."""
        self.states = states
        """Every state, if the world has a list of them."""
        self._collect_metrics()
        for process in (*self._world.processes(self._timeline), self._live()):
            self._timeline.start(process)
        self._timeline.run_until(self._timeline.at(0, Phase.AGENT))
        self._begin_deciding()

    def __reduce__(self) -> tuple[Any, ...]:
        """SimPy's processes cannot be copied. So a copy starts afresh, and repeats every call."""
        return _repeated, (self._restart, self._calls, _progress(self))

    @property
    def step(self) -> int:
        return self._step

    @property
    def parts(self) -> tuple[RunOptions, AgentOptions]:
        """Its components, which hold the truth. They are not part of the stable interface."""
        return self._stage, self._options

    @property
    def done(self) -> bool:
        return self._step == self.info.timing.steps

    @property
    def view(self) -> View:
        """What the agent can see now."""
        if self.done:
            raise RuntimeError("The run is over.")
        return self.agent.view

    def queries_listed(self) -> list[tuple[str, Query]]:
        """The world's own list of queries, if any. A menu's have their positions as names."""
        if named := list(self._world.queries_offered()):
            return named
        menu = self.view.lookahead.menu_items() if self.view.has_lookahead else None
        return [(str(position), query) for position, query in enumerate(menu or ())]

    def allows(self, query: Query, occupant: str | None = None) -> bool:
        """Whether the world and the budget let it be asked now. A faulty one is an error."""
        agent = self.agent.serving(occupant := self._whom(occupant))
        single = isinstance(query, Query) and not query.shape
        if single and agent.objection_to(query):
            return False
        self._require_sound(query, occupant)
        return agent.affords(query)

    def ask(self, query: Query, occupant: str | None = None) -> QueryRecord:
        """Put a query to a person. With no delay, it has been answered when this returns.

        Among several, name one, and make the query from their view in `view.occupants`.
        """
        self._require_sound(query, occupant := self._whom(occupant))
        if not self.agent.serving(occupant).affords(query):
            raise ValueError("Cannot ask it: that would exceed the agent's query_budget.")
        self._calls.append(("ask", query, occupant))
        self._drive(self._asking(Proposal(query, occupant=occupant)))
        return self.books.queries[-1]

    def act(self, action: Action) -> StepRecord:
        """Take one of `info.actions`, or in the house `Setpoints`, and move on to the next step."""
        settable = isinstance(action, Setpoints) and self.info.setpoints != "never"
        if not settable and action not in self.info.actions:
            hint = suggest(str(action), self.info.actions)
            raise ValueError(f"There is no action {action!r}. {hint}")
        self._calls.append(("act", action))
        self._drive(self._acting(action, None))
        self._score(with_columns=False)
        return self.books.steps[-1]

    def play(self, steps: int | None = None) -> Books:
        """Let the agent decide, for so many steps or to the end."""
        last = min(self.info.timing.steps, math.inf if steps is None else self.step + steps)
        self._calls.append(("play", steps))
        try:
            self._timeline.run_until(self._timeline.start(self._decide(last)))
        except Exception:
            with suppress(Exception):  # the books keep what came before the fault, if they can
                self._score()
            raise
        self._score()
        return self.books

    def occupants(self) -> dict[str, dict[str, Any]]:
        """Each person's totals so far, as in the table `occupants`."""
        by_world = type(self._world).totals_by_occupant(self._world)
        alone = {} if self.info.shared_room else {"comfort": self.books.utility}
        return {
            name: {**asdict(each.tally), **alone, **by_world.get(name, {})}
            for name, each in self._occupants.items()
        }

    def close(self) -> None:
        """Let go of what a run that was cut short holds, such as an engine. Its books stay."""
        self._timeline.close()

    def _drive(self, process: Process) -> None:
        self._timeline.require_open()
        for event in process:
            self._timeline.run_until(event)

    def _live(self) -> Process:
        """The occupants' process: experience each step's first state, and perhaps take control."""
        timeline = self._timeline
        timing = self.info.timing
        occupants = list(self._occupants.values())
        for step in range(timing.steps):
            yield timeline.at(timing.start_h(step), Phase.EXPERIENCE)
            self._begun = step
            state = self._world.state()
            time_h = timeline.time_h
            if state.shape or not math.isfinite(sum(state.row(self.info.feature_names))):
                values = state.matrix(self.info.feature_names)
                checked(self._world, values, values.shape[-1:], "a state")
            where = self._show_world(state)
            if self._recorder.listening:
                self._announce(Event(time_h, "experienced", state=state))
            # They take turns to reach the thermostat first.
            occupants.append(occupants.pop(0))
            for occupant in occupants if where.present or where.attentive else ():
                own = occupant.whereabouts(where)
                if own.present:
                    occupant.experience(occupant.state(state), time_h)
                if own.attentive and not self._hold(time_h):
                    self._offer_control(occupant, occupant.state(state))

    def _decide(self, last: float) -> Process:
        """The agent's process."""
        while self._step < last:
            while proposal := self.agent.propose():
                yield from self._asking(proposal)
                if proposal.declined:
                    self.agent.stop_asking(proposal.occupant)
            yield from self._acting(self.agent.act(), self._policy_value())
            if len(self._unscored) >= _STEPS_SCORED_AT_ONCE:
                self._score()

    def _asking(self, proposal: Proposal) -> Process:
        query = proposal.query
        occupant = self._occupants[self._whom(proposal.occupant)]
        agent = self.agent.serving(occupant.name)
        view = agent.view
        view.cuts(query.kind)  # refuses an answer that the belief would misread
        record = self._record(occupant, query, agent.wording(query))
        record.evoi = None if proposal.evoi is None else float(proposal.evoi)
        record.expected_cost = float(view.cost(query))
        if proposal.declined:
            record.status = "declined"
            self._announce(record.event("declined", view.time_h))
            return
        reply = occupant.receive(record)
        query_id = self.agent.put(query, record.expected_cost, occupant.name)
        self._timeline.start(self._await(reply, record, query_id))
        self._asked.append(record)
        self._announce(record.event("asked", view.time_h))
        yield self._timeline.at(view.time_h, Phase.AGENT)  # an answer due now comes first

    def _await(self, reply: Process, record: QueryRecord, query_id: int) -> Process:
        """One open query's process. It may outlast the run."""
        yield from reply
        if record.status == "pending":
            return
        self._show_world(self._world.state())
        time_h = self._timeline.time_h
        if record.answer is None:
            self.agent.expire(query_id)
            self._announce(record.event("expired", time_h))
            return
        cuts = self.agent.serving(record.occupant).view.cuts(record.kind)
        answer = Answer(record.query, record.answer, record.asked_h, time_h, cuts)
        self.agent.tell(query_id, record.answer)
        self._announce(record.event("answered", time_h, answer))

    def _acting(self, chosen: Action, plans_value: float | None) -> Process:
        view = self.view
        world = self._world
        step = self._step
        time_h = view.past.time_h
        if self.agent.metrics:
            self._collect_metrics()
        assessed = world.assess(None if view.belief is None else view.expected, self._utility)
        self._recorder.look_at(view)
        if hold := self._hold(time_h):
            chosen = checked_action(world, world.action_towards(hold.wanted), self.info)
        world.act(self.agent.carried_out(chosen))
        action = chosen if isinstance(chosen, str) else chosen.action
        self._last_action = action
        if self._recorder.listening:
            self._announce(Event(time_h, "acted", action=action))
        timing = self.info.timing
        end_h = timing.start_h(step + 1)
        yield self._timeline.at(end_h, Phase.AGENT)

        asked = self._asked
        queries = tuple([record.query for record in asked]) if asked else ()
        ended = Step(step, end_h - timing.start_h(step), view.past.now, queries, action)
        outcome = world.settle(ended, self._utility)
        money = [outcome.utility, outcome.action_cost]
        if not (type(money[0]) is type(money[1]) is float and math.isfinite(money[0] + money[1])):
            money = checked(world, money, (2,), "a step's outcome").tolist()
        paid = self._override_costs.pop(step, 0.0)
        overriding = {"override_cost": paid, "overridden": hold is not None}
        self._unscored.append(
            StepRecord(
                step,
                time_h,
                action,
                utility=money[0],
                action_cost=money[1],
                query_cost=math.fsum([record.cost for record in asked]) if asked else 0.0,
                policy_value=plans_value,
                columns=StepColumns({**overriding, **assessed, **outcome.columns}),
                override_cost=paid,
            )
        )
        self._step += 1
        self._spent += money[1]
        self._asked.clear()
        if self._step < timing.steps:
            self._begin_deciding()

    def _begin_deciding(self) -> None:
        self._show_world(self._world.state())
        if not self.agent.model.on_demand:
            _ = self.view.has_lookahead

    def _offer_control(self, occupant: Occupant, state: States) -> None:
        """To the agent, an override is the answer to a comparison that nobody asked for."""
        seen = self.agent.observation
        if not (hold := occupant.take_control(state, seen.time_h)):
            return
        self._held = hold, seen.time_h + hold.hours
        query = Query.comparison(hold.wanted, state)
        # It is worded as a comparison even where a plugin has given that name another meaning.
        names = self.agent.serving(occupant.name).names(query.states)
        question = names.asking("would you prefer {} or {}".format(*names.each))
        record = self._record(occupant, query, Wording(question, names.each[::-1]))
        record.status = "answered"
        record.requested = False
        record.answered_h = seen.time_h
        record.answer = 1.0
        self._override_costs[self._begun] = self._override_costs.get(self._begun, 0.0) + float(
            hold.cost
        )
        answer = Answer(query, 1.0, seen.time_h, seen.time_h, cuts=(0.0,), requested=False)
        if occupant.known_when_overriding:
            self.agent.learn(answer, occupant.name)
        self._announce(record.event("overrode", seen.time_h, answer))

    def _show_world(self, state: States) -> Whereabouts:
        """Let the agent observe this instant."""
        world = self._world
        where = world.user_whereabouts()
        time_h = self._timeline.time_h
        self.agent.observe(
            Observation(
                self._begun,
                time_h,
                state.only(self.info.feature_names),
                where.present,
                where.attentive,
                self._hold(time_h) is not None,
                self._spent,
                self._last_action,
                world.occupants_doing() if self.info.shared_room else (),
                type(world).sensor_readings(world),  # a plugin may have an attribute of that name
            )
        )
        if self.agent.metrics:
            self._collect_metrics()
        return where

    def _hold(self, time_h: float) -> Hold | None:
        hold, until_h = self._held
        return hold if time_h < until_h - 1e-9 else None

    def _whom(self, occupant: str | None) -> str:
        if occupant is None and len(self._occupants) == 1:
            return self.info.occupant
        if occupant is None or occupant not in self._occupants:
            raise ValueError(no_such_occupant(occupant, self.info))
        return occupant

    def _truth_at(self, states: States) -> np.ndarray:
        return true_expectation(self.agent, self._utility, states)

    def _record(self, occupant: Occupant, query: Query, words: Wording) -> QueryRecord:
        time_h = self._timeline.time_h
        truth = occupant.truth(query)
        record = QueryRecord(
            self._query_count, self._begun, query, time_h, truth, words, occupant.name
        )
        self._query_count += 1
        self.books.queries.append(record)
        return record

    def _announce(self, event: Event) -> None:
        self._collect_metrics()
        self._recorder.hear(event)

    def _collect_metrics(self) -> None:
        for metric in self.agent.metrics:
            self._recorder.append(metric)
        self.agent.metrics.clear()

    def _score(self, with_columns: bool = True) -> None:
        """Put the steps that have ended in the books, with what the world scores for them all."""
        steps = self._unscored
        self._unscored = []
        if steps:
            scores = type(self._world).score_settled_steps(self._world, self._utility)
            if scores is not None and with_columns:
                scores.columns()  # now, so that a fault in them fails the run and not its storing
            self.books.add_steps(steps, scores)
        self._collect_metrics()

    def _require_sound(self, query: Query, occupant: str) -> None:
        if self.done:
            raise RuntimeError("The run is over.")
        if fault := self.agent.serving(occupant).fault_in(query):
            raise ValueError(f"Cannot ask {fault}")

    def _policy_value(self) -> float | None:
        every = self._stage.policy_value_every_steps
        if not every or self._step % every:
            return None
        return policy_value(self.agent, self._world, self._utility)


def _progress(run: Run) -> tuple[object, ...]:
    answers = [record.answer for record in run.books.queries]
    view = run.agent.view
    believed = None
    if view.belief is not None and not run.done:
        believed = view.expected(run.parts[0].world.probe().only(run.info.feature_names)).tolist()
    return run.step, run.books.total_reward, answers, view.state, believed


def _repeated(restart: Callable[[], Run], calls: list[tuple[Any, ...]], progress: object) -> Run:
    run = restart()
    for name, *arguments in calls:
        getattr(run, name)(*arguments)
    if _progress(run) != progress:
        raise PluginError(
            "The run cannot be copied, because it went differently when it was repeated. Its "
            "plugins must draw only from `context.rng`, and only `ask`, `act` and `play` may have "
            "changed it."
        )
    return run
