"""Keeping the records that a scenario's `[record]` asks for, and telling its observers."""

import itertools

from eesim.concepts.description import WorldInfo
from eesim.concepts.events import Event
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.timeline import Timeline
from eesim.concepts.view import View
from eesim.concepts.world import Valuation
from eesim.errors import PluginError
from eesim.simulation.books import Books, EventRecord, MetricRecord, Snapshot
from eesim.simulation.options import RecordOptions, RunOptions


class Recorder:
    def __init__(
        self,
        run_options: RunOptions,
        info: WorldInfo,
        replication: int,
        books: Books,
        utility: Valuation,
        timeline: Timeline,
    ) -> None:
        chosen = (
            run_options.record.replications is None or replication < run_options.record.replications
        )
        self._wanted = run_options.record if chosen else RecordOptions()
        self._world = run_options.world
        self._observers = list(run_options.observers.values())
        self._info = info
        self._books = books
        self._utility = utility
        self._timeline = timeline
        self._step = -1
        self._ids = itertools.count()
        self.listening = self._wanted.events or bool(self._observers)
        """If not, events need not be made."""

    def append(self, metric: tuple[str, float]) -> None:
        """Record a metric, as of now."""
        self._books.metrics.append(MetricRecord(self._timeline.time_h, *metric))

    def hear(self, event: Event) -> None:
        if self._wanted.events:
            self._step += event.name == "experienced"
            what = event.time_h, event.name, event.query_id, event.action
            self._books.events.append(EventRecord(next(self._ids), self._step, *what))
        for observer in self._observers:
            observer.observe(event)

    def look_at(self, view: View) -> None:
        """Record the belief with which the agent is about to act, if it is time to."""
        every = self._wanted.beliefs_every_steps
        belief = view.belief
        if not every or belief is None:
            return
        if view.step % every and view.step < self._info.timing.steps - 1:
            return
        probe = self._world.probe()
        if len(probe.shape) != 1:
            raise PluginError(f"The {label(self._world)} gave a probe that is not along one axis.")
        states = probe.only(self._info.feature_names)
        spread = belief.spread(states)
        if spread is not None:
            spread = checked(belief, spread, probe.shape, "a spread", negative=False).copy()
        # Copies, because a plugin may hand out an array that it goes on changing.
        mean = view.expected(states).copy()
        truth = self._utility(probe).copy()
        self._books.beliefs.append(Snapshot(view.step, view.time_h, states, mean, spread, truth))
