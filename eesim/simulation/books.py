"""What a run records."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from eesim.concepts.description import FIRST_OCCUPANT
from eesim.concepts.events import Event, EventName
from eesim.concepts.queries import Answer, Query
from eesim.concepts.states import States
from eesim.concepts.wording import Wording
from eesim.concepts.world import Scores


class StepColumns(Mapping[str, object]):
    """A step's own columns, and its row of what the world scored for a stretch of steps."""

    __slots__ = ("own", "scored")

    def __init__(self, own: dict[str, object]) -> None:
        self.own = own
        self.scored: tuple[Scores, int] | None = None

    def __getitem__(self, name: str) -> object:
        return self._whole()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole())

    def __len__(self) -> int:
        return len(self._whole())

    def __repr__(self) -> str:
        return repr(self._whole())

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (self._whole(),)

    def _whole(self) -> dict[str, object]:
        if self.scored is None:
            return self.own
        scores, position = self.scored
        return self.own | {name: values[position] for name, values in scores.columns().items()}


@dataclass(slots=True)
class StepRecord:
    step: int
    time_h: float
    action: str
    utility: float
    action_cost: float
    query_cost: float
    policy_value: float | None
    columns: StepColumns
    """The world's own."""
    override_cost: float = 0.0

    @property
    def reward(self) -> float:
        return self.utility - self.action_cost - self.query_cost - self.override_cost


@dataclass(slots=True, eq=False)
class QueryRecord:
    query_id: int
    step: int
    query: Query
    asked_h: float
    truth: float
    words: Wording
    occupant: str = FIRST_OCCUPANT
    status: Literal["declined", "pending", "answered", "expired"] = "pending"
    evoi: float | None = None
    expected_cost: float = 0.0
    cost: float = 0.0
    requested: bool = True
    answered_h: float | None = None
    noise_sd: float | None = None
    answer: float | None = None

    @property
    def kind(self) -> str:
        return self.query.kind

    @property
    def wording(self) -> str:
        return self.words.question

    @property
    def reply(self) -> str | None:
        replies = self.words.replies
        return replies[int(self.answer)] if replies and self.answer is not None else None

    def event(self, name: EventName, time_h: float, answer: Answer | None = None) -> Event:
        return Event(time_h, name, None, self.query, answer, None, self.query_id, self.occupant)


@dataclass(slots=True)
class Tally:
    """One person's part in the queries and the overrides."""

    n_queries: int = 0
    n_answers: int = 0
    query_cost: float = 0.0
    n_overrides: int = 0
    override_cost: float = 0.0


@dataclass(frozen=True, slots=True)
class MetricRecord:
    time_h: float
    name: str
    value: float


@dataclass(frozen=True, slots=True)
class EventRecord:
    event_id: int
    step: int
    time_h: float
    event: str
    query_id: int | None
    action: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    """The belief beside the truth. Each array has an entry for each of `states`."""

    step: int
    time_h: float
    states: States
    mean: np.ndarray
    spread: np.ndarray | None
    truth: np.ndarray


@dataclass
class Books:
    """A run's records so far. Its totals are sums over them, so the two cannot disagree."""

    discount_per_h: float
    steps: list[StepRecord] = field(default_factory=list)
    queries: list[QueryRecord] = field(default_factory=list)
    metrics: list[MetricRecord] = field(default_factory=list)
    events: list[EventRecord] = field(default_factory=list)
    beliefs: list[Snapshot] = field(default_factory=list)
    _carried: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    """Each total over the records handed over, and what rounding took from it."""

    _scores: list[Scores] = field(default_factory=list, repr=False)
    """For `steps`, in order."""

    def add_steps(self, steps: list[StepRecord], scores: Scores | None) -> None:
        if scores is not None:
            for position, (step, utility) in enumerate(zip(steps, scores.utility, strict=True)):
                step.utility += utility
                step.columns.scored = scores, position
            self._scores.append(scores)
        self.steps += steps

    def step_columns(self) -> dict[str, list[object]]:
        """`StepRecord.columns` for all of `steps`, by column."""
        own = [step.columns.own for step in self.steps]
        columns = {name: [row.get(name) for row in own] for name in set().union(*own)}
        for name in self._scores[0].columns() if self._scores else ():
            columns[name] = [value for scores in self._scores for value in scores.columns()[name]]
        return columns

    def hand_over(self) -> "Books":
        """Take out the records that can no longer change. The totals still count them."""
        pending = (i for i, query in enumerate(self.queries) if query.status == "pending")
        settled = next(pending, len(self.queries))
        taken = replace(self, queries=self.queries[:settled])
        for name in _TERMS:
            terms = taken._terms(name)
            total = math.fsum(terms)
            self._carried = self._carried | {name: (total, math.fsum([*terms, -total]))}
        self.steps = []
        self.metrics = []
        self.events = []
        self.beliefs = []
        self._scores = []
        self.queries = self.queries[settled:]
        return taken

    @property
    def total_reward(self) -> float:
        return math.fsum(self._terms("total_reward"))

    @property
    def discounted_reward(self) -> float:
        return math.fsum(self._terms("discounted_reward"))

    @property
    def utility(self) -> float:
        return math.fsum(self._terms("utility"))

    @property
    def n_queries(self) -> int:
        return int(sum(self._terms("n_queries")))

    @property
    def n_answers(self) -> int:
        return int(sum(self._terms("n_answers")))

    @property
    def query_cost(self) -> float:
        return math.fsum(self._terms("query_cost"))

    @property
    def action_cost(self) -> float:
        return math.fsum(self._terms("action_cost"))

    @property
    def n_overrides(self) -> int:
        return int(sum(self._terms("n_overrides")))

    @property
    def override_cost(self) -> float:
        return math.fsum(self._terms("override_cost"))

    def _terms(self, total: str) -> list[float]:
        return [*self._carried.get(total, ()), *_TERMS[total](self)]


_TERMS: dict[str, Callable[[Books], Iterable[float]]] = {
    "total_reward": lambda books: (step.reward for step in books.steps),
    "discounted_reward": lambda books: (
        step.reward * books.discount_per_h**step.time_h for step in books.steps
    ),
    "utility": lambda books: (step.utility for step in books.steps),
    "n_queries": lambda books: (q.requested and q.status != "declined" for q in books.queries),
    "n_answers": lambda books: (q.requested and q.status == "answered" for q in books.queries),
    "query_cost": lambda books: (step.query_cost for step in books.steps),
    "action_cost": lambda books: (step.action_cost for step in books.steps),
    "n_overrides": lambda books: (not query.requested for query in books.queries),
    "override_cost": lambda books: (step.override_cost for step in books.steps),
}
