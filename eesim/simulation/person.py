"""The user's processes: living through states, and answering queries."""

import math
from collections.abc import Callable

import numpy as np

from eesim.concepts.blame import checked
from eesim.concepts.description import WorldInfo
from eesim.concepts.events import Event
from eesim.concepts.experience import Experience, Memory
from eesim.concepts.queries import Answer, Query
from eesim.concepts.states import States
from eesim.concepts.timeline import Phase, Process, Timeline
from eesim.concepts.world import World
from eesim.simulation.books import QueryRecord
from eesim.simulation.cast import User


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

    def utility(self, states: States) -> np.ndarray:
        utility = self._user.utility
        return checked(utility, utility(states), states.shape, "utilities")

    def truth(self, query: Query) -> float:
        return float(query.weights @ self.utility(query.states))

    def past(self) -> Experience:
        return self._memory.recall(self._world.state(), self._timeline.time_h)

    def live(self) -> Process:
        """Experience the state at the start of each step."""
        for step in range(self._timing.steps):
            yield self._timeline.at(self._timing.start_h(step), Phase.EXPERIENCE)
            state, time_h = self._world.state(), self._timeline.time_h
            values = state.matrix(self._features)
            checked(self._world, values, (len(self._features),), "a state")
            self._memory.remember(state, time_h)
            self._announce(Event(time_h, "experienced", state=state))

    def receive(self, record: QueryRecord, cuts: tuple[float, ...]) -> Process:
        """Bear a query's cost at once. The process returned answers it, or lets it expire."""
        cost, delay, past = self._user.cost, self._user.delay, self.past()
        record.cost = float(checked(cost, cost(record.query, past), (), "a cost", negative=False))
        wait_h = float(checked(delay, delay(record.query, past), (), "a delay", negative=False))
        if self._silence.random() < delay.no_answer_chance:
            wait_h = math.inf
        self._memory.remember_query(past.time_h)
        return self._reply(record, cuts, wait_h)

    def _reply(self, record: QueryRecord, cuts: tuple[float, ...], wait_h: float) -> Process:
        limit = self._user.delay.expires_after_minutes
        open_h = min(wait_h, math.inf if limit is None else limit / 60)
        if open_h > self._timing.hours:
            return
        yield self._timeline.at(record.asked_h + open_h, Phase.ANSWER)
        if open_h < wait_h:
            record.status = "expired"
            self._announce(record.event("expired", self._timeline.time_h))
        else:
            answer = self._answer(record, cuts)
            self._announce(record.event("answered", answer.answered_h, answer))

    def _answer(self, record: QueryRecord, cuts: tuple[float, ...]) -> Answer:
        response, past = self._user.response, self.past()
        noise_sd = response(record.query, past)
        record.noise_sd = float(checked(response, noise_sd, (), "a noise_sd", negative=False))
        felt = response.perceive(record.query, record.truth, record.noise_sd, self._noise)
        felt = float(checked(response, felt, (), "an answer"))
        record.answer = float(np.searchsorted(cuts, felt)) if cuts else felt
        record.status, record.answered_h = "answered", past.time_h
        return Answer(record.query, record.answer, record.asked_h, past.time_h, cuts)
