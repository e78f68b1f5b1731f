"""All that a fit knows of a building's past."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eesim_plugins.house.house_fit.steps import bridged
from eesim_plugins.house.logs.log import Stage

_SETTLING_H = 12.0
"""After a gap, the masses' temperatures are unsure for as long again, up to this."""


@dataclass(frozen=True, eq=False)
class History:
    """N readings, and means over the N - 1 steps between them. NaN marks a gap."""

    step_h: float
    indoor_c: np.ndarray
    """(N,)"""
    outdoor_c: np.ndarray
    """(N - 1,)"""
    sun_kw_per_m2: np.ndarray
    """(facings, N - 1)"""
    stages: tuple[Stage, ...]
    output: np.ndarray
    """(stages, N - 1): heat, as a share of each stage's full output. Negative when cooling."""

    def until(self, end: int) -> "History":
        """The first readings."""
        return replace(
            self,
            indoor_c=self.indoor_c[:end],
            outdoor_c=self.outdoor_c[: end - 1],
            sun_kw_per_m2=self.sun_kw_per_m2[:, : end - 1],
            output=self.output[:, : end - 1],
        )

    @cached_property
    def complete(self) -> np.ndarray:
        """(N - 1,): whether all of a step's inputs are known."""
        rows = np.vstack([self.outdoor_c, self.sun_kw_per_m2, self.output])
        return np.asarray(np.isfinite(rows).all(axis=0))

    @cached_property
    def usable(self) -> np.ndarray:
        """The positions of the readings that begin a complete step."""
        return np.flatnonzero(self.complete & np.isfinite(self.indoor_c[:-1]))

    @property
    def days(self) -> float:
        """Without the gaps."""
        return len(self.usable) * self.step_h / 24

    @cached_property
    def inputs(self) -> np.ndarray:
        """(2 + facings + stages, N - 1), with no gaps: ones, outdoors, the sun and the output."""
        driving = np.nan_to_num(np.vstack([self.sun_kw_per_m2, self.output]))
        return np.vstack([np.ones(len(self.outdoor_c)), bridged(self.outdoor_c), driving])

    @cached_property
    def air_c(self) -> np.ndarray:
        """(N,), with no gaps. Up to any reading, it depends on no later one."""
        return bridged(self.indoor_c)

    def origins(self, steps_ahead: int) -> np.ndarray:
        """The readings from which a forecast can be made and checked, so many steps ahead."""
        starts = self._settled[self._settled + steps_ahead < len(self.indoor_c)]
        ends = starts + steps_ahead
        gaps = np.append(0, np.cumsum(~self.complete))
        return np.asarray(starts[(gaps[starts] == gaps[ends]) & np.isfinite(self.indoor_c[ends])])

    @cached_property
    def _settled(self) -> np.ndarray:
        usable = self.usable
        missed = np.diff(usable, prepend=usable[:1] - 1) - 1
        waits = np.where(missed * self.step_h > 1, missed.clip(0, _SETTLING_H / self.step_h), 0)
        return np.asarray(usable[usable >= np.maximum.accumulate(usable + waits)])
