"""The Laplace approximation to the posterior of all the outcomes together."""

from dataclasses import dataclass, replace

import numpy as np

from eesim_plugins.alternatives.beliefs.posteriors import Correlated
from eesim_plugins.general.beliefs.links import Link


def posterior_mode(
    link: Link, precision: float, signed: np.ndarray, counts: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise precision |w|^2 / 2 - sum counts log sigma(signed @ w), by damped Newton steps.

    `signed` holds y x for each outcome. Gives the mode, and a root of the inverse Hessian there.
    """

    def loss(w: np.ndarray) -> float:
        return float(precision * w @ w / 2 - counts @ link.log_probability(signed @ w))

    prior, w, settled = precision**0.5 * np.eye(len(start)), start, False
    for _ in range(500):
        f = signed @ w
        # Factor the Hessian without forming it, which would square the features' range.
        weighted = np.sqrt(counts * link.curvature(f))[:, None] * signed
        root = np.linalg.inv(np.linalg.qr(np.vstack([weighted, prior]), mode="r"))
        if settled:
            break
        slope = (counts * np.exp(link.log_slope(f))) @ signed - precision * w
        step, before = root @ (root.T @ slope), loss(w)
        while loss(w + step) > before * (1 + 1e-12):
            step = step / 2
        w = w + step
        settled = bool((np.abs(signed @ step) <= 1e-7 * np.maximum(1, np.abs(f))).all())
    return w, root


@dataclass(frozen=True, eq=False)
class Refitted(Correlated):
    """The joint mode and the full Hessian. The order of the outcomes does not matter."""

    precision: float
    signed: np.ndarray
    """y x for each distinct outcome."""
    counts: np.ndarray

    def after(self, x: np.ndarray, y: float) -> "Refitted":
        same = (self.signed == y * x).all(axis=1)
        signed, counts = self.signed, self.counts + same
        if not same.any():
            signed, counts = np.vstack([signed, y * x]), np.append(counts, 1)
        mean, root = posterior_mode(self.link, self.precision, signed, counts, self.mean)
        return replace(self, mean=mean, root=root, signed=signed, counts=counts)
