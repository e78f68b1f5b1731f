"""A price that never changes."""

import numpy as np

import eesim


class Flat(eesim.Price):
    """One price at all times."""

    per_kwh: float = 0.11
    """Money per kWh."""

    def __call__(self, times: np.ndarray) -> np.ndarray:
        return np.full(times.shape, self.per_kwh)
