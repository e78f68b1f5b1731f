"""What the agent's dynamics predict, from one state and from every pair of buckets."""

from functools import cached_property
from typing import Any, Self

import numpy as np

import eesim
from eesim_plugins.house.buildings.equipment import BY_HEAT, SHARES
from eesim_plugins.house.planning.buckets import split
from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.moves import Moves, contending

_ROUNDING_KW = 1e-9


class Transitions:
    """It checks what the dynamics give, and works each table out when it is first needed."""

    def __init__(self, dynamics: eesim.Dynamics, forecasts: Forecasts) -> None:
        self._dynamics = dynamics
        self._outdoor_c = forecasts.outdoor_c
        self._indoor_c = forecasts.indoor_c
        self._step_h = forecasts.timing.step_h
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
        heat_kw, drawn_kw = self.grid_powers[:, :, None]
        outdoor_c = self._outdoor_c[:, None, None]
        after_c = self._from_buckets_c(self._indoor_c[:, None], outdoor_c, heat_kw)
        return Moves.of_all(*split(after_c, self._indoor_c), drawn_kw * self._step_h)

    @cached_property
    def contending_moves(self) -> Moves:
        return contending(self.moves)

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
