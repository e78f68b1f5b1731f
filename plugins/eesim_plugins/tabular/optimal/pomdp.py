"""An instance as a POMDP, in Cassandra's file format."""

import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import eesim
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.tabular.optimal.problem import Problem

_PHASES = ("ask", "answered", "silent")
_MOST_PAIRS = 2_000_000
_MOST_MOVES = 20_000_000


class _State(NamedTuple):
    phase: str
    """In the last two the agent acts: after an answer, or after asking nothing."""
    state: int
    person: int
    left: float


def write_pomdp(view: eesim.View, path: str | os.PathLike[str]) -> None:
    """Write the POMDP whose value is the best discounted reward from this view on.

    Each step is two stages, each discounted by the square root of the world's discount.

    Args:
        view: An agent's view of a `tabular` world. Its belief must be `bayes`, with a finite prior.
        path: The file to write, in Cassandra's format.

    >>> import eesim
    >>> from eesim_plugins import write_pomdp
    >>> run = eesim.start("detour", "no_questions", variant="default,world.action_costs.to_ask=3.0")
    >>> write_pomdp(run.view, "detour.pomdp")
    """
    lines = _Pomdp(Problem.seen_in(view), view.allowance.queries).lines(int(view.state["state"]))
    with Path(path).open("w", encoding="ascii") as file:
        file.writelines(f"{line}\n" for line in lines)


class _Pomdp:
    """An action that does not fit its phase or state is no query, or else the first action."""

    def __init__(self, problem: Problem, left: float) -> None:
        self._problem = problem
        self._instance = problem.instance
        self._left = left
        self._root = math.sqrt(self._instance.dynamics.discount)
        self._acts = len(self._instance.actions)
        self._actions = self._acts + len(self._instance.questions)
        lefts = [left] if left == math.inf else range(min(int(left), _MOST_PAIRS) + 1)
        axes = _PHASES, range(len(problem.askable)), range(len(problem.posterior.rewards)), lefts
        if math.prod(map(len, axes)) * self._actions > _MOST_PAIRS:
            raise eesim.InputError(f"It would have over {_MOST_PAIRS:,} pairs of state and action.")
        branching = np.count_nonzero(self._instance.dynamics.transitions) / self._acts
        moves = 2 * branching * len(axes[2]) * len(lefts) * self._actions
        advice = "List fewer states or queries, or lower query_budget.queries_per_run."
        require_at_most(_MOST_MOVES, moves, "It would have about {} transitions", advice)
        self._index = {_State(*each): i for i, each in enumerate(itertools.product(*axes))}
        self._answers = {
            (state, question): problem.likelihoods(question, model)
            for state, askable in enumerate(problem.askable)
            for question, (_, model) in askable.items()
        }

    def lines(self, start: int) -> Iterator[str]:
        count = len(self._problem.askable)
        chances = self._problem.posterior.chances
        most_answers = max((each.shape[1] for each in self._answers.values()), default=0)
        yield from self._legend()
        yield f"discount: {_decimal(self._root)}"
        yield "values: reward"
        yield f"states: {len(self._index)}"
        yield f"actions: {self._actions}"
        yield f"observations: {count + most_answers}"
        first = {_State("ask", start, p, self._left): chance for p, chance in enumerate(chances)}
        yield "start: " + " ".join(_decimal(first.get(each, 0)) for each in self._index)
        for action, (each, index) in itertools.product(range(self._actions), self._index.items()):
            reward, moves = self._outcome(each, action)
            for after, chance in moves.items():
                yield f"T: {action} : {index} : {self._index[after]} {_decimal(chance)}"
            for seen, chance in self._seen(each, action).items():
                yield f"O: {action} : {index} : {seen} {_decimal(chance)}"
            if reward:
                yield f"R: {action} : {index} : * : * {_decimal(reward)}"

    def _legend(self) -> Iterator[str]:
        instance = self._instance
        yield "# An experiential elicitation instance, written by eesim."
        yield "# The first observations are the world's states. The rest are answers, lowest first."
        for action, name in enumerate(instance.actions.names):
            yield f"# action {action}: {name!a}, or in an ask phase no query"
        for action, question in enumerate(instance.questions, self._acts):
            yield f"# action {action}: a {question.kind!a} query of {question.weights.tolist()}"
        for each, index in self._index.items():
            where = f"{each.phase} phase in {instance.states.names[each.state]!a}"
            yield f"# state {index}: {where}, person {each.person}, {each.left:g} queries left"

    def _outcome(self, now: _State, action: int) -> tuple[float, dict[_State, float]]:
        if now.phase == "ask":
            asked = self._problem.askable[now.state].get(action - self._acts)
            if asked is None or not now.left:
                return 0.0, {now._replace(phase="silent"): 1.0}
            return -asked[0], {now._replace(phase="answered", left=now.left - 1): 1.0}
        taken = action if action < self._acts else 0
        earned = self._problem.posterior.rewards[now.person, now.state]
        earned -= self._instance.action_costs[now.state, taken]
        row = self._instance.dynamics.transitions[taken, now.state]
        moves = {now._replace(phase="ask", state=s): p for s, p in enumerate(row) if p}
        return earned / self._root, moves

    def _seen(self, reached: _State, action: int) -> dict[int, float]:
        answers = self._answers.get((reached.state, action - self._acts))
        if reached.phase != "answered" or answers is None:
            return {reached.state: 1.0}
        return {
            i: p for i, p in enumerate(answers[reached.person], len(self._problem.askable)) if p
        }


def _decimal(number: float) -> str:
    """With no exponent, which some readers of the format do not know."""
    return np.format_float_positional(float(number), precision=20, trim="0")
