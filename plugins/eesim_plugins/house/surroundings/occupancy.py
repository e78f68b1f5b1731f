"""When the person is at home and awake at steady times, and what the agent expects of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

import eesim
from eesim_plugins.house.surroundings.clock import Clock

_NAMES = ("home", "awake")
_ROUNDING_H = 1e-9

Doings = tuple[tuple[float, float], ...]
"""Each person's `home` and `awake`."""


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Each method gives shape (2, times): `home`, then `awake`. With no schedule, all are 1."""

    schedule: eesim.Schedule | None
    clock: Clock

    def at(self, times: np.ndarray) -> np.ndarray:
        if self.schedule is None:
            return np.ones((2, len(times)))
        values = _read(self.schedule, self.schedule(self.clock.local(times)), len(times))
        if ((values != 0) & (values != 1)).any():
            raise eesim.PluginError(
                f"The {eesim.label(self.schedule)} gave a home or awake that is not 1 or 0."
            )
        return values

    def foreseen(self, seen: eesim.States, times: np.ndarray) -> np.ndarray:
        """From the state that is seen at the first time, the chances at each of the others."""
        if self.schedule is None:
            return _always(len(times) - 1)
        local = self.clock.local(times)
        present = eesim.States(home=seen.number("home"), awake=seen.number("awake"))
        chances = self.schedule.foreseen_from(present, local[0], local[1:])
        return _read(self.schedule, chances, len(times) - 1)


@dataclass(eq=False)
class Attendance:
    """The same for the people of a shared room, with shape (2, people, times).

    `times_h` are the same times, as hours of the run. The agent knows when each joins and leaves.
    """

    stays: Sequence[eesim.Stay]
    clock: Clock
    _latest: tuple[object, np.ndarray, np.ndarray] | None = None
    """A forecast's starting point, hours and chances. A plan asks again for some of the same."""

    def at(self, times: np.ndarray, times_h: np.ndarray) -> np.ndarray:
        each = [Occupancy(stay.schedule, self.clock).at(times) for stay in self.stays]
        return self._while_staying(each, times_h)

    def foreseen(self, seen: Doings, times: np.ndarray, times_h: np.ndarray) -> np.ndarray:
        start = seen, times[0], times_h[0]
        if self._latest is not None and self._latest[0] == start:
            _, known_h, chances = self._latest
            columns = known_h.searchsorted(times_h[1:]).clip(max=len(known_h) - 1)
            if (known_h[columns] == times_h[1:]).all():
                return np.asarray(chances[..., columns])
        each = [
            Occupancy(stay.schedule, self.clock).foreseen(
                eesim.States(home=home, awake=awake), times
            )
            for stay, (home, awake) in zip(self.stays, seen, strict=True)
        ]
        self._latest = start, times_h[1:], self._while_staying(each, times_h[1:])
        return self._latest[2]

    def _while_staying(self, each: list[np.ndarray], times_h: np.ndarray) -> np.ndarray:
        chances = np.stack(each, axis=1)
        joins_h, leaves_h = np.array([[(s.joins_h, s.leaves_h)] for s in self.stays]).transpose(
            2, 0, 1
        )
        chances[0] *= (joins_h <= times_h + _ROUNDING_H) & (times_h + _ROUNDING_H < leaves_h)
        return chances


def for_anyone(each: np.ndarray) -> np.ndarray:
    """From everyone's chances to the room's: that anyone is there, and then that one is awake."""
    home, awake = each
    anyone = 1 - np.prod(1 - home, axis=0)
    anyone_awake = 1 - np.prod(1 - home * awake, axis=0)
    return np.array(
        [anyone, np.divide(anyone_awake, anyone, np.ones_like(anyone), where=anyone > 0)]
    )


@lru_cache(maxsize=8)
def _always(count: int) -> np.ndarray:
    return np.broadcast_to(1.0, (2, count))


def _read(schedule: eesim.Schedule, states: eesim.States, count: int) -> np.ndarray:
    if not (isinstance(states, eesim.States) and "home" in states and "awake" in states):
        raise eesim.PluginError(
            f"The {eesim.label(schedule)} must give States with home and awake."
        )
    values = np.array([eesim.checked(schedule, states[n], (count,), n) for n in _NAMES])
    if np.count_nonzero((values < 0) | (values > 1)):
        raise eesim.PluginError(f"The {eesim.label(schedule)} gave a home or awake beyond 0 to 1.")
    return values
