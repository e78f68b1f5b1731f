"""Drawing from a Gaussian whose covariance is singular, as that of close states is."""

import numpy as np


def draw_gaussian(
    mean: np.ndarray, covariance: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Shape (count, len(mean)).

    It takes the symmetric root. With any other, the draws would turn on which eigenvectors
    rounding happens to pick, and so differ from one machine to the next.
    """
    variances, directions = np.linalg.eigh(covariance)
    sds = np.sqrt(np.where(variances > 1e-13 * variances.max(), variances, 0).clip(0))
    root = (directions * sds) @ directions.T
    return np.asarray(mean + rng.standard_normal((count, len(mean))) @ root)
