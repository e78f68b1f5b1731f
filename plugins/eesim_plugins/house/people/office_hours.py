"""A person's days in an office."""

import importlib
from typing import Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.caching import Cached

_HOUR = np.timedelta64(3_600_000, "ms")
_A_MONDAY = np.datetime64("1970-01-05", "ms")
_MOST_SDS = 3


class OfficeHours(eesim.Schedule):
    """In on working days, at times that vary, unless absent. The agent knows only the habit."""

    arrive_h: float = Field(default=8.5, ge=0, le=24)
    """When they come in."""
    leave_h: float = Field(default=17.0, ge=0, le=24)
    """When they go."""
    spread_h: float = Field(default=0.5, ge=0, le=6)
    """The standard deviation of each time from day to day."""
    absence_chance: float = Field(default=0.15, ge=0, le=1)
    """The chance that they do not come on a working day."""
    weekdays: list[int] = [0, 1, 2, 3, 4]
    """Their working days. Monday is 0."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.arrive_h >= self.leave_h:
            raise ValueError("arrive_h must be before leave_h.")
        if not set(self.weekdays) <= set(range(7)):
            raise ValueError("weekdays run from 0, for Monday, to 6.")
        return self

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.special")

    def setup(self, context: eesim.Context) -> None:
        self._key = int(context.rng.integers(2**63))
        self._comes = np.isin(range(7), self.weekdays) * (1 - self.absence_chance)
        self._stay_h = Cached(self._stay_on, 64)

    def __call__(self, times: np.ndarray) -> eesim.States:
        days, hours = _days_and_hours(times)
        first = days.min()
        stays_h = np.array([self._stay_h(day) for day in range(first, days.max() + 1)])
        from_h, to_h = stays_h[days - first].T
        return eesim.States(home=(from_h <= hours) & (hours < to_h), awake=1.0)

    def foreseen(self, now: np.datetime64, times: np.ndarray) -> eesim.States:
        return self.foreseen_from(self(np.array([now])).take(0), now, times)

    def foreseen_from(
        self, seen: eesim.States, now: np.datetime64, times: np.ndarray
    ) -> eesim.States:
        """What is seen tells of today alone. Someone who is there out of hours is about to go."""
        days, hours = _days_and_hours(np.append(now, times))
        arrived = self._comes[days % 7] * self._passed(hours - self.arrive_h)
        staying = self._passed(self.leave_h - hours)
        there = arrived * staying
        if seen.number("home"):
            today = staying / max(staying[0], 1e-9)
        else:
            today = (arrived - arrived[0]) * staying / max(1 - there[0], 1e-9)
        return eesim.States(home=np.where(days == days[0], today, there)[1:].clip(0, 1), awake=1.0)

    def _passed(self, hours: np.ndarray) -> np.ndarray:
        """The chance that a time which varies is under so many hours late."""
        from scipy.special import ndtr

        scores = hours / max(self.spread_h, 1e-9)
        return np.asarray(np.where(np.abs(scores) < _MOST_SDS, ndtr(scores), scores > 0))

    def _stay_on(self, day: int) -> np.ndarray:
        """It goes by the date, so a day is the same however often it is read."""
        rng = np.random.default_rng([self._key, day % 2**32])
        late_h = self.spread_h * rng.standard_normal(2).clip(-_MOST_SDS, _MOST_SDS)
        comes = rng.random() < self._comes[day % 7]
        return np.asarray(comes * (late_h + np.array([self.arrive_h, self.leave_h])))


def _days_and_hours(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    days, hours = np.divmod((times - _A_MONDAY) / _HOUR, 24)
    return days.astype(int), hours
