"""The house's own process: the indoor temperature and the meter, in continuous time."""

import math
from collections.abc import Sequence
from typing import Any

import eesim
from eesim_plugins.house.buildings.rc import Rc
from eesim_plugins.house.surroundings.feed import Feed, Meters

_ROUNDING_H = 1e-9


class Interior:
    def __init__(
        self, building: eesim.Building, indoor_c: float, feed: Feed, timeline: eesim.Timeline
    ) -> None:
        self.control: float | eesim.Setpoints = 0.0
        """In force: a share of the capacity, or setpoints."""
        self._building = building
        self._feed = feed
        self._timeline = timeline
        self._indoor_c = indoor_c
        self._since_h = 0.0
        self._held = feed.reading
        self._energy_kwh = self._bill = self._mean_heat_kw = self._metered_h = 0.0
        self._all_heat_kwh = self._all_energy_kwh = 0.0
        self._meters: Meters | None = None

    @property
    def meters(self) -> Meters:
        """The same object until it changes."""
        if self._meters is None or self._meters.control is not self.control:
            self._meters = Meters(self._all_heat_kwh, self._all_energy_kwh, self.control)
        return self._meters

    def indoor_c(self, time_h: float) -> float:
        """Now. Looking changes nothing, so an answer's timing cannot move the house."""
        hours = time_h - self._since_h
        if not hours:
            return self._indoor_c
        if isinstance(self.control, eesim.Setpoints):
            self._follow_setpoints(self.control, time_h)
            return self._indoor_c
        after_c = self._building.indoor_after(self.control, self._held.outdoor_c, hours)
        if after_c is None:
            return self._indoor_c
        return float(eesim.checked(self._building, after_c, (), "a temperature"))

    def further_readings(self) -> Sequence[float]:
        count = len(self._building.further_features)
        return self._checked(self._building.further_readings(), count, "further readings")

    def evolve(self, timing: eesim.Timing) -> eesim.Process:
        """Wake whenever the reading or the action may change."""
        phase = eesim.Phase.WORLD
        try:
            for step in range(timing.steps):
                end_h = timing.start_h(step + 1)
                while self._held.until_h < end_h - _ROUNDING_H:
                    yield self._timeline.at(self._held.until_h, phase)
                    self._catch_up(whole=False)
                yield self._timeline.at(end_h, phase)
                self._catch_up(whole=True)
        finally:
            self._building.close()

    def read_meter(self) -> tuple[float, float, float]:
        """Since the last reading: the kWh used, their cost, and the mean heat delivered in kW."""
        used = self._energy_kwh, self._bill, self._mean_heat_kw
        self._energy_kwh = self._bill = self._mean_heat_kw = self._metered_h = 0.0
        return used

    def _catch_up(self, whole: bool) -> None:
        """Unless `whole`, a thermostat's period that has not ended is left for later."""
        now_h = self._timeline.time_h
        if isinstance(self.control, eesim.Setpoints):
            self._follow_setpoints(self.control, now_h)
        else:
            whole = True
        if whole and now_h - self._since_h > _ROUNDING_H:
            self._move_to(now_h)
        self._held = self._feed.reading

    def _follow_setpoints(self, setpoints: eesim.Setpoints, time_h: float) -> None:
        """Through the thermostat's whole periods up to then. They count from the run's start."""
        building = self._building
        period_h = building.thermostat_minutes / 60
        done = math.floor((self._since_h + _ROUNDING_H) / period_h)
        last = math.floor((time_h + _ROUNDING_H) / period_h)
        if last > done and type(building) is Rc:  # a subclass may add to each period's physics
            end_h = last * period_h
            hours = end_h - self._since_h
            result = building.hold_periods(setpoints, self._held.outdoor_c, hours, last - done)
            self._take(result, end_h)
            return
        for period in range(done + 1, last + 1):
            self._move_to(period * period_h)

    def _move_to(self, time_h: float) -> None:
        hours = time_h - self._since_h
        if isinstance(self.control, eesim.Setpoints):
            result = self._building.hold(self.control, self._held.outdoor_c, hours)
        else:
            result = self._building.advance(self.control, self._held.outdoor_c, hours)
        self._take(result, time_h)

    def _take(self, result: object, time_h: float) -> None:
        """Note what the building gave for the time up to then."""
        hours = time_h - self._since_h
        self._indoor_c, heat_kw, drawn_kw = self._checked(result, 3, "a temperature and two powers")
        self._metered_h += hours
        self._mean_heat_kw += (heat_kw - self._mean_heat_kw) * (hours / self._metered_h)
        energy_kwh = drawn_kw * hours
        self._energy_kwh += energy_kwh
        self._bill += energy_kwh * self._held.sensors.price_per_kwh
        self._all_heat_kwh += heat_kw * hours
        self._all_energy_kwh += energy_kwh
        self._meters = None
        self._since_h = time_h

    def _checked(self, result: Any, count: int, what: str) -> Sequence[float]:
        """A tuple of plain numbers, as is usual, need not pass through NumPy."""
        if type(result) is tuple and len(result) == count:
            for number in result:
                if type(number) is not float or not math.isfinite(number):
                    break
            else:
                return result
        return list(map(float, eesim.checked(self._building, result, (count,), what)))
