"""A simulated person: living through states, answering queries and overriding."""

import math
from collections.abc import Callable, Generator

import numpy as np
import simpy

from eesim.concepts.description import WorldInfo
from eesim.concepts.experience import Experience, Memory
from eesim.concepts.kinds import QueryKinds
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.concepts.timeline import TICKS_PER_HOUR, Phase, Process, Timeline
from eesim.concepts.user import Hold, carelessness
from eesim.concepts.world import Whereabouts
from eesim.errors import PluginError
from eesim.simulation.books import QueryRecord, Tally
from eesim.simulation.options import RunOptions
from eesim.simulation.setup import TrueUtility

_TICK_H = 1 / TICKS_PER_HOUR


class Occupant:
    """Holds the truth about one person: the utility, the real costs and the real noise."""

    def __init__(
        self,
        name: str,
        run_options: RunOptions,
        info: WorldInfo,
        timeline: Timeline,
        stream: Callable[[str], np.random.Generator],
    ) -> None:
        user = run_options.occupants.get(name, run_options.user)
        self.name = name
        self.utility = TrueUtility(user.utility)
        self.known_when_overriding = user.known_when_overriding
        self.tally = Tally()
        self._user = user
        self._world = run_options.world
        self._position = info.occupants.index(name) if info.shared_room else None
        self._timeline = timeline
        self._end_h = info.timing.hours
        self._features = info.feature_names
        self._memory = Memory(info.feature_names)
        self._kinds = QueryKinds(run_options.user.queries, None)
        own = f"occupants.{name}." if info.shared_room else ""
        self._noise = stream(f"{own}noise")
        self._silence = stream(f"{own}silence")
        self._care = stream(f"{own}care")

    def whereabouts(self, anyones: Whereabouts) -> Whereabouts:
        if self._position is None:
            return anyones
        home, awake = self._world.occupants_doing()[self._position]
        return Whereabouts(bool(home), bool(home and awake), anyones.until_h)

    def state(self, anyones: States) -> States:
        if self._position is None:
            return anyones
        home, awake = self._world.occupants_doing()[self._position]
        return anyones.replace(home=home, awake=awake)

    def truth(self, query: Query) -> float:
        return float(query.weights @ self.utility(query.states))

    def experience(self, state: States, time_h: float) -> None:
        self._memory.remember(state, time_h)

    def take_control(self, state: States, time_h: float) -> Hold | None:
        """A new override, if the person, who is attentive, begins one now."""
        override = self._user.override
        if override is None:
            return None
        hold = override(self._memory.recall(state, time_h), self.utility)
        if hold is None:
            return None
        if not isinstance(hold, Hold):
            name = type(hold).__name__
            raise PluginError(f"The {label(override)} returned a {name}, not a Hold or None.")
        checked(override, [hold.hours, hold.cost], (2,), "hours or a cost", negative=False)
        wanted = hold.wanted.matrix(self._features)
        checked(override, wanted, (len(self._features),), "a wanted state")
        self.tally.n_overrides += 1
        self.tally.override_cost += float(hold.cost)
        return hold

    def receive(self, record: QueryRecord) -> Process:
        """Bear a query's cost at once. The process returned fills in the rest of its record."""
        cost = self._user.cost
        delay = self._user.delay
        past = self._past()
        record.cost = float(checked(cost, cost(record.query, past), (), "a cost", negative=False))
        record.cost *= self._kinds.relative_cost(record.kind)
        wait_h = float(checked(delay, delay(record.query, past), (), "a delay", negative=False))
        if self._silence.random() < delay.no_answer_chance:
            wait_h = math.inf
        self._memory.remember_query(past.time_h)
        self.tally.n_queries += 1
        self.tally.query_cost += record.cost
        return self._reply(record, wait_h)

    def _reply(self, record: QueryRecord, wait_h: float) -> Process:
        """The delay runs from when the person sees the query, and they answer only if attentive."""
        limit = self._user.delay.expires_after_minutes
        expires_h = record.asked_h + (math.inf if limit is None else limit / 60)
        last_h = min(expires_h, self._end_h) + _TICK_H / 2
        time_h = yield from self._attention(record.asked_h, last_h)
        if time_h + wait_h <= last_h:
            yield self._timeline.at(time_h + wait_h, Phase.ANSWER)
            if (yield from self._attention(time_h + wait_h, last_h)) <= last_h:
                self._answer(record)
                return
        if expires_h <= last_h:
            yield self._timeline.at(expires_h, Phase.ANSWER)
            record.status = "expired"

    def _attention(self, time_h: float, last_h: float) -> Generator[simpy.Event, None, float]:
        """Wait from now until the person is attentive. Infinity if that is after `last_h`."""
        while not (where := self.whereabouts(self._world.user_whereabouts())).attentive:
            time_h = max(where.until_h, self._timeline.time_h + _TICK_H)
            if time_h > last_h:
                return math.inf
            yield self._timeline.at(time_h, Phase.ANSWER)
        return time_h

    def _answer(self, record: QueryRecord) -> None:
        response = self._user.response
        past = self._past()
        cuts = self._kinds.cuts(record.kind)
        if self._kinds.is_about_the_present(record.kind):
            record.query = self._kinds.as_of(record.query, past.now)
            record.truth = self.truth(record.query)
        own = self._user.utility.own_category(record.query, past, self._noise) if cuts else None
        if own is not None and own not in range(len(cuts) + 1):
            name = label(self._user.utility)
            raise PluginError(
                f"The {name} must give a category from 0 to {len(cuts)}, not {own!r}."
            )
        record.answer = self._from_the_sum(record, past, cuts) if own is None else float(own)
        if cuts and self._care.random() < carelessness(response):
            record.answer = float(self._care.integers(len(cuts) + 1))
        record.status = "answered"
        record.answered_h = past.time_h
        self.tally.n_answers += 1

    def _from_the_sum(
        self, record: QueryRecord, past: Experience, cuts: tuple[float, ...]
    ) -> float:
        response = self._user.response
        noise_sd = response(record.query, past)
        record.noise_sd = float(checked(response, noise_sd, (), "a noise_sd", negative=False))
        felt = response.perceive(record.query, record.truth, record.noise_sd, self._noise)
        felt = float(checked(response, felt, (), "an answer"))
        if cuts and not record.noise_sd:  # a sum on a cut is under it, however it was rounded
            felt -= 1e-9 * np.abs(record.query.weights) @ np.abs(self.utility(record.query.states))
        return float(np.searchsorted(cuts, felt)) if cuts else felt

    def _past(self) -> Experience:
        where = self.whereabouts(self._world.user_whereabouts())
        return self._memory.recall(
            self.state(self._world.state()),
            self._timeline.time_h,
            present=where.present,
            attentive=where.attentive,
        )
