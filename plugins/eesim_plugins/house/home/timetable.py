"""Telling a thermostat's own schedule from a turn of its dial. They are reported alike."""

from typing import NamedTuple

import eesim
from eesim_plugins.house.home.thermostat import Setting

_NOTE = "changes"
_KEPT = 100
_SAME_TIME_H = 0.1
"""A thermostat in the cloud is polled every few minutes."""
_ANOTHER_DAY_S = 20 * 3600


class Change(NamedTuple):
    setting_c: Setting
    hour: float
    """On the local clock, which a schedule follows through daylight saving."""
    at: float
    """Seconds since 1970."""

    def repeats(self, earlier: "Change") -> bool:
        apart_h = abs((self.hour - earlier.hour + 12) % 24 - 12)
        is_same = any(self.setting_c.get(side) == v for side, v in earlier.setting_c.items())
        return is_same and apart_h <= _SAME_TIME_H and self.at - earlier.at > _ANOTHER_DAY_S


class Timetable:
    """The latest changes that were not eesim's. They are kept in the agent's journal."""

    def __init__(self, agent: eesim.LiveAgent) -> None:
        self._agent = agent
        self._changes = [Change(*each) for each in agent.noted(_NOTE) or []]

    def has(self, change: Change) -> bool:
        """Whether an earlier day had the same change at the same time."""
        return any(map(change.repeats, self._changes))

    def add(self, change: Change) -> None:
        self._changes = [*self._changes, change][-_KEPT:]
        self._agent.note(_NOTE, [list(each) for each in self._changes])
