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
_ROUNDING_S = 30.0
"""After this, such a version that is one click of the dial away is taken for that click."""
_AFTER_A_TURN_S = 600.0
"""A command can overtake a person's turn for this long. Later, its value is their own choice."""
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
    preset: str = ""
    seen: Setting = field(default_factory=dict)
    """The last report of each side, in any mode."""
    own: Setting = field(default_factory=dict)
    """What a person last set."""
    first: Setting = field(default_factory=dict)
    """What the household had before eesim came."""
    placed: Setting = field(default_factory=dict)
    """What eesim's commands have come to, unless a person has turned the dial since."""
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
            self.memory = Memory(shown.unit, shown.mode, shown.preset)
        memory = self.memory
        self._allow_for_a_clock_gone_back(now)
        switched = (shown.mode, shown.preset) != (memory.mode, memory.preset)
        memory.mode = shown.mode
        memory.preset = shown.preset
        if shown.is_left_alone:
            return None
        before = dict(memory.seen)
        memory.seen |= shown.setting
        carried = self._carried_over(shown) if switched else []
        for side, value in shown.setting.items():
            memory.first.setdefault(side, value)
            memory.own.setdefault(side, value)
        theirs = []
        for side, value in shown.setting.items():
            if before.get(side, value) == value or side in carried:
                continue
            if not by_a_person and self._is_echo(shown, side, now):
                memory.placed[side] = value
            else:
                theirs.append(side)
        memory.placed = {side: v for side, v in memory.placed.items() if v != memory.own[side]}
        landed = {each.at for each in memory.sent if each.has_shown}
        for each in memory.sent:  # a side that a command left as it was shows along with the other
            each.has_shown |= each.at in landed and shown.setting.get(each.side) == each.value
        # Only now, since the first report after a long stop may be the echo of the last command.
        memory.sent = [each for each in memory.sent if now - each.at < _ECHO_S]
        if not theirs and not switched:
            return None
        memory.own |= {side: shown.setting[side] for side in theirs}
        memory.sent = [each for each in memory.sent if not each.has_shown]
        self._hold(shown, now)
        if switched:
            memory.held |= {side: self._within_limits(shown, side) for side in carried}
            return None
        memory.placed = {side: v for side, v in memory.placed.items() if side not in theirs}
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
        awaited = self.is_awaiting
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
        shows_already = setting.items() <= memory.seen.items()
        memory.sent += [Sent(side, value, now, shows_already) for side, value in setting.items()]
        memory.target = setting
        memory.changed_at = now
        if self.is_holding(now):
            memory.held = setting

    def doubt_last_command(self) -> None:
        """So that it may be sent again at once, as after a refusal."""
        self.memory.target = {}

    @property
    def is_awaiting(self) -> bool:
        """A command has not shown yet."""
        return not all(each.has_shown for each in self.memory.sent)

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

    def _allow_for_a_clock_gone_back(self, now: float) -> None:
        memory = self.memory
        memory.hold_until = min(memory.hold_until, now + 3600 * self._limits.hold_h)
        if self._changed_at > now:
            memory.changed_at = now
        for each in memory.sent:
            each.at = min(each.at, now)

    def _carried_over(self, shown: Thermostat) -> list[str]:
        """The sides on which a new mode or preset has brought up a value that eesim had set.

        Many thermostats keep one setpoint for heating and cooling alike.
        """
        memory = self.memory
        sides = []
        for side, value in shown.setting.items():
            sources = [other for other, placed in memory.placed.items() if placed == value]
            if sources:
                sides.append(side)
                memory.placed[side] = value
                memory.own.setdefault(side, memory.own[sources[0]])
                memory.first.setdefault(side, memory.first[sources[0]])
        return sides

    def _within_limits(self, shown: Thermostat, side: str) -> float:
        """The value that it shows, unless eesim could not have set that on this side."""
        low, high = shown.span(side, self._limits, shown.step)
        value = shown.setting[side]
        return value if low <= value / shown.step <= high else self._safe_to_leave(shown, side)

    def _safe_to_leave(self, shown: Thermostat, side: str) -> float:
        """A dial that was turned right up for a while is not put back there."""
        low, high = (each * shown.step for each in shown.span(side, self._limits, shown.step))
        first = self.memory.first[side]
        return round(min(max(self.memory.own[side], min(low, first)), max(high, first)), 2)

    def _is_echo(self, shown: Thermostat, side: str, now: float) -> bool:
        memory = self.memory
        value = shown.setting[side]
        late_s = _AFTER_A_TURN_S if self.is_holding(now) else math.inf
        recent = [
            each
            for each in memory.sent
            if each.side == side and now - each.at < (_SECOND_ECHO_S if each.has_shown else late_s)
        ]
        for each in recent:
            sent_c, shown_c = (shown.celsius({side: one})[side] for one in (each.value, value))
            is_same = abs(shown_c - sent_c) < _SAME_K
            if is_same and (not each.has_shown or each is recent[-1]):
                each.has_shown = True
                return True
            is_soon = not each.has_shown or now - each.at < _ROUNDING_S
            if not is_same and is_soon and _is_rounded_to_a_degree(sent_c, shown_c):
                memory.whole_degrees = shown.unit != "°F"
                if each.has_shown:  # or else it was one click of the dial, which must not be undone
                    self._hold(shown, now)
                each.has_shown = True
                return True
        return False


def _is_rounded_to_a_degree(sent_c: float, shown_c: float) -> bool:
    whole_c = round(shown_c)
    return abs(shown_c - whole_c) < _SAME_K and abs(sent_c - whole_c) <= 0.5
