"""A log in even steps."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import eesim
from eesim_plugins.house.logs.log import Log, Stage, Timing

HOUR = np.timedelta64(3_600_000, "ms")

_STEP_MINUTES = (5, 10, 15, 20, 30, 60)
_MOST_STEPS = 110_000
"""A longer log gets longer steps, up to an hour."""
_HELD_H = 0.5
"""The equipment is taken to go on as it was for this long, or through one missing row."""
_WEATHER_GAP_H = 4.0
"""Weather is interpolated between readings that are this far apart."""


@dataclass(frozen=True, eq=False)
class Steps:
    """Readings are taken at the N times, and means over the N - 1 steps between them."""

    times: np.ndarray
    minutes: int

    @classmethod
    def of(cls, log: Log) -> "Steps":
        read = log.times[np.isfinite(log.indoor_c)]
        wait_minutes = 60 * np.median(np.diff(read) / HOUR) if len(read) > 1 else 0
        if wait_minutes > 1.1 * _STEP_MINUTES[-1]:
            raise eesim.InputError(
                f"Its indoor readings are {wait_minutes:g} min apart. A fit needs one every hour."
            )
        span_minutes = 60 * (read[-1] - read[0]) / HOUR
        least = min(max(wait_minutes / 1.1, span_minutes / _MOST_STEPS), _STEP_MINUTES[-1])
        minutes = next(each for each in _STEP_MINUTES if each >= least)
        step = np.timedelta64(60_000 * minutes, "ms")
        # The first row may be out of step with the rest.
        phases, counts = np.unique((read - read[0]) % step, return_counts=True)
        return cls(np.arange(read[0] + phases[counts.argmax()], read[-1] + step / 2, step), minutes)

    @property
    def step_h(self) -> float:
        return self.minutes / 60

    @property
    def middles(self) -> np.ndarray:
        return np.asarray(self.times[:-1] + np.timedelta64(30_000 * self.minutes, "ms"))

    def nearest(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(N,): the reading nearest to each time, or NaN if it is over half a step away."""
        at_h, values = self._known(times, values)
        wanted_h = self._hours(self.times)
        rows = np.searchsorted((at_h[:-1] + at_h[1:]) / 2, wanted_h)
        return np.where(np.abs(at_h[rows] - wanted_h) <= self.step_h / 2, values[rows], np.nan)

    def weather(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(N - 1,): means of the line through some readings. NaN in a long gap."""
        at_h, values = self._known(times, values)
        if len(at_h) < 2:
            return np.full(len(self.times) - 1, np.nan)
        edges_h = np.union1d(at_h, self._hours(self.times))
        line = np.interp(edges_h, at_h, values)
        return self._means(edges_h, (line[:-1] + line[1:]) / 2, at_h, _WEATHER_GAP_H)

    def means(self, edges: np.ndarray, between: np.ndarray) -> np.ndarray:
        """(N - 1,): of values that hold between edges, which reach over all the steps."""
        edges_h = self._hours(edges)
        return self._means(edges_h, between, edges_h, np.inf)

    def use(self, log: Log, timing: Timing) -> Mapping[Stage, np.ndarray]:
        """(N - 1,) each: means of the log's use. NaN in a gap."""
        return {stage: self._held(log.times, values, timing) for stage, values in log.use.items()}

    def _held(self, times: np.ndarray, values: np.ndarray, timing: Timing) -> np.ndarray:
        at_h, values = self._known(times, values)
        if len(at_h) < 2:
            return np.full(len(self.times) - 1, np.nan)
        earlier = {"after": 1.0, "at": 0.5, "before": 0.0}[timing]
        between = earlier * values[:-1] + (1 - earlier) * values[1:]
        longest_h = max(_HELD_H, 2.1 * min(float(np.median(np.diff(at_h))), 1.0))
        return self._means(at_h, between, at_h, longest_h)

    def _means(
        self, edges_h: np.ndarray, between: np.ndarray, read_h: np.ndarray, longest_h: float
    ) -> np.ndarray:
        """Of values that hold between edges, where the readings are at most so far apart."""
        wanted_h = self._hours(self.times)

        def integrals(at_h: np.ndarray, held: np.ndarray) -> np.ndarray:
            totals = np.append(0, np.cumsum(held * np.diff(at_h)))
            return np.asarray(np.diff(np.interp(wanted_h, at_h, totals)))

        covered_h = integrals(read_h, np.diff(read_h) <= longest_h)
        means = integrals(edges_h, between) / self.step_h
        return np.where(covered_h > 0.95 * self.step_h, means, np.nan)

    def _known(self, times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = np.isfinite(values)
        return self._hours(times[known]), values[known]

    def _hours(self, times: np.ndarray) -> np.ndarray:
        return np.asarray((times - self.times[0]) / HOUR)


def bridged(values: np.ndarray) -> np.ndarray:
    """With a straight line through each gap."""
    known = np.flatnonzero(np.isfinite(values))
    return np.asarray(np.interp(np.arange(len(values)), known, values[known]))
