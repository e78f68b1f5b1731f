"""Questions as notifications with buttons, within the quiet hours and the daily cap."""

import re
import secrets
from typing import Any

import eesim
from eesim_plugins.general.daytime import within
from eesim_plugins.house.home.link import Message
from eesim_plugins.house.home.sensors import Sensors
from eesim_plugins.house.home.settings import Home
from eesim_plugins.house.home.units import number

_DAY_S = 86_400
_TYPED = "TEXT"


class Phones:
    def __init__(self, home: Home, agent: eesim.LiveAgent, sensors: Sensors) -> None:
        self._home = home
        self._agent = agent
        self._sensors = sensors
        if agent.noted("prefix") is None:  # so that no other journal's buttons answer these
            agent.note("prefix", f"EESIM_{secrets.token_hex(4)}")
        self._prefix: str = agent.noted("prefix")

    def may_be_asked(self, now: float) -> list[str]:
        limits = self._home.limits
        hour = self._sensors.hour(now)
        if not self._home.ask or within(hour, limits.quiet_hours):
            return []
        return [
            name
            for name, person in self._home.occupants.items()
            if person.phone and self._sensors.is_home(person)
            if not within(hour, person.asleep_hours)
            if len(self._asked_at(name, now)) < limits.questions_per_day
        ]

    def notification(self, question: eesim.Question, now: float) -> tuple[str, Message]:
        """The service, and its data. The question now counts towards the cap."""
        name = question.occupant
        self._agent.note("asked_at", [*self._asked_at(name, now), now], name)
        start = f"{self._prefix}_{question.id}"
        actions = [
            {"action": f"{start}_{place}", "title": reply[:1].upper() + reply[1:]}
            for place, reply in enumerate(question.replies)
        ]
        typed = [{"action": f"{start}_{_TYPED}", "title": "Answer", "behavior": "textInput"}]
        data = {"tag": start, "actions": actions or typed}
        phone = str(self._home.occupants[name].phone).removeprefix("notify.")
        return f"notify.{phone}", {"title": "Thermostat", "message": question.wording, "data": data}

    def answer_in(self, event: Message) -> tuple[eesim.Question, Any] | None:
        """None for another's button, or for a second answer."""
        pattern = rf"{self._prefix}_([0-9]{{1,9}})_([0-9]{{1,3}}|{_TYPED})"
        match = re.fullmatch(pattern, str(event.get("action")))
        if match is None:
            return None
        question = next((q for q in self._agent.open_questions if q.id == int(match[1])), None)
        if question is None:
            return None
        if match[2] == _TYPED:
            text = str(event.get("reply_text"))
            return question, text if number(text) is None else number(text)
        chosen = question.replies[int(match[2]) :]
        return (question, chosen[0]) if chosen else None

    def _asked_at(self, name: str, now: float) -> list[float]:
        """In the last 24 hours, so that a change of the clocks brings no more."""
        return [
            each for each in self._agent.noted("asked_at", name) or () if abs(now - each) < _DAY_S
        ]
