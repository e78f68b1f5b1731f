"""Simulated time, with a fixed order among things that happen at one instant."""

from collections.abc import Generator
from enum import IntEnum

import simpy

Process = Generator[simpy.Event, None, None]

TICKS_PER_HOUR = 3_600_000


class Phase(IntEnum):
    """The order at one instant. It starts after SimPy's own two priorities."""

    FEED = 2
    WORLD = 3
    EXPERIENCE = 4
    ANSWER = 5
    AGENT = 6


class Timeline(simpy.Environment):
    """A SimPy environment that counts whole milliseconds.

    In floating-point hours, three steps of 20 minutes could end just before or just after the
    weather's hourly reading. In whole ticks they end at the same instant.
    """

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[Process, None] = {}
        self._closed = False

    @property
    def time_h(self) -> float:
        return self._now / TICKS_PER_HOUR

    def at(self, time_h: float, phase: Phase) -> simpy.Event:
        """An event at a time since the run's start."""
        tick = round(time_h * TICKS_PER_HOUR)
        if tick < self._now:
            raise ValueError(f"Hour {time_h} has passed: it is hour {self.time_h}.")
        event = simpy.Event(self)
        event._ok = True  # already triggered, as a Timeout is
        event._value = None
        self.schedule(event, phase, tick - self._now)  # type: ignore[arg-type]
        return event

    def start(self, process: Process) -> simpy.Process:
        """Let a process run alongside the others."""
        return self.process(self._carrying_errors(process))

    def run_until(self, event: simpy.Event) -> None:
        """Advance to an event. An error in any process comes out as it was raised, and ends all."""
        self.require_open()
        try:
            self.run(until=event)
        except _Carrier as carrier:
            error = carrier.args[0]
        except BaseException:
            self.close()
            raise
        else:
            return
        self.close()
        raise error

    def require_open(self) -> None:
        if self._closed:
            raise RuntimeError("The run cannot go on: it was closed, or an error ended it.")

    def close(self) -> None:
        """End every process where it is, so that each lets go of what it holds."""
        self._closed = True
        for process in list(self._running):
            process.close()

    def _carrying_errors(self, process: Process) -> Process:
        self._running[process] = None
        try:
            yield from process
        except Exception as error:
            raise _Carrier(error) from None
        finally:
            del self._running[process]


class _Carrier(Exception):
    """SimPy rebuilds an error from its `args`, which fails for many classes. This one survives."""
