"""The user's processes: living through states, answering queries and overriding."""

import math
from collections.abc import Callable, Generator

import numpy as np
import simpy

from eesim.concepts.blame import checked, label
from eesim.concepts.description import WorldInfo
from eesim.concepts.events import Event
from eesim.concepts.experience import Experience, Memory
from eesim.concepts.kinds import QueryKinds
from eesim.concepts.queries import Answer, Query
from eesim.concepts.states import States
from eesim.concepts.timeline import TICKS_PER_HOUR, Phase, Process, Timeline
from eesim.concepts.user import Hold, carelessness
from eesim.concepts.world import World
from eesim.errors import PluginError
from eesim.simulation.books import QueryRecord
from eesim.simulation.cast import User

_TICK_H = 1 / TICKS_PER_HOUR


class Person:
    """The one holder of the truth: the utility, the real costs and the real noise."""

    def __init__(
        self,
        user: User,
        world: World,
        info: WorldInfo,
        timeline: Timeline,
        stream: Callable[[str], np.random.Generator],
        announce: Callable[[Event], None],
    ) -> None:
        self._user, self._world, self._timeline = user, world, timeline
        self._timing = info.timing
        self._announce = announce
        self._memory = Memory(info.feature_names)
        self._features = info.feature_names
        self._noise = stream("noise")
        self._silence = stream("silence")
        self._care = stream("care")
        self._hold: Hold | None = None
        self._held_until_h = 0.0

    def utility(self, states: States) -> np.ndarray:
        utility = self._user.utility
        return checked(utility, utility(states), states.shape, "utilities")

    def truth(self, query: Query) -> float:
        return float(query.weights @ self.utility(query.states))

    def past(self) -> Experience:
        where = self._world.user_whereabouts()
        now, time_h = self._world.state(), self._timeline.time_h
        return self._memory.recall(now, time_h, present=where.present, attentive=where.attentive)

    def live(self, override: Callable[[int, Hold], None]) -> Process:
        """Experience the state at the start of each step, if there, and perhaps take control."""
        for step in range(self._timing.steps):
            yield self._timeline.at(self._timing.start_h(step), Phase.EXPERIENCE)
            state, time_h = self._world.state(), self._timeline.time_h
            values = state.matrix(self._features)
            checked(self._world, values, (len(self._features),), "a state")
            where = self._world.user_whereabouts()
            if where.present:
                self._memory.remember(state, time_h)
            self._announce(Event(time_h, "experienced", state=state))
            if where.attentive and self.hold is None and (hold := self._take_control()):
                self._hold, self._held_until_h = hold, time_h + hold.hours
                override(step, hold)

    @property
    def hold(self) -> Hold | None:
        """The override in force."""
        return self._hold if self._timeline.time_h < self._held_until_h - 1e-9 else None

    def _take_control(self) -> Hold | None:
        override = self._user.override
        if override is None or (hold := override(self.past(), self.utility)) is None:
            return None
        if not isinstance(hold, Hold):
            name = type(hold).__name__
            raise PluginError(f"The {label(override)} returned a {name}, not a Hold or None.")
        checked(override, [hold.hours, hold.cost], (2,), "hours or a cost", negative=False)
        wanted = hold.wanted.matrix(self._features)
        checked(override, wanted, (len(self._features),), "a wanted state")
        return hold

    def receive(self, record: QueryRecord, kinds: QueryKinds) -> Process:
        """Bear a query's cost at once. The process returned answers it, or lets it expire."""
        cost, delay, past = self._user.cost, self._user.delay, self.past()
        record.cost = float(checked(cost, cost(record.query, past), (), "a cost", negative=False))
        record.cost *= kinds.relative_cost(record.kind)
        wait_h = float(checked(delay, delay(record.query, past), (), "a delay", negative=False))
        if self._silence.random() < delay.no_answer_chance:
            wait_h = math.inf
        self._memory.remember_query(past.time_h)
        return self._reply(record, kinds.cuts(record.kind), wait_h)

    def _reply(self, record: QueryRecord, cuts: tuple[float, ...], wait_h: float) -> Process:
        """The delay runs from when the person sees the query, and they answer only if attentive."""
        limit = self._user.delay.expires_after_minutes
        expires_h = record.asked_h + (math.inf if limit is None else limit / 60)
        last_h = min(expires_h, self._timing.hours) + _TICK_H / 2
        time_h = yield from self._attention(record.asked_h, last_h)
        if time_h + wait_h <= last_h:
            yield self._timeline.at(time_h + wait_h, Phase.ANSWER)
            if (yield from self._attention(time_h + wait_h, last_h)) <= last_h:
                answer = self._answer(record, cuts)
                self._announce(record.event("answered", answer.answered_h, answer))
                return
        if expires_h <= last_h:
            yield self._timeline.at(expires_h, Phase.ANSWER)
            record.status = "expired"
            self._announce(record.event("expired", self._timeline.time_h))

    def _attention(self, time_h: float, last_h: float) -> Generator[simpy.Event, None, float]:
        """Wait from now until the person is attentive. Infinity if that is after `last_h`."""
        while not (where := self._world.user_whereabouts()).attentive:
            time_h = max(where.until_h, self._timeline.time_h + _TICK_H)
            if time_h > last_h:
                return math.inf
            yield self._timeline.at(time_h, Phase.ANSWER)
        return time_h

    def _answer(self, record: QueryRecord, cuts: tuple[float, ...]) -> Answer:
        response, past = self._user.response, self.past()
        noise_sd = response(record.query, past)
        record.noise_sd = float(checked(response, noise_sd, (), "a noise_sd", negative=False))
        felt = response.perceive(record.query, record.truth, record.noise_sd, self._noise)
        felt = float(checked(response, felt, (), "an answer"))
        if cuts and not record.noise_sd:  # a sum on a cut is under it, however it was rounded
            felt -= 1e-9 * np.abs(record.query.weights) @ np.abs(self.utility(record.query.states))
        record.answer = float(np.searchsorted(cuts, felt)) if cuts else felt
        if cuts and self._care.random() < carelessness(response):
            record.answer = float(self._care.integers(len(cuts) + 1))
        record.status, record.answered_h = "answered", past.time_h
        return Answer(record.query, record.answer, record.asked_h, past.time_h, cuts)
