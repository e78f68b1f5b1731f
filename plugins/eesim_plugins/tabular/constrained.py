"""A budget in a tabular world: the constrained MDP's linear program."""

import importlib
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import eesim
from eesim_plugins.tabular.instance import Instance, instance_in


@dataclass(frozen=True, eq=False)
class _RandomisedPlan:
    rewards: np.ndarray
    """That it was planned for."""
    chances: np.ndarray
    """(states, actions)"""
    spending: np.ndarray
    """(states,): expected and discounted, from each state on."""


class ConstrainedPlanner(eesim.Controller):
    """The best plan whose expected discounted spending on actions is within a budget.

    It may choose at random. After an answer it plans again, with what the old plan still expected
    to spend from the present state, and what it never meant to spend.
    """

    needs: ClassVar[tuple[str, ...]] = ("tabular", "belief")

    budget: float
    """Money, for the whole run. One run may spend more."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.optimize")

    def setup(self, context: eesim.Context) -> None:
        self._instance = instance_in(context)
        self._rng = context.rng
        costs = self._instance.action_costs
        dynamics = self._instance.dynamics
        self._cheapest_values = dynamics.action_values(-costs)
        self._most_spare = 2 * np.abs(costs).max() / (1 - dynamics.discount)
        self._slack = 1e-7 * max(abs(self.budget), _typical(costs))
        self._plan: _RandomisedPlan | None = None
        self._spare = self.budget

    def check_start(self, view: eesim.View) -> None:
        least = np.where(self._instance.start > 0, -self._cheapest_values.max(axis=1), -np.inf)
        if least.max() > self.budget + self._slack:
            state = self._instance.states.names[least.argmax()]
            raise eesim.InputError(
                f"No plan keeps to that budget. From '{state}', the least is {least.max():z.6g}."
            )

    def act(self, view: eesim.View) -> str:
        state = int(view.state["state"])
        plan = self._plan
        if plan is None:
            self.check_start(view)
        if plan is None or not np.array_equal(plan.rewards, view.rewards):
            budget = self._spare + (plan.spending[state] if plan else 0)
            plan = self._solve(view.rewards, state, budget)
            self._plan = plan
            self._spare = max(budget - plan.spending[state], 0)
            # Rounding would otherwise grow, step by step, into money that was never there.
            if self._spare <= self._slack:
                self._spare = 0.0
        self._spare = min(self._spare / self._instance.dynamics.discount, self._most_spare)
        return view.world.actions[self._rng.choice(len(view.world.actions), p=plan.chances[state])]

    def _solve(self, rewards: np.ndarray, state: int, budget: float) -> _RandomisedPlan:
        instance = self._instance
        dynamics = instance.dynamics
        costs = instance.action_costs
        budget = max(budget, -self._cheapest_values[state].max())
        visits, price = _occupancy(instance, rewards, state, budget)
        # Where the plan hardly ever goes, the program says nothing. The price of money does.
        priced = dynamics.action_values(instance.gains(rewards) - price * costs)
        chances = np.eye(costs.shape[1])[[eesim.best_action(each) for each in priced]]
        visited = visits.sum(axis=1) > 1e-9
        chances[visited] = visits[visited] / visits[visited].sum(axis=1, keepdims=True)
        moves = np.einsum("sa,ast->st", chances, dynamics.transitions)
        spent = (chances * costs).sum(axis=1)
        spending = np.linalg.solve(np.eye(len(moves)) - dynamics.discount * moves, spent)
        if spending[state] > budget + 100 * max(self._slack, 1e-7 * abs(budget)):
            raise eesim.PluginError("The costs differ too widely for the budget's linear program.")
        return _RandomisedPlan(rewards.copy(), chances, spending)


def _typical(money: np.ndarray) -> float:
    """A size among the smaller, because a huge cost is how an action is forbidden."""
    sizes = np.abs(money[money != 0])
    return float(np.quantile(sizes, 0.25, method="lower")) if len(sizes) else 1.0


def _occupancy(
    instance: Instance, rewards: np.ndarray, state: int, budget: float
) -> tuple[np.ndarray, float]:
    """The best discounted counts (states, actions), and what more budget would earn."""
    from scipy.optimize import linprog

    dynamics = instance.dynamics
    costs = instance.action_costs
    here = np.eye(len(costs))
    flows = here[:, :, None] - dynamics.discount * dynamics.transitions.T
    gains = instance.gains(rewards)
    # The solver's tolerances are absolute, so money is put on a scale of 1.
    spending = _typical(costs)
    earning = max(float(np.ptp(rewards)), spending)
    found = linprog(
        -gains.ravel() / earning,
        A_ub=costs.reshape(1, -1) / spending,
        b_ub=[budget / spending + 1e-9],
        A_eq=flows.reshape(len(costs), -1),
        b_eq=here[state],
    )
    if not found.success:
        raise eesim.PluginError(f"The budget's linear program failed: {found.message}")
    return found.x.reshape(costs.shape).clip(0), -found.ineqlin.marginals[0] * earning / spending
