"""What the agent's dynamics predict, from one state and from every pair of buckets."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

import eesim
from eesim_plugins.house.buildings.equipment import BY_HEAT, SHARES
from eesim_plugins.house.planning.buckets import split
from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.moves import Moves, contending

_ROUNDING_KW = 1e-9
_FINEST_K = 0.5
_MOST_SHARES = 14
"""On each side of `off`."""


class Transitions:
    """It checks what the dynamics give, and works each table out when it is first needed."""

    def __init__(self, dynamics: eesim.Dynamics, forecasts: Forecasts) -> None:
        self._dynamics = dynamics
        self._outdoor_c = forecasts.outdoor_c
        self._indoor_c = forecasts.indoor_c
        self._step_h = forecasts.timing.step_h
        self._by_setpoints = forecasts.by_setpoints
        self._by_step: Self | None = None

    def by_step(self, forecasts: Forecasts) -> Self:
        """The same for the run's own steps, given their forecasts."""
        self._by_step = self._by_step or type(self)(self._dynamics, forecasts)
        return self._by_step

    def powers(self, outdoor_c: float) -> np.ndarray:
        """(2, actions): the kW of heat, and of electricity."""
        power = self._dynamics.power
        powers = [power(share, outdoor_c) for share in SHARES]
        return eesim.checked(self._dynamics, powers, (len(SHARES), 2), "powers").T

    def after_c(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any) -> np.ndarray:
        """The indoor temperature a step later."""
        after_c = self._dynamics.indoor_after(indoor_c, outdoor_c, heat_kw, self._step_h)
        shape = np.broadcast(indoor_c, outdoor_c, heat_kw).shape
        return eesim.checked(self._dynamics, after_c, shape, "temperatures")

    @cached_property
    def moves(self) -> Moves:
        """Every action, from every pair of buckets."""
        return self._moves_at(self.grid_powers)

    @cached_property
    def contending_moves(self) -> Moves:
        """What the agent may do later. A thermostat can give any heat between the actions'."""
        if not self._by_setpoints:
            return contending(self.moves)
        return contending(self._moves_at(self.in_between(self.grid_powers)))

    def in_between(self, powers: np.ndarray) -> np.ndarray:
        """From powers (..., actions) to those of the shares that can be had, in order of heat."""
        return np.asarray(powers[..., BY_HEAT] @ self._mixtures)

    @cached_property
    def _mixtures(self) -> np.ndarray:
        """(actions, shares). Under setpoints, the shares are closest together near `off`."""
        if not self._by_setpoints:
            return np.eye(len(SHARES))
        most_kw = np.abs(self.grid_powers[0]).max()
        reach_k = np.ptp(self._from_buckets_c(20.0, 20.0, np.array([0, most_kw])))
        count = np.clip(math.ceil(reach_k / _FINEST_K), len(SHARES) // 2, _MOST_SHARES)
        bend = max(1, math.log(max(reach_k / _FINEST_K, 1)) / math.log(count))
        heating = np.linspace(0, 1, count + 1) ** bend
        shares = np.append(-heating[:0:-1], heating)
        return np.array([np.interp(shares, sorted(SHARES), each) for each in np.eye(len(SHARES))])

    def _moves_at(self, powers: np.ndarray) -> Moves:
        heat_kw, drawn_kw = powers[:, :, None]
        outdoor_c = self._outdoor_c[:, None, None]
        after_c = self._from_buckets_c(self._indoor_c[:, None], outdoor_c, heat_kw)
        return Moves.of_all(*split(after_c, self._indoor_c), drawn_kw * self._step_h)

    @cached_property
    def holding(self) -> tuple[np.ndarray, np.ndarray]:
        """By (outdoor, indoor): the kW drawn to stay at that temperature, and whether it can be.

        In any weather one of them can: the nearest to where the house would settle.
        """
        needed_kw = self._holding_kw()
        drawn_kw, short_kw = np.empty((2, *needed_kw.shape))
        for row, needed in enumerate(needed_kw):
            heat, drawn = self.grid_powers[:, row, BY_HEAT]
            drawn_kw[row] = np.interp(needed, heat, drawn)
            short_kw[row] = np.abs(needed - needed.clip(heat[0], heat[-1]))
        return drawn_kw, short_kw <= short_kw.min(axis=1, keepdims=True) + _ROUNDING_KW

    @cached_property
    def grid_powers(self) -> np.ndarray:
        """(2, outdoor, actions)"""
        return np.stack([self.powers(each) for each in self._outdoor_c.tolist()], axis=1)

    def _from_buckets_c(self, indoor_c: Any, outdoor_c: Any, heat_kw: Any) -> np.ndarray:
        return self.after_c(indoor_c, outdoor_c, heat_kw)

    def _holding_kw(self) -> np.ndarray:
        coasting_c = self.after_c(self._indoor_c, self._outdoor_c[:, None], 0.0)
        k_per_kw = self.after_c(self._indoor_c, self._outdoor_c[:, None], 1.0) - coasting_c
        with np.errstate(divide="ignore", invalid="ignore"):  # heat may have no effect
            needed_kw = (self._indoor_c - coasting_c) / k_per_kw
        return np.asarray(np.nan_to_num(needed_kw, posinf=0, neginf=0))
