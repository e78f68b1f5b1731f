"""A finite MDP as a world."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.sizes import require_at_most
from eesim_plugins.tabular.instance import NONE, Instance, ListedQuery
from eesim_plugins.tabular.lookahead import TabularModel
from eesim_plugins.tabular.prior import FinitePrior, Prior
from eesim_plugins.tabular.solving import MarkovDynamics
from eesim_plugins.tabular.tables import (
    NameIndex,
    transitions_by_name,
    transitions_by_position,
)

_STEP_COLUMNS = (
    eesim.Column("state", "text", "Its name, at the step's start."),
    eesim.Column("state_index", "int", "Its position in `world.states`, from 0."),
)
_SPENT = eesim.Column(
    "discounted_action_cost", "float", "What the actions cost, discounted.", "money", "lower"
)
_NOTABLE_TAIL = 0.001
_MOST_NAMES = 3000
_MOST_TRANSITIONS = 20_000_000
_MOST_REWARDS = 5000
_MOST_WEIGHTS = 20_000_000


class Sum(eesim.Options):
    """A query that can be asked."""

    weights: Any
    """On the rewards: a table by name, or a list."""
    answer: str = "value"
    """Its kind of query: `value` or `difference` for a number, `comparison` for the sum's sign."""
    only_in: list[str] | None = None
    """The states in which it can be asked. Unset: all."""


class Tabular(eesim.World):
    """Any finite MDP whose rewards the agent must ask about. A step is an hour.

    Perrault and Boutilier's experiential elicitation instance.
    """

    user_defaults: ClassVar[Mapping[str, object]] = {
        "utility": "from_prior",
        "cost": "by_state",
        "response": "by_state",
    }

    states: list[str] = Field(min_length=1)
    """Their names."""
    actions: list[str] = Field(min_length=1)
    """Their names. Ties go to the earlier."""
    transitions: dict[str, dict[str, Any]] = {}
    """By action, then by state: the next state, or a table of chances. "*" stands for the rest."""
    transition_array: list[list[list[float]]] | None = None
    """In place of that, the chances in the shape (actions, states, next states)."""
    action_costs: dict[str, Any] = {}
    """By action: money, or a table or list of it by state."""
    start: Any = None
    """A state, or a table of chances. Unset: any, with the same chance."""
    discount: float = Field(default=0.95, gt=0, lt=1)
    """For each step."""
    fold_actions: bool = False
    """A reward belongs to a state and an action, as "work/remind", and comes a step later."""
    prior: Prior = Prior()
    """What the rewards may be. The person is drawn from it, and the agents know it."""
    queries: dict[str, Sum] = {}
    """What can be asked, by name."""
    value_queries: Literal["present", "any"] | None = None
    """Besides those, one for each unknown reward: only as it is earned, or at any time."""

    def describe(self, timing: eesim.Timing) -> eesim.WorldInfo:
        features = [eesim.Feature("state", low=0, high=len(self.states) - 1)]
        if self.fold_actions:
            features = [  # a reward's own state has no present one, and the first step has no last
                eesim.Feature("state", low=NONE, high=len(self.states) - 1),
                eesim.Feature("last_state", low=NONE, high=len(self.states) - 1),
                eesim.Feature("last_action", low=NONE, high=len(self.actions) - 1),
            ]
        return eesim.WorldInfo(
            timing,
            tuple(features),
            tuple(self.actions),
            self.discount,
            headline="discounted_reward",
            step_columns=_STEP_COLUMNS,
            run_columns=(_SPENT,),
            only_listed_queries=True,
            display=eesim.Display(
                utility="reward (money per step)",
                counts_steps=True,
                timeline=(("state_index",), ("reward",), ("action",)),
            ),
        )

    def offers(self) -> tuple[str, ...]:
        return ("lookahead", "tabular")

    def check(self, world: eesim.WorldInfo) -> None:
        if world.timing.step_h != 1 or world.timing.hours % 1:
            raise eesim.InputError("A step is an hour here. Give steps, and no step_minutes.")
        self._read()

    def setup(self, context: eesim.Context) -> None:
        self._instance = self._read()
        self._rng = context.rng
        self._steps = context.world.timing.steps
        self._spent = 0.0
        self._now = self._instance.situation(self._draw(self._instance.start))

    def shared_model(self) -> Instance:
        return self._instance

    def notes(self) -> Iterator[str]:
        count = len(self._instance.questions)
        tail = self.discount**self._steps
        prior = self._instance.prior
        yield f"states: {len(self.states)}; actions: {len(self.actions)}; queries: {count}"
        if isinstance(prior, FinitePrior):
            yield f"kinds of person in the prior: {len(prior.people)}"
        if tail > _NOTABLE_TAIL:
            yield f"plans have no end, but the run stops with {tail:.1%} of their weight to come"

    def processes(self, timeline: eesim.Timeline) -> Iterable[eesim.Process]:
        return [self._move(timeline)]

    def state(self) -> eesim.States:
        return self._now

    def all_states(self) -> eesim.States:
        return self._instance.item_states

    def queries_offered(self) -> Iterator[tuple[str, eesim.Query]]:
        names = (each.name for each in self._instance.questions)
        return zip(names, self._instance.queries, strict=True)

    def agent_model(self, dynamics: object, planner: object) -> TabularModel:
        return TabularModel(self._instance)

    def act(self, action: str) -> None:
        self._action = self._instance.actions.index(action, "action")

    def settle(self, step: eesim.Step, utility: eesim.Valuation) -> eesim.Outcome:
        state = int(step.state["state"])
        cost = float(self._instance.action_costs[state, self._action])
        self._spent += self.discount**step.index * cost
        columns = {"state": self.states[state], "state_index": state}
        return eesim.Outcome(float(utility(step.state)), cost, columns)

    def totals(self) -> Mapping[str, object]:
        return {_SPENT.name: self._spent}

    def _move(self, timeline: eesim.Timeline) -> eesim.Process:
        for step in range(self._steps):
            yield timeline.at(step + 1, eesim.Phase.WORLD)
            state = int(self._now["state"])
            after = self._draw(self._instance.dynamics.transitions[self._action, state])
            self._now = self._instance.situation(after, state * len(self.actions) + self._action)

    def _draw(self, chances: np.ndarray) -> int:
        """It takes one random number, so that all agents have the same luck in each step."""
        cumulative = chances.cumsum()
        return int(cumulative.searchsorted(self._rng.random() * cumulative[-1], "right"))

    def _check_size(self) -> None:
        pairs = len(self.states) * len(self.actions)
        advice = "List fewer states or actions."
        require_at_most(_MOST_NAMES, len(self.states), "There are {} states", advice)
        require_at_most(_MOST_NAMES, len(self.actions), "There are {} actions", advice)
        what = "Actions times states times states is {}"
        require_at_most(_MOST_TRANSITIONS, pairs * len(self.states), what, advice)
        rewards = pairs if self.fold_actions else len(self.states)
        require_at_most(_MOST_REWARDS, rewards, "With fold_actions there are {} rewards", advice)
        what = "The queries have {} weights in all"
        require_at_most(_MOST_WEIGHTS, rewards * len(self.queries), what, "List fewer queries.")

    def _read(self) -> Instance:
        self._check_size()
        states = NameIndex("state", self.states)
        actions = NameIndex("action", self.actions)
        items = states
        if self.fold_actions:
            items = NameIndex(
                "state/action", [f"{s}/{a}" for s in self.states for a in self.actions]
            )
        if self.transition_array is None:
            transitions = transitions_by_name(self.transitions, states, actions)
        elif self.transitions:
            raise eesim.InputError("Give transitions or transition_array, not both.")
        else:
            transitions = transitions_by_position(self.transition_array, states, actions)
        costs = [
            states.numbers(0 if each is None else each, key)
            for key, each in actions.entries(self.action_costs, "action_costs")
        ]
        start = states.chances(self.start, "start")
        prior = self.prior.over(items)
        questions = tuple(self._questions(states, items, prior.unknown))
        dynamics = MarkovDynamics(transitions, self.discount)
        folded = self.fold_actions
        return Instance(
            states, actions, items, folded, dynamics, np.transpose(costs), start, prior, questions
        )

    def _questions(
        self, states: NameIndex, items: NameIndex, unknown: np.ndarray
    ) -> Iterator[ListedQuery]:
        for name, each in sorted(self.queries.items()):
            weights = items.numbers(each.weights, f"queries.{name}.weights")
            if not weights.any():
                raise eesim.InputError(f"queries.{name}.weights: They are all 0.")
            in_states = np.full(len(states), each.only_in is None)
            for state in each.only_in or ():
                in_states[states.index(state, f"queries.{name}.only_in")] = True
            yield ListedQuery(name, each.answer, weights, in_states, np.zeros(len(items) + 1, bool))
        anywhere = np.full(len(states), self.value_queries == "any")
        for item in np.flatnonzero(unknown) if self.value_queries else ():
            own = np.arange(len(items) + 1) == item
            yield ListedQuery(items.names[item], "value", own[:NONE].astype(float), anywhere, own)
