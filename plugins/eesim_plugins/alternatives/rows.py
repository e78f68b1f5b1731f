"""The alternatives as rows of features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

import eesim
from eesim_plugins.general.sizes import require_at_most

INDEX = "alternative"
INTERCEPT = "intercept"
LABEL = "<label>"
TRUE_MEAN = "<true mean>"
"""The features that only the user's utility sees."""
MOST_ALTERNATIVES = 1_000_000
MOST_FEATURES = 3000
MOST_NUMBERS = 10_000_000
"""Alternatives times features."""


@dataclass(frozen=True, eq=False)
class Rows:
    names: tuple[str, ...]
    features: tuple[str, ...]
    matrix: np.ndarray
    """Shape (alternatives, features)."""
    labels: np.ndarray | None = None
    """+1 or -1."""
    true_means: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    limit: float | None = None
    """If the rows are drawn: no feature is further from 0."""

    def with_intercept(self) -> "Rows":
        ones = np.ones((len(self.matrix), 1))
        return replace(
            self, features=(INTERCEPT, *self.features), matrix=np.hstack([ones, self.matrix])
        )

    def described(self) -> tuple[eesim.Feature, ...]:
        features = [eesim.Feature(INDEX, low=0, high=len(self.names) - 1)]
        for name, values in zip(self.features, self.matrix.T, strict=True):
            span = values
            if self.limit is not None and name != INTERCEPT:
                span = np.array([-self.limit, self.limit])
            features.append(eesim.Feature(name, 1, low=float(span.min()), high=float(span.max())))
        return tuple(features)

    def states(self) -> eesim.States:
        columns = dict(zip(self.features, np.ascontiguousarray(self.matrix.T), strict=True))
        return eesim.States({INDEX: np.arange(len(self.matrix))} | columns)

    def states_with_secrets(self) -> eesim.States:
        secrets = {LABEL: self.labels, TRUE_MEAN: self.true_means}
        known = {name: values for name, values in secrets.items() if values is not None}
        return eesim.States(dict(self.states().items()) | known)


def indices(states: eesim.States) -> np.ndarray:
    """Which alternative each state is."""
    return states[INDEX].astype(np.intp, copy=False)


def measured_row(query: eesim.Query) -> int:
    """Which alternative one measurement is of."""
    return int(indices(query.states)[0])


class Generator(eesim.Options):
    """Rows drawn uniformly from a cube, anew for each replication. They are not rescaled."""

    count: int = Field(default=200, ge=1, le=MOST_ALTERNATIVES)
    """How many alternatives."""
    features: int = Field(default=3, ge=1, le=MOST_FEATURES)
    """How many features, besides the intercept."""
    limit: float = Field(default=3.0, gt=0)
    """Each feature lies between this and its negative."""

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        what = "count times features is {}"
        require_at_most(MOST_NUMBERS, self.count * self.features, what, "Lower one of them.")
        return self

    def draw(self, rng: np.random.Generator | None) -> Rows:
        """With no `rng`, only the names mean anything."""
        shape = (self.count, self.features)
        return Rows(
            names=tuple(map(str, range(self.count))),
            features=tuple(f"x{number}" for number in range(1, self.features + 1)),
            matrix=np.zeros(shape) if rng is None else rng.uniform(-self.limit, self.limit, shape),
            limit=self.limit,
        )
