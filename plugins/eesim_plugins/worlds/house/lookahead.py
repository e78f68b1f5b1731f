"""The agent's model of the house: Perrault and Boutilier's MDP on temperature buckets."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

import eesim
from eesim_plugins.worlds.house.buckets import split, spread
from eesim_plugins.worlds.house.contexts import Stretch
from eesim_plugins.worlds.house.surroundings import Surroundings
from eesim_plugins.worlds.house.thermal import ACTIONS, Building, holding, running

_BLOCK = 64
"""Steps for which the weather's transitions are worked out together."""
_MOMENTS = 24
_GOLDEN = (5**0.5 - 1) / 2


class HouseModel:
    """What all the lookaheads of a run share."""

    def __init__(
        self,
        building: Building,
        outdoor_c: np.ndarray,
        indoor_c: np.ndarray,
        forecast: eesim.Forecast,
        outside: Surroundings,
        world: eesim.WorldInfo,
    ) -> None:
        """`outdoor_c` and `indoor_c` are the buckets' centres."""
        self.building, self.outdoor_c, self.indoor_c = building, outdoor_c, indoor_c
        self.tariff, self.occupancy, self.clock = outside.tariff, outside.occupancy, outside.clock
        self.timing = world.timing
        self.step_h = step_h = world.timing.step_h
        self.discount = world.discount_per_h**step_h
        heat_kw, drawn_kw = np.stack([running(building, float(c)) for c in outdoor_c], axis=1)
        after = building.indoor_after(
            indoor_c[:, None], outdoor_c[:, None, None], heat_kw[:, None], step_h
        )
        self.tables = (*split(after, indoor_c), drawn_kw * step_h)
        self.holding = holding(building, outdoor_c, indoor_c)
        self._forecast = forecast
        self._block = lru_cache(maxsize=64)(self._make_block)
        self._blocks = lru_cache(maxsize=4)(self._join_blocks)

    def outdoor_next(self, times: np.ndarray, outdoor_c: np.ndarray) -> np.ndarray:
        """The chance of each outdoor bucket a step later."""
        forecast, shape = self._forecast, np.broadcast(times, outdoor_c).shape
        mean, sd = forecast(times, outdoor_c, self.step_h)
        mean = eesim.checked(forecast, mean, shape, "a mean")
        sd = eesim.checked(forecast, sd, shape, "a standard deviation", negative=False)
        return spread(mean, sd, self.outdoor_c)

    def weather(self, stretch: Stretch, first: int, count: int) -> np.ndarray:
        """The transitions (count, outdoor, outdoor) out of `count` steps from `first`."""
        joined = self._blocks(stretch, first // _BLOCK, (first + count) // _BLOCK)
        return joined[first % _BLOCK :][:count]

    def _join_blocks(self, stretch: Stretch, first: int, last: int) -> np.ndarray:
        return np.concatenate([self._block(stretch, block) for block in range(first, last + 1)])

    def _make_block(self, stretch: Stretch, block: int) -> np.ndarray:
        times = stretch.clock((block * _BLOCK + np.arange(_BLOCK)) * self.step_h)
        return self.outdoor_next(times[:, None], self.outdoor_c)


@dataclass(frozen=True, eq=False)
class HouseLookahead(eesim.Lookahead):
    """`stages` actions from the true state, and the states (stage, outdoor, indoor) they lead to.

    The states have the person at home, and each counts by the chance of that. It does not foresee
    an override, a change of context, or the run's end.
    """

    _model: HouseModel
    _stretch: Stretch
    step: int
    outdoor_c: float
    indoor_c: float
    price_per_kwh: float
    stages: int

    @cached_property
    def states(self) -> eesim.States:
        outdoor_c, indoor_c = self._model.outdoor_c[None, :, None], self._model.indoor_c[None, None]
        return self._at_home(np.arange(self.stages)[:, None, None], outdoor_c, indoor_c)

    @cached_property
    def indoor_after_c(self) -> np.ndarray:
        """Where the agent expects each action to leave the house, at the end of this step."""
        building, step_h = self._model.building, self._model.step_h
        heat_kw, _ = running(building, self.outdoor_c)
        return np.asarray(building.indoor_after(self.indoor_c, self.outdoor_c, heat_kw, step_h))

    def over(self, hours: float) -> "HouseLookahead":
        other = replace(self, stages=self._model.timing.steps_in(hours))
        other.__dict__["_first_move"] = self._first_move
        return other

    def sketch(self, hours: float) -> eesim.Sketch:
        """A sample of moments, in each of which the house is held at whatever suits it best."""
        model, ahead = self._model, self.over(hours)
        stages, buckets = ahead._moments()
        home = ahead._occupancy[0, stages]
        stages, buckets, home = stages[home > 0], buckets[home > 0], home[home > 0]
        prices = model.tariff.foreseen(ahead._clock)[stages]
        drawn_kw, reachable = (table[buckets] for table in model.holding)
        costs = np.where(reachable, prices[:, None] * drawn_kw, np.inf)[..., None]
        weights = home * (ahead.stages * model.step_h / _MOMENTS)
        states = ahead._at_home(stages[:, None], model.outdoor_c[buckets, None], model.indoor_c)
        return eesim.Sketch(states, lambda tables: weights @ (tables - costs).max(axis=1))

    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        from eesim_plugins.worlds.house.induction import IGNORE_PLAN
        from eesim_plugins.worlds.house.lanes import WIDTH

        if np.ndim(rewards) <= len(self.states.shape):
            return self._solve_one(rewards, np.empty((0, 0, 0), np.int64), IGNORE_PLAN)
        parts = np.split(rewards, range(WIDTH, rewards.shape[-1], WIDTH), axis=-1)
        return np.hstack([self.blended_values(part, np.eye(part.shape[-1])) for part in parts])

    def blended_values(self, tables: np.ndarray, blend: np.ndarray) -> np.ndarray:
        from eesim_plugins.worlds.house.induction import blended_values

        whole = np.broadcast_to(tables, (*self.states.shape, len(blend)))
        by_stage = np.ascontiguousarray(np.moveaxis(whole, -1, 1), float)
        values = blended_values(
            by_stage.reshape(self.stages, len(blend), -1),
            np.ascontiguousarray(blend, float),
            *self._dynamics,
        )
        return self._first_values(values.reshape(*self.states.shape[1:], -1))

    def best_plan(self, rewards: np.ndarray) -> eesim.Plan:
        from eesim_plugins.worlds.house.induction import WRITE_PLAN

        later = np.zeros(self.states.shape, np.int64)
        return eesim.Plan(eesim.best_action(self._solve_one(rewards, later, WRITE_PLAN)), later)

    def value_of(self, plan: eesim.Plan, rewards: np.ndarray) -> float:
        from eesim_plugins.worlds.house.induction import FOLLOW_PLAN

        later = np.full(self.states.shape, plan.later, np.int64)
        if not 0 <= min(later.min(), plan.first) <= max(later.max(), plan.first) < len(ACTIONS):
            raise ValueError(f"A plan's actions must be indices from 0 to {len(ACTIONS) - 1}.")
        return float(self._solve_one(rewards, later, FOLLOW_PLAN)[plan.first])

    def sample_next(self, action: int, rng: np.random.Generator) -> eesim.States:
        outdoor, lower, share = self._first_move
        cumulative = outdoor.cumsum()
        o = cumulative.searchsorted(rng.random() * cumulative[-1], "right")
        i = lower[action] + (rng.random() < share[action])
        next_stage = {name: value.flat[0] for name, value in self.states.items()}
        return eesim.States(
            next_stage, outdoor_c=self._model.outdoor_c[o], indoor_c=self._model.indoor_c[i]
        )

    def _at_home(
        self, stages: np.ndarray, outdoor_c: np.ndarray, indoor_c: np.ndarray
    ) -> eesim.States:
        """The person is taken as awake if that is the likelier."""
        model = self._model
        at_home = {"home": np.ones(()), "awake": (self._occupancy[1, stages] >= 0.5).astype(float)}
        return eesim.States(
            {"time_h": self._times_h[stages + 1]}
            | dict(eesim.calendar(model.clock.local(self._clock[stages + 1])).items()),
            outdoor_c=outdoor_c,
            indoor_c=indoor_c,
            **(at_home if model.occupancy.schedule else {}),
        )

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced stages, with outdoor buckets that spread as the forecast does."""
        chances = [self._first_move[0]]
        for move in self._model.weather(self._stretch, self.step + 1, self.stages - 1):
            chances.append(chances[-1] @ move)
        stages = np.arange(_MOMENTS) * self.stages // _MOMENTS
        quantiles = (0.5 + _GOLDEN * np.arange(_MOMENTS)) % 1
        below = np.array(chances)[stages].cumsum(axis=1)[:, :-1]
        return stages, (below < quantiles[:, None]).sum(axis=1)

    @cached_property
    def _times_h(self) -> np.ndarray:
        return (self.step + np.arange(self.stages + 1)) * self._model.step_h

    @cached_property
    def _clock(self) -> np.ndarray:
        return np.asarray(self._stretch.clock(self._times_h))

    @cached_property
    def _occupancy(self) -> np.ndarray:
        return self._model.occupancy.foreseen(self._clock)

    @cached_property
    def _dynamics(self) -> tuple[Any, ...]:
        model = self._model
        weather = model.weather(self._stretch, self.step + 1, self.stages - 1)
        prices = model.tariff.foreseen(self._clock[:-1])
        at_home_h = model.step_h * self._occupancy[0]
        return weather, np.ascontiguousarray(prices), *model.tables, at_home_h, model.discount

    @cached_property
    def _first_move(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From the true state: the outdoor buckets' chances, and each action's indoor split."""
        model = self._model
        outdoor = model.outdoor_next(self._clock[:1], np.array([self.outdoor_c]))[0]
        return outdoor, *split(self.indoor_after_c, model.indoor_c)

    def _solve_one(self, rewards: np.ndarray, plan: np.ndarray, mode: int) -> np.ndarray:
        from eesim_plugins.worlds.house.induction import one_table_values

        table = np.ascontiguousarray(np.broadcast_to(rewards, self.states.shape), float)
        values = one_table_values(table, plan, mode, *self._dynamics)
        return self._first_values(values[..., None])[:, 0]

    def _first_values(self, values: np.ndarray) -> np.ndarray:
        """Action values (actions, batch) from the first stage's values (outdoor, indoor, batch)."""
        outdoor, lower, share = self._first_move
        ahead = (outdoor @ values.reshape(len(outdoor), -1)).reshape(values.shape[1:])
        reached = ahead[lower] + share[:, None] * (ahead[lower + 1] - ahead[lower])
        _, drawn_kw = running(self._model.building, self.outdoor_c)
        costs = self.price_per_kwh * (drawn_kw * self._model.step_h)
        return np.asarray(self._model.discount * reached - costs[:, None])
