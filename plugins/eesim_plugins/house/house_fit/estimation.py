"""Finding the building whose open-loop forecasts are best."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import least_squares

from eesim_plugins.house.house_fit.forecasts import Forecasts, House
from eesim_plugins.house.house_fit.history import History
from eesim_plugins.house.house_fit.model import Model

_HORIZONS_H = (0.25, 0.5, 1, 2, 4, 6, 9, 12, 18, 24)
_MOST_ORIGINS = 1000
_FACTS_A_DAY = 12
"""Forecasts overlap, so a day's errors count as only this many independent ones."""
_FLOOR_K = 0.02
"""No sensor is better, so smaller errors earn nothing."""
_OUTLYING = 2.0
"""Errors over this many times the usual, as from an open window, weigh less than their squares."""
_MOST_SCORE = 6.0
_MOST_TRIES = 30
_BLOCK_H = 48
"""Errors that are further apart are taken to be independent."""


class Errors:
    """The forecasts that a fit is judged by: from all through a history, up to a day ahead.

    A horizon counts by how many of it fit into a day. More weight on long ones would favour a
    building that hardly responds, because a thermostat's heat follows what the log leaves out.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.facts = _FACTS_A_DAY * history.days
        horizons = sorted({max(1, round(hours / history.step_h)) for hours in _HORIZONS_H})
        every = {steps: history.origins(steps) for steps in horizons}
        chosen = {steps: _some(each, steps) for steps, each in every.items() if len(each)}
        self._counts = np.array([len(each) for each in chosen.values()])
        self._horizon = np.repeat(np.arange(len(chosen)), self._counts)
        self.origins = np.concatenate(list(chosen.values()))
        self._ahead = np.array(list(chosen))[self._horizon]
        self._logged_c = history.indoor_c[self.origins + self._ahead]
        weights = self._counts / self._counts.max() / np.array(list(chosen))
        self.weights = weights / weights.sum()
        """Of the horizons."""

    def usual_k(self, house: House) -> np.ndarray:
        """At each horizon."""
        squares = np.bincount(self._horizon, self._errors_k(house) ** 2) / self._counts
        return np.asarray(np.sqrt(squares + _FLOOR_K**2))

    def residuals(self, house: House, usual_k: np.ndarray) -> np.ndarray:
        """Their squares add up to about the number of facts."""
        scaled = self._errors_k(house) / usual_k[self._horizon]
        softening = 2 / (1 + np.sqrt(1 + (scaled / _OUTLYING) ** 2))
        shares = (self.weights / self._counts)[self._horizon]
        return np.asarray(scaled * np.sqrt(self.facts * shares * softening))

    def _errors_k(self, house: House) -> np.ndarray:
        forecast_c = Forecasts(house, self.history).indoor_c(self.origins, self._ahead)
        return np.asarray(forecast_c - self._logged_c)


def _some(origins: np.ndarray, seed: int) -> np.ndarray:
    """At random, as an even stride could keep time with the equipment's cycles."""
    count = min(len(origins), _MOST_ORIGINS)
    return np.sort(np.random.default_rng(seed).choice(origins, count, replace=False))


@dataclass(frozen=True, eq=False)
class Estimate:
    model: Model
    errors: Errors
    scores: np.ndarray

    @cached_property
    def house(self) -> House:
        return self.model.house(self.scores)

    @cached_property
    def log_error(self) -> float:
        """The weighted mean over the horizons of the logarithm of the usual error."""
        return float(np.log(self.errors.usual_k(self.house)) @ self.errors.weights)

    @property
    def cost(self) -> float:
        """The negative logarithm of its posterior density, apart from a constant."""
        return float(self.errors.facts * self.log_error + self.scores @ self.scores / 2)

    @property
    def named(self) -> dict[str, float]:
        return dict(zip(self.model.names, self.scores.tolist(), strict=True))

    def log_se(self, quantity: Callable[[House], float]) -> float:
        """The standard error of the logarithm of a positive quantity."""
        slopes = self._slopes(lambda house: np.log([quantity(house)]))[0]
        return float(np.sqrt(max(slopes @ each @ slopes for each in self._covariances)))

    @cached_property
    def _covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the scores: by the cost's curvature, and by how blocks of the log disagree."""
        errors = self.errors
        usual_k = errors.usual_k(self.house)
        slopes = self._slopes(lambda house: errors.residuals(house, usual_k))
        prior = np.eye(len(self.scores))
        curved = np.linalg.inv(slopes.T @ slopes + prior)
        hours = errors.origins * errors.history.step_h
        blocks = (hours // _BLOCK_H).astype(int)
        pulls = np.zeros((blocks.max() + 1, len(prior)))
        np.add.at(pulls, blocks, slopes * errors.residuals(self.house, usual_k)[:, None])
        return curved, curved @ (pulls.T @ pulls + prior) @ curved

    def _slopes(self, values: Callable[[House], np.ndarray]) -> np.ndarray:
        here = values(self.house)
        nudged = self.scores + 1e-5 * np.eye(len(self.scores))
        return np.column_stack([(values(self.model.house(each)) - here) / 1e-5 for each in nudged])


def estimate(model: Model, errors: Errors, start: Mapping[str, float], rounds: int = 2) -> Estimate:
    """From some scores, by name. Each round weighs the horizons by the last round's errors."""

    def residuals(scores: np.ndarray, usual_k: np.ndarray) -> np.ndarray:
        return np.append(errors.residuals(model.house(scores), usual_k), scores)

    scores = np.array([start.get(name, 0.0) for name in model.names])
    for _ in range(rounds):
        scores = least_squares(
            residuals,
            scores,
            bounds=(-_MOST_SCORE, _MOST_SCORE),
            ftol=1e-3,
            max_nfev=_MOST_TRIES,
            args=(errors.usual_k(model.house(scores)),),
        ).x
    return Estimate(model, errors, scores)
