"""What the rewards may be: Perrault and Boutilier's reward uncertainty model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import eesim
from eesim_plugins.general.beliefs.drawing import draw_gaussian
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.tabular.tables import NameIndex

_MOST_PEOPLE = 5000
_MOST_REWARDS = 500_000


@dataclass(frozen=True, eq=False)
class FinitePrior:
    rewards: np.ndarray
    """(people, items)"""
    chances: np.ndarray
    people: NameIndex

    @property
    def unknown(self) -> np.ndarray:
        return np.asarray(np.ptp(self.rewards[self.chances > 0], axis=0) > 0)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self.rewards[rng.choice(len(self.chances), p=self.chances)])


@dataclass(frozen=True, eq=False)
class GaussianPrior:
    mean: np.ndarray
    covariance: np.ndarray

    @property
    def unknown(self) -> np.ndarray:
        return np.asarray(self.covariance.diagonal() > 0)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        drawn = draw_gaussian(self.mean, self.covariance, 1, rng)[0]
        return np.asarray(np.where(self.unknown, drawn, self.mean))


class Prior(eesim.Options):
    """Either a finite set of reward functions, or a Gaussian.

    Rewards are one number for all, a list, or a table by name in which "*" stands for the rest.
    """

    rewards: dict[str, Any] | None = None
    """A finite set: each kind of person's name, and their rewards."""
    chances: dict[str, float] | None = None
    """Of each of those. Unset: they are equal."""
    mean: Any = None
    """Of a Gaussian. Unset: 0."""
    sd: Any = None
    """Of a Gaussian whose rewards are independent."""
    covariance: list[list[float]] | None = None
    """In place of `sd`."""

    def over(self, items: NameIndex) -> FinitePrior | GaussianPrior:
        spreads = (self.sd is not None) + (self.covariance is not None)
        if not (self.rewards or self.chances) and spreads == 1:
            mean = items.numbers(0 if self.mean is None else self.mean, "prior.mean")
            return GaussianPrior(mean, self._covariance(items))
        if not self.rewards or spreads or self.mean is not None:
            raise eesim.InputError(
                "prior: Give either rewards, with any chances; or one of sd and covariance, "
                "with any mean."
            )
        count = len(self.rewards)
        advice = "List fewer, or give a Gaussian prior."
        require_at_most(_MOST_PEOPLE, count, "prior.rewards has {} kinds of person", advice)
        require_at_most(_MOST_REWARDS, count * len(items), "prior.rewards has {} rewards", advice)
        # In order of name, so that the order of a scenario's lines changes no draw.
        people = NameIndex("entry of prior.rewards", sorted(self.rewards))
        for name, given in self.rewards.items():
            if isinstance(given, int | float) and len(items) > 1:
                raise eesim.InputError(
                    f"prior.rewards.{name}: That names a kind of person, so it needs a table or a "
                    f'list of their rewards, such as {{ "{items.names[0]}" = 1 }}.'
                )
        rewards = [items.numbers(self.rewards[p], f"prior.rewards.{p}") for p in people.names]
        chances = people.chances(self.chances or None, "prior.chances")
        return FinitePrior(np.array(rewards), chances, people)

    def _covariance(self, items: NameIndex) -> np.ndarray:
        if self.covariance is None:
            if (sds := items.numbers(self.sd, "prior.sd")).min() < 0:
                raise eesim.InputError("prior.sd: It cannot be negative.")
            return np.diag(sds**2)
        matrix = np.array([items.numbers(row, "prior.covariance") for row in self.covariance])
        if len(matrix) != len(items):
            raise eesim.InputError(f"prior.covariance: It needs {len(items)} rows.")
        slack = 1e-9 * np.abs(matrix).max()
        if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack:
            raise eesim.InputError(
                "prior.covariance: It must be symmetric and positive semidefinite."
            )
        return matrix
