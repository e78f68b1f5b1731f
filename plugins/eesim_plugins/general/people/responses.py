"""How noisy answers are."""

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.people.difficulty import Difficulty


class CarelessResponse(eesim.Response):
    careless_chance: float = Field(default=0.0, ge=0, le=1)
    """That an answer which is a category is picked at random. A number is never careless."""

    def chance_of_carelessness(self) -> float:
        return self.careless_chance


class ConstantResponse(CarelessResponse):
    """Every answer has the same Gaussian noise."""

    noise_sd: float = Field(default=0.05, ge=0)
    """Its standard deviation, in money per hour."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        return np.full(query.shape, self.noise_sd)


class ExperientialResponse(Difficulty, CarelessResponse):
    """Noisier for states far from recent experience, or far apart.

    Perrault and Boutilier's Eqs. 5 and 6, with sigma as a standard deviation.
    """

    fixed_sd: float = Field(default=0.05, ge=0)
    """The least noise, in money per hour."""
    sd_per_distance: float = Field(default=0.05, ge=0)
    """More noise per unit of distance."""

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        apart, remote = self.distances(query, past)
        return np.asarray(self.fixed_sd + self.sd_per_distance * (apart + remote))
