"""Gaussians over the weights, each with its way of taking in an outcome.

`rows` has shape (alternatives, features). Results for both outcomes have failure first.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eesim_plugins.general.beliefs.links import Link
from eesim_plugins.general.beliefs.steps import Step, laplace_mode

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
        z = self.ranks(rows)
        chance = self.link.probability
        usual = type(self.link).moderated is Link.moderated  # the shortcuts have it built in
        best = self.best_after(rows) if usual else Posterior.best_after(self, rows)
        after = (chance(OUTCOMES * z) * chance(-best)).sum(axis=0)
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
        from eesim_plugins.alternatives.beliefs.contenders import best_after

        rows = np.ascontiguousarray(rows, float)
        mu = rows @ self.mean
        v = self.variances(rows)
        squares = rows**2
        alpha, curvature = laplace_mode(self.link, mu, v, OUTCOMES)
        inverses = 1 / (self.precisions + curvature[..., None] * squares)
        shrink = (self.precisions * inverses).min(axis=-1)
        effect = alpha, np.zeros_like(alpha), shrink, squares, inverses
        return best_after(rows / self.precisions**0.5, _order(mu, v), mu, self.link.c, *effect)


@dataclass(frozen=True, eq=False)
class Correlated(Posterior):
    """The covariance is `root @ root.T`, which rounding cannot make asymmetric or negative."""

    root: np.ndarray

    def variances(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.square(rows @ self.root).sum(axis=-1))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self.mean + self.root @ rng.standard_normal(len(self.mean)))

    def best_after_steps(self, rows: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
        """The highest z after each rank-one step. The steps and the result are (outcomes, rows)."""
        from eesim_plugins.alternatives.beliefs.contenders import best_after

        mu = rows @ self.mean
        v = self.variances(rows)
        present = rows @ self.root, _order(mu, v), mu, self.link.c
        unused = np.empty((0, 0)), np.empty((0, 0, 0))
        best = np.empty(alpha.shape)
        for first in range(0, len(alpha), 2):  # the kernel takes two outcomes at a time
            pair = [first, min(first + 1, len(alpha) - 1)]
            alphas, betas = (np.ascontiguousarray(each[pair], float) for each in (alpha, beta))
            best[pair] = best_after(*present, alphas, betas, np.maximum(1 - betas * v, 0), *unused)
        return best


@dataclass(frozen=True, eq=False)
class RankOne(Correlated):
    """A full covariance that takes one `step` for each outcome."""

    step: StepRule

    def after(self, x: np.ndarray, y: float) -> "RankOne":
        whitened = x @ self.root
        u = self.root @ whitened
        v = whitened @ whitened
        alpha, beta = self.step(self.link, x @ self.mean, v, y)
        shrink = beta / (1 + np.sqrt(np.maximum(1 - beta * v, 0)))  # Potter's form of -beta u u'
        return replace(
            self, mean=self.mean + alpha * u, root=self.root - shrink * np.outer(u, whitened)
        )

    def means_after(self, rows: np.ndarray) -> np.ndarray:
        alpha, _ = self._steps(rows)
        return np.asarray(self.mean + alpha[..., None] * (rows @ self.root @ self.root.T))

    def best_after(self, rows: np.ndarray) -> np.ndarray:
        return self.best_after_steps(rows, *self._steps(rows))

    def _steps(self, rows: np.ndarray) -> Step:
        alpha, beta = self.step(self.link, rows @ self.mean, self.variances(rows), OUTCOMES)
        return np.broadcast_to(alpha, (2, len(rows))), np.broadcast_to(beta, (2, len(rows)))


def posterior_mode(
    link: Link, precision: float, signed: np.ndarray, counts: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise precision |w|^2 / 2 - sum counts log sigma(signed @ w), by damped Newton steps.

    `signed` holds y x for each outcome. Gives the mode, and a root of the inverse Hessian there.
    """

    def loss(w: np.ndarray) -> float:
        return float(precision * w @ w / 2 - counts @ link.log_probability(signed @ w))

    prior = precision**0.5 * np.eye(len(start))
    w = start
    converged = False
    for _ in range(500):
        f = signed @ w
        # Factor the Hessian without forming it, which would square the features' range.
        weighted = np.sqrt(counts * link.curvature(f))[:, None] * signed
        root = np.linalg.inv(np.linalg.qr(np.vstack([weighted, prior]), mode="r"))
        if converged:
            break
        slope = (counts * np.exp(link.log_slope(f))) @ signed - precision * w
        step = root @ (root.T @ slope)
        before = loss(w)
        while loss(w + step) > before * (1 + 1e-12):
            step = step / 2
        w = w + step
        converged = bool((np.abs(signed @ step) <= 1e-7 * np.maximum(1, np.abs(f))).all())
    return w, root


@dataclass(frozen=True, eq=False)
class BatchPosterior(Correlated):
    """The joint mode and the full Hessian. The order of the outcomes does not matter."""

    precision: float
    signed: np.ndarray
    """y x for each distinct outcome."""
    counts: np.ndarray

    def after(self, x: np.ndarray, y: float) -> "BatchPosterior":
        same = (self.signed == y * x).all(axis=1)
        signed = self.signed
        counts = self.counts + same
        if not same.any():
            signed = np.vstack([signed, y * x])
            counts = np.append(counts, 1)
        mean, root = posterior_mode(self.link, self.precision, signed, counts, self.mean)
        return replace(self, mean=mean, root=root, signed=signed, counts=counts)


def _order(mu: np.ndarray, v: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.argsort(-mu / np.maximum(np.sqrt(v), 1e-300))
