"""Comfort and the trace's columns, worked out for a stretch of steps at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house.description import FURTHER_COLUMNS
from eesim_plugins.house.surroundings.clock import Clock

IDEAL_K = 0.1
_STATES_AT_ONCE = 50_000
_WHOLE_NUMBERS = ("day", "weekday")


@dataclass(slots=True)
class LoggedStep:
    """All but the last four are as at its start."""

    state: eesim.States
    steady_ms: int
    context: int
    price_per_kwh: float
    home: float
    hours: float
    heat_kw: float
    energy_kwh: float
    setpoints: eesim.Setpoints | None


class Scorer:
    def __init__(self, clock: Clock, edges_c: tuple[float, float], tried_c: np.ndarray) -> None:
        """`edges_c` are the planning grid's. The ideal temperature is sought among `tried_c`."""
        self.log: list[LoggedStep] = []
        """The steps that have not been scored."""
        self.comfort = 0.0
        self.energy_kwh = 0.0
        self.hours_off_grid = 0.0
        self._clock = clock
        self._edges_c = edges_c
        self._tried_c = tried_c

    def score(self, utility: eesim.Valuation) -> eesim.Scores:
        steps = self.log
        self.log = []
        low_c, high_c = self._edges_c
        comforts = []
        states = steps[0].state if len(steps) == 1 else _stacked(steps)
        for step, per_hour in zip(steps, utility(states).ravel().tolist(), strict=True):
            comforts.append(per_hour * step.hours if step.home else 0.0)
            self.comfort += comforts[-1]
            self.energy_kwh += step.energy_kwh
            indoor_c, outdoor_c = step.state.row(("indoor_c", "outdoor_c"))
            if not (low_c <= indoor_c <= high_c and low_c <= outdoor_c <= high_c):
                self.hours_off_grid += step.hours
        return eesim.Scores(comforts, partial(self._columns, steps, states, utility))

    def _columns(
        self, steps: Sequence[LoggedStep], states: eesim.States, utility: eesim.Valuation
    ) -> dict[str, list[Any]]:
        states = states if states.shape else _stacked(steps)
        steady = np.array([step.steady_ms for step in steps], "datetime64[ms]")
        columns = {
            "time": self._clock.local(steady).tolist(),
            "time_utc": self._clock.utc(steady),
            "ideal_c": self._ideals(states, utility),
        }
        for name in ("context", "price_per_kwh", "heat_kw", "energy_kwh"):
            columns[name] = list(map(attrgetter(name), steps))
        for name in ("heat_to_c", "cool_to_c"):
            columns[name] = [step.setpoints and getattr(step.setpoints, name) for step in steps]
        for name in ("indoor_c", "outdoor_c", *FURTHER_COLUMNS):
            if name in states:
                columns[name] = states[name].tolist()
        for name in ("home", "awake") if "home" in states else ():
            columns[name] = states[name].astype(bool).tolist()
        return columns

    def _ideals(self, states: eesim.States, utility: eesim.Valuation) -> list[float | None]:
        """The indoor temperature that the user would like best at each of some states."""
        ideals: list[float | None] = []
        count = 1 + _STATES_AT_ONCE // len(self._tried_c)
        for first in range(0, states.shape[0], count):
            some = states.take(np.s_[first : first + count, None])
            ideals += self._best(utility(some.replace(indoor_c=self._tried_c)))
        return ideals

    def _best(self, comfort: np.ndarray) -> list[float | None]:
        """The middle one, if several are equally good. None if the grid's edge is among them."""
        best = comfort == comfort.max(axis=1, keepdims=True)
        rows, positions = np.divmod(np.flatnonzero(best), best.shape[1])
        counts = np.bincount(rows)
        ideals_c = self._tried_c[positions[counts.cumsum() - counts + counts // 2]].round(6)
        found = zip(ideals_c.tolist(), (best[:, 0] | best[:, -1]).tolist(), strict=True)
        return [None if beyond else ideal_c for ideal_c, beyond in found]


def _stacked(steps: Sequence[LoggedStep]) -> eesim.States:
    names = steps[0].state.names
    columns = np.array([step.state.row(names) for step in steps]).T
    return eesim.States(
        {
            name: column.astype(int if name in _WHOLE_NUMBERS else float)
            for name, column in zip(names, columns, strict=True)
        }
    )
