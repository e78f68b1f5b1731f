"""The exact solution over the beliefs that answers can lead to.

Only an answer changes the belief, and it leaves fewer queries or fewer possible people. So each
belief is an MDP of its own, in which asking ends the process with the value of the beliefs after.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import eesim
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.tabular.optimal.problem import Problem
from eesim_plugins.tabular.posteriors import AnswerModel
from eesim_plugins.tabular.solving import MarkovDynamics

_MOST_NUMBERS = 50_000_000
_BRANCH_NUMBERS = 100
"""Allowed for each branch, besides its chances: Python's own objects take room and time."""


class _BeliefKey(NamedTuple):
    """An answer always leads to a lesser one."""

    left: float
    possible: int
    chances: bytes


class _Option(NamedTuple):
    """A question with one answer model."""

    question: int
    likelihoods: np.ndarray
    costs: np.ndarray
    """In each state. Infinite where it cannot be asked, or has another answer model."""


_Branches = dict[int, list[tuple[float, _BeliefKey]]]
"""For each option that could tell something: the chance of each answer, and where it leads."""


@dataclass(frozen=True, eq=False)
class BeliefValues:
    """What one belief is worth in each state, with the present reward."""

    acting: np.ndarray
    """(states, actions): with no more asking in this step."""
    asking: np.ndarray
    """(states,): with the best question, net of its cost. -inf if there is none."""
    questions: np.ndarray
    """(states,): that question."""


class Solution:
    def __init__(self, problem: Problem, most_beliefs: int) -> None:
        self.problem = problem
        self._most = most_beliefs
        self._solved: dict[_BeliefKey, BeliefValues] = {}
        count = len(problem.askable)
        dynamics = problem.instance.dynamics
        costs: dict[tuple[int, AnswerModel], np.ndarray] = defaultdict(
            lambda: np.full(count, np.inf)
        )
        for state, askable in enumerate(problem.askable):
            for question, (cost, model) in askable.items():
                costs[question, model][state] = cost
        self._options: list[_Option] = []
        numbers = 0
        for (question, model), each in costs.items():
            self._options.append(_Option(question, problem.likelihoods(question, model), each))
            numbers += self._options[-1].likelihoods.size
            _require_room(numbers)
        ending = np.concatenate([dynamics.transitions, np.zeros((1, count, count))])
        self._dynamics = MarkovDynamics(ending, dynamics.discount)

    def values_at(self, chances: np.ndarray, left: float) -> BeliefValues:
        """For a belief, with this many queries left."""
        if (key := _key(chances, left)) not in self._solved:
            reached = self._reachable(chances, left)
            for each in sorted(reached):
                self._solved[each] = self._solve(*reached[each])
        return self._solved[key]

    def _reachable(
        self, chances: np.ndarray, left: float
    ) -> dict[_BeliefKey, tuple[np.ndarray, _Branches]]:
        """Every belief that is within reach and not yet solved. Nothing is solved to find them."""
        if left == math.inf and any((option.likelihoods % 1).any() for option in self._options):
            raise eesim.InputError("With noisy answers it needs a query_budget.queries_per_run.")
        queue = [_key(chances, left)]
        reached: dict[_BeliefKey, tuple[np.ndarray, _Branches]] = {
            queue[0]: (chances, defaultdict(list))
        }
        numbers = 0
        for key in queue:
            belief, branches = reached[key]
            for position, option in enumerate(self._options if key.left else ()):
                joint = belief * option.likelihoods.T
                if len(joint := joint[joint.any(axis=1)]) < 2:
                    continue
                for chance, row in zip(joint.sum(axis=1), joint, strict=True):
                    branches[position].append((chance, after := _key(row / chance, key.left - 1)))
                    if after not in reached and after not in self._solved:
                        reached[after] = row / chance, defaultdict(list)
                        queue.append(after)
                numbers += len(joint) * (len(belief) + _BRANCH_NUMBERS)
                _require_room(numbers + len(reached) * self.problem.instance.action_costs.size)
                if len(reached) > self._most:
                    raise eesim.InputError(
                        f"Answers can lead to more than {self._most:,} beliefs. Allow fewer "
                        "queries, with query_budget.queries_per_run, or raise most_beliefs."
                    )
        return reached

    def _solve(self, chances: np.ndarray, branches: _Branches) -> BeliefValues:
        problem = self.problem
        count = len(self.problem.askable)
        asking = np.full(count, -np.inf)
        questions = np.full(count, -1)
        for position, answers in branches.items():
            option = self._options[position]
            value = (
                sum(p * self._solved[key].acting.max(axis=1) for p, key in answers) - option.costs
            )
            questions = np.where(value > asking, option.question, questions)
            asking = np.maximum(asking, value)
        gains = (chances @ problem.posterior.rewards)[:, None] - problem.instance.action_costs
        values = self._dynamics.action_values(np.column_stack([gains, asking]))
        return BeliefValues(values[:, :-1], asking, questions)


def _require_room(numbers: int) -> None:
    advice = "Lower query_budget.queries_per_run, or list fewer queries or kinds of person."
    require_at_most(_MOST_NUMBERS, numbers, "Its beliefs would take {} numbers or more", advice)


def _key(chances: np.ndarray, left: float) -> _BeliefKey:
    """The same answers in another order give the same belief, but for rounding."""
    possible = chances > 0
    return _BeliefKey(
        left, int(possible.sum()), np.where(possible, chances.round(12), -1).tobytes()
    )
