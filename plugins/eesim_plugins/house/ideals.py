"""The trace's `ideal_c`: the indoor temperature that the user would like best at each step."""

from collections.abc import Sequence

import numpy as np

import eesim
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.surroundings import Surroundings

IDEAL_K = 0.1
_STATES_AT_ONCE = 16_000
_HOUR_MS = 3_600_000


class Ideals:
    """No action changes them, so they are worked out for some steps ahead. No agent sees them."""

    def __init__(self, outside: Surroundings, step_h: float, tried_c: np.ndarray) -> None:
        self._outside, self._step_h, self._tried_c = outside, step_h, tried_c
        self._stretch: Stretch | None = None
        self._first = 0
        self._known: Sequence[float | None] = ()

    def at(self, stretch: Stretch, step: int, utility: eesim.Valuation) -> float | None:
        if stretch is not self._stretch or step >= self._first + len(self._known):
            steps = step + np.arange(1 + _STATES_AT_ONCE // len(self._tried_c))
            ticks = np.rint(steps * self._step_h * _HOUR_MS)
            times_h = ticks[(ticks < round(stretch.to_h * _HOUR_MS)) | (steps == step)] / _HOUR_MS
            self._known = self._best(utility(self._states(stretch, times_h)))
            self._stretch, self._first = stretch, step
        return self._known[step - self._first]

    def _states(self, stretch: Stretch, times_h: np.ndarray) -> eesim.States:
        outside, steady = self._outside, stretch.clock(times_h)
        states = eesim.States(
            {"time_h": times_h[:, None]},
            **dict(eesim.calendar(outside.clock.local(steady)[:, None]).items()),
            outdoor_c=outside.weather.at(steady)[:, None],
            indoor_c=self._tried_c,
        )
        if not outside.occupancy.schedule:
            return states
        home, awake = outside.occupancy.at(steady.astype("datetime64[m]").astype(steady.dtype))
        return eesim.States(dict(states.items()), home=home[:, None], awake=awake[:, None])

    def _best(self, comfort: np.ndarray) -> list[float | None]:
        """The middle one, if several are equally good. None if the grid's edge is among them."""
        best = comfort == comfort.max(axis=1, keepdims=True)
        counts = np.count_nonzero(best, axis=1)
        middles = np.flatnonzero(best)[counts.cumsum() - counts + counts // 2] % best.shape[1]
        found = zip(self._tried_c[middles].tolist(), best[:, 0] | best[:, -1], strict=True)
        return [None if beyond else round(ideal_c, 6) for ideal_c, beyond in found]
