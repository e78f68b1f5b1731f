"""The finite menu of queries that a learner chooses from."""

import copy
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import cloudpickle
import numpy as np

from eesim.concepts.queries import Query
from eesim.concepts.view import View
from eesim.errors import InputError
from eesim.simulation.run import Run

Maker = Callable[[View], Query | None]
"""Gives one item's query at this decision, or None if it cannot be asked now."""


def shifted(kind: str, **by: float | Sequence[float]) -> Maker:
    """A query about the present state, with something added to some of its features.

    One number suits a kind that is about one state, and a pair suits a difference or a comparison.
    """
    return _Shifted(kind, by)


@dataclass(frozen=True)
class _Shifted:
    kind: str
    by: Mapping[str, float | Sequence[float]]

    def __call__(self, view: View) -> Query:
        now = view.state
        moved = {name: now[name] + np.asarray(add) for name, add in self.by.items()}
        states = now.replace(**moved) if moved else now
        if states.shape == (2,):
            return Query(self.kind, states, [1, -1])
        if states.shape or (query := view.about(self.kind, states)) is None:
            raise InputError(
                f"A '{self.kind}' query cannot be made from {self.by}. Give a pair of numbers."
            )
        return query


class Declared(dict[str, Maker]):
    """The user's makers by name. It can be pickled even if they are lambdas."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_declared, (cloudpickle.dumps(dict(self)),)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Declared":
        return Declared({name: copy.deepcopy(make, memo) for name, make in self.items()})


def _unpickle_declared(pickled: bytes) -> Declared:
    return Declared(pickle.loads(pickled))


class Menu:
    """The declared queries, or with none declared, the world's own list for this run.

    In a shared room it has each of them for each person.
    """

    def __init__(self, run: Run, declared: Mapping[str, Maker] | None) -> None:
        self._declared = declared
        self._listed = dict(run.queries_listed())
        if declared is None and not self._listed:
            raise InputError(
                "This world has no list of queries, so declare them: "
                'queries={"warmer": eesim.gym.shifted("comparison", indoor_c=(2, 0))}, or {}.'
            )
        items = list(self._listed if declared is None else declared)
        pairs = list(product(run.info.occupants, items))
        self.whom = [name for name, _ in pairs]
        self.names = [f"{name} {item}" for name, item in pairs] if run.info.shared_room else items
        self._people = len(run.info.occupants)

    def kinds(self) -> list[str | None]:
        """Each item's kind of query. None for a function of the user's, which may give any."""
        if self._declared is None:
            return [query.kind for _ in range(self._people) for query in self._listed.values()]
        makers = self._declared.values()
        return self._people * [make.kind if isinstance(make, _Shifted) else None for make in makers]

    def queries(self, view: View) -> list[Query | None]:
        if self._declared is None:
            return [query for _ in range(self._people) for query in self._listed.values()]
        return [make(own) for own in view.occupants.values() for make in self._declared.values()]
