"""Keeping the records that a scenario's `[record]` asks for."""

import itertools

from eesim.concepts.blame import checked, label
from eesim.concepts.description import WorldInfo
from eesim.concepts.events import Event
from eesim.concepts.states import States
from eesim.concepts.view import View
from eesim.concepts.world import Valuation
from eesim.errors import PluginError
from eesim.simulation.books import Books, EventRecord, Snapshot
from eesim.simulation.cast import Record, Stage


class Recorder:
    def __init__(
        self, stage: Stage, info: WorldInfo, replication: int, books: Books, utility: Valuation
    ) -> None:
        chosen = stage.record.replications is None or replication < stage.record.replications
        self._wanted = stage.record if chosen else Record()
        self._world, self._info, self._books, self._utility = stage.world, info, books, utility
        self._step, self._ids = -1, itertools.count()

    def hear(self, event: Event) -> None:
        if self._wanted.events:
            self._step += event.name == "experienced"
            what = event.time_h, event.name, event.query_id, event.action
            self._books.events.append(EventRecord(next(self._ids), self._step, *what))

    def look_at(self, view: View) -> None:
        """Record the belief with which the agent is about to act, if it is time to."""
        every, belief = self._wanted.beliefs_every_steps, view.belief
        if not every or belief is None:
            return
        if view.step % every and view.step < self._info.timing.steps - 1:
            return
        probe = self._world.probe()
        if len(probe.shape) != 1:
            raise PluginError(f"The {label(self._world)} gave a probe that is not along one axis.")
        states = States({name: probe[name] for name in self._info.feature_names})
        spread = belief.spread(states)
        if spread is not None:
            spread = checked(belief, spread, probe.shape, "a spread", negative=False).copy()
        # Copies, because a plugin may hand out an array that it goes on changing.
        mean, truth = view.expected(states).copy(), self._utility(probe).copy()
        self._books.beliefs.append(Snapshot(view.step, view.time_h, states, mean, spread, truth))
