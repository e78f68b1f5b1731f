"""What the agent knows of the house and its weather, for all the lookaheads of a run."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

import eesim
from eesim_plugins.house.buildings.thermal import Building, holding
from eesim_plugins.house.planning.buckets import split
from eesim_plugins.house.planning.moves import Moves, contending
from eesim_plugins.house.surroundings.contexts import Stretch
from eesim_plugins.house.surroundings.surroundings import Surroundings

_BLOCK = 64
_NUMBERS_KEPT = 30_000_000
_TIMES = np.dtype(
    [("time_h", float), ("steady", "M8[ms]"), ("hour", float), ("day", int), ("weekday", int)]
)


class HouseModel:
    """Each part is worked out when first needed, so an agent that does not plan pays for none."""

    def __init__(
        self,
        building: Building,
        outdoor_c: np.ndarray,
        indoor_c: np.ndarray,
        forecast: eesim.Forecast,
        climate: eesim.Series,
        outside: Surroundings,
        world: eesim.WorldInfo,
    ) -> None:
        """`outdoor_c` and `indoor_c` are the buckets' centres."""
        self.building, self.outdoor_c, self.indoor_c = building, outdoor_c, indoor_c
        self.tariff, self.occupancy, self._clock = outside.tariff, outside.occupancy, outside.clock
        self.timing, self.step_h = world.timing, world.timing.step_h
        self.discount = world.discount_per_h**self.step_h
        self._forecast, self._climate = forecast, climate
        self.times = ByStep(self._times, _TIMES.itemsize // 8)
        """When each step starts: `time_h`, `steady`, and the local `hour`, `day` and `weekday`."""
        self.weather = ByStep(self._weather, len(outdoor_c) ** 2)
        """The transitions (outdoor, outdoor) out of each step."""

    @cached_property
    def forecast(self) -> eesim.Forecast:
        self._forecast.fit(self._climate)
        return self._forecast

    @cached_property
    def moves(self) -> Moves:
        """Every action, from every pair of buckets."""
        building, outdoor_c = self.building, self.outdoor_c
        heat_kw, drawn_kw = np.stack([building.running(c) for c in outdoor_c.tolist()], axis=1)
        after_c = building.indoor_after(
            self.indoor_c[:, None], outdoor_c[:, None, None], heat_kw[:, None], self.step_h
        )
        return Moves.of_all(*split(after_c, self.indoor_c), drawn_kw[:, None] * self.step_h)

    @cached_property
    def contending_moves(self) -> Moves:
        return contending(self.moves)

    @cached_property
    def holding(self) -> tuple[np.ndarray, np.ndarray]:
        return holding(self.building, self.outdoor_c, self.indoor_c)

    def outdoor_next(self, times: np.ndarray, outdoor_c: np.ndarray) -> np.ndarray:
        """The chance of each outdoor bucket a step later."""
        from eesim_plugins.house.planning.spreading import spread

        forecast, shape = self.forecast, np.broadcast(times, outdoor_c).shape
        mean, sd = forecast(times, outdoor_c, self.step_h)
        mean = eesim.checked(forecast, mean, shape, "a mean")
        sd = eesim.checked(forecast, sd, shape, "a standard deviation", negative=False)
        return spread(mean.ravel(), sd.ravel(), self.outdoor_c).reshape(*shape, -1)

    def _times(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        times = np.empty(len(steps), _TIMES)
        times["time_h"] = steps * self.step_h
        times["steady"] = stretch.clock(times["time_h"])
        for name, values in eesim.calendar(self._clock.local(times["steady"])).items():
            times[name] = values
        return times

    def _weather(self, stretch: Stretch, steps: np.ndarray) -> np.ndarray:
        return self.outdoor_next(stretch.clock(steps * self.step_h)[:, None], self.outdoor_c)


class ByStep:
    """A row for each step of a stretch. One lookahead shares all but a row with the next."""

    def __init__(self, make: Callable[[Stretch, np.ndarray], np.ndarray], row_size: int) -> None:
        blocks = min(64, max(2, _NUMBERS_KEPT // (_BLOCK * row_size)))
        self._block = lru_cache(maxsize=blocks)(
            lambda stretch, block: make(stretch, block * _BLOCK + np.arange(_BLOCK))
        )
        self._joined = lru_cache(maxsize=4)(self._join)

    def __call__(self, stretch: Stretch, first: int, count: int) -> np.ndarray:
        joined = self._joined(stretch, first // _BLOCK, (first + count) // _BLOCK)
        return joined[first % _BLOCK : first % _BLOCK + count]

    def _join(self, stretch: Stretch, first: int, last: int) -> np.ndarray:
        joined = np.concatenate([self._block(stretch, block) for block in range(first, last + 1)])
        joined.setflags(write=False)
        return joined
