"""What an agent knows of its house: its dynamics, its planner and its forecasts."""

import math
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house import words
from eesim_plugins.house.buildings.equipment import ACTIONS
from eesim_plugins.house.description import at_indoor
from eesim_plugins.house.dynamics.models import Known
from eesim_plugins.house.planning.forecasts import Forecaster, Forecasts
from eesim_plugins.house.real_readings import JITTER, Readings, RealReadings, running
from eesim_plugins.house.thermostat import on_the_dial

_STEPS_REMEMBERED = 5000
"""By `known` dynamics that nobody has consulted yet. Older ones tell nothing of the masses."""
_MISSED_K = 0.3
"""A step that ends this far short of its setpoint was at full power."""


class HouseModel(eesim.WorldModel):
    dynamics: eesim.Dynamics

    def __init__(
        self,
        dynamics: eesim.Dynamics,
        planner: eesim.Planner,
        forecaster: Forecaster,
        further_features: tuple[str, ...],
    ) -> None:
        self.dynamics = dynamics
        self._planner = planner
        self._forecaster = forecaster
        self._real = RealReadings(forecaster, further_features)
        self._learns = dynamics.follows_steps()
        self._before: eesim.Observation | None = None
        self._read: tuple[eesim.Observation, Readings] | None = None
        self._span: tuple[eesim.Observation, float]
        """The real reading that the dynamics have got to, and the hours at full power since."""
        self._backlog: deque[eesim.Observation] | None = None
        if self._learns and type(dynamics) is Known:  # it logs nothing, so it may never be needed
            self._backlog = deque(maxlen=_STEPS_REMEMBERED)
            dynamics.before_use = self._catch_up
        planner.start(dynamics)

    def begin_step(self, observation: eesim.Observation) -> None:
        meters = observation.readings and observation.readings.meters
        if not self._learns or meters is None:
            return
        if self._backlog is not None:
            self._backlog.append(observation)
            return
        if self._before is not None:
            self._learn(self._before, meters.control, observation)
        self._show_dynamics(observation)
        self._before = observation

    def lookahead(self, observation: eesim.Observation) -> eesim.Lookahead:
        stretch, price, _ = observation.readings
        forecasts = Forecasts(
            self._forecaster,
            self._forecaster.stages,
            stretch,
            observation.step,
            observation.state,
            price,
            observation.people,
        )
        lookahead = self._planner.lookahead(forecasts)
        if not isinstance(lookahead, eesim.Lookahead):
            raise eesim.PluginError(f"The {eesim.label(self._planner)} must give a Lookahead.")
        return lookahead

    def foreseen_people(self, observation: eesim.Observation, states: eesim.States) -> np.ndarray:
        """For states that are not in the future, it is as they are now."""
        attendance = self._forecaster.attendance
        assert attendance is not None
        given_h = states["time_h"]
        times_h, which = np.unique(np.append(given_h, observation.time_h), return_inverse=True)
        began_h = observation.step * self._forecaster.timing.step_h
        ahead = times_h > max(observation.time_h, began_h)
        chances = np.array(observation.people).T[..., None].repeat(len(times_h), axis=2)
        if ahead.any():
            hours = np.append(began_h, times_h[ahead])
            steady = observation.readings.stretch.clock(hours)
            chances[..., ahead] = attendance.foreseen(observation.people, steady, hours)
        axes = (1,) * (len(states.shape) - given_h.ndim) + given_h.shape
        return chances[..., which[:-1].reshape(axes)]

    def setpoints(self, action: str, observation: eesim.Observation) -> eesim.Setpoints:
        """To where the dynamics expect a step of that action to lead, and no further."""
        share = ACTIONS[action]
        indoor_c, outdoor_c = observation.state.row(("indoor_c", "outdoor_c"))
        heat_kw, _ = self.dynamics.power(share, outdoor_c)
        step_h = self._forecaster.timing.step_h
        given = self.dynamics.indoor_after(indoor_c, outdoor_c, heat_kw, step_h)
        after_c = float(eesim.checked(self.dynamics, given, (), "a temperature"))
        return on_the_dial(
            after_c if share > 0 else -math.inf, after_c if share < 0 else math.inf, action
        )

    def name_states(self, states: eesim.States, now: eesim.States) -> eesim.Names:
        return words.names(states, now)

    def read(
        self, readings: dict[str, Any], acted: tuple[Any, float] | None
    ) -> eesim.Observation | None:
        """Real readings come at any pace, so it learns from each, and not from each step's."""
        self._catch_up()
        found = self._real.read(readings)
        if found is None:
            return None
        now, given = found
        if self._read is None:
            self._start_span(now)
        else:
            before, given_before = self._read
            cost = self._since(before, given_before, acted, now)
            now = now._replace(spent=before.spent + cost)
        self._read = now, given
        return now

    def usable(self, readings: dict[str, Any]) -> dict[str, Any]:
        return self._real.usable(readings)

    def columns_of(self, observation: eesim.Observation) -> dict[str, Any]:
        assert self._read is not None
        _, given = self._read
        share = running(given, self.dynamics)[0] if given.hvac_action else None
        price = observation.readings.price_per_kwh
        return {**self._real.times(), "price_per_kwh": price, "share": share}

    def wanted(self, now: eesim.States, features: dict[str, Any]) -> eesim.States:
        indoor_c = features.get("indoor_c")
        if len(features) > 1 or not (isinstance(indoor_c, int | float) and 0 <= indoor_c <= 45):
            raise eesim.InputError("Give the wanted temperature as indoor_c, from 0 to 45 Celsius.")
        return at_indoor(now, float(indoor_c))

    def _since(
        self,
        before: eesim.Observation,
        given: Readings,
        acted: tuple[Any, float] | None,
        now: eesim.Observation,
    ) -> float:
        """Learn from the time between two readings. Gives what it is thought to have cost."""
        hours = now.time_h - before.time_h
        step_h = self._forecaster.timing.step_h
        if not hours:
            return 0.0
        if given.hvac_action is None or hours > (1 + JITTER) * max(step_h, 1):
            if given.setpoints is not None:
                acted = given.setpoints, before.time_h
            cost = self._follow(before, *acted, now) if acted and not given.hvac_action else 0.0
            self._start_span(now)
            return cost
        share, drawn_kw = running(given, self.dynamics)
        start, share_h = self._span
        share_h += share * hours
        self._span = start, share_h
        # A thermostat's coarse readings show little in less time, and its equipment cycles.
        if (span_h := now.time_h - start.time_h) >= (1 - JITTER) * max(step_h, 1):
            if self._learns:
                self._learn(start, share_h / span_h, now)
            self._start_span(now)
        return float(drawn_kw * hours * before.readings.price_per_kwh)

    def _start_span(self, now: eesim.Observation) -> None:
        self._span = now, 0.0
        if self._learns:
            self._show_dynamics(now)

    def _catch_up(self) -> None:
        """From now on, the dynamics follow each step as it comes."""
        backlog = self._backlog or ()
        self._backlog = None
        for observation in backlog:
            self.begin_step(observation)

    def _follow(
        self,
        before: eesim.Observation,
        setpoints: eesim.Setpoints,
        acted_h: float,
        now: eesim.Observation,
    ) -> float:
        """The expected cost of setpoints since `before`. What ran after their step is not known."""
        step_h = self._forecaster.timing.step_h
        followed = now.time_h <= acted_h + (1 + JITTER) * step_h
        hours = (now.time_h if followed else acted_h + step_h) - before.time_h
        if hours <= 0:
            return 0.0
        share = self._share_under(setpoints, before.state, hours)
        _, drawn_kw = self.dynamics.power(share, before.state.number("outdoor_c"))
        if followed and self._learns:
            self._learn(before, setpoints, now)
        return float(drawn_kw * hours * before.readings.price_per_kwh)

    def _share_under(self, setpoints: eesim.Setpoints, start: eesim.States, hours: float) -> float:
        """The one at which the dynamics expect a thermostat to run."""
        indoor_c, outdoor_c = start.row(("indoor_c", "outdoor_c"))

        def after_c(share: float) -> float:
            heat_kw, _ = self.dynamics.power(share, outdoor_c)
            return float(self.dynamics.indoor_after(indoor_c, outdoor_c, heat_kw, hours))

        return setpoints.share(after_c)

    def _show_dynamics(self, now: eesim.Observation) -> None:
        self.dynamics.observe(
            now.state, self._forecaster.steps.sun(now.readings.stretch, now.step, 1)[0]
        )

    def _learn(
        self, before: eesim.Observation, control: float | eesim.Setpoints, after: eesim.Observation
    ) -> None:
        indoor_c, outdoor_c = before.state.row(("indoor_c", "outdoor_c"))
        hours = after.time_h - before.time_h
        seen = eesim.Transition(indoor_c, outdoor_c, 0.0, hours, after.state.number("indoor_c"))
        if (meters := after.readings.meters) is not None:
            heat_kw = (meters.heat_kwh - before.readings.meters.heat_kwh) / hours
            drawn_kw = (meters.energy_kwh - before.readings.meters.energy_kwh) / hours
            seen = replace(seen, heat_kw=heat_kw, drawn_kw=drawn_kw)
        if isinstance(control, eesim.Setpoints):
            share, held = self._share_seen(control, seen, before.state)
            seen = replace(seen, share=share, held=held)
        else:
            seen = replace(seen, share=control)
        if self.dynamics.learn(seen):
            self._planner.start(self.dynamics)

    def _share_seen(
        self, setpoints: eesim.Setpoints, seen: eesim.Transition, start: eesim.States
    ) -> tuple[float, bool]:
        """The share at which a thermostat ran, and whether that is only inferred."""
        too_cold = seen.after_c < setpoints.heat_to_c - _MISSED_K
        if too_cold or seen.after_c > setpoints.cool_to_c + _MISSED_K:
            return 1.0 if too_cold else -1.0, False
        if seen.heat_kw is None:
            low_c, high_c = sorted([seen.indoor_c, seen.after_c])
            if setpoints.heat_to_c + _MISSED_K < low_c and high_c < setpoints.cool_to_c - _MISSED_K:
                return 0.0, False
            return self._share_under(setpoints, start, seen.hours), True
        full = math.copysign(1.0, seen.heat_kw)
        full_kw, _ = self.dynamics.power(full, seen.outdoor_c)
        if abs(seen.heat_kw) >= abs(full_kw):
            return full if seen.heat_kw else 0.0, False
        return seen.heat_kw / abs(full_kw), bool(seen.heat_kw)
