"""Planning for a building with hidden masses, on the grid of its air alone.

The masses are held to their nominal course, and heat that goes into them is credited at its price.
Since the building is linear, both fit the induction of one mass as it is. Their course and the sun
only shift each stage's temperatures, and the credit is a slope on each stage's rewards.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

import eesim
from eesim_plugins.house.buildings.network import Network
from eesim_plugins.house.dynamics.tracking import Estimate
from eesim_plugins.house.planning.buckets import read_at, split
from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.lookahead import HouseLookahead, Problem
from eesim_plugins.house.planning.transitions import Transitions

_SPACING_K = 0.5
_MOST_POINTS = 120
_NOMINAL_STEP_H = 1.0
"""For the nominal course, shorter steps are joined into about this."""


class MassTransitions(Transitions):
    """From the buckets, the air moves as if the masses stayed in the grid's middle, with no sun."""

    def __init__(self, dynamics: eesim.Dynamics, forecasts: Forecasts) -> None:
        super().__init__(dynamics, forecasts)
        network: Network = dynamics.estimate().network
        self.kept, self.per_kw = network.response(self._step_h)
        self.to_masses = self.per_kw[1:, 0] / self.per_kw[0, 0]
        """What they gain from the heat that leaves the air a degree warmer at a stage's end."""
        self.usual_c = float(np.median(self._indoor_c))
        self._network = network
        day = forecasts.timing.steps_in(24)
        self._mean_free_kw = network.gains_kw + network.sun_m2 @ forecasts.sun(day).mean(0) / 1000

    def _from_buckets_c(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any) -> np.ndarray:
        kept = self.kept[0]
        others_c = kept[1:].sum() * self.usual_c + (1 - kept.sum()) * outdoor_c
        return np.asarray(kept[0] * indoor_c + others_c + self.per_kw[0, 0] * heat_kw)

    def _holding_kw(self) -> np.ndarray:
        """Once the masses have settled, on an average day."""
        settled_k_per_kw = np.linalg.inv(self._network.conductances)[0]
        above_k = self._indoor_c - self._outdoor_c[:, None]
        return np.asarray((above_k - settled_k_per_kw @ self._mean_free_kw) / settled_k_per_kw[0])


@dataclass(eq=False)
class MassLookahead(HouseLookahead):
    """Its values hold to first order in how far a plan takes the masses from their course."""

    _transitions: MassTransitions
    _estimate: Estimate

    def _posed(self, tables: np.ndarray, blend: np.ndarray | None) -> Problem:
        """A batch is linearised round its first blend, which in a preview is the present belief."""
        first = tables if blend is None else tables @ blend[:, 0]
        expected = np.einsum("to,toi->ti", self._outdoor_chances(), first) * self._hours[:, None]
        return self._linearised(tables, blend, self._hours, self._nominal(expected))

    def _leading_in(
        self, problem: Problem, near: Self, tables: np.ndarray, hours: np.ndarray
    ) -> Problem:
        assert problem.course is not None
        course = _subdivided(problem.course, self._forecasts.stride, near.stages)
        # The last table already credits the heat that a whole stage would have stored.
        course[1, -1, 0] = -course[1, -1, 1:] @ self._transitions.to_masses
        return near._linearised(tables, None, hours, course)

    def _linearised(
        self, tables: np.ndarray, blend: np.ndarray | None, hours: np.ndarray, course: np.ndarray
    ) -> Problem:
        indoor_c = self._forecasts.indoor_c
        shift_k = self._shifts_k(course[0])
        columns = tables.reshape(*tables.shape[:3], -1)
        read = read_at(columns, indoor_c, shift_k) * hours[:, None, None, None]
        off_course_k = indoor_c + (shift_k - course[0, 1:, 0])[:, None]
        credit = (self._credits_per_k(course[1])[:, None] * off_course_k)[:, None, :, None]
        if blend is None:
            read = (read + credit)[..., 0]
        else:
            read = np.concatenate([read, np.broadcast_to(credit, (*read.shape[:3], 1))], axis=-1)
            blend = np.vstack([blend, np.ones(blend.shape[1])])
        return Problem(read, blend, np.ones(self.stages), shift_k, course)

    def _shifts_k(self, nodes_c: np.ndarray) -> np.ndarray:
        transitions = self._transitions
        kept = transitions.kept[0]
        by_masses_k = (nodes_c[1:-1, 1:] - transitions.usual_c) @ kept[1:]
        pushes_k = by_masses_k + self._free_kw[1:] @ transitions.per_kw[0]
        lasting = kept.item(0)
        shifts_k = accumulate(
            pushes_k.tolist(), lambda k, push_k: lasting * k + push_k, initial=0.0
        )
        return np.array(list(shifts_k))

    def _credits_per_k(self, prices: np.ndarray) -> np.ndarray:
        """The heat of a stage follows from the air at its two ends, as does the masses' gain."""
        kept = self._transitions.kept
        from_end = self._transitions.to_masses
        from_start = kept[1:, 0] - kept[0, 0] * from_end
        afterwards = self._forecasts.discount * prices[2:, 1:] @ from_start
        return np.asarray(prices[1:, 1:] @ from_end + np.append(afterwards, prices[-1, 0]))

    def _nominal(self, rewards: np.ndarray) -> np.ndarray:
        """`Problem.course`, for the money (stages, indoor) of ending each stage at each bucket."""
        from eesim_plugins.house.planning.nominal import nominal_course

        forecasts = self._forecasts
        network = self._estimate.network
        indoor_c = forecasts.indoor_c
        spacing_k = max(_SPACING_K, np.ptp(indoor_c) / _MOST_POINTS)
        lower, share = split(np.arange(indoor_c[0], indoor_c[-1] + spacing_k, spacing_k), indoor_c)
        on_points = rewards[:, lower] * (1 - share) + rewards[:, lower + 1] * share

        step_h = forecasts.timing.step_h
        together = max(1, round(_NOMINAL_STEP_H / step_h))
        starts = np.arange(0, self.stages, together)

        def summed(by_step: np.ndarray) -> np.ndarray:
            counts = np.diff(starts, append=self.stages)[:, None]
            return np.ascontiguousarray(np.add.reduceat(by_step, starts) * together / counts)

        outdoor_c, heats_kw, costs = self._mean_weather
        free_kw = self._free_kw + np.outer(outdoor_c, network.to_outdoors_kw_per_k)
        rates, shapes = network.modes
        shapes = shapes / shapes[0, 0]
        to_modes = np.linalg.inv(shapes)
        kept = np.exp(-rates[0] * together * step_h)
        per_kw = ((1 - kept) / rates[0])[:, None] * to_modes / network.c_kwh_per_k
        day = max(1, round(24 / (together * step_h)))
        course, prices = nominal_course(
            summed(on_points),
            indoor_c[0],
            spacing_k,
            summed(heats_kw) / together,
            summed(costs),
            kept,
            per_kw[:, 0].copy(),
            summed(free_kw) / together @ per_kw.T,
            shapes[0].copy(),
            to_modes @ self._estimate.nodes_c,
            forecasts.discount**together,
            len(starts) % day if len(starts) >= day else 0,
        )
        return _subdivided(np.stack([course @ shapes.T, prices @ to_modes]), together, self.stages)

    @cached_property
    def _free_kw(self) -> np.ndarray:
        """(stages, nodes), from now."""
        ahead_h = self._forecasts.timing.step_h * np.arange(self.stages)
        return self._estimate.free_kw(self._forecasts.sun(self.stages), ahead_h)

    @cached_property
    def _mean_weather(self) -> tuple[np.ndarray, ...]:
        """By stage, from now: the outdoor temperature, and the actions' heats and costs."""
        forecasts = self._forecasts
        now_c = forecasts.now.number("outdoor_c")
        chances = self._outdoor_chances()[:-1]
        powers = self._transitions.powers(now_c)[:, None], chances @ self._transitions.grid_powers
        heats_kw, drawn_kw = self._transitions.in_between(np.hstack(powers))
        prices = np.append(forecasts.price_per_kwh, forecasts.prices(self.stages - 1))
        costs = prices[:, None] * forecasts.timing.step_h * drawn_kw
        return np.append(now_c, chances @ forecasts.outdoor_c), heats_kw, costs


def _subdivided(course: np.ndarray, parts: int, count: int) -> np.ndarray:
    """Its first `count` steps, when each of its stages is cut into so many parts."""
    before, rest = np.divmod(np.arange(count + 1), parts)
    after = np.minimum(before + 1, course.shape[1] - 1)
    change = course[:, after] - course[:, before]
    return np.asarray(course[:, before] + (rest / parts)[:, None] * change)
