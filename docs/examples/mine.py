import numpy as np
from scipy.special import softmax

import eesim


class Tent(eesim.Utility):
    """Comfort falls off linearly from one best temperature."""

    peak_c: float = 22.0

    def __call__(self, states: eesim.States) -> np.ndarray:
        return -np.abs(states["indoor_c"] - self.peak_c)


class NotAtNight(eesim.Cost):
    """A question costs ten times as much between 22:00 and 07:00."""

    base: float = 0.1

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        hour = past.now["hour"]
        return self.base * np.where((hour >= 22) | (hour < 7), 10, 1)


class PeakGrid(eesim.Belief):
    """Comfort is a tent whose peak is one of a few temperatures."""

    def setup(self, context: eesim.Context) -> None:
        self.peaks = np.linspace(16, 28, 25)
        self.log_weights = np.zeros(25)

    def expected(self, states: eesim.States) -> np.ndarray:
        return self._tents(states) @ softmax(self.log_weights)

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        predicted = answer.query.weights @ self._tents(answer.query.states)
        self.log_weights -= 0.5 * ((answer.value - predicted) / noise_sd) ** 2

    def _tents(self, states: eesim.States) -> np.ndarray:
        return -np.abs(states["indoor_c"][..., None] - self.peaks)


class Timer(eesim.Policy):
    """Every few hours, ask how much better a degree warmer would be."""

    every_h: float = 6.0

    def setup(self, context: eesim.Context) -> None:
        self.next_h = 0.0

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        if view.time_h < self.next_h:
            return None
        self.next_h = view.time_h + self.every_h
        warmer = view.state.replace(indoor_c=view.state["indoor_c"] + 1)
        return eesim.Proposal(eesim.Query.difference(warmer, view.state))


class HeatBelow(eesim.Controller):
    """Full heat under a setpoint, and otherwise nothing."""

    setpoint_c: float = 20.0

    def act(self, view: eesim.View) -> str:
        return "heat_100" if view.state["indoor_c"] < self.setpoint_c else "off"


@eesim.hookimpl
def eesim_utilities():
    return {"tent": Tent}


@eesim.hookimpl
def eesim_costs():
    return {"not_at_night": NotAtNight}


@eesim.hookimpl
def eesim_beliefs():
    return {"peak_grid": PeakGrid}


@eesim.hookimpl
def eesim_policies():
    return {"timer": Timer}


@eesim.hookimpl
def eesim_controllers():
    return {"heat_below": HeatBelow}
