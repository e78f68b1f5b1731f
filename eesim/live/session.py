"""An agent in real use: what each call does to it, and the record that the call leaves."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from eesim.agent.agent import Question, no_such_occupant
from eesim.calls import Runs
from eesim.concepts.queries import Answer, Query
from eesim.concepts.setpoints import Action
from eesim.errors import InputError, suggest
from eesim.journal import JournalRecord
from eesim.live import records
from eesim.live.setup import set_up_alone

_LARGEST_ANSWER = 1_000_000
NO_END_H = 87_600.0
"""An agent that outlasts its hours expects to serve for this much longer."""


class Session:
    """A record is made before anything is learned from it, so a belief's fault cannot lose it."""

    def __init__(self, runs: Runs, hours: float | None) -> None:
        run_options, options = runs.parts(0)
        self.agent = set_up_alone(run_options, options)
        if hours is not None:
            self.agent.serve_until(hours)
        self._expires_after_h = {}
        for name in self.agent.world.occupants:
            minutes = run_options.occupants.get(name, run_options.user).delay.expires_after_minutes
            self._expires_after_h[name] = math.inf if minutes is None else minutes / 60
        self.unanswered: dict[int, Question] = {}
        self.notes: dict[tuple[str, str | None], Any] = {}
        self.last_id = 0
        self._own_ids: dict[int, int] = {}
        """The agent counts from 1, and so its ids are others once a person has been erased."""
        self._asked_of: dict[int, str] = {}
        self._last_readings: dict[str, Any] | None = None
        self._acted: tuple[Action, float] | None = None
        self._records: list[tuple[str, dict[str, Any]]] = []

    def take_records(self) -> list[JournalRecord]:
        """Those made since the last call. What has been logged goes with the last of them."""
        made = self._records
        self._records = []
        if made and self.agent.metrics:
            made[-1][1]["metrics"] = dict(self.agent.metrics)
        self.agent.metrics.clear()
        return [JournalRecord(*each) for each in made]

    def observe(self, readings: dict[str, Any]) -> bool:
        if readings == self._last_readings:
            return False
        agent = self.agent
        observation = agent.model.read(readings, self._acted)
        if observation is None:
            self._records.append(("late", {"readings": readings}))
            return False
        self._last_readings = readings
        columns = agent.model.columns_of(observation)
        given = {"readings": readings, "step": observation.step, "columns": columns}
        self._records.append(("observed", {"time_h": observation.time_h, **given}))
        if observation.time_h >= agent.world.timing.hours:
            agent.serve_until(observation.time_h + NO_END_H)
        agent.observe(observation)
        for own_id in agent.queries.pending_since(observation.time_h):
            after_h = self._expires_after_h[self._asked_of[own_id]]
            if agent.queries[own_id].asked_h <= observation.time_h - after_h:
                agent.expire(own_id)
        return True

    def ask(self, among: Collection[str] | None) -> Question | None:
        if isinstance(among, str):
            raise InputError(f"among must be a list, such as {[among]}.")
        for name in among or ():
            self._whom(name)
        allowed = {} if among is None else {"among": sorted(among)}
        proposal = self.agent.choose(among)
        if proposal is None:
            self._record("consulted", allowed)
            return None
        occupant = self._whom(proposal.occupant)
        person = self.agent.serving(occupant)
        words = person.wording(proposal.query)
        data = allowed | {
            "id": self.last_id + 1,
            "occupant": occupant,
            "wording": words.question,
            "replies": list(words.replies),
            "query": records.from_query(proposal.query),
            "evoi": None if proposal.evoi is None else float(proposal.evoi),
            "cost": float(person.view.cost(proposal.query)),
        }
        self._record("asked", data)
        return self._put(data)

    def tell(self, question_id: int, reply: object) -> bool:
        question = self.unanswered.get(question_id)
        if question is None:
            if question_id not in range(1, self.last_id + 1):
                raise InputError(f"No question with the id {question_id!r} has been asked.")
            return False
        value = _value_of(reply, question.replies)
        query = self.agent.as_of_now(question.query, question.occupant)
        data = self._answer(question.occupant, query, value, question.replies)
        self._record("answered", data | {"id": question.id})
        self._close(question.id, value)
        return True

    def vote(self, reply: object, occupant: str | None) -> None:
        occupant = self._whom(occupant)
        person = self.agent.serving(occupant)
        query = person.view.about("vote", person.view.state)
        if query is None:
            raise InputError("The kind of query 'vote' must be about one state.")
        words = person.wording(query)
        data = self._answer(occupant, query, _value_of(reply, words.replies), words.replies)
        self._record("voted", data | {"wording": words.question})
        self._learn(data, requested=True)

    def override(self, wanted: Mapping[str, Any], occupant: str | None) -> None:
        """In a shared room, one by nobody in particular teaches nothing."""
        agent = self.agent
        if occupant is not None or not agent.world.shared_room:
            occupant = self._whom(occupant)
        state = (agent if occupant is None else agent.serving(occupant)).observation.state
        query = Query.comparison(agent.model.wanted(state, dict(wanted)), state)
        data = {"occupant": occupant, "query": records.from_query(query), "value": 1.0}
        self._record("overridden", data | {"wanted": dict(wanted)})
        if occupant is not None:
            self._learn(data, requested=False)

    def act(self) -> Action:
        action = self.agent.carried_out(self.agent.act())
        self._record("acted", records.from_action(action))
        self._acted = action, self.agent.observation.time_h
        return action

    def note(self, name: str, value: Any, occupant: str | None) -> None:
        if occupant is not None:
            self._whom(occupant)
        self._records.append(("noted", {"name": name, "value": value, "occupant": occupant}))
        self.notes[name, occupant] = value

    def repeat(self, record: JournalRecord, deciding: bool) -> None:
        """The record says what happened. `deciding` also puts the policy and the controller through
        their calls, which brings back whatever they remember.
        """
        data = record.data
        match record.type:
            case "opened":
                self.last_id = max(self.last_id, data["last_id"])
            case "observed" | "late":
                self.observe(self.agent.model.usable(data["readings"]))
            case "consulted" if deciding:
                self.agent.choose(data.get("among"))
            case "asked":
                self.last_id = max(self.last_id, data["id"])
                if deciding:
                    self.agent.choose(data.get("among"))
                self._put(data)
            case "answered" if data["id"] in self.unanswered:
                self._close(data["id"], data["value"])
            case "voted":
                self._learn(data, requested=True)
            case "overridden" if data["occupant"] is not None:
                self._learn(data, requested=False)
            case "acted":
                if deciding:
                    self.agent.act()
                self._acted = records.to_action(data), self.agent.observation.time_h
            case "noted":
                self.notes[data["name"], data["occupant"]] = data["value"]

    def _put(self, data: Mapping[str, Any]) -> Question:
        occupant = data["occupant"]
        query = records.to_query(data["query"], self.agent.observation.state)
        question = Question(data["id"], occupant, data["wording"], tuple(data["replies"]), query)
        own_id = self.agent.put(query, occupant=occupant)
        self.last_id = max(self.last_id, question.id)
        self.unanswered[question.id] = question
        self._own_ids[question.id] = own_id
        self._asked_of[own_id] = occupant
        return question

    def _close(self, question_id: int, value: float) -> None:
        del self.unanswered[question_id]
        own_id = self._own_ids.pop(question_id)
        del self._asked_of[own_id]
        self.agent.tell(own_id, value)

    def _answer(
        self, occupant: str, query: Query, value: float, replies: tuple[str, ...]
    ) -> dict[str, Any]:
        """With the chance that the belief gave each reply beforehand."""
        view = self.agent.serving(occupant).view
        chances = None
        if replies and view.belief is not None and view.belief.learns_categories:
            chances = view.answer_chances(query, np.random.default_rng(0)).tolist()
        return {
            "occupant": occupant,
            "query": records.from_query(query),
            "value": value,
            "reply": replies[int(value)] if replies else None,
            "chances": chances,
        }

    def _learn(self, data: Mapping[str, Any], requested: bool) -> None:
        seen = self.agent.observation
        query = records.to_query(data["query"], seen.state)
        answer = Answer(query, data["value"], seen.time_h, seen.time_h, (0.0,), requested)
        if requested:
            cuts = self.agent.serving(data["occupant"]).view.cuts(query.kind)
            answer = replace(answer, cuts=cuts)
        self.agent.learn(answer, data["occupant"])

    def _record(self, type_: str, data: Mapping[str, Any]) -> None:
        self._records.append((type_, {"time_h": self.agent.observation.time_h, **data}))

    def _whom(self, occupant: str | None) -> str:
        world = self.agent.world
        if occupant is None and len(world.occupants) == 1:
            return world.occupants[0]
        if occupant is None or occupant not in world.occupants:
            raise InputError(no_such_occupant(occupant, world))
        return occupant


def _value_of(reply: object, replies: tuple[str, ...]) -> float:
    if replies:
        if reply not in replies:
            hint = suggest(str(reply), replies)
            raise InputError(f"{reply!r} is no reply to this question. {hint}")
        return float(replies.index(reply))
    if isinstance(reply, bool) or not isinstance(reply, Real) or not math.isfinite(reply):
        raise InputError(f"This question is answered with a number, not {reply!r}.")
    if abs(float(reply)) > _LARGEST_ANSWER:
        raise InputError(f"An answer must be within {_LARGEST_ANSWER:,} of zero, not {reply!r}.")
    return float(reply)
