"""The house's own process: the indoor temperature and the meter, in continuous time."""

import eesim
from eesim_plugins.house.buildings.thermal import Building
from eesim_plugins.house.surroundings.feed import Feed


class Interior:
    def __init__(
        self, building: Building, indoor_c: float, feed: Feed, timeline: eesim.Timeline
    ) -> None:
        self.share = 0.0
        """Of the capacity, under the action in force."""
        self._building, self._feed, self._timeline = building, feed, timeline
        self._indoor_c, self._since_h, self._held = indoor_c, 0.0, feed.reading
        self._energy_kwh = self._bill = self._mean_heat_kw = self._metered_h = 0.0

    @property
    def indoor_c(self) -> float:
        """At this instant. Looking changes nothing, so an answer's timing cannot move the house."""
        hours = self._timeline.time_h - self._since_h
        if not hours:
            return self._indoor_c
        return self._after(self._building.power(self.share, self._held.outdoor_c)[0], hours)

    def evolve(self, timing: eesim.Timing) -> eesim.Process:
        """Wake whenever the reading or the action may change. In between, the solution is exact."""
        for step in range(timing.steps):
            end_h = timing.start_h(step + 1)
            while self._held.until_h < end_h - 1e-9:
                yield self._timeline.at(self._held.until_h, eesim.Phase.WORLD)
                self._catch_up()
            yield self._timeline.at(end_h, eesim.Phase.WORLD)
            self._catch_up()

    def read_meter(self) -> tuple[float, float, float]:
        """Since the last reading: the kWh used, their cost, and the mean heat delivered in kW."""
        used = self._energy_kwh, self._bill, self._mean_heat_kw
        self._energy_kwh = self._bill = self._mean_heat_kw = self._metered_h = 0.0
        return used

    def _catch_up(self) -> None:
        now_h = self._timeline.time_h
        hours = now_h - self._since_h
        heat_kw, drawn_kw = self._building.power(self.share, self._held.outdoor_c)
        self._metered_h += hours
        if hours:
            self._mean_heat_kw += (heat_kw - self._mean_heat_kw) * (hours / self._metered_h)
        energy_kwh = drawn_kw * hours
        self._energy_kwh += energy_kwh
        self._bill += energy_kwh * self._held.price_per_kwh
        self._indoor_c = self._after(heat_kw, hours)
        self._since_h, self._held = now_h, self._feed.reading

    def _after(self, heat_kw: float, hours: float) -> float:
        outdoor_c = self._held.outdoor_c
        return float(self._building.indoor_after(self._indoor_c, outdoor_c, heat_kw, hours))
