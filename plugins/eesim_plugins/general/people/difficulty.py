"""How hard a query is, given what the user has experienced: the distances of Eqs. 6 and 7."""

import importlib
import math
from functools import lru_cache

import numpy as np
from pydantic import Field, PositiveFloat

import eesim


class Difficulty(eesim.Component):
    """The options and the distances that the experiential cost and response share."""

    forgetting_per_h: float = Field(default=0.01, ge=0)
    """The paper's delta: an experience seems this much more distant for each hour of its age."""
    scales: dict[str, PositiveFloat] = {}
    """The difference in a feature that is a distance of 1, where it is not the world's own."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("eesim_plugins.general.people.recall")

    def check(self, world: eesim.WorldInfo) -> None:
        if not world.scales(self.scales):
            raise eesim.InputError("No feature of this world has a scale. Give some in scales.")

    def setup(self, context: eesim.Context) -> None:
        scales = context.world.scales(self.scales)
        periods = {feature.name: feature.period or np.inf for feature in context.world.features}
        self._names = tuple(scales)
        self._scales = np.array(list(scales.values()), float)
        self._periods = np.array([periods[name] for name in scales], float)

    def distances(
        self, query: eesim.Query, past: eesim.Experience
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far apart each query's states are, and how far from the nearest memory."""
        from eesim_plugins.general.people.recall import NEGLIGIBLE, distances

        names = self._names
        shape = query.shape
        points = query.matrix(names).reshape(-1, query.states.shape[-1], len(names))
        apart, remote, alike = distances(
            points,
            past.now.matrix(names),
            past.present or not len(past.rows),  # before any experience, there is nothing else
            past.rows,
            _positions(names, past.now.names),
            past.times_h,
            past.time_h,
            self._scales,
            self._periods,
            math.log1p(self.forgetting_per_h),
        )
        # At a distance of zero no age is too great, and the search does not go back so far.
        for index in np.flatnonzero((apart < NEGLIGIBLE) & (remote > 0)) if alike else ():
            if past.includes(names, points[index, 0].tolist()):
                remote[index] = 0
        if not shape:  # NumPy's scalars are quicker than its arrays with no axes
            return apart[0], remote[0]
        return apart.reshape(shape), remote.reshape(shape)


@lru_cache(maxsize=64)
def _positions(names: tuple[str, ...], among: tuple[str, ...]) -> np.ndarray:
    return np.array([among.index(name) for name in names], np.int64)
