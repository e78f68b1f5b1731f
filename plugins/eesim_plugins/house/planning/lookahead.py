"""Perrault and Boutilier's MDP on temperature buckets, solved by backward induction."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

import eesim
from eesim_plugins.house.buildings.equipment import ACTIONS, BY_HEAT
from eesim_plugins.house.description import at_indoor
from eesim_plugins.house.planning.buckets import read_at, split
from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.house.planning.kept import KeptPlan
from eesim_plugins.house.planning.transitions import Transitions
from eesim_plugins.house.thermostat import on_the_dial

_MOMENTS = 24
_QUANTILES = (0.5 + (5**0.5 - 1) / 2 * np.arange(_MOMENTS)) % 1
_NO_PLAN = np.empty((0, 0, 0), np.int64)
_NO_VALUES = np.empty((0, 0, 0))
_NAMES = tuple(ACTIONS)
_MOST_STEPS_KEPT = 360


class Problem(NamedTuple):
    """Rewards, as the solvers take them."""

    tables: np.ndarray
    blend: np.ndarray | None
    hours: np.ndarray
    """For how long each stage's reward counts."""
    shift_k: np.ndarray | None = None
    """By stage, from 0 at the first: how much warmer the air is than its bucket."""
    course: np.ndarray | None = None
    """(2, stages + 1, nodes), from now: the nominal temperatures, and what a degree is worth."""


@dataclass(eq=False)
class HouseLookahead(eesim.Lookahead):
    """`stages` actions from the true state, and the states (stage, outdoor, indoor) they lead to.

    The states have the person at home, and each counts by the chance of that. It does not foresee
    an override, a change of context, or the run's end.
    """

    _transitions: Transitions
    _forecasts: Forecasts
    stages: int
    _origin: "HouseLookahead | None" = field(default=None, init=False)
    """The one that this was made from by `over`, with which it shares its first move."""

    @cached_property
    def states(self) -> eesim.States:
        outdoor_c = self._forecasts.outdoor_c[None, :, None]
        return self._at_home(np.s_[:, None, None], outdoor_c, self._forecasts.indoor_c[None, None])

    def over(self, hours: float) -> "HouseLookahead":
        stages = self._forecasts.timing.steps_in(hours)
        other = replace(self, stages=stages)
        other._origin = self
        return other

    def outlook(self) -> dict[str, eesim.Outlook]:
        """Those `ahead` are for the start of each later step, as far as the horizon."""
        from eesim_plugins.house.planning.spreading import mean_and_sd

        forecasts = self._forecasts
        mean_c, sd_k = mean_and_sd(self._outdoor_chances(), forecasts.outdoor_c)
        after_c, action_costs = self._effects
        outlook = {
            "price_per_kwh": eesim.Outlook(forecasts.price_per_kwh),
            "price_ahead_per_kwh": eesim.Outlook(forecasts.prices(self.stages)),
            "outdoor_ahead_c": eesim.Outlook(mean_c),
            "outdoor_ahead_sd_k": eesim.Outlook(sd_k, low=0),
            "indoor_after_c": eesim.Outlook(after_c),
            "action_costs": eesim.Outlook(action_costs),
        }
        if "home" in forecasts.now:
            home, awake = self._occupancy
            outlook["home_ahead"] = eesim.Outlook(home, low=0, high=1)
            outlook["awake_ahead"] = eesim.Outlook(awake, low=0, high=1)
        return outlook

    def sketch(self, hours: float) -> eesim.Sketch:
        """A sample of moments, in each of which the house is held at whatever suits it best."""
        forecasts = self._forecasts
        ahead = self.over(hours)
        stages, buckets = ahead._moments()
        at_home = ahead._occupancy[0, stages] > 0
        stages = stages[at_home]
        buckets = buckets[at_home]
        prices = forecasts.prices(ahead.stages)[stages]
        drawn_kw, reachable = (table[buckets] for table in self._transitions.holding)
        costs = np.where(reachable, prices[:, None] * drawn_kw, np.inf)[..., None]
        weights = ahead._occupancy[0, stages] * (ahead.stages * forecasts.timing.step_h / _MOMENTS)
        outdoor_c = forecasts.outdoor_c[buckets, None]
        states = ahead._at_home(stages[:, None], outdoor_c, forecasts.indoor_c)
        return eesim.Sketch(states, lambda tables: weights @ (tables - costs).max(axis=1))

    def action_values(self, rewards: np.ndarray) -> np.ndarray:
        from eesim_plugins.house.planning.vectors import WIDTH

        if np.ndim(rewards) <= len(self.states.shape):
            return self._solve_one(self._one_table(rewards))
        parts = np.split(rewards, range(WIDTH, rewards.shape[-1], WIDTH), axis=-1)
        return np.hstack([self.blended_values(part, np.eye(part.shape[-1])) for part in parts])

    def blended_values(self, tables: np.ndarray, blend: np.ndarray) -> np.ndarray:
        from eesim_plugins.house.planning.induction import blended_values

        whole = _floats(tables, (*self.states.shape, len(blend)))
        problem = self._posed(whole, np.ascontiguousarray(blend, float))
        assert problem.blend is not None
        moves = self._transitions.contending_moves
        return blended_values(problem.tables, problem.blend, *moves, *self._rest(problem)).T

    def best_plan(self, rewards: np.ndarray) -> eesim.Plan:
        from eesim_plugins.house.planning.induction import WRITE_PLAN

        problem = self._one_table(rewards)
        later = np.zeros(self.states.shape, np.int64)
        values = self._solve_one(problem, later, WRITE_PLAN)
        return eesim.Plan(eesim.best_action(values), self._moved(later, problem.shift_k, -1))

    def value_of(self, plan: eesim.Plan, rewards: np.ndarray) -> float:
        from eesim_plugins.house.planning.induction import FOLLOW_PLAN

        later = np.full(self.states.shape, plan.later, np.int64)
        if not 0 <= min(later.min(), plan.first) <= max(later.max(), plan.first) < len(ACTIONS):
            raise ValueError(f"A plan's actions must be indices from 0 to {len(ACTIONS) - 1}.")
        problem = self._one_table(rewards)
        later = self._moved(later, problem.shift_k, 1)
        return float(self._solve_one(problem, later, FOLLOW_PLAN)[plan.first])

    def keep_plan(self, rewards: np.ndarray) -> KeptPlan | None:
        """The hours for which it may be kept are solved step by step, and the rest by stage."""
        forecasts = self._forecasts
        stride = forecasts.stride
        if stride == 1 and not forecasts.replan_h and not forecasts.by_setpoints:
            return None
        count = forecasts.timing.steps_in(forecasts.replan_h)
        count = min(count, self.stages, max(1, _MOST_STEPS_KEPT // stride))
        problem = self._one_table(rewards)
        values = self._first_values(problem, count)
        near = self
        if stride > 1:
            near = self._by_step(count * stride)
            nearest = np.rint(np.arange(1, near.stages + 1) / stride).astype(int).clip(1) - 1
            tables = _floats(rewards, self.states.shape)[nearest]
            tables[-1] = values[-1]
            hours = np.append(near._hours[:-1], 1.0)
            values = near._first_values(self._leading_in(problem, near, tables, hours), near.stages)
        prices = [forecasts.price_per_kwh, *near._weather_and_prices[1].tolist()]
        moves = near._forecasts.outdoor_moves(len(values), first=0)
        return KeptPlan(values, moves, prices, near._forecasts, self._transitions)

    def follow(self, kept: KeptPlan) -> str | eesim.Setpoints | None:
        from eesim_plugins.house.planning.setpoints import best_range

        near = self if self._forecasts.stride == 1 else self._by_step(1)
        forecasts = near._forecasts
        values = kept.ahead(forecasts) if kept.transitions is self._transitions else None
        if values is None:
            return None
        after_c, costs = near._effects
        if not forecasts.by_setpoints:
            return _NAMES[eesim.best_action(np.interp(after_c, forecasts.indoor_c, values) - costs)]
        return on_the_dial(
            *best_range(forecasts.indoor_c, values, after_c[BY_HEAT], costs[BY_HEAT])
        )

    def sample_next(self, action: int, rng: np.random.Generator) -> eesim.States:
        outdoor, lower, share, _ = self._first_move
        cumulative = outdoor.cumsum()
        outdoor_bucket = cumulative.searchsorted(rng.random() * cumulative[-1], "right")
        indoor_bucket = lower.item(action) + (rng.random() < share.item(action))
        state = at_indoor(self._next_stage, self._forecasts.indoor_c.item(indoor_bucket))
        return state.replace(outdoor_c=self._forecasts.outdoor_c.item(outdoor_bucket))

    def _at_home(self, stages: Any, outdoor_c: np.ndarray, indoor_c: np.ndarray) -> eesim.States:
        """`stages` is an index. The person is taken as awake if that is the likelier."""
        times = self._forecasts.times(self.stages)[stages]
        features = {name: times[name] for name in ("time_h", "hour", "day", "weekday")}
        features |= {"outdoor_c": outdoor_c, "indoor_c": indoor_c}
        now = self._forecasts.now
        if "humidity_pct" in now:
            features["humidity_pct"] = now["humidity_pct"]
        if "radiant_c" in now:
            features["radiant_c"] = indoor_c + (now["radiant_c"] - now["indoor_c"])
        if "home" not in now:
            return eesim.States(features)
        awake = (self._occupancy[1][stages] >= 0.5).astype(float)
        return eesim.States(features, home=1.0, awake=awake)

    def _outdoor_chances(self) -> np.ndarray:
        """Of each outdoor bucket, at each stage."""
        from eesim_plugins.house.planning.spreading import carry_forward

        moves = self._forecasts.outdoor_moves(self.stages)
        return carry_forward(self._forecasts.outdoor_first, moves)

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced stages, with outdoor buckets that spread as the forecast does."""
        stages = np.arange(_MOMENTS) * self.stages // _MOMENTS
        below = self._outdoor_chances()[stages].cumsum(axis=1)[:, :-1]
        return stages, (below < _QUANTILES[:, None]).sum(axis=1)

    @cached_property
    def _next_stage(self) -> eesim.States:
        return eesim.States({name: value.item(0) for name, value in self.states.items()})

    @cached_property
    def _occupancy(self) -> np.ndarray:
        return self._forecasts.occupancy(self.stages)

    @property
    def _hours(self) -> np.ndarray:
        """For how long each stage's reward is expected to be enjoyed."""
        return np.asarray(self._forecasts.timing.step_h * self._occupancy[0])

    def _posed(self, tables: np.ndarray, blend: np.ndarray | None) -> Problem:
        return Problem(tables, blend, self._hours)

    def _by_step(self, steps: int) -> Self:
        forecasts = self._forecasts.by_step()
        transitions = self._transitions.by_step(forecasts)
        return replace(self, _transitions=transitions, _forecasts=forecasts, stages=steps)

    def _leading_in(
        self, problem: Problem, near: Self, tables: np.ndarray, hours: np.ndarray
    ) -> Problem:
        """For the first steps of a problem, whose last table has the values of its stage there."""
        return Problem(tables, None, hours)

    def _first_values(self, problem: Problem, count: int) -> np.ndarray:
        """(count, outdoor, indoor): of being in each state at the first stages."""
        values = np.empty((count, *problem.tables.shape[1:]))
        self._solve_one(problem, kept=values)
        if problem.shift_k is None:
            return values
        return read_at(values, self._forecasts.indoor_c, -problem.shift_k[:count])

    def _one_table(self, rewards: np.ndarray) -> Problem:
        return self._posed(_floats(rewards, self.states.shape), None)

    def _moved(self, plan: np.ndarray, shift_k: np.ndarray | None, sign: int) -> np.ndarray:
        """With 1, from a plan for the air's temperatures to one for the shifted buckets."""
        if shift_k is None:
            return plan
        indoor_c = self._forecasts.indoor_c
        lower, share = split(indoor_c + sign * shift_k[:, None], indoor_c)
        return np.take_along_axis(plan, (lower + (share > 0.5))[:, None], axis=2)

    def _rest(self, problem: Problem) -> tuple[Any, ...]:
        """The solvers' arguments after the moves."""
        return *self._weather_and_prices, problem.hours, self._forecasts.discount, *self._first_move

    @cached_property
    def _weather_and_prices(self) -> tuple[np.ndarray, np.ndarray]:
        prices = np.ascontiguousarray(self._forecasts.prices(self.stages - 1))
        return self._forecasts.outdoor_moves(self.stages), prices

    @cached_property
    def _effects(self) -> tuple[np.ndarray, np.ndarray]:
        """From the true state: where each action is expected to leave the house, and its cost."""
        if self._origin is not None:
            return self._origin._effects
        forecasts = self._forecasts
        indoor_c, outdoor_c = forecasts.now.row(("indoor_c", "outdoor_c"))
        heat_kw, drawn_kw = self._transitions.powers(outdoor_c)
        costs = forecasts.price_per_kwh * (drawn_kw * forecasts.timing.step_h)
        return self._transitions.after_c(indoor_c, outdoor_c, heat_kw), costs

    @cached_property
    def _first_move(self) -> tuple[np.ndarray, ...]:
        """From the true state: the outdoor buckets' chances, and each action's split and cost."""
        if self._origin is not None:
            return self._origin._first_move
        after_c, costs = self._effects
        return self._forecasts.outdoor_first, *split(after_c, self._forecasts.indoor_c), costs

    def _solve_one(
        self,
        problem: Problem,
        plan: np.ndarray = _NO_PLAN,
        mode: int | None = None,
        kept: np.ndarray = _NO_VALUES,
    ) -> np.ndarray:
        from eesim_plugins.house.planning.induction import IGNORE_PLAN, one_table_values

        moves = self._transitions.contending_moves if mode is None else self._transitions.moves
        rest = self._rest(problem)
        return one_table_values(problem.tables, plan, mode or IGNORE_PLAN, kept, *moves, *rest)


def _floats(tables: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(tables, float)
    return array if array.shape == shape else np.broadcast_to(array, shape)
