"""Air and masses that are joined by conductances, and their exact response to steady inputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Network:
    """N nodes, of which the first is the air. Each is joined to the air and to outdoors.

    The arrays may have further axes in front, for a batch of networks.
    """

    c_kwh_per_k: np.ndarray
    """(N,)"""
    to_air_kw_per_k: np.ndarray
    """(N,), with 0 for the air."""
    to_outdoors_kw_per_k: np.ndarray
    """(N,)"""
    gains_kw: np.ndarray
    """(N,): steady heat from people and appliances."""
    sun_m2: np.ndarray
    """(N, facings): the areas through which the sun heats each, in the order of `sun.FACINGS`."""

    @cached_property
    def conductances(self) -> np.ndarray:
        """(N, N): the K of C dT/dt = -K (T - outdoor) + heat."""
        inner = self.to_air_kw_per_k
        matrix = (inner + self.to_outdoors_kw_per_k)[..., None] * np.eye(inner.shape[-1])
        matrix[..., 0, 0] += inner.sum(axis=-1)
        matrix[..., 0, 1:] = -inner[..., 1:]
        matrix[..., 1:, 0] = -inner[..., 1:]
        return np.asarray(matrix)

    @property
    def ua_kw_per_k(self) -> float:
        """The heat that keeps the air a degree above outdoors, in the long run."""
        return float(1 / np.linalg.inv(self.conductances)[0, 0])

    def response(self, hours: float) -> tuple[np.ndarray, np.ndarray]:
        """(N, N) each: T - outdoor becomes `kept @ (T - outdoor) + per_kw @ heat`."""
        rates, shapes = self.modes
        kept = (shapes * np.exp(-rates * hours)) @ shapes.mT * self.c_kwh_per_k[..., None, :]
        per_kw = (shapes * (-np.expm1(-rates * hours) / rates)) @ shapes.mT
        return kept, per_kw

    @cached_property
    def modes(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising rates of decay per hour (1, N), and their shapes, with shapes.T C shapes = I."""
        root = np.sqrt(self.c_kwh_per_k)[..., None]
        rates, vectors = np.linalg.eigh(self.conductances / root / root.mT)
        return rates[..., None, :], vectors / root
