"""An agent in a home: what it does at each reading, and at each thing that a person does."""

import copy
import logging
import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

import eesim
from eesim_plugins.house.home.guard import Guard, Memory, Turn
from eesim_plugins.house.home.link import Link, Message, RefusalError
from eesim_plugins.house.home.phones import Phones
from eesim_plugins.house.home.sensors import Sensors
from eesim_plugins.house.home.settings import Home
from eesim_plugins.house.home.thermostat import HEAT, Setting, Thermostat
from eesim_plugins.house.home.timetable import Change, Timetable

EVENTS = ("state_changed", "mobile_app_notification_action", "eesim_vote")

_PAUSE_S = 3600.0
"""After a plugin has failed."""
_FORECAST_S = 3600.0
_SETTLING_S = 20.0
"""A dial reports each click. A turn is learned from once it has been still for this long."""
_HELD_BY_K = 1.5
"""A setpoint this near the room's temperature may be what keeps it there."""
_MOST_WANTED_K = 3.0
"""People turn a dial far past what they want, to get there sooner."""

log = logging.getLogger("eesim.live")


class Pilot:
    def __init__(
        self,
        home: Home,
        agent: eesim.LiveAgent,
        link: Link,
        sensors: Sensors,
        user_id: str,
        clock: Callable[[], float],
    ) -> None:
        """`user_id` is that of the token, and `clock` gives seconds since 1970."""
        self._home = home
        self._agent = agent
        self._link = link
        self._sensors = sensors
        self._user_id = user_id
        self._clock = clock
        self._phones = Phones(home, agent, sensors)
        memory = TypeAdapter(Memory).validate_python(agent.noted("guard") or {})
        self._guard = Guard(home.limits, memory)
        self._kept = copy.deepcopy(memory)
        self._timetable = Timetable(agent)
        self._fresh_at = -math.inf
        self._forecast_at = -math.inf
        self._forecast: list[tuple[str, float]] | None = None
        self._paused_until = -math.inf
        self._turn: tuple[Turn, float] | None = None
        self._problem = ""
        self._proposed: Setting | None = None
        self._said: dict[str, str] = {}
        self._readings: dict[str, Any] | None = None

    def catch_up(self, states: list[Message]) -> None:
        """After connecting. A change that was made meanwhile holds, but its time is not known."""
        found = {each["entity_id"]: each for each in states}
        self._sensors.states = {entity: found.get(entity) for entity in self._sensors.entities}
        self._notice(by_a_person=False)

    def use_unit(self, unit: str) -> None:
        self._sensors.unit = unit

    def handle(self, event: Message) -> None:
        data = event.get("data", {})
        if event.get("event_type") == "eesim_vote":
            self._hear(data.get("occupant"), None, str(data.get("vote")))
        elif event.get("event_type") == "mobile_app_notification_action":
            if answer := self._phones.answer_in(data):
                self._hear(answer[0].occupant, *answer)
        elif data.get("entity_id") in self._sensors.entities:
            self._state_changed(data["entity_id"], data.get("new_state"))

    def between_ticks(self) -> None:
        if self._turn is not None and self._clock() - self._turn[1] >= _SETTLING_S:
            turn, at = self._turn
            self._turn = None
            change = Change(turn.after_c, self._sensors.hour(at), at)
            if self._timetable.has(change):
                log.info("That is taken for the thermostat's own schedule, and teaches nothing.")
            else:
                self._timetable.add(change)
                self._learn_from(turn)

    def tick(self) -> None:
        self._paused_until = min(self._paused_until, self._clock() + _PAUSE_S)
        self._take_events()
        self.between_ticks()
        self._fetch_forecast()
        wanted = None
        if self._observe() and self._clock() >= self._paused_until:
            self._ask()
            wanted = self._safely(self._agent.act)
        self._take_events()  # someone may have turned the dial meanwhile
        shown = self._sensors.thermostat
        self._proposed = None
        if self._is_stale() or self._clock() < self._paused_until:
            self.hand_back()
        elif shown is not None and isinstance(wanted, eesim.Setpoints):
            self._proposed = self._guard.nearest(shown, wanted)
            if self._home.control:
                self._send(shown, self._guard.command(shown, wanted, self._clock()))
            elif self._proposed:
                self._say("wish", f"It would {shown.in_words(self._proposed)}.")
        self.publish(self._status())

    def hand_back(self, is_last_chance: bool = False) -> None:
        shown = self._sensors.thermostat
        if self._home.control and shown is not None:
            if is_last_chance:
                self._guard.doubt_last_command()
            setting = self._guard.hand_back(shown, self._clock())
            self._send(shown, setting, is_handing_back=True)

    @property
    def awaits_its_command(self) -> bool:
        memory = self._guard.memory
        return self._home.control and not memory.target.items() <= memory.seen.items()

    def left_at(self) -> str | None:
        """What the thermostat last showed, in words, if that is not the household's own setting."""
        memory = self._guard.memory
        ours = {side: value for side, value in memory.seen.items() if memory.own[side] != value}
        return ", ".join(f"{side} to {v:g} {memory.unit}" for side, v in ours.items()) or None

    def publish(self, status: str) -> None:
        proposed = self._proposed or {}
        attributes = {
            "friendly_name": "eesim",
            "eesim_version": eesim.__version__,
            "proposed_heat": proposed.get("heat"),
            "proposed_cool": proposed.get("cool"),
            "unit": self._guard.memory.unit,
            "problem": self._problem if status in ("stale", "failed") else None,
        }
        try:
            self._link.publish(self._home.sensor, status, attributes)
        except RefusalError as refusal:
            self._say("sensor", f"{self._home.sensor} cannot be published: {refusal}.")

    def _take_events(self) -> None:
        while event := self._link.next_event(0):
            self.handle(event)

    def _status(self) -> str:
        shown = self._sensors.thermostat
        now = self._clock()
        cases = {
            "failed": now < self._paused_until,
            "stale": self._is_stale(),
            "watching": not self._home.control,
            "standing_by": shown is None or shown.is_left_alone or not shown.setting,
            "holding": self._guard.is_holding(now),
            "controlling": True,
        }
        status = next(name for name, holds in cases.items() if holds)
        problem = f": {self._problem}" if status in ("failed", "stale") else ""
        self._say("status", f"The state is {status.replace('_', ' ')}{problem}.")
        return status

    def _is_stale(self) -> bool:
        """Also if the clock has gone back, since the agent then takes no readings."""
        return not 0 <= self._clock() - self._fresh_at <= 60 * self._home.limits.stale_minutes

    def _state_changed(self, entity: str, state: Message | None) -> None:
        before = self._sensors.thermostat
        people = self._sensors.at_home()
        self._sensors.states[entity] = state
        shown = self._sensors.thermostat
        if entity == self._home.entities.climate and shown is not None:
            # A context names us even for a turn of the wall dial, so only another's name is proof.
            context = (state or {}).get("context") or {}
            turn = self._notice(context.get("user_id") not in (None, self._user_id))
            by_a_rule = context.get("parent_id") is not None and context.get("user_id") is None
            if turn and before is not None and not by_a_rule and not shown.is_left_alone:
                earlier = self._turn[0].before_c if self._turn else {}
                self._turn = Turn(turn.before_c | earlier, turn.after_c), self._clock()
            if self._home.control and self._guard.is_holding(self._clock()):
                self._send(shown, self._guard.keep_held(shown, self._clock()))
        runs_as_before = (before and before.hvac_action) == (shown and shown.hvac_action)
        if not runs_as_before or people != self._sensors.at_home():
            self._observe()

    def _notice(self, by_a_person: bool) -> Turn | None:
        shown = self._sensors.thermostat
        if shown is None:
            return None
        turn = self._guard.notice(shown, self._clock(), by_a_person)
        self._keep_memory()
        if turn:
            log.info("Someone has set the thermostat to %s.", shown.in_words(shown.setting))
        return turn

    def _learn_from(self, turn: Turn) -> None:
        there = self._sensors.at_home()
        if not (self._home.learn_from_dial and there and self._observe() and self._readings):
            return
        indoor_c = self._readings["indoor_c"]
        for side, after_c in turn.after_c.items():
            if _is_a_complaint(side, turn.before_c[side], after_c, indoor_c):
                wanted_c = min(max(after_c, indoor_c - _MOST_WANTED_K), indoor_c + _MOST_WANTED_K)
                occupant = there[0] if len(there) == 1 else None
                self._safely(self._agent.override, occupant, indoor_c=wanted_c)
                return

    def _hear(self, name: Any, question: eesim.Question | None, reply: Any) -> None:
        """An answer or a vote counts only if it can be about the room as it is now."""
        people = self._home.occupants
        name = next(iter(people)) if name is None and len(people) == 1 else name
        if not isinstance(name, str) or name not in people:
            log.warning("A vote names no occupant. %s", eesim.suggest(str(name), people))
            return
        if isinstance(reply, str) and question is not None and not question.replies:
            self._agent.note("unused_answer", {"question": question.id, "reply": reply[:100]}, name)
            log.warning("The answer to question %d is no number, such as -0.5.", question.id)
        elif name not in self._sensors.at_home() or not self._observe():
            unused = {"question": question and question.id, "reply": str(reply)[:100]}
            self._agent.note("unused_answer", unused, name)
            log.info("An answer is not learned from: they are away, or there is no reading.")
        elif question is not None:
            self._safely(self._agent.tell, question.id, reply)
            log.info("Question %d has been answered.", question.id)
        else:
            self._safely(self._agent.vote, reply.strip().lower(), name)

    def _observe(self) -> bool:
        now = self._clock()
        readings = self._sensors.readings(now)
        if isinstance(readings, str):
            self._problem = readings
            return False
        if self._guard.is_holding(now):
            readings["overridden"] = True
        if readings == self._readings:
            return True
        forecast = {} if self._forecast is None else {"forecast": self._forecast}
        self._forecast = None
        taken = self._safely(self._agent.observe, **readings, **forecast)
        if taken is False:
            self._problem = "the clock is behind the journal's last reading"
        if taken:
            self._readings = readings
            self._fresh_at = now
        return bool(taken)

    def _fetch_forecast(self) -> None:
        entity = self._home.entities.forecast
        if entity is None or abs(self._clock() - self._forecast_at) < _FORECAST_S:
            return
        self._forecast_at = self._clock()
        data = {"entity_id": entity, "type": "hourly"}
        try:
            result = self._link.call("weather.get_forecasts", data, return_response=True)
        except RefusalError as refusal:
            self._say("forecast", f"{entity} gives no hourly forecast: {refusal}")
            return
        self._forecast = self._sensors.forecast(result["response"])

    def _ask(self) -> None:
        while among := self._phones.may_be_asked(self._clock()):
            question = self._safely(self._agent.ask, among)
            if question is None:
                return
            try:
                self._link.call(*self._phones.notification(question, self._clock()))
                log.info("Question %d has been sent.", question.id)
            except RefusalError as refusal:
                log.warning("Question %d could not be sent: %s", question.id, refusal)

    def _send(
        self, shown: Thermostat, setting: Setting | None, is_handing_back: bool = False
    ) -> None:
        if setting is None:
            return
        self._guard.sending(setting, self._clock())
        try:
            self._keep_memory()
        except eesim.JournalError:
            if not is_handing_back:  # a full disk must not stop that
                raise
        data = {"entity_id": self._home.entities.climate, **shown.service_data(setting)}
        try:
            self._link.call("climate.set_temperature", data)
        except RefusalError as refusal:
            self._guard.doubt_last_command()
            log.warning("The thermostat refused to %s: %s", shown.in_words(setting), refusal)
            return
        whose = "the household's own setting: " if is_handing_back else ""
        log.info("It has sent %s%s.", whose, shown.in_words(setting))

    def _keep_memory(self) -> None:
        if self._guard.memory != self._kept:
            self._agent.note("guard", asdict(self._guard.memory))
            self._kept = copy.deepcopy(self._guard.memory)

    def _safely(self, call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """None if it fails. Bad input is passed over, and any other fault pauses the agent."""
        try:
            return call(*arguments, **keywords)
        except eesim.JournalError:
            raise
        except eesim.InputError as error:
            if call not in (self._agent.ask, self._agent.act):
                self._problem = str(error).rstrip(".")
                self._say("input", f"This is passed over: {error}")
                return None
            self._fail(error)
        except (Exception, SystemExit) as error:
            self._fail(error)
        return None

    def _fail(self, error: BaseException) -> None:
        log.error("The agent has failed, and rests for an hour.", exc_info=error)
        self._problem = f"the agent raised {type(error).__name__}"
        self._paused_until = self._clock() + _PAUSE_S

    def _say(self, topic: str, words: str) -> None:
        """Unless it is what was last said on that topic."""
        if self._said.get(topic) != words:
            self._said[topic] = words
            log.info(words)


def _is_a_complaint(side: str, before_c: float, after_c: float, indoor_c: float) -> bool:
    """Whether a turn says that the room is wrong: it leads away from it, and has any effect."""
    if (after_c - before_c) * (after_c - indoor_c) <= 0:
        return False
    sign = 1 if side == HEAT else -1
    return sign * (after_c - indoor_c) > 0 or sign * (before_c - indoor_c) > -_HELD_BY_K
