"""Drawing from a Gaussian whose covariance is singular, as that of close states is."""

import numpy as np


def draw_gaussian(
    mean: np.ndarray, covariance: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Shape (count, len(mean))."""
    return rng.multivariate_normal(mean, covariance, count, check_valid="ignore", method="eigh")
