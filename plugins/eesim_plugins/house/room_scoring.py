"""Comfort in a shared room: the objective, and each person's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import eesim
from eesim_plugins.house.description import at_indoor
from eesim_plugins.house.discomfort import outside_band_k, outside_level_k
from eesim_plugins.house.people.voters import Voter
from eesim_plugins.house.scoring import Scorer, stacked

_TOTALS = ("comfort", "hours_present", "discomfort_kh")


class RoomScorer(Scorer):
    @cached_property
    def _totals(self) -> np.ndarray:
        return np.zeros((len(self._names), len(_TOTALS)))

    def score(self, utility: eesim.Valuation) -> eesim.Scores:
        assert isinstance(utility, eesim.RoomUtility)
        states = stacked(self.log)
        home, awake = np.array([step.people for step in self.log]).T
        hours = home * [step.hours for step in self.log]
        for position, person in enumerate(utility.people):
            there = np.flatnonzero(home[position])
            if len(there):
                own = states.take(there).replace(home=1.0, awake=awake[position, there])
                self._totals[position] += self._per_hour(person, own) @ hours[position, there]
        scores = super().score(_AsAttended(utility, states["time_h"], home, awake))
        self.comfort = float(self._totals[:, _TOTALS.index("comfort")].sum())
        return scores

    def discomfort_kh(self) -> float:
        return float(self._totals[:, _TOTALS.index("discomfort_kh")].sum())

    def by_occupant(self) -> dict[str, dict[str, float]]:
        rows = zip(self._names, self._totals.tolist(), strict=True)
        return {name: dict(zip(_TOTALS, row, strict=True)) for name, row in rows}

    def _per_hour(self, person: eesim.Valuation, states: eesim.States) -> np.ndarray:
        """A row for each of `_TOTALS`."""
        utilities = person(states)
        plugin = getattr(person, "utility", None)
        if isinstance(plugin, Voter):
            outside_k = outside_band_k(plugin, states)
        else:
            tried = person(at_indoor(states.take(np.s_[:, None]), self._tried_c))
            least = tried.max(axis=1) - self._accepted_loss
            outside_k = outside_level_k(states["indoor_c"], utilities, self._tried_c, tried, least)
        return np.array([utilities, np.ones(states.shape), outside_k])


@dataclass(frozen=True, eq=False)
class _AsAttended:
    """The objective for those who were there, in states that have the time of one of the steps."""

    room: eesim.RoomUtility
    times_h: np.ndarray
    home: np.ndarray
    awake: np.ndarray

    def __call__(self, states: eesim.States) -> np.ndarray:
        steps = self.times_h.searchsorted(states["time_h"])
        utilities = self.room.each(states, self.awake[:, steps])
        return self.room.combined(utilities, self.home[:, steps], states.shape)
