"""An agent that is driven by real readings and real people's answers."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import cloudpickle

from eesim.agent.agent import Agent, Question
from eesim.calls import Runs
from eesim.concepts.component import components
from eesim.concepts.plugin_checks import label
from eesim.concepts.setpoints import Action
from eesim.errors import InputError, suggest
from eesim.simulation.options import AgentOptions, RunOptions
from eesim.simulation.setup import set_up


def set_up_alone(run_options: RunOptions, options: AgentOptions) -> Agent:
    """An agent with no simulation round it."""
    for _, part in components([run_options.world, options], ""):
        if type(part).privileged:
            raise InputError(f"The {label(part)} needs the truth, which only a simulation has.")
    info = run_options.describe_world()
    if info.setpoints != "never":  # a real thermostat takes nothing else
        info = replace(info, setpoints="only")
    return set_up(run_options, options, info, 0, [])[0]


class LiveAgent:
    """An agent with no simulator. `eesim.open_agent` makes one.

    It can be pickled between any two calls, and its pickle holds the code of its plugin files.
    A pickle is for carrying on with the same version of eesim.
    """

    def __init__(self, runs: Runs) -> None:
        run_options, options = runs.parts(0)
        self._runs = runs
        self._agent = set_up_alone(run_options, options)
        self._expires_after_h = {}
        for name in self._agent.world.occupants:
            minutes = run_options.occupants.get(name, run_options.user).delay.expires_after_minutes
            self._expires_after_h[name] = math.inf if minutes is None else minutes / 60
        self._questions: dict[int, Question] = {}
        self._acted: tuple[Action, float] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """The agent's classes can be found only once `_runs` has loaded the plugins."""
        return vars(self) | {"_agent": cloudpickle.dumps(self._agent)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _agent=cloudpickle.loads(state["_agent"]))

    def observe(self, **readings: Any) -> None:
        """Take in the present. Questions that are too old to wait for stop being open.

        Args:
            readings: In the house, `time`, `indoor_c` and `outdoor_c`; `home` and `awake` if it
                has a schedule; and `price_per_kwh` if that is not the scenario's price. If its
                building has them, perhaps `humidity_pct` and `radiant_c`. In a shared room, `home`
                and `awake` are lists of names.
        """
        agent = self._agent
        observation = agent.model.read(readings, self._acted)
        agent.observe(observation)
        for query_id in agent.queries.pending_since(observation.time_h):
            after_h = self._expires_after_h[self._questions[query_id].occupant]
            if agent.queries[query_id].asked_h <= observation.time_h - after_h:
                agent.expire(query_id)
        agent.metrics.clear()

    def ask(self) -> Question | None:
        """A question to put to its `occupant` now, or None. Do not wait for the answer.

        In a shared room, call it until it gives None.
        """
        question = self._agent.ask()
        if question is not None:
            self._questions[question.id] = question
        return question

    def tell(self, question_id: int, reply: str | float) -> None:
        """Learn an answer, however late. It counts as given at the last observation's time.

        Args:
            question_id: The question's `id`.
            reply: One of its `replies`; or a number, if it has none.
        """
        question = self._questions.get(question_id)
        if question is None:
            raise InputError(f"No question with the id {question_id!r} is waiting for an answer.")
        self._agent.tell(question_id, _value_of(reply, question))
        del self._questions[question_id]

    def act(self) -> Action:
        """The `Setpoints` for now. They are taken to hold for a step, or until the next call."""
        action = self._agent.carried_out(self._agent.act())
        self._acted = action, self._agent.observation.time_h
        return action


def _value_of(reply: object, question: Question) -> float:
    if question.replies:
        if reply not in question.replies:
            hint = suggest(str(reply), question.replies)
            raise InputError(f"{reply!r} is no reply to this question. {hint}")
        return float(question.replies.index(reply))
    if isinstance(reply, bool) or not isinstance(reply, Real) or not math.isfinite(reply):
        raise InputError(f"This question is answered with a number, not {reply!r}.")
    return float(reply)
