"""What the agent foresees of the weather, the prices and the person's whereabouts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import eesim
from eesim_plugins.general.caching import Cached
from eesim_plugins.house.buildings.equipment import SHARES
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.surroundings import Surroundings
from eesim_plugins.house.weather.sun import FACINGS, Sunlight

_BLOCK = 64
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
        horizon_h: float,
    ) -> None:
        """`outdoor_c` and `indoor_c` are the buckets' centres."""
        self.outdoor_c = outdoor_c
        self.indoor_c = indoor_c
        self.tariff = outside.tariff
        self.occupancy = outside.occupancy
        self.clock = outside.clock
        self._place = outside.place
        self.timing = world.timing
        self.discount = float(world.discount_per_h**world.timing.step_h)
        self.horizon_steps = world.timing.steps_in(horizon_h)
        self._forecast = forecast
        self._climate = climate
        self.times = ByStep(self._times, _TIMES.itemsize // 8)
        self.sun = ByStep(self._sun, len(FACINGS))
        self.weather = ByStep(self._weather, len(outdoor_c) ** 2)

    @cached_property
    def forecast(self) -> eesim.Forecast:
        self._forecast.fit(self._climate)
        del self._climate  # it would be most of an agent's pickle
        return self._forecast

    def outdoor_next(self, times: np.ndarray, outdoor_c: np.ndarray) -> np.ndarray:
        """The chance of each outdoor bucket a step later."""
        from eesim_plugins.house.planning.spreading import spread

        forecast = self.forecast
        shape = np.broadcast(times, outdoor_c).shape
        mean, sd = forecast(times, outdoor_c, self.timing.step_h)
        mean = eesim.checked(forecast, mean, shape, "a mean")
        sd = eesim.checked(forecast, sd, shape, "a standard deviation", negative=False)
        return spread(mean.ravel(), sd.ravel(), self.outdoor_c).reshape(*shape, -1)

    def _times(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        times = np.empty(len(steps), _TIMES)
        times["time_h"] = steps * self.timing.step_h
        times["steady"] = stretch.clock(times["time_h"])
        for name, values in eesim.calendar(self.clock.local(times["steady"])).items():
            times[name] = values
        return times

    def _sun(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        count = min(math.ceil(self.timing.step_h), _MOST_SUN_SAMPLES)
        within = (steps[:, None] + (np.arange(count) + 0.5) / count).ravel()
        towards_sun = self._place.towards_sun(stretch.clock(within * self.timing.step_h))
        return np.asarray(
            Sunlight.usual(towards_sun).on_facings().T.reshape(-1, count, len(FACINGS)).mean(1)
        )

    def _weather(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        times = stretch.clock(steps * self.timing.step_h)
        return self.outdoor_next(times[:, None], self.outdoor_c)


@dataclass(frozen=True, eq=False)
class Forecasts:
    """What a planner is given at one decision. Each method is for the next so many steps."""

    _source: Forecaster
    _stretch: Stretch
    _step: int
    now: eesim.States
    price_per_kwh: float
    """Now."""

    @property
    def timing(self) -> eesim.Timing:
        return self._source.timing

    @property
    def shares(self) -> tuple[float, ...]:
        """What each of the world's actions asks of the machines, as `Dynamics.power` takes it."""
        return SHARES

    @property
    def discount(self) -> float:
        """For one step."""
        return self._source.discount

    @property
    def horizon_steps(self) -> int:
        """As `world.planning` sets it."""
        return self._source.horizon_steps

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
        return np.asarray(self._source.outdoor_next(self._steady(0), outdoor_c)[0])

    def outdoor_moves(self, steps: int) -> np.ndarray:
        """(steps - 1, outdoor, outdoor): the chances of each move from a step to the next."""
        return self._source.weather(self._stretch, self._step + 1, steps - 1)

    def times(self, steps: int) -> np.ndarray:
        """When each starts, as a record array with `time_h`, `hour`, `day` and `weekday`."""
        return self._source.times(self._stretch, self._step + 1, steps)

    def prices(self, steps: int) -> np.ndarray:
        """The expected money per kWh at the start of each."""
        return self._source.tariff.foreseen(self._steady(steps), self.price_per_kwh)

    def occupancy(self, steps: int) -> np.ndarray:
        """(2, steps): the chance that the person is at home, and of being awake if so."""
        return self._source.occupancy.foreseen(self.now, self._steady(steps))

    def sun(self, steps: int) -> np.ndarray:
        """(steps, facings): the usual W/m2 in each, starting with the step that begins now."""
        return self._source.sun(self._stretch, self._step, steps)

    def _steady(self, steps: int) -> np.ndarray:
        """Now, and at each step."""
        return self._source.times(self._stretch, self._step, steps + 1)["steady"]


class ByStep:
    """A row for each step of a stretch. One lookahead shares all but a row with the next."""

    def __init__(self, make: Callable[[Stretch, np.ndarray], np.ndarray], row_size: int) -> None:
        self._make = make
        blocks = min(64, max(2, _NUMBERS_KEPT // (_BLOCK * row_size)))
        self._block = Cached(self._make_block, blocks)
        self._joined = Cached(self._join, 4)

    def __call__(self, stretch: Stretch, first: int, count: int) -> np.ndarray:
        joined = self._joined(stretch, first // _BLOCK, (first + count) // _BLOCK)
        return joined[first % _BLOCK : first % _BLOCK + count]

    def _make_block(self, stretch: Stretch, block: int) -> np.ndarray:
        return self._make(stretch, block * _BLOCK + np.arange(_BLOCK))

    def _join(self, stretch: Stretch, first: int, last: int) -> np.ndarray:
        joined = np.concatenate([self._block(stretch, block) for block in range(first, last + 1)])
        joined.setflags(write=False)
        return joined
