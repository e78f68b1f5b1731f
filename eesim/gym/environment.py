"""The environment: a run that is stepped by a learner's choices."""

from collections.abc import Mapping
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from eesim.calls import Call, PathLike, Plugins, ScenarioLike
from eesim.errors import InputError
from eesim.gym.bounds import Bounds, observation_space
from eesim.gym.episode import Episode, Observation
from eesim.gym.menu import Declared, Maker
from eesim.gym.picture import picture
from eesim.simulation.run import Run

_UNPUBLISHED = (2**32, 2**62)
"""Replications that no study reaches, so that nobody trains on the people they are tested on."""
_DESCRIBED = 40
"""Replications compared to find the bounds that follow a drawn option."""
_LEARNER = "gym_learner"


class Env(gymnasium.Env[Any, Any]):
    """An episode is one run. Each choice is an action of the world's, or a query of the menu's.

    `choices` names them, the actions first. A query takes no time, and an action ends the step. A
    query that `action_mask` forbids is not asked, and the world's first action is taken instead. In
    a shared room, each query is a choice for each person, such as "ask user_2 vote".

    It can be copied and pickled at any time.

    Args:
        scenario: As in `eesim.run`, and so are `overrides`, `plugins` and `data`.
        queries: The menu, by name: what `shifted` gives, or any function of the view.
        max_per_step: The most queries between two actions.
        reward: With "at_end", the last step gives the total and the others 0.
        agent: One of the scenario's, whose `assumes` and `query_budget` then hold.
        variant: Needed if the scenario has several.
        render_mode: With "rgb_array", `render` gives a picture.

    Example:
        >>> env = eesim.gym.Env("quickstart", {"vote": eesim.gym.shifted("vote")})
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, done, _, info = env.step(env.choices.index("ask vote"))
        >>> reward < 0  # the question's cost
        True
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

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
        render_mode: Literal["rgb_array"] | None = None,
    ) -> None:
        if reward not in ("each_step", "at_end"):
            raise InputError(f'reward must be "each_step" or "at_end", not {reward!r}.')
        if render_mode not in (None, "rgb_array"):
            raise InputError(f'render_mode must be "rgb_array" or None, not {render_mode!r}.')
        if queries is not None and not isinstance(queries, Mapping):
            raise InputError('queries must be a dict, with a name for each: {"warmer?": ...}.')
        if agent is None:
            bare = {"preset": False, "controller": "idle"}
            agent = _LEARNER
            overrides = {**(overrides or {}), f"agents.{_LEARNER}": bare}
        self.render_mode = render_mode
        self._runs = Call(scenario, overrides, plugins, data).runs(agent, variant)
        self._declared = None if queries is None else Declared(queries)
        self._max_per_step = max_per_step
        self._at_end = reward == "at_end"
        episode = self._begin(0)
        self.choices = episode.choices
        self.action_space = spaces.Discrete(len(self.choices))
        worlds = [episode.run.info]
        if self._runs.settings.draws():
            worlds += map(self._runs.describe, range(1, _DESCRIBED))
        if any(each.feature_names != worlds[0].feature_names for each in worlds):
            raise InputError("The world's features differ from one replication to another.")
        space = observation_space(episode, worlds, max_per_step)
        self._bounds = Bounds(space)  # a subclass may add to the space
        self.observation_space = space

    @property
    def run(self) -> Run:
        """The episode's run. Its `view` is what an agent may know. Its `books` are the truth."""
        return self._episode.run

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A new person and world. `options={"replication": 3}` gives those of a study's runs."""
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"replication"}:
            raise InputError(f"The only option is 'replication', not {unknown.pop()!r}.")
        drawn = int(self.np_random.integers(*_UNPUBLISHED))
        replication = (options or {}).get("replication", drawn)
        self.close()
        if self._begin(replication).choices != self.choices:
            raise InputError("The actions or queries differ from one replication to another.")
        return self._observation(), {"replication": replication}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        run = self.run
        if run.done:
            raise RuntimeError("The episode is over. Call reset.")
        plain = type(action) is int and 0 <= action < len(self.choices)
        if not plain and not self.action_space.contains(action):
            raise ValueError(f"A choice is from 0 to {len(self.choices) - 1}, not {action!r}.")
        reward, refused = self._episode.choose(int(action))
        if self._at_end:
            reward = run.books.total_reward if run.done else 0.0
        return self._observation(), reward, run.done, False, {"refused": refused}

    def action_masks(self) -> np.ndarray:
        """Which choices are allowed now."""
        return self._episode.mask()

    def render(self) -> Any:
        """With `render_mode="rgb_array"`, a picture of the actions, rewards and queries so far."""
        return None if self.render_mode is None else picture(self.run)

    def close(self) -> None:
        """End the episode, and with it any engine that its world runs. `reset` starts another."""
        self.run.close()

    def _begin(self, replication: int) -> Episode:
        self._episode = Episode(self._runs(replication), self._declared, self._max_per_step)
        return self._episode

    def _observation(self) -> Observation:
        seen = self._episode.observation
        self._bounds.check(seen)
        return {name: value.copy() for name, value in seen.items()}
