"""The numbers that describe a population, and the unbounded scales on which they are fitted."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit


class Parameters(NamedTuple):
    """Neutrals are normal between people. Bands and noises are lognormal."""

    neutral_c: float
    """The mean, at the votes' mean outdoor temperature."""
    neutral_sd_k: float
    band_k: float
    """The median."""
    band_sigma: float
    noise_k: float
    """The median."""
    noise_sigma: float
    band_noise_correlation: float
    """Of their logarithms."""
    outdoor_slope: float
    mood_share: float
    """Of the noise's variance."""
    mood_h: float
    """How long a mood lasts, on average."""
    careless_chance: float

    @classmethod
    def from_unbounded(cls, point: np.ndarray) -> "Parameters":
        return cls(*(float(back(x)) for x, (_, back) in zip(point, _SCALES, strict=True)))

    def unbounded(self) -> np.ndarray:
        return np.array([there(x) for x, (there, _) in zip(self, _SCALES, strict=True)])

    def mean(self) -> np.ndarray:
        """Of a person's neutral, log band and log noise."""
        return np.array([self.neutral_c, np.log(self.band_k), np.log(self.noise_k)])

    def covariance(self) -> np.ndarray:
        """Of the same."""
        sds = np.array([self.neutral_sd_k, self.band_sigma, self.noise_sigma])
        correlations = np.eye(3)
        correlations[1, 2] = correlations[2, 1] = self.band_noise_correlation
        return np.asarray(np.outer(sds, sds) * correlations)


_ANY = np.positive, np.positive
_POSITIVE = np.log, np.exp
_SHARE = logit, expit
_CORRELATION = np.arctanh, np.tanh
_SCALES = (_ANY, *[_POSITIVE] * 5, _CORRELATION, _ANY, _SHARE, _POSITIVE, _SHARE)

WITHIN_A_PERSON = slice(7, None)
"""The parameters that affect the votes of someone whose neutral, band and noise are known."""

TYPICAL = Parameters(24.0, 2.5, 9.0, 0.5, 3.5, 0.5, 0.0, 0.0, 0.25, 12.0, 0.02)
DOUBTS = np.array([20, 1, 2, 1, 2, 1, 1, 0.5, 1.5, 1.5, 1])
"""A weak normal prior round `TYPICAL`, on the unbounded scales. It keeps every estimate finite."""
