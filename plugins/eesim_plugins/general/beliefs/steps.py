"""What one outcome y = +1 or -1 does to a Gaussian score with mean mu and variance v.

A step (alpha, beta) moves whatever has the covariance C with that score: its mean gains alpha C,
and its variance loses beta C^2. The arguments broadcast.
"""

import numpy as np

from eesim_plugins.general.beliefs.links import Link

Step = tuple[np.ndarray, np.ndarray]


def laplace_mode(link: Link, mu: np.ndarray, v: np.ndarray, y: np.ndarray | float) -> Step:
    """The alpha that reaches the posterior's mode, and the likelihood's curvature there.

    It solves p = r(y mu + v p) by Newton's method on log p, which keeps its relative precision
    however large v is.
    """
    start = y * mu
    t = link.log_slope(start)
    for _ in range(200):
        moved = v * np.exp(t)
        step = (t - link.log_slope(start + moved)) / (1 + moved * link.decay(start + moved))
        t = t - step
        if (np.abs(step) <= 1e-12 * np.maximum(1, np.abs(t))).all():
            break
    return y * np.exp(t), link.curvature(start + v * np.exp(t))


def laplace_step(link: Link, mu: np.ndarray, v: np.ndarray, y: np.ndarray | float) -> Step:
    alpha, curvature = laplace_mode(link, mu, v, y)
    return alpha, curvature / (1 + curvature * v)


def moment_step(link: Link, mu: np.ndarray, v: np.ndarray, y: np.ndarray | float) -> Step:
    """Assumed density filtering. It matches the posterior's moments, exactly for the probit."""
    kappa = 1 / np.sqrt(1 + link.c * v)
    z = y * kappa * mu
    return y * kappa * np.exp(link.log_slope(z)), kappa**2 * link.curvature(z)
