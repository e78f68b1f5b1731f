"""What an agent assumes about people before it has met one."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import ValidationError

import eesim


class Population(eesim.Options):
    """A kind of utility, and how its options vary. It is never read from `[user]`."""

    utility: eesim.Utility = eesim.named("hyperbola")
    """The kind, and the options that have no range."""
    ranges: dict[str, tuple[float, float] | None] = {}
    """The low and high ends of each option that varies, uniformly. `false` removes one."""

    def check(self) -> None:
        known = type(self.utility).model_fields
        for name, ends in self._ranges.items():
            advice = f"or remove its range with population.ranges.{name} = false."
            if name not in known:
                raise eesim.InputError(
                    f"The {eesim.label(self.utility)} has no option '{name}'. Mend the name, "
                    f"{advice} {eesim.suggest(name, known)}"
                )
            if not known[name].is_required() and getattr(self.utility, name) != known[name].default:
                raise eesim.InputError(f"{name} has a value and a range. Drop the value, {advice}")
            try:
                for end in ends:
                    self._person({name: end})
            except ValidationError as error:
                problem = error.errors()[0]["msg"].replace("Input", "It", 1)
                raise eesim.InputError(f"The range of {name} is too wide. {problem}.") from None

    def people(self, count: int, context: eesim.Context) -> Iterator[eesim.Utility]:
        """Spread evenly over the ranges, and the same in every run."""
        ends = np.array(list(self._ranges.values())).reshape(len(self._ranges), 2)
        for shares in _quasi_random(count if len(ends) else 1, len(ends)):
            values = ends[:, 0] + shares * (ends[:, 1] - ends[:, 0])
            person = self._person(dict(zip(self._ranges, values.tolist(), strict=True)))
            person.setup(context)
            yield person

    @property
    def _ranges(self) -> dict[str, tuple[float, float]]:
        return {name: ends for name, ends in sorted(self.ranges.items()) if ends is not None}

    def _person(self, values: dict[str, float]) -> eesim.Utility:
        kind = type(self.utility)
        return kind(**{name: getattr(self.utility, name) for name in kind.model_fields} | values)


HOUSEHOLDERS = Population(
    ranges={
        "preferred_c": (18.0, 22.0),
        "bias": (0.0, 0.4),
        "slope_per_k": (0.2, 0.8),
        "rounding_k": (1.0, 2.0),
    }
)


def _quasi_random(count: int, dimensions: int) -> np.ndarray:
    """Points (count, dimensions) in the unit cube, in mirrored pairs: Roberts's R-sequence."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    steps = np.arange(count) - (count - 1) / 2
    return np.asarray((0.5 + steps[:, None] * ratio ** -np.arange(1.0, dimensions + 1)) % 1)


class PopulationMean(eesim.Belief):
    """The mean utility of a population. It learns nothing."""

    learns_categories: ClassVar[bool] = True

    population: Population = HOUSEHOLDERS
    """Whom it expects: by default, people like `household`'s."""

    def check(self, world: eesim.WorldInfo) -> None:
        self.population.check()

    def setup(self, context: eesim.Context) -> None:
        self._people = list(self.population.people(128, context))
        self._key: object = None

    def expected(self, states: eesim.States) -> np.ndarray:
        # The planner's grid changes only in time. If that axis does not show in a person's
        # utilities, they do not depend on it, and the last mean still holds.
        shape = np.shape(self._people[0](states))
        key = [
            (name, value.shape, value.tobytes())
            for name, value in states.items()
            if np.broadcast_shapes(value.shape, shape) == shape
        ]
        if key != self._key:
            total = sum(person(states) for person in self._people)
            self._mean = np.asarray(total / len(self._people))
            self._key = key if self._mean.shape == shape else None
        return self._mean

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        pass
