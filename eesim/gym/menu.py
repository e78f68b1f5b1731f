"""The finite menu of queries that a learner chooses from."""

from collections.abc import Callable, Mapping, Sequence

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

    def make(view: View) -> Query:
        now = view.state
        states = now.replace(**{name: now[name] + np.asarray(add) for name, add in by.items()})
        if states.shape == (2,):
            return Query(kind, states, [1, -1])
        if states.shape or (query := view.about(kind, states)) is None:
            raise InputError(f"A '{kind}' query cannot be made from {by}. Give a pair of numbers.")
        return query

    return make


class Menu:
    """The declared queries, or with none declared, the world's own list for this run."""

    def __init__(self, run: Run, declared: Mapping[str, Maker] | None) -> None:
        self._declared, self._listed = declared, dict(run.queries_listed())
        if declared is None and not self._listed:
            raise InputError(
                "This world has no list of queries, so declare them: "
                'queries={"warmer": eesim.gym.shifted("comparison", indoor_c=(2, 0))}, or {}.'
            )
        self.names = list(self._listed if declared is None else declared)

    def queries(self, view: View) -> list[Query | None]:
        if self._declared is None:
            return list(self._listed.values())
        return [make(view) for make in self._declared.values()]
