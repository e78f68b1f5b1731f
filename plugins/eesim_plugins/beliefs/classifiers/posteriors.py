"""Gaussians over the weights, each with its way of taking in an outcome.

`rows` has shape (alternatives, features). Results for both outcomes have failure first.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eesim_plugins.beliefs.classifiers.links import Link
from eesim_plugins.beliefs.classifiers.steps import Step, laplace_mode
from eesim_plugins.beliefs.scored import blocks

OUTCOMES = np.array([[-1.0], [1.0]])

StepRule = Callable[[Link, np.ndarray, np.ndarray, np.ndarray | float], Step]


@dataclass(frozen=True, eq=False)
class Posterior(ABC):
    """It never changes: `after` gives a new one."""

    link: Link
    mean: np.ndarray

    def __init_subclass__(cls) -> None:
        """A subclass with its own update must not inherit the shortcuts for another."""
        for shortcut in ("means_after", "best_after"):
            if "after" in vars(cls) and shortcut not in vars(cls):
                setattr(cls, shortcut, getattr(Posterior, shortcut))

    @abstractmethod
    def variances(self, rows: np.ndarray) -> np.ndarray:
        """Of each row's score."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """One vector of weights."""

    @abstractmethod
    def after(self, x: np.ndarray, y: float) -> "Posterior":
        """The posterior once the row x has given the outcome y, which is +1 or -1."""

    def ranks(self, rows: np.ndarray) -> np.ndarray:
        """z for each row. The predictive chance is sigma(z)."""
        return self.link.moderated(rows @ self.mean, self.variances(rows))

    def means_after(self, rows: np.ndarray) -> np.ndarray:
        """The mean after each outcome at each row: (2, rows, features)."""
        return np.array([[self.after(x, y).mean for x in rows] for y in (-1, 1)])

    def best_after(self, rows: np.ndarray) -> np.ndarray:
        """The highest z among the rows, after each outcome at each of them: (2, rows)."""
        return np.array([[self.after(x, y).ranks(rows).max() for x in rows] for y in (-1, 1)])

    def knowledge_gradient(self, rows: np.ndarray) -> np.ndarray:
        """Unclipped, and from the chances of failure, which keep their precision near success."""
        z, chance = self.ranks(rows), self.link.probability
        after = (chance(OUTCOMES * z) * chance(-self.best_after(rows))).sum(axis=0)
        return np.asarray(chance(-z.max()) - after)


@dataclass(frozen=True, eq=False)
class Diagonal(Posterior):
    """Wang, Wang and Powell's: a Laplace step that keeps only the Hessian's diagonal."""

    precisions: np.ndarray

    def variances(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(rows**2 @ (1 / self.precisions))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(self.mean, self.precisions**-0.5)

    def after(self, x: np.ndarray, y: float) -> "Diagonal":
        alpha, curvature = laplace_mode(self.link, x @ self.mean, self.variances(x), y)
        mean = self.mean + alpha * x / self.precisions
        return replace(self, mean=mean, precisions=self.precisions + curvature * x**2)

    def means_after(self, rows: np.ndarray) -> np.ndarray:
        alpha, _ = laplace_mode(self.link, rows @ self.mean, self.variances(rows), OUTCOMES)
        return np.asarray(self.mean + alpha[..., None] * rows / self.precisions)

    def best_after(self, rows: np.ndarray) -> np.ndarray:
        mu, squares, best = rows @ self.mean, rows**2, np.empty((2, len(rows)))
        alpha, curvature = laplace_mode(self.link, mu, self.variances(rows), OUTCOMES)
        for block in blocks(len(rows)):
            covariances = rows[block] / self.precisions @ rows.T
            for y in range(2):
                precisions = self.precisions + curvature[y, block, None] * squares[block]
                means = mu + alpha[y, block, None] * covariances
                best[y, block] = self.link.moderated(means, 1 / precisions @ squares.T).max(axis=1)
        return best


@dataclass(frozen=True, eq=False)
class Correlated(Posterior):
    """The covariance is `root @ root.T`, which rounding cannot make asymmetric or negative."""

    root: np.ndarray

    def variances(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.square(rows @ self.root).sum(axis=-1))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self.mean + self.root @ rng.standard_normal(len(self.mean)))


@dataclass(frozen=True, eq=False)
class RankOne(Correlated):
    """A full covariance that takes one `step` for each outcome."""

    step: StepRule

    def after(self, x: np.ndarray, y: float) -> "RankOne":
        whitened = x @ self.root
        u, v = self.root @ whitened, whitened @ whitened
        alpha, beta = self.step(self.link, x @ self.mean, v, y)
        shrink = beta / (1 + np.sqrt(np.maximum(1 - beta * v, 0)))  # Potter's form of -beta u u'
        return replace(
            self, mean=self.mean + alpha * u, root=self.root - shrink * np.outer(u, whitened)
        )

    def means_after(self, rows: np.ndarray) -> np.ndarray:
        alpha, _ = self._steps(rows)
        return np.asarray(self.mean + alpha[..., None] * (rows @ self.root @ self.root.T))

    def best_after(self, rows: np.ndarray) -> np.ndarray:
        mu, v, whitened = rows @ self.mean, self.variances(rows), rows @ self.root
        (alpha, beta), best = self._steps(rows), np.empty((2, len(rows)))
        for block in blocks(len(rows)):
            covariances = whitened[block] @ whitened.T
            squares = covariances**2
            for y in range(2):
                means = mu + alpha[y, block, None] * covariances
                variances = np.maximum(v - beta[y, block, None] * squares, 0)
                best[y, block] = self.link.moderated(means, variances).max(axis=1)
        return best

    def _steps(self, rows: np.ndarray) -> Step:
        alpha, beta = self.step(self.link, rows @ self.mean, self.variances(rows), OUTCOMES)
        return np.broadcast_to(alpha, (2, len(rows))), np.broadcast_to(beta, (2, len(rows)))
