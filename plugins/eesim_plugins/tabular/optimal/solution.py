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
from eesim_plugins.tabular.posteriors import Form
from eesim_plugins.tabular.solving import MarkovDynamics

_MOST_NUMBERS = 50_000_000
_BRANCH_NUMBERS = 100
"""Allowed for each branch, besides its chances: Python's own objects take room and time."""


class _Key(NamedTuple):
    """An answer always leads to a lesser one."""

    left: float
    possible: int
    chances: bytes


class _Trial(NamedTuple):
    """A question with one form of answer."""

    question: int
    likelihoods: np.ndarray
    costs: np.ndarray
    """In each state. Infinite where it cannot be asked, or has another form."""


_Branches = dict[int, list[tuple[float, _Key]]]
"""For each trial that could tell something: the chance of each answer, and where it leads."""


@dataclass(frozen=True, eq=False)
class Node:
    """What one belief is worth in each state, with the present reward."""

    acting: np.ndarray
    """(states, actions): with no more asking in this step."""
    asking: np.ndarray
    """(states,): with the best question, net of its cost. -inf if there is none."""
    questions: np.ndarray
    """(states,): that question."""


class Solution:
    def __init__(self, problem: Problem, most_beliefs: int) -> None:
        self.problem, self._most = problem, most_beliefs
        self._nodes: dict[_Key, Node] = {}
        count, dynamics = len(problem.terms), problem.instance.dynamics
        costs: dict[tuple[int, Form], np.ndarray] = defaultdict(lambda: np.full(count, np.inf))
        for state, terms in enumerate(problem.terms):
            for question, (cost, form) in terms.items():
                costs[question, form][state] = cost
        self._trials: list[_Trial] = []
        numbers = 0
        for (question, form), each in costs.items():
            self._trials.append(_Trial(question, problem.likelihoods(question, form), each))
            numbers += self._trials[-1].likelihoods.size
            _require_room(numbers)
        ending = np.concatenate([dynamics.transitions, np.zeros((1, count, count))])
        self._dynamics = MarkovDynamics(ending, dynamics.discount)

    def node(self, chances: np.ndarray, left: float) -> Node:
        """For a belief, with this many queries left."""
        if (key := _key(chances, left)) not in self._nodes:
            reached = self._reach(chances, left)
            for each in sorted(reached):
                self._nodes[each] = self._solve(*reached[each])
        return self._nodes[key]

    def _reach(self, chances: np.ndarray, left: float) -> dict[_Key, tuple[np.ndarray, _Branches]]:
        """Every belief that is within reach and not yet solved. Nothing is solved to find them."""
        if left == math.inf and any((trial.likelihoods % 1).any() for trial in self._trials):
            raise eesim.InputError("With noisy answers it needs a query_budget.queries_per_run.")
        queue = [_key(chances, left)]
        reached: dict[_Key, tuple[np.ndarray, _Branches]] = {queue[0]: (chances, defaultdict(list))}
        numbers = 0
        for key in queue:
            belief, branches = reached[key]
            for position, trial in enumerate(self._trials if key.left else ()):
                joint = belief * trial.likelihoods.T
                if len(joint := joint[joint.any(axis=1)]) < 2:
                    continue
                for chance, row in zip(joint.sum(axis=1), joint, strict=True):
                    branches[position].append((chance, after := _key(row / chance, key.left - 1)))
                    if after not in reached and after not in self._nodes:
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

    def _solve(self, chances: np.ndarray, branches: _Branches) -> Node:
        problem, count = self.problem, len(self.problem.terms)
        asking, questions = np.full(count, -np.inf), np.full(count, -1)
        for position, answers in branches.items():
            trial = self._trials[position]
            value = sum(p * self._nodes[key].acting.max(axis=1) for p, key in answers) - trial.costs
            questions = np.where(value > asking, trial.question, questions)
            asking = np.maximum(asking, value)
        gains = (chances @ problem.posterior.rewards)[:, None] - problem.instance.action_costs
        values = self._dynamics.action_values(np.column_stack([gains, asking]))
        return Node(values[:, :-1], asking, questions)


def _require_room(numbers: int) -> None:
    mend = "Lower query_budget.queries_per_run, or list fewer queries or kinds of person."
    require_at_most(_MOST_NUMBERS, numbers, "Its beliefs would take {} numbers or more", mend)


def _key(chances: np.ndarray, left: float) -> _Key:
    """The same answers in another order give the same belief, but for rounding."""
    possible = chances > 0
    return _Key(left, int(possible.sum()), np.where(possible, chances.round(12), -1).tobytes())
