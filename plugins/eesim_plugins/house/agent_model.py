"""What an agent knows of its house: its dynamics, its planner and its forecasts."""

from typing import Any

import eesim
from eesim_plugins.house import words
from eesim_plugins.house.buildings.thermal import ACTIONS
from eesim_plugins.house.planning.forecasts import Forecaster, Forecasts
from eesim_plugins.house.real_readings import JITTER, RealReadings
from eesim_plugins.house.surroundings.feed import Sensors


class HouseModel(eesim.WorldModel):
    dynamics: eesim.Dynamics

    def __init__(
        self, dynamics: eesim.Dynamics, planner: eesim.Planner, forecaster: Forecaster
    ) -> None:
        self.dynamics = dynamics
        self._planner = planner
        self._forecaster = forecaster
        self._real = RealReadings(forecaster)
        self._learns = type(dynamics).learn is not eesim.Dynamics.learn
        self._before: eesim.Observation | None = None
        self._read: eesim.Observation | None = None
        planner.start(dynamics)

    def begin_step(self, observation: eesim.Observation) -> None:
        if self._learns and self._before is not None and observation.last_action is not None:
            self._learn(self._before, observation.last_action, observation.state)
        self._before = observation

    def lookahead(self, observation: eesim.Observation) -> eesim.Lookahead:
        stretch, price = observation.readings
        forecasts = Forecasts(self._forecaster, stretch, observation.step, observation.state, price)
        lookahead = self._planner.lookahead(forecasts)
        if not isinstance(lookahead, eesim.Lookahead):
            raise eesim.PluginError(f"The {eesim.label(self._planner)} must give a Lookahead.")
        return lookahead

    def name_states(self, states: eesim.States, now: eesim.States) -> eesim.Names:
        return words.names(states, now)

    def read(self, readings: dict[str, Any], acted: tuple[str, float] | None) -> eesim.Observation:
        """Real readings come at any pace, so it learns from each, and not from each step's."""
        step, state, stretch, price = self._real.read(readings)
        spent = 0.0 if self._read is None else self._read.spent
        if self._read is not None and acted is not None:
            spent += self._follow(self._read, *acted, state)
        present = "home" not in state or bool(state["home"])
        attentive = present and ("awake" not in state or bool(state["awake"]))
        self._read = eesim.Observation(
            step,
            state.number("time_h"),
            state,
            present,
            attentive,
            spent=spent,
            readings=Sensors(stretch, price),
        )
        return self._read

    def _follow(
        self, before: eesim.Observation, action: str, acted_h: float, now: eesim.States
    ) -> float:
        """An action's expected cost since `before`. What ran after its step is not known."""
        step_h = self._forecaster.timing.step_h
        end_h = now.number("time_h")
        if end_h > acted_h + (1 + JITTER) * step_h:
            end_h = max(acted_h + step_h, before.time_h)
        elif end_h > before.time_h:
            self._learn(before, action, now)
        _, drawn_kw = self.dynamics.power(ACTIONS[action], before.state.number("outdoor_c"))
        return float(drawn_kw * (end_h - before.time_h) * before.readings.price_per_kwh)

    def _learn(self, before: eesim.Observation, action: str, after: eesim.States) -> None:
        transition = eesim.Transition(
            before.state.number("indoor_c"),
            before.state.number("outdoor_c"),
            ACTIONS[action],
            after.number("time_h") - before.time_h,
            after.number("indoor_c"),
        )
        if self.dynamics.learn(transition):
            self._planner.start(self.dynamics)
