"""Links: from a score f to the chance of success, sigma(f)."""

import math
from abc import ABC, abstractmethod

import numpy as np


class Link(ABC):
    """A log-concave sigma with sigma(-f) = 1 - sigma(f).

    The methods with defaults may be overridden with forms that hold further into the tails.
    """

    c: float
    """A score with mean mu and variance v succeeds with the chance sigma(mu / sqrt(1 + c v))."""

    @abstractmethod
    def log_probability(self, f: np.ndarray) -> np.ndarray:
        """log sigma."""

    @abstractmethod
    def log_slope(self, f: np.ndarray) -> np.ndarray:
        """log r, where r = sigma' / sigma is the slope of log sigma."""

    @abstractmethod
    def decay(self, f: np.ndarray) -> np.ndarray:
        """g = -r' / r."""

    def probability(self, f: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(self.log_probability(f)))

    def curvature(self, f: np.ndarray) -> np.ndarray:
        """h = -(log sigma)'' = r g."""
        return np.asarray(np.exp(self.log_slope(f)) * self.decay(f))

    def entropy(self, f: np.ndarray) -> np.ndarray:
        """Of the outcome, in nats."""
        rare = self.log_probability(-np.abs(f))
        chance = np.exp(rare)
        return np.asarray(-chance * rare - (1 - chance) * np.log1p(-chance))

    def moderated(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """z, for which sigma(z) is the predictive chance."""
        return np.asarray(mean / np.sqrt(1 + self.c * variance))


class Logistic(Link):
    c = math.pi / 8

    def log_probability(self, f: np.ndarray) -> np.ndarray:
        return np.asarray(np.minimum(f, 0) - np.log1p(np.exp(-np.abs(f))))

    def log_slope(self, f: np.ndarray) -> np.ndarray:
        return self.log_probability(-f)

    def decay(self, f: np.ndarray) -> np.ndarray:
        return self.probability(f)

    def probability(self, f: np.ndarray) -> np.ndarray:
        from scipy.special import expit

        return np.asarray(expit(f))


class Probit(Link):
    c = 1.0

    def log_probability(self, f: np.ndarray) -> np.ndarray:
        from scipy.special import log_ndtr

        return np.asarray(log_ndtr(f))

    def log_slope(self, f: np.ndarray) -> np.ndarray:
        from scipy.special import erfcx

        # The density and the chance both underflow on the left, but their ratio does not.
        left = np.log(math.sqrt(2 / math.pi) / erfcx(np.abs(f) / math.sqrt(2)))
        right = -f * f / 2 - math.log(2 * math.pi) / 2 - self.log_probability(f)
        return np.asarray(np.where(f < 0, left, right))

    def decay(self, f: np.ndarray) -> np.ndarray:
        u = 1 / np.minimum(f, -100)  # far left, f + r cancels, and its series takes over
        series = -u + 2 * u**3 - 10 * u**5
        return np.asarray(np.where(f < -100, series, f + np.exp(self.log_slope(f))))


LINKS: dict[str, Link] = {"logistic": Logistic(), "probit": Probit()}
