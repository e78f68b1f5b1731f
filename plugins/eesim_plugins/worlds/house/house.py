"""The house as a world."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.worlds.house import climate
from eesim_plugins.worlds.house.buckets import Planning
from eesim_plugins.worlds.house.contexts import Context, InMonths, Start
from eesim_plugins.worlds.house.description import DISPLAY, FEATURES, RUN_COLUMNS, STEP_COLUMNS
from eesim_plugins.worlds.house.feed import Feed
from eesim_plugins.worlds.house.interior import Interior
from eesim_plugins.worlds.house.lookahead import HouseLookahead, HouseModel
from eesim_plugins.worlds.house.surroundings import Surroundings
from eesim_plugins.worlds.house.thermal import ACTIONS, Building

_IDEAL_K = 0.1
_PROBE_K = 0.5
_COMFORTABLE_C = (20, 26)
_MOST_TURNS = 100_000


class House(eesim.World):
    """A house with one thermal mass, heated or cooled at five rates."""

    user_defaults: ClassVar[Mapping[str, object]] = {
        "utility": "bell",
        "cost": "experiential",
        "response": "experiential",
    }

    start: Start = Field(default="random", validate_default=True)
    """"random", a date and time on the local clock, or `{ months = [12, 1, 2] }`."""
    contexts: list[Context] = []
    """Stretches of the calendar to live through in turn, in place of `start`."""
    turn_h: float | None = Field(default=None, ge=0.001)
    """Go round the contexts in turns of this length, each going on from where it was left."""
    timezone: str | float | None = None
    """The local clock, such as "America/Chicago" or "-06:00". Unset: the weather's."""
    ua_kw_per_k: float = Field(default=0.25, gt=0)
    """Heat lost per degree of difference from outdoors."""
    c_kwh_per_k: float = Field(default=4.0, gt=0)
    """Heat stored per degree."""
    capacity_kw: float = Field(default=10.0, ge=0)
    """The most heat that the machine can add or remove."""
    cop: float = Field(default=3.0, gt=0)
    """Heat moved per unit of electricity."""
    indoor_c: float = Field(default=20.0, ge=-100, le=100)
    """At the run's start."""
    discount_per_h: float = Field(default=0.99, gt=0, le=1)
    """What money an hour from now is worth."""
    weather: eesim.Weather = eesim.named("austin")
    """The outdoor temperature."""
    price: eesim.Price = eesim.named("flat")
    """The price of electricity."""
    forecast: eesim.Forecast = eesim.named("climate")
    """How the agent foresees the weather."""
    climate: eesim.Weather | None = None
    """What the forecast is fitted to. Unset: `weather`, without the simulated window."""
    planning: Planning = Planning()
    """The planner's horizon and grid."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("eesim_plugins.worlds.house.induction")
        importlib.import_module("scipy.special")

    def describe(self, timing: eesim.Timing) -> eesim.WorldInfo:
        return eesim.WorldInfo(
            timing,
            FEATURES,
            tuple(ACTIONS),
            self.discount_per_h,
            step_columns=STEP_COLUMNS,
            run_columns=RUN_COLUMNS,
            display=DISPLAY,
            timezone=self.timezone,
        )

    def check(self, world: eesim.WorldInfo) -> None:
        if self.contexts and self.start != InMonths():
            raise eesim.InputError(
                "Give start or contexts, not both. Each context has its own start."
            )
        if self.turn_h is not None and not self.contexts:
            raise eesim.InputError("turn_h needs contexts to go round.")
        if self.timezone is not None:
            eesim.Zone.named(self.timezone)
        covered, hours = sum(context.hours for context in self.contexts), world.timing.hours
        if covered > _MOST_TURNS * (self.turn_h or covered):
            raise eesim.InputError(f"turn_h gives more than {_MOST_TURNS:,} turns. Lengthen it.")
        if self.contexts and covered < hours - 1e-9:
            raise eesim.InputError(
                f"The contexts last {covered:g} h, and the run {hours:g} h. "
                "Add one, or shorten the run."
            )

    def setup(self, context: eesim.Context) -> None:
        self._timing = timing = context.world.timing
        self._outside = outside = Surroundings(self.weather, self.price, self.timezone)
        wanted = [(each.start, each.hours) for each in self.contexts]
        self._stretches = outside.stretches(
            wanted or [(self.start, timing.hours)], self.turn_h, timing.hours, context.rng
        )
        if self.climate is None:
            self._known = climate.hourly_climate(outside.weather, self._stretches)
        else:
            self._other = outside.line_up(self.climate)
            self._known = climate.hourly_climate(self._other)
        privileged = self.forecast.privileged
        self.forecast.fit(climate.without_gaps(outside.weather) if privileged else self._known)

        self._feed = Feed(self._stretches, outside.weather, outside.tariff)
        self._building = Building(self.ua_kw_per_k, self.c_kwh_per_k, self.capacity_kw, self.cop)
        covered = np.append(self._known.values, [self.indoor_c, self._feed.reading.outdoor_c])
        centres = self.planning.centres(covered.min(), covered.max())
        self._edges = (
            centres[0] - self.planning.bucket_k / 2,
            centres[-1] + self.planning.bucket_k / 2,
        )
        self._model = HouseModel(self._building, centres, self.forecast, outside, context.world)
        self._tried_c = np.arange(centres[0], centres[-1] + _IDEAL_K / 2, _IDEAL_K)
        self._step = 0
        self._energy_kwh = self._hours_off_grid = 0.0

    def notes(self) -> Iterator[str]:
        yield from self._outside.notes()
        if self.climate is not None:
            yield f"climate: {self._outside.describe(self._other, 'C', 1)}"
        fitted = "sees the real future" if self.forecast.privileged else self._known.notes[0]
        yield f"forecast: {fitted}"
        (low, high), values = self._edges, climate.hourly_climate(self._outside.weather).values
        beyond = np.mean((values < low) | (values > high))
        yield (
            f"planning: {len(self._model.centres)} buckets from {low:g} to {high:g} C; "
            f"{beyond:.1%} of the weather lies beyond them"
        )
        reach_k, (least, most) = self.capacity_kw / self.ua_kw_per_k, _COMFORTABLE_C
        cold, hot = (values + reach_k < least).sum(), (values - reach_k > most).sum()
        yield (
            f"comfort: at full power, the house could not be kept at {least} to {most} C in "
            f"{cold + hot} of the weather's {len(values)} hours ({cold} too cold, {hot} too hot)"
        )

    def processes(self, timeline: eesim.Timeline) -> Iterable[eesim.Process]:
        self._timeline = timeline
        self._interior = Interior(self._building, self.indoor_c, self._feed, timeline)
        return self._feed.publish(timeline), self._interior.evolve(self._timing)

    def state(self) -> eesim.States:
        clock: datetime = self._outside.clock.local(self._now()).item()
        midnight = clock.replace(hour=0, minute=0, second=0, microsecond=0)
        return eesim.States(
            time_h=self._timeline.time_h,
            hour=(clock - midnight) / timedelta(hours=1),
            day=clock.timetuple().tm_yday,
            weekday=clock.weekday(),
            outdoor_c=self._feed.reading.outdoor_c,
            indoor_c=self._interior.indoor_c,
        )

    def probe(self) -> eesim.States:
        """The present state, at every indoor temperature of the planning grid."""
        return self.state().replace(indoor_c=self._tried_c[:: round(_PROBE_K / _IDEAL_K)])

    def lookahead(self) -> HouseLookahead:
        reading = self._feed.reading
        return HouseLookahead(
            self._model,
            self._stretches[reading.stretch],
            self._step,
            reading.outdoor_c,
            self._interior.indoor_c,
            reading.price_per_kwh,
            self._timing.steps_in(self.planning.horizon_h),
        )

    def act(self, action: str) -> None:
        self._interior.heat_kw = ACTIONS[action] * self.capacity_kw
        self._step_began = self._now(), self._feed.reading

    def settle(self, step: eesim.Step, utility: eesim.Valuation) -> eesim.Outcome:
        (began, reading), (energy_kwh, bill) = self._step_began, self._interior.read_meter()
        indoor_c, clock = float(step.state["indoor_c"]), self._outside.clock
        self._step += 1
        self._energy_kwh += energy_kwh
        if not all(self._edges[0] <= c <= self._edges[1] for c in (indoor_c, reading.outdoor_c)):
            self._hours_off_grid += step.hours
        columns = {
            "time": clock.local(began).item(),
            "time_utc": clock.zone and clock.utc(began).item().replace(tzinfo=UTC),
            "context": self._stretches[reading.stretch].context,
            "indoor_c": indoor_c,
            "outdoor_c": reading.outdoor_c,
            "ideal_c": self._ideal_c(step.state, utility),
            "price_per_kwh": reading.price_per_kwh,
            "heat_kw": self._interior.heat_kw,
            "energy_kwh": energy_kwh,
            "override_cost": 0.0,
        }
        return eesim.Outcome(float(utility(step.state)) * step.hours, bill, columns)

    def totals(self) -> Mapping[str, object]:
        return {
            "start_time": self._outside.clock.local(np.asarray(self._stretches[0].start)).item(),
            "energy_kwh": self._energy_kwh,
            "hours_off_grid": self._hours_off_grid,
        }

    def _ideal_c(self, state: eesim.States, utility: eesim.Valuation) -> float | None:
        """The middle one, if several temperatures are equally good."""
        comfort = utility(state.replace(indoor_c=self._tried_c))
        best = np.flatnonzero(comfort == comfort.max())
        if best[0] == 0 or best[-1] == len(comfort) - 1:
            return None
        return round(float(self._tried_c[best[len(best) // 2]]), 6)

    def _now(self) -> np.ndarray:
        """On the steady clock."""
        return np.asarray(self._stretches[self._feed.reading.stretch].clock(self._timeline.time_h))
