"""A mixture of Gaussians over a vector, which learns from noisy weighted sums of its entries.

With H hypotheses, R entries, Q sums and A answers to each. A sum's expectation under a hypothesis
is its `offsets` entry plus its row of `rows` times that hypothesis's mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eesim_plugins.general.beliefs.matching import MomentUpdate, moment_update, normal_nodes
from eesim_plugins.house.beliefs.covariances import Covariances


class Sums(NamedTuple):
    rows: np.ndarray
    """(Q, R)"""
    offsets: np.ndarray
    """(H, Q)"""


class Prediction(NamedTuple):
    """Under each hypothesis, of sums without their noise."""

    means: np.ndarray
    """(H, Q)"""
    variances: np.ndarray
    """(H, Q)"""
    covariances: np.ndarray
    """With the vector: (H, Q, R)."""


@dataclass(frozen=True, eq=False)
class Mixture:
    log_chances: np.ndarray
    """(H,)"""
    means: np.ndarray
    """(H, R)"""
    covariances: Covariances

    @property
    def chances(self) -> np.ndarray:
        return np.asarray(np.exp(self.log_chances))

    def compact(self) -> "Mixture":
        return Mixture(self.log_chances, self.means, self.covariances.compact())

    def predict(self, sums: Sums) -> Prediction:
        covariances = self.covariances.times(sums.rows)
        variances = np.einsum("hqr,qr->hq", covariances, sums.rows).clip(0)
        return Prediction(sums.offsets + self.means @ sums.rows.T, variances, covariances)

    def after(
        self,
        one: Prediction,
        noise: np.ndarray | float,
        value: float,
        cuts: Sequence[float],
        careless: float = 0.0,
    ) -> "Mixture":
        """Having learned the answer to one sum, whose noise has these variances: (H, 1), or one."""
        alpha, beta, log_chance = moment_update(
            one.means, one.variances + noise, value, cuts, careless
        )
        covariances = self.covariances.less(one.covariances, beta)
        log_chances = normalised(self.log_chances + log_chance[:, 0])[0]
        return Mixture(log_chances, self.means + alpha * one.covariances[:, 0], covariances)

    def after_each(
        self,
        each: Prediction,
        noises: np.ndarray,
        samples: int,
        cuts: Sequence[float],
        careless: float = 0.0,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Answers (Q, A), their probabilities, and the chances (H, Q, A) and mean (Q, A, R) after.

        Numeric answers are the nodes of a Gauss-Hermite rule, reweighted to the mixture's density.
        """
        means = each.means[..., None]
        variances = (each.variances + noises)[..., None]
        if cuts:
            answers = np.tile(np.arange(len(cuts) + 1.0), (means.shape[1], 1))
            by_category = [moment_update(means, variances, a, cuts, careless) for a in answers[0]]
            learned = MomentUpdate(*np.concatenate(by_category, axis=-1))
            log_rule = np.zeros(1)
        else:
            nodes, rule = normal_nodes(samples)
            centre = (self.chances @ each.means)[:, None]
            spread = (self.chances @ (variances + (means - centre) ** 2)[..., 0])[:, None] ** 0.5
            answers = centre + spread * nodes
            log_rule = np.log(rule) + nodes**2 / 2
            learned = moment_update(means, variances, answers, ())
        logs, log_evidence = normalised(self.log_chances[:, None, None] + learned.log_chance)
        chances = np.exp(logs)
        moves = (chances * learned.alpha).transpose(1, 2, 0) @ each.covariances.transpose(1, 0, 2)
        probabilities = np.exp(normalised((log_evidence + log_rule).T)[0].T)
        return answers, probabilities, chances, np.tensordot(chances, self.means, (0, 0)) + moves


def normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log chances that sum to 1 along the first axis, and the log of what they summed to."""
    top = logs.max(axis=0)
    total = top + np.log(np.exp(logs - top).sum(axis=0))
    return logs - total, total
