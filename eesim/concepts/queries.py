"""What an agent asks, and what it hears back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eesim.concepts.states import States, filled, joint_shape


@dataclass(frozen=True, init=False, eq=False)
class Query:
    """A weighted sum of the utilities of a few states; or a batch of such sums.

    The last axis of `weights` and of every feature of `states` runs over the sum's terms. Any
    axes before it are the batch.

    >>> query = eesim.Query.difference(eesim.States(indoor_c=22.0), eesim.States(indoor_c=19.0))
    >>> query.states["indoor_c"].tolist(), query.weights.tolist()
    ([22.0, 19.0], [1.0, -1.0])
    """

    kind: str
    states: States
    weights: np.ndarray

    def __init__(self, kind: str, states: States, weights: ArrayLike) -> None:
        weights = np.asarray(weights, float)
        shape = joint_shape(states.shape, weights.shape)
        if not shape or not shape[-1]:
            raise ValueError("A query needs an axis with one entry for each of its states.")
        object.__setattr__(self, "kind", kind)
        object.__setattr__(self, "states", states.filled(shape))
        object.__setattr__(self, "weights", filled(shape, weights))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Query)
            and self.kind == other.kind
            and self.states == other.states
            and np.array_equal(self.weights, other.weights)
        )

    @classmethod
    def difference(cls, a: States, b: States) -> "Query":
        """How much better is `a` than `b`? Perrault and Boutilier's relative value query."""
        return cls("difference", States.stack([a, b]), [1, -1])

    @classmethod
    def comparison(cls, a: States, b: States) -> "Query":
        """Is `a` better than `b`? The answer is 1 for `a`, and 0 for `b`."""
        return cls("comparison", States.stack([a, b]), [1, -1])

    @classmethod
    def value(cls, a: States) -> "Query":
        """What is `a` worth?"""
        return cls("value", States.stack([a]), [1])

    def matrix(self, names: tuple[str, ...]) -> np.ndarray:
        """`states.matrix(names)`, read-only. It is kept, as many parts look at one query."""
        kept: dict[tuple[str, ...], np.ndarray] = vars(self).setdefault("_matrices", {})
        if names not in kept:
            kept[names] = self.states.matrix(names)
            kept[names].setflags(write=False)
        return kept[names]

    def take(self, index: int) -> "Query":
        """One query of a batch."""
        return Query(self.kind, self.states.take(index), self.weights[index])

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch's shape: () for one query."""
        return self.states.shape[:-1]


@dataclass(frozen=True)
class Answer:
    """The user's reply to one query.

    With no `cuts`, `value` is the noisy sum. Otherwise it is the category that the noisy sum fell
    in: the number of cuts below it.
    """

    query: Query
    value: float
    asked_h: float = 0.0
    answered_h: float = 0.0
    cuts: tuple[float, ...] = ()
    requested: bool = True
    """False for what an override reveals."""
    careless: float = 0.0
    """The chance, as the agent assumes, that the category was picked at random."""
    imagined: bool = False
    """The agent supposes that it is so, and expects nobody to say it."""


@dataclass(frozen=True)
class Asked:
    """What has become of a query so far, as far as the agent can tell."""

    query: Query
    asked_h: float
    status: Literal["pending", "answered", "expired"] = "pending"
    closed_h: float | None = None
    """When it was answered, or expired."""
    answer: float | None = None


@dataclass(frozen=True)
class Proposal:
    """A policy's choice of query. A declined one goes in the trace, but is not asked."""

    query: Query
    evoi: float | None = None
    declined: bool = False
    occupant: str | None = None
    """Whom to ask. Only a policy that `serves_the_room` has to say."""
