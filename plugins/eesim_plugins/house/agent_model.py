"""What an agent knows of its house: its dynamics, its planner and its forecasts."""

from typing import Any

import eesim
from eesim_plugins.house import words
from eesim_plugins.house.buildings.equipment import ACTIONS
from eesim_plugins.house.planning.forecasts import Forecaster, Forecasts
from eesim_plugins.house.real_readings import JITTER, RealReadings
from eesim_plugins.house.surroundings.feed import Sensors
from eesim_plugins.house.thermostat import thermostat_action

DIAL_ENDS_C = (5.0, 40.0)
"""The setpoints that stand for no heating and for no cooling."""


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

    def setpoints(self, action: str, observation: eesim.Observation) -> eesim.Setpoints:
        """To where the dynamics expect a step of that action to lead, and no further."""
        share = ACTIONS[action]
        indoor_c, outdoor_c = observation.state.row(("indoor_c", "outdoor_c"))
        heat_kw, _ = self.dynamics.power(share, outdoor_c)
        step_h = self._forecaster.timing.step_h
        given = self.dynamics.indoor_after(indoor_c, outdoor_c, heat_kw, step_h)
        after_c = float(eesim.checked(self.dynamics, given, (), "a temperature").clip(*DIAL_ENDS_C))
        low_c, high_c = DIAL_ENDS_C
        return eesim.Setpoints(
            after_c if share > 0 else low_c, after_c if share < 0 else high_c, action
        )

    def name_states(self, states: eesim.States, now: eesim.States) -> eesim.Names:
        return words.names(states, now)

    def read(self, readings: dict[str, Any], acted: tuple[Any, float] | None) -> eesim.Observation:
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
        self, before: eesim.Observation, action: eesim.Setpoints, acted_h: float, now: eesim.States
    ) -> float:
        """An action's expected cost since `before`. What ran after its step is not known."""
        step_h = self._forecaster.timing.step_h
        range_c = action.heat_to_c, action.cool_to_c
        name = thermostat_action(self.dynamics, before.state, step_h, range_c) or "off"
        end_h = now.number("time_h")
        if end_h > acted_h + (1 + JITTER) * step_h:
            end_h = max(acted_h + step_h, before.time_h)
        elif end_h > before.time_h:
            self._learn(before, name, now)
        _, drawn_kw = self.dynamics.power(ACTIONS[name], before.state.number("outdoor_c"))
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
