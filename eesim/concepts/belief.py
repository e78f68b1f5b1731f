"""What an agent has learned about the user's utility."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from eesim.concepts.component import Component
from eesim.concepts.plugin_checks import label
from eesim.concepts.queries import Answer, Query
from eesim.concepts.states import States


@dataclass(frozen=True)
class WhatIf:
    """A query that might be asked, and the states on which its effect is wanted."""

    query: Query
    noise_sd: float
    states: States
    samples: int
    """How many answers to draw from the predictive distribution, if the answer is a number."""
    rng: np.random.Generator
    cuts: tuple[float, ...] = ()
    """As in `Answer`."""
    time_h: float = 0.0
    """Now, for a belief that forgets."""
    careless: float = 0.0
    """As in `Answer`."""


@dataclass(frozen=True)
class WhatIfEach:
    """`WhatIf` for a batch of queries of one kind, along one axis."""

    queries: Query
    noise_sds: np.ndarray
    states: States
    samples: int
    """How many answers stand for all, if the answer is a number. They need not be random."""
    rng: np.random.Generator
    cuts: tuple[float, ...]
    time_h: float
    careless: float = 0.0


@dataclass(frozen=True)
class Preview:
    """The expected utilities after each possible answer."""

    answers: np.ndarray
    """Shape (answers,)."""
    probabilities: np.ndarray
    """Shape (answers,), summing to 1."""
    rewards: np.ndarray
    """Broadcasts to (*states.shape, answers); with a `blend`, to (*states.shape, tables)."""
    blend: np.ndarray | None = None
    """Shape (tables, 1 + answers), where all are mixtures of a few tables. `rewards @ blend` gives
    the present expectation first, and then each answer's. It is faster, and optional."""


class Belief(Component):
    """An estimate of the user's utility that answers improve."""

    family: ClassVar[str] = "belief"
    learns_categories: ClassVar[bool] = False
    """It can learn from answers that are categories, and not only from numbers."""

    @abstractmethod
    def expected(self, states: States) -> np.ndarray:
        """The expected utility, in money per hour. The result is broadcast to the states' shape."""

    @abstractmethod
    def update(self, answer: Answer, noise_sd: float) -> None:
        """Learn from one answer. `noise_sd` is what the agent assumes, which may be wrong."""

    def spread(self, states: States) -> np.ndarray | None:
        """The standard deviation of each state's utility, for the `beliefs` table. Optional."""
        return None

    def ranks(self, states: States) -> np.ndarray | None:
        """Scores in the order of `expected`, where that rounds to ties, as chances near 1 do."""
        return None

    def draw_utilities(self, states: States, count: int, rng: np.random.Generator) -> np.ndarray:
        """For states along one axis, whole draws from the belief: (count, states). Optional."""
        raise NotImplementedError(f"The {label(self)} cannot be drawn from.")

    def preview(self, what_if: WhatIf) -> Preview:
        """What `expected` would give after each answer, without learning anything. Optional."""
        raise NotImplementedError(f"The {label(self)} cannot preview an answer.")

    def preview_each(self, what_if: WhatIfEach) -> Preview | None:
        """A faster way to preview a batch. Optional.

        Each array has an axis for the queries before that for the answers. There is no `blend`.
        """
        return None

    def preview_optimism(self) -> float:
        """How many times the realised gain its previews promise. `eesim.testing.gains` tells."""
        return 2.0

    def answer_chances(self, what_if: WhatIf) -> np.ndarray | None:
        """The chance of each category. Optional: without it they come from `preview`."""
        return None

    def supposing(self, answer: Answer, noise_sd: float) -> "Belief":
        """A copy that has learned one more answer. What it logs is dropped."""
        other = copy.deepcopy(self, {id(Belief.supposing): True})
        other.update(answer, noise_sd)
        return other

    @classmethod
    def learn_population(cls, beliefs: Sequence[Any]) -> None:
        """Let each of a room's beliefs take in what the others say of people here. Optional.

        It is called every few hours, so it must replace what it passed on before.
        """

    def offers(self) -> tuple[str, ...]:
        cls = type(self)
        optional = ("preview", "draw_utilities")
        return "belief", *(n for n in optional if getattr(cls, n) is not getattr(Belief, n))
