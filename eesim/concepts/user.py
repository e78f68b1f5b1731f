"""The parts of a simulated person."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from eesim.concepts.component import Component
from eesim.concepts.experience import Experience
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.concepts.world import Valuation
from eesim.errors import PluginError


class Utility(Component):
    """What the person wants."""

    family: ClassVar[str] = "utility"

    @abstractmethod
    def __call__(self, states: States) -> np.ndarray:
        """Money per hour. The result is broadcast to the states' shape."""

    def own_category(self, query: Query, past: Experience, rng: np.random.Generator) -> int | None:
        """The answer, if the person has a rule of their own for it. Optional.

        With None, it is the category in which the noisy sum falls. Agents are not told the rule.
        """
        return None


class Cost(Component):
    """What being asked costs the person."""

    family: ClassVar[str] = "cost"

    @abstractmethod
    def __call__(self, query: Query, past: Experience) -> np.ndarray:
        """Money for each query of a batch. It must change nothing: policies price many queries."""


class Response(Component):
    """How far the person's answers stray from the truth."""

    family: ClassVar[str] = "response"

    @abstractmethod
    def __call__(self, query: Query, past: Experience) -> np.ndarray:
        """The noise's standard deviation for each query of a batch. It must change nothing."""

    def perceive(
        self, query: Query, truth: float, noise_sd: float, rng: np.random.Generator
    ) -> float:
        """The noisy sum behind one answer."""
        return truth + noise_sd * rng.standard_normal()

    def chance_of_carelessness(self) -> float:
        """That an answer which is a category is picked at random, whatever the sum."""
        return 0.0


def carelessness(response: Response) -> float:
    chance = response.chance_of_carelessness()
    chance = float(checked(response, chance, (), "a chance of carelessness", negative=False))
    if chance > 1:
        raise PluginError(f"The {label(response)} gave a chance of carelessness over 1.")
    return chance


class Delay(Component):
    """How long the person takes to answer, if they do."""

    family: ClassVar[str] = "delay"

    no_answer_chance: float = Field(default=0.0, ge=0, le=1)
    """The chance that a query is never answered. It is charged all the same."""
    expires_after_minutes: float | None = Field(default=None, ge=0)
    """A query still open after this long is withdrawn. Unset, it stays open."""

    @abstractmethod
    def __call__(self, query: Query, past: Experience) -> float:
        """Draw the hours from asking one query to its answer."""


@dataclass(frozen=True)
class Hold:
    """One override: the world is steered towards `wanted`, whatever the agent chooses."""

    wanted: States
    hours: float
    """It rules every step that starts within this time."""
    cost: float
    """Money, for the person's trouble."""


class Override(Component):
    """When the person takes control. The agent learns that they prefer the state they set."""

    family: ClassVar[str] = "override"
    needs: ClassVar[tuple[str, ...]] = ("overrides",)

    @abstractmethod
    def __call__(self, past: Experience, utility: Valuation) -> Hold | None:
        """Called at the start of each step, if the person is attentive and no hold is in force."""
