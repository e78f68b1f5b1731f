"""Comfort and the trace's columns, worked out for a stretch of steps at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house.description import FURTHER_COLUMNS, at_indoor
from eesim_plugins.house.discomfort import outside_band_k, outside_level_k
from eesim_plugins.house.people.voters import Voter
from eesim_plugins.house.surroundings.clock import Clock
from eesim_plugins.house.surroundings.occupancy import Doings

IDEAL_K = 0.1
_STATES_AT_ONCE = 50_000
_WHOLE_NUMBERS = ("day", "weekday")


@dataclass(slots=True)
class LoggedStep:
    """Up to `home`, they are as at its start."""

    state: eesim.States
    steady_ms: int
    context: int
    price_per_kwh: float
    home: float
    hours: float
    heat_kw: float
    energy_kwh: float
    setpoints: eesim.Setpoints | None
    people: Doings
    """In a shared room, as at its start."""


@dataclass(frozen=True, slots=True, eq=False)
class _Batch:
    """Steps that were scored together."""

    steps: Sequence[LoggedStep]
    states: eesim.States
    """With no axis, if there is one step."""
    utilities: np.ndarray
    utility: eesim.Valuation

    @property
    def along_an_axis(self) -> eesim.States:
        return self.states if self.states.shape else stacked(self.steps)


class Scorer:
    def __init__(
        self,
        clock: Clock,
        edges_c: tuple[float, float],
        tried_c: np.ndarray,
        accepted_loss: float,
        names: Sequence[str],
    ) -> None:
        """`edges_c` are the planning grid's. The ideal temperature is sought among `tried_c`."""
        self.log: list[LoggedStep] = []
        """The steps that have not been scored."""
        self.comfort = 0.0
        self.energy_kwh = 0.0
        self.peak_kw = 0.0
        self.hours_present = 0.0
        self.hours_off_grid = 0.0
        self._names = names
        self._clock = clock
        self._edges_c = edges_c
        self._tried_c = tried_c
        self._accepted_loss = accepted_loss
        self._discomfort_kh = 0.0
        self._unsearched: dict[_Batch, None] = {}
        """In order, the stretches of steps whose discomfort has not been counted."""

    def score(self, utility: eesim.Valuation) -> eesim.Scores:
        steps = self.log
        self.log = []
        low_c, high_c = self._edges_c
        comforts = []
        states = steps[0].state if len(steps) == 1 else stacked(steps)
        utilities = utility(states).ravel()
        for step, per_hour in zip(steps, utilities.tolist(), strict=True):
            comforts.append(per_hour * step.hours if step.home else 0.0)
            self.comfort += comforts[-1]
            self.hours_present += step.hours * step.home
            self.energy_kwh += step.energy_kwh
            if step.energy_kwh > self.peak_kw * step.hours:
                self.peak_kw = step.energy_kwh / step.hours
            indoor_c, outdoor_c = step.state.row(("indoor_c", "outdoor_c"))
            if not (low_c <= indoor_c <= high_c and low_c <= outdoor_c <= high_c):
                self.hours_off_grid += step.hours
        batch = _Batch(steps, states, utilities, utility)
        self._unsearched[batch] = None
        return eesim.Scores(comforts, partial(self._columns, batch))

    def discomfort_kh(self) -> float:
        """Of the steps scored. Most of the work is shared with `ideal_c`, if that was read."""
        for batch in list(self._unsearched):
            self._search(batch)
        return self._discomfort_kh

    def by_occupant(self) -> dict[str, dict[str, float]]:
        totals = {"hours_present": self.hours_present, "discomfort_kh": self.discomfort_kh()}
        return {self._names[0]: totals}

    def _columns(self, batch: _Batch) -> dict[str, list[Any]]:
        steps = batch.steps
        states = batch.along_an_axis
        steady = np.array([step.steady_ms for step in steps], "datetime64[ms]")
        columns = {
            "time": self._clock.local(steady).tolist(),
            "time_utc": self._clock.utc(steady),
            "ideal_c": self._search(batch),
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

    def _search(self, batch: _Batch) -> list[float | None]:
        """The temperature that the user would like best at each step. It counts the discomfort."""
        states = batch.along_an_axis
        person = getattr(batch.utility, "utility", None)
        ideals: list[float | None] = []
        outside_k = np.empty(states.shape)
        count = 1 + _STATES_AT_ONCE // len(self._tried_c)
        for first in range(0, states.shape[0], count):
            rows = slice(first, first + count)
            tried = batch.utility(at_indoor(states.take((rows, None)), self._tried_c))
            highest = tried.max(axis=1)
            ideals += self._best(tried == highest[:, None])
            if not isinstance(person, Voter):
                least = highest - self._accepted_loss
                outside_k[rows] = outside_level_k(
                    states["indoor_c"][rows], batch.utilities[rows], self._tried_c, tried, least
                )
        if batch in self._unsearched:
            outside_k = outside_band_k(person, states) if isinstance(person, Voter) else outside_k
            hours = [step.hours * step.home for step in batch.steps]
            # Step by step, so that the last bit does not depend on the batches.
            self._discomfort_kh = float(
                np.append(self._discomfort_kh, outside_k * hours).cumsum()[-1]
            )
            del self._unsearched[batch]
        return ideals

    def _best(self, best: np.ndarray) -> list[float | None]:
        """The middle one, if several are equally good. None if the grid's edge is among them."""
        rows, positions = np.divmod(np.flatnonzero(best), best.shape[1])
        counts = np.bincount(rows)
        ideals_c = self._tried_c[positions[counts.cumsum() - counts + counts // 2]].round(6)
        found = zip(ideals_c.tolist(), (best[:, 0] | best[:, -1]).tolist(), strict=True)
        return [None if beyond else ideal_c for ideal_c, beyond in found]


def stacked(steps: Sequence[LoggedStep]) -> eesim.States:
    names = steps[0].state.names
    columns = np.array([step.state.row(names) for step in steps]).T
    return eesim.States(
        {
            name: column.astype(int if name in _WHOLE_NUMBERS else float)
            for name, column in zip(names, columns, strict=True)
        }
    )
