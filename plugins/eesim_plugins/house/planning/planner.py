"""The bundled planner."""

import importlib

import eesim
from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.lookahead import HouseLookahead
from eesim_plugins.house.planning.masses import MassLookahead, MassTransitions
from eesim_plugins.house.planning.transitions import Transitions


class Induction(eesim.Planner):
    """Backward induction over the buckets and the horizon of `world.planning`."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("eesim_plugins.house.planning.induction")
        importlib.import_module("eesim_plugins.house.planning.setpoints")

    def start(self, dynamics: eesim.Dynamics) -> None:
        self._dynamics = dynamics
        self._transitions: Transitions | None = None

    def lookahead(self, forecasts: Forecasts) -> HouseLookahead:
        stages = forecasts.horizon_steps
        estimate = self._dynamics.estimate()
        if estimate is None:
            self._transitions = self._transitions or Transitions(self._dynamics, forecasts)
            return HouseLookahead(self._transitions, forecasts, stages)
        if not isinstance(self._transitions, MassTransitions):
            self._transitions = MassTransitions(self._dynamics, forecasts)
        return MassLookahead(self._transitions, forecasts, stages, estimate)
