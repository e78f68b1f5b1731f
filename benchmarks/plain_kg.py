"""The knowledge gradient in ordinary NumPy, a block of candidates at a time.

For a logistic link, and a full covariance that is updated by matching moments.
"""

import numpy as np
from scipy.special import expit

C = np.pi / 8


def plain_kg(rows: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    mu, moved = rows @ mean, rows @ covariance
    v = (moved * rows).sum(axis=1)
    kappa = 1 / np.sqrt(1 + C * v)
    z, size = kappa * mu, max(1, 65536 // len(rows))
    beta = kappa**2 * expit(z) * expit(-z)
    gradient = np.full(len(rows), expit(-z.max()))
    for first in range(0, len(rows), size):
        block = slice(first, first + size)
        shared = moved[block] @ rows.T
        scale = np.sqrt(1 + C * np.maximum(v - beta[block, None] * shared**2, 0))
        for y in (-1, 1):
            alpha = y * kappa[block] * expit(-y * z[block])
            best = ((mu + alpha[:, None] * shared) / scale).max(axis=1)
            gradient[block] -= expit(y * z[block]) * expit(-best)
    return gradient
