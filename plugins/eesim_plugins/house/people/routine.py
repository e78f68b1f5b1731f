"""A person's comings and goings: a weekly habit, kept a little differently each day."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.general.sharing import shared_draw

_ASLEEP, _UP, _AWAY = range(3)
_PARTS = np.array([_ASLEEP, _UP, _AWAY, _UP], np.int8)
"""Of a day. Being back looks just like being up, or it would tell who is not going out."""
_HOUR = np.timedelta64(3_600_000, "ms")
_A_MONDAY = np.datetime64("1970-01-05", "ms")
_MARGIN_DAYS = 3
_WEEKS = 400
"""How many imagined weeks the agent's chances are counted over."""
_SLOTS_PER_H = 4
_SLOT = _HOUR // _SLOTS_PER_H
_WEEK = 168 * _SLOTS_PER_H


class Day(eesim.Options):
    """The usual times of one kind of day. After midnight, count on: 25 is 01:00."""

    wake_h: float = Field(default=6.5, ge=0, le=24)
    """When they get up."""
    leave_h: float = 8.0
    """When they go out."""
    back_h: float = 17.5
    """When they come home."""
    bed_h: float = 23.0
    """When they go to sleep."""
    out_chance: float = Field(default=0.9, ge=0, le=1)
    """The chance that they go out at all."""
    spread_h: float = Field(default=0.75, ge=0, le=6)
    """The standard deviation of each time from day to day."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.wake_h <= self.leave_h <= self.back_h <= self.bed_h <= self.wake_h + 24:
            raise ValueError(
                "wake_h, leave_h, back_h and bed_h must be in that order, within 24 hours. "
                "After midnight, count on: 25 is 01:00."
            )
        return self


class Weekend(Day):
    """The usual times on Saturday and Sunday."""

    wake_h: float = Field(default=8.0, ge=0, le=24)
    """When they get up."""
    leave_h: float = 11.0
    """When they go out."""
    back_h: float = 15.0
    """When they come home."""
    out_chance: float = Field(default=0.5, ge=0, le=1)
    """The chance that they go out at all."""


class Routine(eesim.Schedule):
    """Up, out, home and to bed, at times that vary. The agent knows the habit, and not the day."""

    weekday: Day = Day()
    """Monday to Friday."""
    weekend: Weekend = Weekend()
    """Saturday and Sunday."""

    def setup(self, context: eesim.Context) -> None:
        days = [self.weekday] * 5 + [self.weekend] * 2
        week = ((d.wake_h, d.leave_h, d.back_h, d.bed_h, d.spread_h, d.out_chance) for d in days)
        self._days = _draw_days(context.rng, tuple(week))

    def __call__(self, times: np.ndarray) -> eesim.States:
        hours = (times - _A_MONDAY) / _HOUR
        changes = self._days.real_changes(int(hours.min() // 168), int(hours.max() // 168))
        part = _part(changes, hours)
        return eesim.States(home=part != _AWAY, awake=part != _ASLEEP)

    def foreseen(self, now: np.datetime64, times: np.ndarray) -> eesim.States:
        return self.foreseen_from(self(np.array([now])).take(0), now, times)

    def foreseen_from(
        self, seen: eesim.States, now: np.datetime64, times: np.ndarray
    ) -> eesim.States:
        """Counted over the imagined weeks in which the person is doing now what is seen."""
        home, awake = seen.row(("home", "awake"))
        doing = (_UP if awake else _ASLEEP) if home else _AWAY
        slot = int((now - _A_MONDAY) / _SLOT)
        later = ((times - _A_MONDAY) / _SLOT).astype(np.int64) - slot
        return self._days.chances(doing, slot % _WEEK, later.tobytes())


class _Days:
    """One person's real and imagined days. Every agent of a replication reads the same ones."""

    def __init__(self, rng: np.random.Generator, week: tuple[tuple[float, ...], ...]) -> None:
        """`week` has each day's four usual times, their spread, and its chance of going out."""
        self._key = int(rng.integers(2**63))
        table = np.array(week)
        self._usual_h = table[:, :4]
        self._spread_h = table[:, 4]
        self._out_chance = table[:, 5]
        self._luck = Cached(self._luck_on, 64)
        self._imagined_luck = _draw_luck(rng, 7 * _WEEKS)
        self._habit = Cached(self._imagine, 1)
        self.chances = Cached(self._count, 1024)
        self.real_changes = Cached(self._changes_around, 4)

    def _luck_on(self, day: int) -> np.ndarray:
        """It goes by the date, so a day is the same however often and whenever it is read."""
        return _draw_luck(np.random.default_rng([self._key, day % 2**32]), 1)

    def _count(self, doing: int, slot: int, later: bytes) -> eesim.States:
        """`later` holds how many slots after `slot` each time is."""
        habit = self._habit()
        alike = (habit[slot, 0] == doing).nonzero()[0]
        alike = alike if len(alike) else np.arange(_WEEKS)
        weeks, slots = np.divmod(slot + np.frombuffer(later, np.int64), _WEEK)
        parts = habit[slots, weeks % _WEEKS].take(alike, axis=1)
        home, asleep = np.array([parts != _AWAY, parts == _ASLEEP]).sum(axis=2) / len(alike)
        return eesim.States(home=home, awake=1 - asleep / np.maximum(home, 1e-9))

    def _changes_around(self, first_week: int, last_week: int) -> np.ndarray:
        days = np.arange(7 * first_week - _MARGIN_DAYS, 7 * (last_week + 1) + _MARGIN_DAYS)
        return self._changes(days, np.concatenate([self._luck(day) for day in days.tolist()]))

    def _imagine(self) -> np.ndarray:
        """The part of the day by (slot, weeks later, week), in many weeks, none of them real."""
        changes = self._changes(np.arange(7 * _WEEKS), self._imagined_luck)
        ends = np.ceil(changes * _SLOTS_PER_H).clip(0, _WEEKS * _WEEK).astype(np.int64)
        slots = np.diff(ends, prepend=0, append=_WEEKS * _WEEK)
        parts = _PARTS[np.arange(len(slots)) % 4].repeat(slots)
        twice_round = np.tile(parts.reshape(_WEEKS, _WEEK).T, 2)
        return np.lib.stride_tricks.sliding_window_view(twice_round, _WEEKS, axis=1)

    def _changes(self, days: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """When each part of these days ends. Days and hours count from `_A_MONDAY`."""
        kind = days % 7
        changes = (
            24 * days[:, None] + self._usual_h[kind] + self._spread_h[kind, None] * luck[:, :4]
        )
        stays = luck[:, 4] >= self._out_chance[kind]
        changes[stays, 1:3] = changes[stays, :1]
        return np.asarray(np.maximum.accumulate(changes.ravel()))


_draw_days = shared_draw(_Days)


def _part(changes: np.ndarray, hours: np.ndarray | float) -> np.ndarray:
    return np.asarray(_PARTS[changes.searchsorted(hours, "right") % 4])


def _draw_luck(rng: np.random.Generator, days: int) -> np.ndarray:
    """For each day, four normal scores for its times, and a uniform for going out."""
    return np.column_stack([rng.standard_normal((days, 4)).clip(-3, 3), rng.random(days)])
