"""The methods that are asked about many things at once, and must change nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eesim.concepts.plugin_checks import checked
from eesim.concepts.queries import Query
from eesim.concepts.states import States
from eesim.errors import PluginError
from eesim.testing.failure import ARRAYS, failing, require_same
from eesim.testing.trial import CheckedRun

_TIMES = np.datetime64("2018-03-02T09:00", "ms") + np.timedelta64(437, "m") * np.arange(12)


@dataclass(frozen=True)
class Function:
    """One method, with a batch to call it on: states, queries or times along one axis."""

    name: str
    call: Callable[[Any], Any]
    part: Any
    batch: Any

    def __call__(self, given: Any) -> np.ndarray:
        return checked(self.part, self.call(given), given.shape, "a result").copy()

    def one(self, index: int) -> np.ndarray:
        """A time is always handed over in an array."""
        if isinstance(self.batch, np.ndarray):
            return np.asarray(self(self.batch[[index]])[0])
        return self(self.batch.take(index))


def functions_of(trial: CheckedRun) -> Iterator[Function]:
    part = trial.part
    view = trial.run.view

    def method(name: str, call: Callable[[Any], Any], batch: object) -> Function:
        return Function(f"{type(part).__name__}.{name}", call, part, batch)

    match part.family:
        case "utility":
            yield method("__call__", part, trial.states)
        case "belief":
            yield method("expected", part.expected, trial.states)
            if part.spread(trial.states) is not None:
                yield method("spread", part.spread, trial.states)
        case "cost" | "response" if queries := trial.queries():
            yield method("__call__", lambda query: part(query, view.past), batch_of(queries))
        case "price":
            yield method("__call__", part, _TIMES)
        case "schedule":
            yield method("__call__", lambda t: part(t)["home"] + 2 * part(t)["awake"], _TIMES)
        case "forecast":
            trial.run.view.lookahead.action_values(np.zeros(view.lookahead.states.shape))
            yield method("__call__", lambda t: np.add(*part(t, np.full(t.shape, 9.0), 1.0)), _TIMES)


def batch_of(queries: list[Query]) -> Query:
    """Those that are of the first one's kind and length."""
    first = queries[0]
    alike = [q for q in queries if (q.kind, q.weights.shape) == (first.kind, first.weights.shape)]
    features = {name: [each.states[name] for each in alike] for name in first.states.names}
    return Query(first.kind, States(features), [each.weights for each in alike])


def check_purity(trial: CheckedRun) -> None:
    for function in functions_of(trial):
        with failing("shapes", function.name):
            first = function(function.batch)
            for index in range(len(first)):
                function.one(index)
            again = function(function.batch)
        problem = f"{function.name} gives another result when it is asked again"
        advice = (
            "It is called for many things that never happen, so it must set no attribute and draw "
            "no random number. A cost or a response finds the earlier queries in `past.asked_h`."
        )
        require_same("pure", again, first, problem, advice)
    part = trial.part
    view = trial.run.view
    if part.family in ("policy", "controller") and view.belief is not None:
        before = view.expected(trial.states).copy()
        with failing("runs", "A decision"):
            part.ask(view) if part.family == "policy" else part.act(view)
        problem = f"{type(part).__name__} changed the belief"
        advice = "Use `view.supposing`."
        require_same("pure", view.expected(trial.states), before, problem, advice)


def check_shapes(trial: CheckedRun) -> None:
    for function in functions_of(trial):
        name = function.name
        with failing("shapes", f"{name}, for one at a time,"):
            together = function(function.batch)
            singly = [function.one(index) for index in range(len(together))]
        problem = f"{name} gives a batch other results than each of its entries"
        require_same("shapes", together, singly, problem, ARRAYS)
        if isinstance(function.batch, States) and not name.endswith("spread"):
            _check_grid(function, trial)
    family = trial.part.family
    if family == "planner" or (family == "world" and "lookahead" in trial.part.offers()):
        _check_lookahead(trial)


def _check_grid(function: Function, trial: CheckedRun) -> None:
    """A planner's states keep each feature on its own axis."""
    try:
        grid = trial.run.view.lookahead.states
    except PluginError:  # the world has no lookahead
        return
    picked = np.linspace(0, np.prod(grid.shape) - 1, 40).astype(int)
    index = np.unravel_index(picked, grid.shape)
    with failing("shapes", f"{function.name}, on the planner's grid {grid.shape},"):
        found = function(grid)[index]
        wanted = function(grid.take(index))
    problem = f"{function.name} gives the planner's grid other results than a list of its states"
    require_same("shapes", found, wanted, problem, ARRAYS)


def _check_lookahead(trial: CheckedRun) -> None:
    lookahead = trial.run.view.lookahead
    advice = "For rewards with a batch axis at the end, it must give (actions, batch)."
    with failing("shapes", "The lookahead's action_values", advice):
        tables = np.random.default_rng(0).random((*lookahead.states.shape, 3))
        singly = np.transpose([lookahead.action_values(tables[..., k]) for k in range(3)])
        together = lookahead.action_values(tables)
    problem = "The lookahead values a batch of reward tables otherwise than each alone"
    require_same("shapes", together, singly.reshape(-1, 3), problem, advice)
