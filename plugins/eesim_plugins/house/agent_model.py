"""What an agent knows of its house: its dynamics, its planner and its forecasts."""

from typing import Any

import eesim
from eesim_plugins.house import words
from eesim_plugins.house.buildings.thermal import ACTIONS
from eesim_plugins.house.planning.forecasts import Forecaster, Forecasts
from eesim_plugins.house.real_readings import RealReadings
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
        before = self._before
        self._before = observation
        if not self._learns or before is None or observation.last_action is None:
            return
        transition = eesim.Transition(
            before.state.number("indoor_c"),
            before.state.number("outdoor_c"),
            ACTIONS[observation.last_action],
            observation.time_h - before.time_h,
            observation.state.number("indoor_c"),
        )
        if self.dynamics.learn(transition):
            self._planner.start(self.dynamics)

    def lookahead(self, observation: eesim.Observation) -> eesim.Lookahead:
        stretch, price = observation.readings
        forecasts = Forecasts(self._forecaster, stretch, observation.step, observation.state, price)
        lookahead = self._planner.lookahead(forecasts)
        if not isinstance(lookahead, eesim.Lookahead):
            raise eesim.PluginError(f"The {eesim.label(self._planner)} must give a Lookahead.")
        return lookahead

    def name_states(self, states: eesim.States, now: eesim.States) -> eesim.Names:
        return words.names(states, now)

    def read(self, readings: dict[str, Any], last_action: str | None) -> eesim.Observation:
        """With no meter to read, what was spent is what the dynamics expect of each action."""
        step, state, stretch, price = self._real.read(readings)
        time_h = state.number("time_h")
        spent = 0.0
        if (before := self._read) is not None:
            share = ACTIONS[last_action] if last_action else 0.0
            _, drawn_kw = self.dynamics.power(share, before.state.number("outdoor_c"))
            spent = (
                before.spent + drawn_kw * (time_h - before.time_h) * before.readings.price_per_kwh
            )
        present = "home" not in state or bool(state["home"])
        attentive = present and ("awake" not in state or bool(state["awake"]))
        self._read = eesim.Observation(
            step,
            time_h,
            state,
            present,
            attentive,
            spent=spent,
            last_action=last_action,
            readings=Sensors(stretch, price),
        )
        return self._read
