"""The agent's model of the house: Perrault and Boutilier's MDP on temperature buckets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house.buildings.thermal import ACTIONS
from eesim_plugins.house.planning.buckets import split
from eesim_plugins.house.planning.model import HouseModel
from eesim_plugins.house.planning.moves import Moves
from eesim_plugins.house.surroundings.contexts import Stretch

_MOMENTS = 24
_QUANTILES = (0.5 + (5**0.5 - 1) / 2 * np.arange(_MOMENTS)) % 1
_NO_PLAN = np.empty((0, 0, 0), np.int64)


@dataclass(eq=False)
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
        return self._at_home(np.s_[:, None, None], outdoor_c, indoor_c)

    @property
    def indoor_after_c(self) -> np.ndarray:
        """Where the agent expects each action to leave the house, at the end of this step."""
        return self._after_c(self._model.building.running(self.outdoor_c)[0])

    def over(self, hours: float) -> "HouseLookahead":
        now = self.step, self.outdoor_c, self.indoor_c, self.price_per_kwh
        other = HouseLookahead(self._model, self._stretch, *now, self._model.timing.steps_in(hours))
        other._first_move = self._first_move
        return other

    def outlook(self) -> dict[str, eesim.Outlook]:
        """Those `ahead` are for the start of each later step, as far as the horizon."""
        model = self._model
        chances = np.array(self._outdoor_chances())
        mean_c = chances @ model.outdoor_c
        variance = (chances * (model.outdoor_c - mean_c[:, None]) ** 2).sum(axis=1)
        *_, action_costs = self._first_move
        outlook = {
            "price_per_kwh": eesim.Outlook(self.price_per_kwh),
            "price_ahead_per_kwh": eesim.Outlook(model.tariff.foreseen(self._times["steady"])),
            "outdoor_ahead_c": eesim.Outlook(mean_c),
            "outdoor_ahead_sd_k": eesim.Outlook(np.sqrt(variance), low=0),
            "indoor_after_c": eesim.Outlook(self.indoor_after_c),
            "action_costs": eesim.Outlook(action_costs),
        }
        if model.occupancy.schedule:
            home, awake = self._occupancy
            outlook["home_ahead"] = eesim.Outlook(home, low=0, high=1)
            outlook["awake_ahead"] = eesim.Outlook(awake, low=0, high=1)
        return outlook

    def sketch(self, hours: float) -> eesim.Sketch:
        """A sample of moments, in each of which the house is held at whatever suits it best."""
        model, ahead = self._model, self.over(hours)
        stages, buckets = ahead._moments()
        home = ahead._occupancy[0, stages]
        stages, buckets, home = stages[home > 0], buckets[home > 0], home[home > 0]
        prices = model.tariff.foreseen(ahead._times["steady"])[stages]
        drawn_kw, reachable = (table[buckets] for table in model.holding)
        costs = np.where(reachable, prices[:, None] * drawn_kw, np.inf)[..., None]
        weights = home * (ahead.stages * model.step_h / _MOMENTS)
        states = ahead._at_home(stages[:, None], model.outdoor_c[buckets, None], model.indoor_c)
        return eesim.Sketch(states, lambda tables: weights @ (tables - costs).max(axis=1))

    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        from eesim_plugins.house.planning.induction import IGNORE_PLAN
        from eesim_plugins.house.planning.vectors import WIDTH

        if np.ndim(rewards) <= len(self.states.shape):
            return self._solve_one(rewards, _NO_PLAN, IGNORE_PLAN, self._model.contending_moves)
        parts = np.split(rewards, range(WIDTH, rewards.shape[-1], WIDTH), axis=-1)
        return np.hstack([self.blended_values(part, np.eye(part.shape[-1])) for part in parts])

    def blended_values(self, tables: np.ndarray, blend: np.ndarray) -> np.ndarray:
        from eesim_plugins.house.planning.induction import blended_values

        whole = _floats(tables, (*self.states.shape, len(blend)))
        blend = np.ascontiguousarray(blend, float)
        return blended_values(whole, blend, *self._model.contending_moves, *self._dynamics).T

    def best_plan(self, rewards: np.ndarray) -> eesim.Plan:
        from eesim_plugins.house.planning.induction import WRITE_PLAN

        later = np.zeros(self.states.shape, np.int64)
        values = self._solve_one(rewards, later, WRITE_PLAN, self._model.moves)
        return eesim.Plan(eesim.best_action(values), later)

    def value_of(self, plan: eesim.Plan, rewards: np.ndarray) -> float:
        from eesim_plugins.house.planning.induction import FOLLOW_PLAN

        later = np.full(self.states.shape, plan.later, np.int64)
        if not 0 <= min(later.min(), plan.first) <= max(later.max(), plan.first) < len(ACTIONS):
            raise ValueError(f"A plan's actions must be indices from 0 to {len(ACTIONS) - 1}.")
        return float(self._solve_one(rewards, later, FOLLOW_PLAN, self._model.moves)[plan.first])

    def sample_next(self, action: int, rng: np.random.Generator) -> eesim.States:
        outdoor, lower, share, _ = self._first_move
        cumulative = outdoor.cumsum()
        o = cumulative.searchsorted(rng.random() * cumulative[-1], "right")
        i = lower.item(action) + (rng.random() < share.item(action))
        return self._next_stage.replace(
            outdoor_c=self._model.outdoor_c.item(o), indoor_c=self._model.indoor_c.item(i)
        )

    def _at_home(self, stages: Any, outdoor_c: np.ndarray, indoor_c: np.ndarray) -> eesim.States:
        """`stages` is an index. The person is taken as awake if that is the likelier."""
        times = self._times[1:][stages]
        features = {name: times[name] for name in ("time_h", "hour", "day", "weekday")}
        features |= {"outdoor_c": outdoor_c, "indoor_c": indoor_c}
        if not self._model.occupancy.schedule:
            return eesim.States(features)
        awake = (self._occupancy[1][stages] >= 0.5).astype(float)
        return eesim.States(features, home=1.0, awake=awake)

    def _outdoor_chances(self) -> list[np.ndarray]:
        """Of each outdoor bucket, at each stage."""
        chances = [self._first_move[0]]
        for move in self._model.weather(self._stretch, self.step + 1, self.stages - 1):
            chances.append(chances[-1].dot(move))
        return chances

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced stages, with outdoor buckets that spread as the forecast does."""
        chances = self._outdoor_chances()
        stages = np.arange(_MOMENTS) * self.stages // _MOMENTS
        below = np.array([chances[stage] for stage in stages]).cumsum(axis=1)[:, :-1]
        return stages, (below < _QUANTILES[:, None]).sum(axis=1)

    def _after_c(self, heat_kw: np.ndarray) -> np.ndarray:
        building, step_h = self._model.building, self._model.step_h
        return np.asarray(building.indoor_after(self.indoor_c, self.outdoor_c, heat_kw, step_h))

    @cached_property
    def _next_stage(self) -> eesim.States:
        return eesim.States({name: value.item(0) for name, value in self.states.items()})

    @cached_property
    def _times(self) -> np.ndarray:
        """Now, and at each stage."""
        return self._model.times(self._stretch, self.step, self.stages + 1)

    @cached_property
    def _occupancy(self) -> np.ndarray:
        return self._model.occupancy.foreseen(self._times["steady"])

    @cached_property
    def _dynamics(self) -> tuple[Any, ...]:
        model = self._model
        weather = model.weather(self._stretch, self.step + 1, self.stages - 1)
        prices = np.ascontiguousarray(model.tariff.foreseen(self._times["steady"][:-1]))
        return weather, prices, model.step_h * self._occupancy[0], model.discount, *self._first_move

    @cached_property
    def _first_move(self) -> tuple[np.ndarray, ...]:
        """From the true state: the outdoor buckets' chances, and each action's split and cost."""
        model = self._model
        outdoor = model.outdoor_next(self._times["steady"][:1], np.array([self.outdoor_c]))[0]
        heat_kw, drawn_kw = model.building.running(self.outdoor_c)
        costs = self.price_per_kwh * (drawn_kw * model.step_h)
        return outdoor, *split(self._after_c(heat_kw), model.indoor_c), costs

    def _solve_one(
        self, rewards: np.ndarray, plan: np.ndarray, mode: int, moves: Moves
    ) -> np.ndarray:
        from eesim_plugins.house.planning.induction import one_table_values

        table = _floats(rewards, self.states.shape)
        return one_table_values(table, plan, mode, *moves, *self._dynamics)


def _floats(tables: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(tables, float)
    return array if array.shape == shape else np.broadcast_to(array, shape)
