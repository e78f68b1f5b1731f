"""The house as a world."""

import importlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.sizes import require_at_most, require_small_lookahead
from eesim_plugins.house import description
from eesim_plugins.house.agent_model import HouseModel
from eesim_plugins.house.buildings.equipment import ACTIONS
from eesim_plugins.house.buildings.interior import Interior
from eesim_plugins.house.buildings.one_mass import OneMass
from eesim_plugins.house.buildings.rc import Rc
from eesim_plugins.house.buildings.site import Site
from eesim_plugins.house.buildings.thermal import ModelError, ThermalMass
from eesim_plugins.house.dynamics.models import Known, Learned
from eesim_plugins.house.planning.buckets import Planning
from eesim_plugins.house.planning.forecasts import Forecaster
from eesim_plugins.house.planning.planner import Induction
from eesim_plugins.house.room_scoring import RoomScorer
from eesim_plugins.house.scoring import IDEAL_K, LoggedStep, Scorer
from eesim_plugins.house.surroundings import climate
from eesim_plugins.house.surroundings.contexts import CalendarContext, InMonths, Start
from eesim_plugins.house.surroundings.feed import Feed, Sensors
from eesim_plugins.house.surroundings.occupancy import Doings
from eesim_plugins.house.surroundings.run_weather import run_weather, weather_before
from eesim_plugins.house.surroundings.surroundings import Location, Surroundings
from eesim_plugins.house.thermostat import thermostat_action

_PROBE_K = 0.5
_COMFORTABLE_C = (20, 26)
_MOST_TURNS = 100_000
_MOST_CONTEXTS = 5000
_MOST_HOURS = 1_000_000
_LONGEST_STEP_MINUTES = 1_000_000
_LONGEST_SCHEDULED_STEP_H = 1.5


class House(eesim.World):
    """A house that is heated or cooled, at five rates or to setpoints."""

    user_defaults: ClassVar[Mapping[str, object]] = {
        "utility": "bell",
        "cost": "experiential",
        "response": "experiential",
    }

    start: Start = Field(default="random", validate_default=True)
    """"random", a date and time on the local clock, or `{ months = [12, 1, 2] }`."""
    contexts: list[CalendarContext] = []
    """Stretches of the calendar to live through in turn, in place of `start`."""
    turn_h: float | None = Field(default=None, ge=0.001)
    """Go round the contexts in turns of this length, each going on from where it was left."""
    timezone: str | float | None = None
    """The local clock, such as "America/Chicago" or "-06:00". Unset: the weather's."""
    latitude: float | None = Field(default=None, ge=-90, le=90)
    """Degrees north, for a building that takes sun. Unset: the weather's, which must say."""
    longitude: float | None = Field(default=None, ge=-180, le=180)
    """Degrees east, likewise. Unset: the weather's, or else that of the clock's meridian."""
    building: eesim.Building = eesim.named("one_mass")
    """The true physics. Each kind refuses those of the numbers below that it does not use."""
    control: Literal["rates", "setpoints"] | None = None
    """How the bundled controllers act. Unset: by setpoints in `rc` and `energyplus`."""
    ua_kw_per_k: float = Field(default=0.25, gt=0)
    """Heat lost per degree of difference from outdoors."""
    c_kwh_per_k: float = Field(default=4.0, gt=0)
    """Heat stored per degree."""
    capacity_kw: float = Field(default=10.0, ge=0)
    """The most heat that the machine can add or remove. For a heat pump, as rated."""
    cop: float = Field(default=3.0, gt=0)
    """Heat moved per unit of electricity. For a heat pump, as rated."""
    heat_pump: bool = False
    """The capacity and the COP follow the outdoor temperature, as an air-source heat pump's do."""
    backup_kw: float = Field(default=0.0, ge=0)
    """Resistance heat, used for what the machine cannot deliver."""
    cooling_capacity_kw: float | None = Field(default=None, ge=0)
    """The most heat that it can remove. Unset: `capacity_kw`."""
    cooling_cop: float | None = Field(default=None, gt=0)
    """Its COP when cooling. Unset: `cop`."""
    as_installed: bool | None = None
    """A heat pump has both lockouts, and cools better in mild weather. Unset: not in `one_mass`."""
    pump_lockout_c: float | None = None
    """As installed, the heat pump does not heat below this outdoor temperature. Unset: -17.8."""
    backup_lockout_c: float | None = None
    """As installed, the backup does not run from this outdoor temperature up. Unset: 4.4."""
    gains_kw: float = Field(default=0.0, ge=0)
    """Heat from people, appliances and the sun, as a constant."""
    model_error: ModelError = ModelError()
    """How wrong every agent's model of the house is."""
    indoor_c: float = Field(default=20.0, ge=-100, le=100)
    """At the run's start."""
    discount_per_h: float = Field(default=0.99, gt=0, le=1)
    """What money an hour from now is worth."""
    accepted_loss_per_h: float = Field(default=0.5, ge=0)
    """For `discomfort_kh`: a person with no band accepts this much less than their best."""
    weather: eesim.Weather = eesim.named("austin")
    """The outdoor temperature, and the sun and humidity for a building that takes them."""
    price: eesim.Price = eesim.named("flat")
    """The price of electricity."""
    bill_share: float = Field(default=1.0, gt=0, le=1)
    """What the user pays of a building that they share. Every price is multiplied by it."""
    schedule: eesim.Schedule | None = None
    """When the user is at home and awake. Unset: always. Each occupant starts with a copy."""
    forecast: eesim.Forecast = eesim.named("climate")
    """How the agent foresees the weather."""
    climate: eesim.Weather | None = None
    """What the forecast is fitted to. Unset: `weather`, without the simulated window."""
    planning: Planning = Planning()
    """The planner's horizon and grid."""

    @classmethod
    def prepare(cls) -> None:
        Induction.prepare()
        importlib.import_module("eesim_plugins.house.planning.spreading")

    def model_post_init(self, context: object) -> None:
        self._stays: Sequence[eesim.Stay] = ()

    def admit_occupants(self, stays: Sequence[eesim.Stay]) -> None:
        self._stays = stays

    def describe(self, timing: eesim.Timing) -> eesim.WorldInfo:
        features = description.features(timing)
        step_columns: tuple[eesim.Column, ...] = description.STEP_COLUMNS
        step_columns += description.SETPOINT_COLUMNS
        if self._is_scheduled:
            features += description.SCHEDULE_FEATURES
            step_columns += description.SCHEDULE_COLUMNS
        for name in self.building.further_features:
            features += (description.FURTHER_FEATURES[name],)
            step_columns += (description.FURTHER_COLUMNS[name],)
        return eesim.WorldInfo(
            timing,
            features,
            tuple(ACTIONS),
            self.discount_per_h,
            step_columns=step_columns,
            run_columns=description.RUN_COLUMNS,
            display=description.DISPLAY,
            timezone=self.timezone,
            lookahead_shape=self.planning.least_shape(),
            setpoints=self._use_of_setpoints(),
        )

    def offers(self) -> tuple[str, ...]:
        return (*super().offers(), "lookahead", "house")

    def check(self, world: eesim.WorldInfo) -> None:
        self._check_sizes(world.timing, self.planning.least_shape())
        if self.contexts and self.start != InMonths():
            raise eesim.InputError(
                "Give start or contexts, not both. Each context has its own start."
            )
        if self.control == "rates" and not self.building.takes_rates:
            raise eesim.InputError(f"The {eesim.label(self.building)} takes only setpoints.")
        lockouts = self.pump_lockout_c is not None or self.backup_lockout_c is not None
        if lockouts and not (self.heat_pump and self._rate().as_installed):
            raise eesim.InputError("A lockout needs heat_pump, and as_installed must not be false.")
        if self.turn_h is not None and not self.contexts:
            raise eesim.InputError("turn_h needs contexts to go round.")
        if self.timezone is not None:
            eesim.Zone.named(self.timezone)
        covered = sum(context.hours for context in self.contexts)
        hours = world.timing.hours
        if covered > _MOST_TURNS * (self.turn_h or covered):
            raise eesim.InputError(f"turn_h gives more than {_MOST_TURNS:,} turns. Lengthen it.")
        if self.contexts and covered < hours - 1e-9:
            raise eesim.InputError(
                f"The contexts last {covered:g} h, and the run {hours:g} h. "
                "Add one, or shorten the run."
            )

    def setup(self, context: eesim.Context) -> None:
        self._timing = timing = context.world.timing
        sunny = "sun" in self.building.weather_used
        location = Location(self.latitude, self.longitude, sunny)
        outside = Surroundings(
            self.weather,
            self.price,
            self.schedule,
            self.timezone,
            location,
            self.bill_share,
            self._stays,
        )
        self._outside = outside
        wanted = [(each.start, each.hours) for each in self.contexts]
        self._stretches = outside.stretches(
            wanted or [(self.start, timing.hours)], self.turn_h, timing.hours, context.rng
        )
        if self.climate is None:
            self._known = climate.hourly_climate(outside.weather, self._stretches)
        else:
            self._other = outside.line_up(self.climate)
            self._known = climate.hourly_climate(self._other)
        taught = climate.without_gaps(outside.weather) if self.forecast.privileged else self._known

        self._feed = Feed(self._stretches, outside)
        self._rated = self._rate()
        self._by_setpoints = context.world.prefers_setpoints
        covered = np.append(self._known.values, [self.indoor_c, self._feed.reading.outdoor_c])
        centres = self.planning.centres(covered.min(), covered.max())
        self._edges = (
            centres[0] - self.planning.width_k / 2,
            centres[-1] + self.planning.width_k / 2,
        )
        indoors = self.planning.indoor_centres(centres)
        self._check_sizes(timing, (len(centres), len(indoors)))
        self._forecaster = Forecaster(
            centres, indoors, self.forecast, taught, outside, context.world, self.planning
        )
        self._tried_c = np.arange(centres[0], centres[-1] + IDEAL_K / 2, IDEAL_K)
        scorer = RoomScorer if self._stays else Scorer
        self._scorer = scorer(
            outside.clock,
            self._edges,
            self._tried_c,
            self.accepted_loss_per_h,
            context.world.occupants,
        )
        self._seen_h = -1.0
        self._sensors = self._feed.reading.sensors
        self._seen = self._feed.reading

    def agent_model(
        self, dynamics: eesim.Dynamics | None, planner: eesim.Planner | None
    ) -> HouseModel:
        dynamics = dynamics or (Known() if self.building.can_be_known else Learned())
        if type(dynamics) is Known and not self.building.can_be_known:
            raise eesim.InputError(
                f'No agent can know the {eesim.label(self.building)}. Use dynamics = "learned".'
            )
        dynamics.start(self._rated.misjudged(self.model_error))
        self._metered = dynamics.follows_steps()
        further = self.building.further_features
        return HouseModel(dynamics, planner or Induction(), self._forecaster, further)

    def notes(self) -> Iterator[str]:
        yield from self._outside.notes()
        if "sun" in self.building.weather_used:
            yield from self._outside.sky.sun_notes()
        if "humidity" in self.building.weather_used:
            yield from self._outside.sky.humidity_notes()
        if self.climate is not None:
            yield f"climate: {self._outside.describe(self._other, 'C', 1)}"
        forecast = self._forecaster.forecast  # this fits it, so that a refusal comes before any run
        fitted = "sees the real future" if forecast.privileged else self._known.notes[0]
        yield f"forecast: {fitted}"
        if self._is_scheduled and self._timing.step_h > _LONGEST_SCHEDULED_STEP_H:
            yield "schedule: a whole step counts as at home or not by its start. Shorten the steps"
        low, high = self._edges
        values = climate.hourly_climate(self._outside.weather).values
        beyond = np.mean((values < low) | (values > high))
        same = np.array_equal(self._forecaster.indoor_c, self._forecaster.outdoor_c)
        finer = "" if same else f", and {len(self._forecaster.indoor_c)} indoors"
        yield (
            f"planning: {len(self._forecaster.outdoor_c)} buckets from {low:g} to {high:g} C"
            f"{finer}; {beyond:.1%} of the weather lies beyond them"
        )
        coolest, warmest = self._rated.reach_c(values)
        least, most = _COMFORTABLE_C
        cold = (warmest < least).sum()
        hot = (coolest > most).sum()
        yield (
            f"comfort: at full power, the house could not be kept at {least} to {most} C in "
            f"{cold + hot} of the weather's {len(values)} hours ({cold} too cold, {hot} too hot)"
        )

    def try_out(self) -> Iterable[str]:
        return self.building.try_out(self._site())

    def processes(self, timeline: eesim.Timeline) -> Iterable[eesim.Process]:
        self._timeline = timeline
        reached_c = self.building.start(self._site())
        indoor_c = self.indoor_c if reached_c is None else reached_c
        self._interior = Interior(self.building, indoor_c, self._feed, timeline)
        return self._feed.publish(timeline), self._interior.evolve(self._timing)

    def state(self) -> eesim.States:
        time_h = self._timeline.time_h
        reading = self._feed.reading
        if time_h != self._seen_h or reading is not self._seen:
            self._seen_h = time_h
            self._seen = reading
            self._steady_ms = reading.sensors.stretch.clock_ms(time_h)
            self._state = description.state(
                time_h,
                self._outside.clock.calendar_at(self._steady_ms),
                reading.outdoor_c,
                self._interior.indoor_c(time_h),
                (reading.home, reading.awake) if self._is_scheduled else None,
                self._further_readings() if self.building.further_features else (),
            )
        return self._state

    def user_whereabouts(self) -> eesim.Whereabouts:
        return self._feed.reading.whereabouts

    def occupants_doing(self) -> Doings:
        return self._feed.reading.people

    def sensor_readings(self) -> Sensors:
        sensors = self._feed.reading.sensors
        if not self._metered:
            return sensors
        latest = sensors.stretch, sensors.price_per_kwh, self._interior.meters
        if latest != self._sensors[:]:
            self._sensors = Sensors(*latest)
        return self._sensors

    def probe(self) -> eesim.States:
        """The present state, at every indoor temperature of the planning grid."""
        return description.at_indoor(self.state(), self._tried_c[:: round(_PROBE_K / IDEAL_K)])

    def act(self, action: str | eesim.Setpoints) -> None:
        self._setpoints = None if isinstance(action, str) else action
        self._interior.control = ACTIONS[action] if isinstance(action, str) else action
        self._step_began = self.state(), self._steady_ms, self._feed.reading

    def action_towards(self, wanted: eesim.States) -> str | eesim.Setpoints:
        """Setpoints; or in a house of one mass, the rate that its thermostat would choose."""
        range_c = (wanted.number("indoor_c"),) * 2
        if self._by_setpoints or self._rated.network:
            return eesim.Setpoints(*range_c)
        return thermostat_action(self._rated, self.state(), self._timing.step_h, range_c) or "off"

    def settle(self, step: eesim.Step, utility: eesim.Valuation) -> eesim.Outcome:
        """Only the bill affects the next step. Comfort comes with `score_settled_steps`."""
        state, steady_ms, reading = self._step_began
        energy_kwh, bill, heat_kw = self._interior.read_meter()
        stretch, price, _ = reading.sensors
        self._scorer.log.append(
            LoggedStep(
                state,
                steady_ms,
                stretch.context,
                price,
                reading.home,
                step.hours,
                heat_kw,
                energy_kwh,
                self._setpoints,
                reading.people,
            )
        )
        return eesim.Outcome(0.0, bill)

    def score_settled_steps(self, utility: eesim.Valuation) -> eesim.Scores:
        return self._scorer.score(utility)

    def totals(self) -> Mapping[str, object]:
        start = np.array([self._stretches[0].start], "datetime64[ms]")
        return {
            "start_time": self._outside.clock.local(start).item(),
            "comfort": self._scorer.comfort,
            "energy_kwh": self._scorer.energy_kwh,
            "discomfort_kh": self._scorer.discomfort_kh(),
            "peak_kw": self._scorer.peak_kw,
            "hours_off_grid": self._scorer.hours_off_grid,
        }

    def totals_by_occupant(self) -> Mapping[str, Mapping[str, float]]:
        return self._scorer.by_occupant()

    @property
    def _is_scheduled(self) -> bool:
        return self.schedule is not None or bool(self._stays)

    def _site(self) -> Site:
        dark = self.building.weather_used == ("humidity",)
        weather = partial(run_weather, self._stretches, self._outside, dark)
        before = partial(weather_before, self._stretches[0], self._outside, dark)
        return Site(self._rated, self.indoor_c, self._timing, weather, before)

    def _use_of_setpoints(self) -> Literal["allowed", "preferred", "only"]:
        if not self.building.takes_rates:
            return "only"
        usual = "setpoints" if isinstance(self.building, Rc) else "rates"
        return "preferred" if (self.control or usual) == "setpoints" else "allowed"

    def _rate(self) -> ThermalMass:
        names = [field.name for field in fields(ThermalMass) if field.name != "network"]
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        lockouts = given.keys() & {"pump_lockout_c", "backup_lockout_c"}
        given.setdefault("as_installed", bool(lockouts) or not isinstance(self.building, OneMass))
        rated: ThermalMass = self.building.rate(ThermalMass(**given))
        return rated

    def _further_readings(self) -> Iterable[tuple[str, float]]:
        names = self.building.further_features
        return zip(names, self._interior.further_readings(), strict=True)

    def _check_sizes(self, timing: eesim.Timing, grid: tuple[int, int]) -> None:
        require_at_most(_MOST_CONTEXTS, len(self.contexts), "There are {} contexts", "List fewer.")
        # The feed passes through every hour of the run, however long the steps are.
        require_at_most(
            _MOST_HOURS, timing.hours, "A run would last {} h", "Give fewer hours or steps."
        )
        require_at_most(
            _LONGEST_STEP_MINUTES, 60 * timing.step_h, "step_minutes is {}", "Shorten it."
        )
        require_small_lookahead(grid, timing, self.planning.horizon_h, "world.planning.horizon_h")
