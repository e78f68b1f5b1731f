"""What may be sent to a thermostat, and whose doing each change of its setting was.

It does no input or output. Times are in seconds since 1970.
"""

import math
from dataclasses import dataclass, field

import eesim
from eesim_plugins.house.home.settings import Limits
from eesim_plugins.house.home.thermostat import COOL, HEAT, Setting, Thermostat

_ECHO_S = 7200.0
"""A command that has not shown by then is taken as lost."""
_SECOND_ECHO_S = 900.0
"""Home Assistant may show a command at once, and the device's own version of it later."""
_SAME_K = 0.26
"""A trip through the other unit moves a setpoint by less than this."""


@dataclass
class Sent:
    """One setpoint of a command."""

    side: str
    value: float
    at: float
    has_shown: bool = False


@dataclass
class Memory:
    """All that a guard must know after a restart."""

    unit: str = ""
    mode: str = ""
    seen: Setting = field(default_factory=dict)
    """The last report of each side, in any mode."""
    own: Setting = field(default_factory=dict)
    """What a person last set."""
    first: Setting = field(default_factory=dict)
    """What the household had before eesim came."""
    sent: list[Sent] = field(default_factory=list)
    target: Setting = field(default_factory=dict)
    """Of the last command, unless a person has changed the setting since."""
    changed_at: float | None = None
    held: Setting = field(default_factory=dict)
    hold_until: float = 0.0
    whole_degrees: bool = False


@dataclass(frozen=True)
class Turn:
    """A person's change of the setpoints, in Celsius."""

    before_c: Setting
    after_c: Setting


class Guard:
    def __init__(self, limits: Limits, memory: Memory) -> None:
        self._limits = limits
        self.memory = memory

    def is_holding(self, now: float) -> bool:
        return now < self.memory.hold_until

    def notice(self, shown: Thermostat, now: float, by_a_person: bool = False) -> Turn | None:
        """Take in a report. `by_a_person` says that another user is known to have caused it."""
        if self.memory.unit != shown.unit:
            self.memory = Memory(shown.unit, shown.mode, changed_at=self.memory.changed_at)
        memory = self.memory
        before = dict(memory.seen)
        memory.seen |= shown.setting
        for side, value in shown.setting.items():
            memory.first.setdefault(side, value)
            memory.own.setdefault(side, value)
        changed = [
            side for side, value in shown.setting.items() if before.get(side, value) != value
        ]
        theirs = [side for side in changed if by_a_person or not self._is_echo(shown, side, now)]
        # Only now, since the first report after a long stop may be the echo of the last command.
        memory.sent = [each for each in memory.sent if now - each.at < _ECHO_S]
        switched = shown.mode != memory.mode
        memory.mode = shown.mode
        if theirs or switched:
            memory.own |= {side: shown.setting[side] for side in theirs}
            self._hold(shown, now)
        if not theirs or switched:
            return None
        was, is_now = ({side: each[side] for side in theirs} for each in (before, shown.setting))
        return Turn(shown.celsius(was), shown.celsius(is_now))

    def command(self, shown: Thermostat, wanted: eesim.Setpoints, now: float) -> Setting | None:
        """What to send for the agent's wish, if anything."""
        if shown.is_left_alone or not shown.setting:
            return None
        if self.is_holding(now):
            return self.keep_held(shown, now)
        target = self.nearest(shown, wanted)
        has_shown = all(each.has_shown for each in self.memory.sent if each.at == self._changed_at)
        if target == shown.setting or (target == self.memory.target and has_shown):
            return None
        return target if self._has_rested(now) else None

    def keep_held(self, shown: Thermostat, now: float) -> Setting | None:
        """What to send if a late command of ours has undone a person's turn."""
        if shown.is_left_alone:
            return None
        held = {side: self.memory.held.get(side, value) for side, value in shown.setting.items()}
        return self._unless_just_sent(shown, held, now)

    def hand_back(self, shown: Thermostat, now: float) -> Setting | None:
        """What to send, if anything, to put the household's own setting back."""
        if shown.is_left_alone or not shown.setting:
            return None
        memory = self.memory
        awaited = not all(each.has_shown for each in memory.sent)
        if not awaited and all(memory.own[side] == v for side, v in shown.setting.items()):
            return None
        target = {}
        for side in shown.setting:
            is_held = self.is_holding(now) and memory.held.get(side) == memory.own[side]
            target[side] = memory.own[side] if is_held else self._safe_to_leave(shown, side)
        if target.get(HEAT, -math.inf) >= target.get(COOL, math.inf):
            return None
        if awaited and target != memory.target:  # a command may still be on its way
            return target
        return self._unless_just_sent(shown, target, now)

    def nearest(self, shown: Thermostat, wanted: eesim.Setpoints) -> Setting | None:
        step = max(shown.step, 1.0) if self.memory.whole_degrees else shown.step
        return shown.nearest(wanted, self._limits, step)

    def sending(self, setting: Setting, now: float) -> None:
        """Call this, and keep the memory, before the command goes out."""
        memory = self.memory
        memory.sent += [Sent(s, v, now, memory.seen.get(s) == v) for s, v in setting.items()]
        memory.target = setting
        memory.changed_at = now
        if self.is_holding(now):
            memory.held = setting

    @property
    def _changed_at(self) -> float:
        return -math.inf if self.memory.changed_at is None else self.memory.changed_at

    def _has_rested(self, now: float) -> bool:
        return now - self._changed_at >= 60 * self._limits.minutes_between_changes

    def _unless_just_sent(self, shown: Thermostat, target: Setting, now: float) -> Setting | None:
        """Giving the setting back to a person does not wait, but nor is it repeated at once."""
        if target == shown.setting or (target == self.memory.target and not self._has_rested(now)):
            return None
        return target

    def _hold(self, shown: Thermostat, now: float) -> None:
        self.memory.held = dict(shown.setting)
        self.memory.target = {}
        self.memory.hold_until = now + 3600 * self._limits.hold_h

    def _safe_to_leave(self, shown: Thermostat, side: str) -> float:
        """A dial that was turned right up for a while is not put back there."""
        low, high = (each * shown.step for each in shown.span(side, self._limits, shown.step))
        first = self.memory.first[side]
        return round(min(max(self.memory.own[side], min(low, first)), max(high, first)), 2)

    def _is_echo(self, shown: Thermostat, side: str, now: float) -> bool:
        memory = self.memory
        value = shown.setting[side]
        recent = [
            each
            for each in memory.sent
            if each.side == side and (not each.has_shown or now - each.at < _SECOND_ECHO_S)
        ]
        for each in recent:
            sent_c, shown_c = (shown.celsius({side: one})[side] for one in (each.value, value))
            is_same = abs(shown_c - sent_c) < _SAME_K
            if is_same and (not each.has_shown or each is recent[-1]):
                each.has_shown = True
                return True
            if not is_same and _is_rounded_to_a_degree(sent_c, shown_c):
                memory.whole_degrees = shown.unit != "°F"
                if each.has_shown:  # or else it was one click of the dial, which must not be undone
                    self._hold(shown, now)
                each.has_shown = True
                return True
        return False


def _is_rounded_to_a_degree(sent_c: float, shown_c: float) -> bool:
    whole_c = round(shown_c)
    return abs(shown_c - whole_c) < _SAME_K and abs(sent_c - whole_c) <= 0.5
