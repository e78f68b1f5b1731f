"""Everything that an agent may look at when it decides."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from statistics import NormalDist
from typing import Any, cast

import numpy as np

from eesim.concepts.allowance import Allowance
from eesim.concepts.belief import Belief, Preview, WhatIf, WhatIfEach
from eesim.concepts.description import WorldInfo
from eesim.concepts.experience import Experience
from eesim.concepts.kinds import QueryKind, QueryKinds
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.queries import Answer, Asked, Query
from eesim.concepts.states import States
from eesim.concepts.thermal import Dynamics
from eesim.concepts.user import Cost, Response, carelessness
from eesim.concepts.world import Lookahead
from eesim.errors import PluginError

_UNLIMITED = Allowance()
_ANSWERS_DRAWN = 1000


class View:
    """The agent's position at one decision. Its methods check what the plugins behind them give."""

    def __init__(
        self,
        *,
        step: int,
        world: WorldInfo,
        past: Experience,
        belief: Belief | None,
        lookahead: Lookahead | Callable[[], Lookahead | None] | None,
        open_queries: tuple[Query, ...],
        cost: Cost,
        response: Response,
        kinds: Mapping[str, QueryKind] | QueryKinds,
        asked: tuple[Asked, ...] = (),
        overridden: bool = False,
        model: object = None,
        spent: float = 0.0,
        allowance: Allowance = _UNLIMITED,
        dynamics: Dynamics | None = None,
        updates: int = 0,
        occupants: Callable[[], Mapping[str, "View"] | None] | None = None,
    ) -> None:
        """`cost` and `response` are those that the agent assumes. `lookahead` may be a maker."""
        self.step = step
        self.world = world
        self.past = past
        self.belief = belief
        self.open_queries = open_queries
        self.asked = asked
        """The latest 64 queries, oldest first."""
        self.overridden = overridden
        """The user has taken control, so this step's action will have no effect."""
        self.model = model
        self.allowance = allowance
        self.dynamics = dynamics
        """In the house, the agent's model of the building."""
        self.updates = updates
        """How many answers and overrides the belief has learned from."""
        self.spent = spent
        """What the actions of the earlier steps have cost."""
        self._lookahead = lookahead
        self._occupants = occupants
        self._cost = cost
        self._response = response
        self._kinds = kinds if type(kinds) is QueryKinds else QueryKinds(cast(Any, kinds), belief)

    @property
    def time_h(self) -> float:
        return self.past.time_h

    @property
    def state(self) -> States:
        return self.past.now

    @property
    def occupants(self) -> Mapping[str, "View"]:
        """By name, the view of each person whom this one is about: their belief, past and costs."""
        each = self._occupants and self._occupants()
        return each or {self.world.occupant: self}

    @property
    def has_lookahead(self) -> bool:
        return self._made_lookahead is not None

    @property
    def lookahead(self) -> Lookahead:
        if self._made_lookahead is None:
            raise PluginError("This world has no lookahead, so an agent cannot plan in it.")
        return self._made_lookahead

    @cached_property
    def _made_lookahead(self) -> Lookahead | None:
        given = self._lookahead
        if given is not None and not isinstance(given, Lookahead):
            given = self._lookahead = given()
        return given

    def about(self, kind: str, states: States) -> Query | None:
        """The query of a kind about one state, or a batch. None for a kind that needs several."""
        return self._kinds.about(kind, states)

    def cuts(self, kind: str) -> tuple[float, ...]:
        """Where a kind's noisy sum is cut into categories. Empty if its answer is a number."""
        return self._kinds.cuts(kind)

    def careless(self, kind: str) -> float:
        """The assumed chance that an answer of this kind is picked at random."""
        return self._form(kind)[1]

    def at(self, past: Experience) -> "View":
        """For the cost and noise of queries after another past. The lookahead is still this."""
        other = copy.copy(self)
        other.past = past
        return other

    def cost(self, query: Query) -> np.ndarray:
        """What the agent assumes that a query, or each of a batch, would cost now."""
        cost = self._cost(query, self.past)
        cost = checked(self._cost, cost, query.shape, "a cost", negative=False)
        return np.asarray(cost * self._kinds.relative_cost(query.kind))

    def noise_sd(self, query: Query) -> np.ndarray:
        """The noise that the agent assumes in an answer given now."""
        noise_sd = self._response(query, self.past)
        return checked(self._response, noise_sd, query.shape, "a noise_sd", negative=False)

    def expected(self, states: States) -> np.ndarray:
        """The belief's expected utilities, with the states' shape."""
        belief = self._belief()
        return checked(belief, belief.expected(states), states.shape, "expected utilities")

    def ranks(self, states: States) -> np.ndarray | None:
        """The belief's scores for breaking ties in `expected`, if it has any."""
        belief = self._belief()
        ranks = belief.ranks(states)
        return None if ranks is None else checked(belief, ranks, states.shape, "ranks")

    @property
    def optimism(self) -> float:
        """The belief's `preview_optimism`."""
        belief = self._belief()
        optimism = float(checked(belief, belief.preview_optimism(), (), "an optimism"))
        if optimism <= 0:
            raise PluginError(f"The {label(belief)} gave an optimism that is not above 0.")
        return optimism

    def draw_utilities(self, states: States, count: int, rng: np.random.Generator) -> np.ndarray:
        """For states along one axis, whole draws from the belief: (count, states)."""
        belief = self._belief()
        drawn = belief.draw_utilities(states, count, rng)
        return checked(belief, drawn, (count, *states.shape), "drawn utilities")

    def preview(
        self, query: Query, states: States, samples: int, rng: np.random.Generator
    ) -> Preview:
        """The belief's expected utilities after each possible answer, always with a `blend`."""
        belief = self._belief()
        cuts, careless = self._form(query.kind)
        noise_sd = float(self.noise_sd(query))
        raw = belief.preview(
            WhatIf(query, noise_sd, states, samples, rng, cuts, self.time_h, careless)
        )
        shape = (np.size(raw.answers),)
        chances = _chances(belief, raw.probabilities, shape)
        if raw.blend is None:
            after = checked(belief, raw.rewards, states.shape + shape, "previewed utilities")
            tables = np.concatenate([self.expected(states)[..., None], after], axis=-1)
            return Preview(raw.answers, chances, tables, np.eye(1 + len(chances)))
        blend = checked(belief, raw.blend, (len(raw.blend), 1 + len(chances)), "a blend")
        tables = checked(belief, raw.rewards, (*states.shape, len(blend)), "previewed utilities")
        return Preview(raw.answers, chances, tables, blend)

    def preview_each(
        self, queries: Query, states: States, samples: int, rng: np.random.Generator
    ) -> Preview:
        """`preview` for a batch. Rewards have shape (*states.shape, queries, answers)."""
        belief = self._belief()
        noise_sds = self.noise_sd(queries)
        cuts, careless = self._form(queries.kind)
        raw = belief.preview_each(
            WhatIfEach(queries, noise_sds, states, samples, rng, cuts, self.time_h, careless)
        )
        if raw is None:
            count = queries.shape[0]
            each = [self.preview(queries.take(i), states, samples, rng) for i in range(count)]
            raw = _stacked(each)
        shape = (*queries.shape, np.shape(raw.answers)[-1])
        after = checked(belief, raw.rewards, states.shape + shape, "previewed utilities")
        return Preview(raw.answers, _chances(belief, raw.probabilities, shape), after)

    def answer_chances(self, query: Query, rng: np.random.Generator) -> np.ndarray:
        """The chance of each category, under the belief.

        One that can neither give these nor preview an answer is taken as sure of its utilities.
        """
        belief = self._belief()
        cuts, careless = self._form(query.kind)
        if not cuts:
            raise PluginError(f"A '{query.kind}' is answered with a number, and not a category.")
        noise_sd = float(self.noise_sd(query))
        what_if = WhatIf(
            query, noise_sd, query.states, _ANSWERS_DRAWN, rng, cuts, self.time_h, careless
        )
        categories = np.arange(len(cuts) + 1)
        chances = belief.answer_chances(what_if)
        if chances is None and "preview" in belief.offers():
            preview = self.preview(query, query.states, _ANSWERS_DRAWN, rng)
            chances = (categories[:, None] == preview.answers) @ preview.probabilities
        elif chances is None:
            felt = NormalDist(query.weights @ self.expected(query.states), max(noise_sd, 1e-12))
            careful = np.diff([0, *map(felt.cdf, cuts), 1])
            chances = (1 - careless) * careful + careless / len(categories)
        return _chances(belief, chances, categories.shape)

    def supposing(self, query: Query, value: float, noise_sd: float) -> "View":
        """The view after an imagined answer. The agent's own belief is left alone."""
        cuts, careless = self._form(query.kind)
        if cuts and value not in range(len(cuts) + 1):
            raise PluginError(f"A '{query.kind}' has the answers 0 to {len(cuts)}, not {value}.")
        answer = Answer(query, value, self.time_h, self.time_h, cuts, careless=careless)
        return self.believing(self._belief().supposing(answer, noise_sd))

    def believing(self, belief: Belief) -> "View":
        """The same view with another belief, such as one from `belief.supposing`."""
        other = copy.copy(self)
        other.belief = belief
        for cached in ("rewards", "action_values"):
            vars(other).pop(cached, None)
        return other

    @cached_property
    def rewards(self) -> np.ndarray:
        """The belief's expected utilities at the lookahead's states."""
        rewards = self.expected(self.lookahead.states).view()
        rewards.setflags(write=False)
        return rewards

    @cached_property
    def action_values(self) -> np.ndarray:
        """The value of each of `world.actions` under the belief."""
        values = self.lookahead.action_values(self.rewards)
        values.setflags(write=False)
        return values

    def _form(self, kind: str) -> tuple[tuple[float, ...], float]:
        """The cuts, and the assumed chance of a careless answer."""
        cuts = self.cuts(kind)
        return cuts, carelessness(self._response) if cuts else 0.0

    def _belief(self) -> Belief:
        if self.belief is None:
            raise PluginError('This agent has no belief. Give it one, such as belief = "gp".')
        return self.belief


def _chances(belief: Belief, given: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    chances = checked(belief, given, shape, "probabilities", negative=False)
    for total in map(sum, chances.reshape(-1, shape[-1]).tolist() if shape[-1] else [[]]):
        if abs(total - 1) > 1e-6:
            raise PluginError(f"The {label(belief)} gave probabilities that sum to {total}.")
    return chances


def _stacked(previews: list[Preview]) -> Preview:
    """Where a query has fewer answers than another, it is given some that cannot happen."""
    shape = len(previews), max(len(each.probabilities) for each in previews)
    answers = np.zeros(shape)
    chances = np.zeros(shape)
    rewards = np.zeros(previews[0].rewards.shape[:-1] + shape)
    for row, each in enumerate(previews):
        assert each.blend is not None
        count = len(each.probabilities)
        answers[row, :count] = each.answers
        chances[row, :count] = each.probabilities
        rewards[..., row, :count] = each.rewards @ each.blend[:, 1:]
    return Preview(answers, chances, rewards)
