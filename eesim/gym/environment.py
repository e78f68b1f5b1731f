"""The environment: a run that is stepped by a learner's choices."""

from collections.abc import Mapping
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from eesim.calls import Call, PathLike, Plugins, ScenarioLike
from eesim.concepts.queries import Query
from eesim.errors import InputError
from eesim.gym.menu import Maker, Menu
from eesim.simulation.books import QueryRecord
from eesim.simulation.run import Run

Observation = dict[str, np.ndarray]

_HUGE = float(np.finfo(np.float32).max)
_UNPUBLISHED = (2**32, 2**62)
"""Replications that no study reaches, so that nobody trains on the people they are tested on."""
_LEARNER = "gym_learner"


class Env(gymnasium.Env[Any, Any]):
    """An episode is one run. Each choice is an action of the world's, or a query of the menu's.

    `choices` names them, the actions first. A query takes no time, and an action ends the step. A
    query that `action_mask` forbids is not asked, and the world's first action is taken instead.
    """

    _asked: int

    def __init__(
        self,
        scenario: ScenarioLike,
        queries: Mapping[str, Maker] | None = None,
        *,
        max_per_step: int = 1,
        reward: Literal["each_step", "at_end"] = "each_step",
        agent: str | None = None,
        variant: str | None = None,
        overrides: Mapping[str, Any] | None = None,
        plugins: Plugins = (),
        data: PathLike | None = None,
        render_mode: None = None,
    ) -> None:
        """`agent` names one of the scenario's, whose `assumes` and `query_budget` then hold."""
        if reward not in ("each_step", "at_end"):
            raise InputError(f'reward must be "each_step" or "at_end", not {reward!r}.')
        if render_mode is not None:
            raise InputError("It has no render modes.")
        if queries is not None and not isinstance(queries, Mapping):
            raise InputError('queries must be a dict, with a name for each: {"warmer?": ...}.')
        if agent is None:
            bare = {"preset": False, "controller": "idle"}
            agent, overrides = _LEARNER, {**(overrides or {}), f"agents.{_LEARNER}": bare}
        self._start = Call(scenario, overrides, plugins, data).runs(agent, variant)
        self._declared, self._max_per_step, self._at_end = queries, max_per_step, reward == "at_end"
        self._begin(0)
        self.choices = self._choices()
        self.action_space = spaces.Discrete(len(self.choices))
        self.observation_space = spaces.Dict(
            {
                name: spaces.MultiBinary(len(self.choices))
                if name == "action_mask"
                else spaces.Box(-_HUGE, _HUGE, value.shape, np.float64)
                for name, value in self._observe().items()
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A new person and world. `options={"replication": 3}` gives those of a study's runs."""
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"replication"}:
            raise InputError(f"The only option is 'replication', not {unknown.pop()!r}.")
        drawn = int(self.np_random.integers(*_UNPUBLISHED))
        self._begin(replication := (options or {}).get("replication", drawn))
        if self._choices() != self.choices:
            raise InputError("The actions or queries differ from one replication to another.")
        return self._observe(), {"replication": replication}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.run.done:
            raise RuntimeError("The episode is over. Call reset.")
        if not self.action_space.contains(action):
            raise ValueError(f"A choice is from 0 to {len(self.choices) - 1}, not {action!r}.")
        actions, choice = self.run.info.actions, int(action)
        item = choice - len(actions)
        if item >= 0 and (query := self._askable[item]) is not None:
            record = self.run.ask(query)
            self._open.append((item, record))
            self._asked, reward = self._asked + 1, -record.cost
        else:
            step = self.run.act(actions[choice if item < 0 else 0])
            self._asked, reward = 0, step.utility - step.action_cost - step.override_cost
        info = {"refused": item >= 0 and not self._asked}
        if self._at_end:
            reward = self.run.books.total_reward if self.run.done else 0.0
        return self._observe(), reward, self.run.done, False, info

    def action_masks(self) -> np.ndarray:
        """Which choices are allowed now."""
        return np.array(
            [True] * len(self.run.info.actions) + [q is not None for q in self._askable]
        )

    def _begin(self, replication: int) -> None:
        self.run: Run = self._start(replication)
        """The episode's run. Its `view` is what an agent may know. Its `books` are the truth."""
        self._menu = Menu(self.run, self._declared)
        self._open: list[tuple[int, QueryRecord]] = []
        self._asked = self._read = 0
        self._wanted = np.zeros(len(self.run.info.features))

    def _choices(self) -> list[str]:
        return [*self.run.info.actions, *(f"ask {name}" for name in self._menu.names)]

    def _observe(self) -> Observation:
        """After the last step there is no view, and the state stays as it was."""
        run, names = self.run, self.run.info.feature_names
        self._askable: list[Query | None] = [None] * len(self._menu.names)
        costs = np.zeros(len(self._askable))
        for record in run.books.queries[self._read :]:
            if not record.requested:
                self._wanted = record.query.states.take(0).matrix(names)
        self._read = len(run.books.queries)
        if not run.done:
            view = run.view
            self._situation = {
                "state": view.state.matrix(names),
                "person": np.array(
                    [view.past.present, view.past.attentive, view.overridden], float
                ),
            }
            for item, query in enumerate(self._menu.queries(view)):
                if self._asked < self._max_per_step and query is not None and run.allows(query):
                    self._askable[item], costs[item] = query, view.cost(query)
        seen = self._situation | {"wanted": self._wanted}
        seen["steps_left"] = np.array([float(run.info.timing.steps - run.step)])
        if run.states is not None:
            seen["states"] = run.states.matrix(names)
        if self._menu.names:
            seen |= self._news() | {"costs": costs}
        seen["action_mask"] = self.action_masks().astype(np.int8)
        return {name: value.copy() for name, value in seen.items()}

    def _news(self) -> Observation:
        """For each item: the answers since the last observation, and its queries still open."""
        total, count, waiting = np.zeros((3, len(self._menu.names)))
        for item, record in self._open:
            waiting[item] += record.status == "pending"
            if record.answer is not None:
                total[item] += record.answer
                count[item] += 1
        self._open = [each for each in self._open if each[1].status == "pending"]
        return {"answers": total / np.maximum(count, 1), "answered": count, "open": waiting}
