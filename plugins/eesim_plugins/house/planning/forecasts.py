"""What the agent foresees of the weather, the prices and the person's whereabouts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.house.buildings.equipment import SHARES
from eesim_plugins.house.planning.buckets import Planning
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.occupancy import Doings, for_anyone
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.sun import FACINGS, Sunlight

_BLOCK = 64
_REPLAN_H = 6.0
_FADES_H = 12.0
_PARTS = 4
"""A stage lasts, and a plan is kept for, no more than one such part of the horizon."""
_MOST_SUN_SAMPLES = 47
_NUMBERS_KEPT = 30_000_000
_TIMES = np.dtype(
    [("time_h", float), ("steady", "M8[ms]"), ("hour", float), ("day", int), ("weekday", int)]
)


class Forecaster:
    """Each part is worked out when first needed, so an agent that does not plan pays for none."""

    def __init__(
        self,
        outdoor_c: np.ndarray,
        indoor_c: np.ndarray,
        forecast: eesim.Forecast,
        climate: eesim.Series,
        outside: Surroundings,
        world: eesim.WorldInfo,
        planning: Planning,
    ) -> None:
        """`outdoor_c` and `indoor_c` are the buckets' centres."""
        self.outdoor_c = outdoor_c
        self.indoor_c = indoor_c
        self.tariff = outside.tariff
        self.occupancy = outside.occupancy
        self.attendance = outside.attendance
        self.clock = outside.clock
        self.place = outside.place
        self.timing = world.timing
        self.by_setpoints = world.prefers_setpoints
        self.discount_per_h = world.discount_per_h
        self.horizon_h = planning.horizon_h
        self._forecast = forecast
        self._climate = climate
        self.expected: tuple[np.ndarray, np.ndarray] | None = None
        """A weather service's forecast: milliseconds on the steady clock, and temperatures."""
        self.steps = Stages(self, 1)
        stage_h = min(planning.stage_minutes / 60, planning.horizon_h / _PARTS)
        stride = round(stage_h / world.timing.step_h)
        self.stages = Stages(self, stride) if stride > 1 else self.steps
        usual_h = _REPLAN_H if stride > 1 or self.by_setpoints else 0.0
        replan_h = usual_h if planning.replan_h is None else planning.replan_h
        self.replan_h = min(replan_h, planning.horizon_h / _PARTS)

    def expect(self, steady: np.ndarray, outdoor_c: np.ndarray) -> None:
        order = steady.argsort()
        self.expected = (steady[order].astype(float), outdoor_c[order]) if len(order) else None
        for stages in (self.steps, self.stages):
            stages.forget_weather()

    @cached_property
    def forecast(self) -> eesim.Forecast:
        self._forecast.fit(self._climate)
        del self._climate  # it would be most of an agent's pickle
        return self._forecast


class Stages:
    """What is foreseen for stages that each last `stride` of the run's steps."""

    def __init__(self, source: Forecaster, stride: int) -> None:
        self.stride = stride
        self.timing = eesim.Timing(source.timing.hours, stride * source.timing.step_h)
        self.discount = float(source.discount_per_h**self.timing.step_h)
        self.horizon_steps = self.timing.steps_in(source.horizon_h)
        self.times = ByStep(self._times, _TIMES.itemsize // 8, stride)
        self.sun = ByStep(self._sun, len(FACINGS), stride)
        self._source = source
        self.forget_weather()

    def forget_weather(self) -> None:
        self.weather = ByStep(self._weather, len(self._source.outdoor_c) ** 2, self.stride)

    def outdoor_next(self, times: np.ndarray, outdoor_c: np.ndarray) -> np.ndarray:
        """The chance of each outdoor bucket a stage later."""
        from eesim_plugins.house.planning.spreading import spread

        forecast = self._source.forecast
        shape = np.broadcast(times, outdoor_c).shape
        mean, sd = forecast(times, outdoor_c, self.timing.step_h)
        mean = eesim.checked(forecast, mean, shape, "a mean")
        sd = eesim.checked(forecast, sd, shape, "a standard deviation", negative=False)
        if self._source.expected is not None:
            mean = self._by_the_service(*self._source.expected, times, outdoor_c, mean)
        return spread(mean.ravel(), sd.ravel(), self._source.outdoor_c).reshape(*shape, -1)

    def _by_the_service(
        self,
        known_ms: np.ndarray,
        known_c: np.ndarray,
        times: np.ndarray,
        outdoor_c: np.ndarray,
        otherwise_c: np.ndarray,
    ) -> np.ndarray:
        """Where its forecast reaches, the weather follows that, and a departure from it fades."""
        hours = self.timing.step_h
        start_ms = times.astype("M8[ms]").astype(float)
        end_ms = start_ms + 3_600_000 * hours
        departure_k = outdoor_c - np.interp(start_ms, known_ms, known_c)
        mean_c = np.interp(end_ms, known_ms, known_c) + departure_k * math.exp(-hours / _FADES_H)
        return np.where((known_ms[0] <= end_ms) & (end_ms <= known_ms[-1]), mean_c, otherwise_c)

    def _times(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        times = np.empty(len(steps), _TIMES)
        times["time_h"] = steps * self._source.timing.step_h
        times["steady"] = stretch.clock(times["time_h"])
        for name, values in eesim.calendar(self._source.clock.local(times["steady"])).items():
            times[name] = values
        return times

    def _sun(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        count = min(math.ceil(self.timing.step_h), _MOST_SUN_SAMPLES)
        within = steps[:, None] + self.stride * (np.arange(count) + 0.5) / count
        times = stretch.clock(within.ravel() * self._source.timing.step_h)
        light = Sunlight.usual(self._source.place.towards_sun(times))
        return np.asarray(light.on_facings().T.reshape(-1, count, len(FACINGS)).mean(axis=1))

    def _weather(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        times = stretch.clock(steps * self._source.timing.step_h)
        return self.outdoor_next(times[:, None], self._source.outdoor_c)


@dataclass(frozen=True, eq=False)
class Forecasts:
    """What a planner is given at one decision. Each method is for the next so many steps.

    Its steps are the plan's stages, which may each span several of the run's.
    """

    _source: Forecaster
    _stages: Stages
    _stretch: Stretch
    _step: int
    now: eesim.States
    price_per_kwh: float
    """Now."""
    people: Doings = ()
    """In a shared room, where each is now."""

    @property
    def timing(self) -> eesim.Timing:
        return self._stages.timing

    @property
    def stride(self) -> int:
        """How many of the run's steps each of these has."""
        return self._stages.stride

    def by_step(self) -> "Forecasts":
        """The same, for the run's own steps."""
        return replace(self, _stages=self._source.steps)

    @property
    def replan_h(self) -> float:
        """For how long a plan may be kept."""
        return self._source.replan_h

    @property
    def by_setpoints(self) -> bool:
        """Whether the house is best driven by them."""
        return self._source.by_setpoints

    @property
    def steady_ms(self) -> int:
        """Now, in milliseconds since 1970, on a clock with no daylight saving."""
        return self._stretch.clock_ms(self._step * self._source.timing.step_h)

    @property
    def shares(self) -> tuple[float, ...]:
        """What each of the world's actions asks of the machines, as `Dynamics.power` takes it."""
        return SHARES

    @property
    def discount(self) -> float:
        """For one step."""
        return self._stages.discount

    @property
    def horizon_steps(self) -> int:
        """As `world.planning` sets it."""
        return self._stages.horizon_steps

    @property
    def outdoor_c(self) -> np.ndarray:
        """The centres of the outdoor buckets."""
        return self._source.outdoor_c

    @property
    def indoor_c(self) -> np.ndarray:
        """The centres of the indoor buckets."""
        return self._source.indoor_c

    @cached_property
    def outdoor_first(self) -> np.ndarray:
        """The chance of each outdoor bucket at the next step."""
        outdoor_c = np.array([self.now.number("outdoor_c")])
        return np.asarray(self._stages.outdoor_next(self._steady(0), outdoor_c)[0])

    def outdoor_moves(self, steps: int, first: int = 1) -> np.ndarray:
        """(steps - first, outdoor, outdoor): the chances of each move from a step to the next."""
        stride = self.stride
        nearest = (self._step + stride // 2) // stride  # so that a stage's steps share these
        return self._stages.weather(self._stretch, stride * (nearest + first), steps - first)

    def times(self, steps: int) -> np.ndarray:
        """When each starts, as a record array with `time_h`, `hour`, `day` and `weekday`."""
        return self._stages.times(self._stretch, self._step + self.stride, steps)

    def prices(self, steps: int) -> np.ndarray:
        """The expected money per kWh at the start of each."""
        return self._source.tariff.foreseen(self._steady(steps), self.price_per_kwh)

    def occupancy(self, steps: int) -> np.ndarray:
        """(2, steps): the chance that anyone is at home, and of being awake if so."""
        if attendance := self._source.attendance:
            times = self._stages.times(self._stretch, self._step, steps + 1)
            return for_anyone(attendance.foreseen(self.people, times["steady"], times["time_h"]))
        return self._source.occupancy.foreseen(self.now, self._steady(steps))

    def sun(self, steps: int) -> np.ndarray:
        """(steps, facings): the usual W/m2 in each, starting with the step that begins now."""
        return self._stages.sun(self._stretch, self._step, steps)

    def _steady(self, steps: int) -> np.ndarray:
        """Now, and at each step."""
        return self._stages.times(self._stretch, self._step, steps + 1)["steady"]


class ByStep:
    """Rows for steps that are `stride` apart. One lookahead shares all but a row with the next."""

    def __init__(
        self, make: Callable[[Stretch, np.ndarray], np.ndarray], row_size: int, stride: int
    ) -> None:
        self._make = make
        self._stride = stride
        blocks = min(64, max(2, _NUMBERS_KEPT // (_BLOCK * row_size)))
        self._block = Cached(self._make_block, blocks)
        self._joined = Cached(self._join, 4)

    def __call__(self, stretch: Stretch, step: int, count: int) -> np.ndarray:
        first, phase = divmod(step, self._stride)
        joined = self._joined(stretch, phase, first // _BLOCK, (first + count) // _BLOCK)
        return joined[first % _BLOCK : first % _BLOCK + count]

    def _make_block(self, stretch: Stretch, phase: int, block: int) -> np.ndarray:
        return self._make(stretch, phase + self._stride * (block * _BLOCK + np.arange(_BLOCK)))

    def _join(self, stretch: Stretch, phase: int, first: int, last: int) -> np.ndarray:
        blocks = [self._block(stretch, phase, block) for block in range(first, last + 1)]
        joined = np.concatenate(blocks)
        joined.setflags(write=False)
        return joined
