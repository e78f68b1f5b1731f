"""A run must follow from its seed alone, whatever else has run in the process."""

import itertools
import pickle
import random
from collections.abc import Iterator

import numpy as np

from eesim.concepts.belief import Belief
from eesim.registry.shared_state import SharedState
from eesim.testing.failure import ConformanceError, failing
from eesim.testing.functions import functions_of
from eesim.testing.trial import CheckedRun, CheckedRuns

Story = list[tuple[str, object]]


def check_repeats(trials: CheckedRuns, shared: SharedState) -> None:
    def afresh() -> Story:
        shared.restore()
        return _story(trials.play(0))

    # The generators are watched in the second run: a library may draw as it is imported.
    alone = afresh()
    generator_states = _global_generator_states()
    again = afresh()
    if generator_states != _global_generator_states():
        raise ConformanceError(
            "repeats",
            "A run drew from the global generator of `random` or `np.random`. Draw only from the "
            "`context.rng` that `setup` is given, or the `rng` that a method is handed.",
        )
    if difference := _difference(alone, again):
        raise ConformanceError(
            "repeats",
            f"Two runs with one seed differ, first in {difference}. Draw only from the "
            "`context.rng` that `setup` is given, read no clock, and keep what changes on `self`.",
        )

    # Another person's run starts first, and the two then take turns.
    shared.restore()
    other = trials.begin(1)
    trials.advance(other)
    _story(other)
    trial = trials.begin(0)
    while trials.advance(trial):
        trials.advance(other)
    if difference := _difference(alone, _story(trial)):
        changed = f" The runs changed {', '.join(names)}." if (names := shared.changed()) else ""
        raise ConformanceError(
            "isolated",
            f"A run is not the same beside another as alone, first in {difference}.{changed} Keep "
            "what a run changes on `self`, and make it in `setup`. Key a cache by all it uses.",
        )


def _global_generator_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _story(trial: CheckedRun) -> Story:
    return list(_happenings(trial))


def _happenings(trial: CheckedRun) -> Iterator[tuple[str, object]]:
    books = trial.run.books
    for step in books.steps:
        yield f"step {step.step}", repr((step.action, step.reward, step.policy_value, step.columns))
    for query in books.queries:
        told = query.status, query.truth, query.cost, query.evoi, query.answer, query.answered_h
        yield f"query {query.query_id}", repr((told, query.query, query.wording))
    yield "what it logs", repr(books.metrics)
    if isinstance(trial.part, Belief) and "draw_utilities" in trial.part.offers():
        with failing("shapes", "draw_utilities", "It must give the shape (count, states)."):
            drawn = trial.run.view.draw_utilities(trial.states, 17, np.random.default_rng(0))
        yield "what draw_utilities gives", drawn.tobytes()
    for function in functions_of(trial):
        with failing("shapes", function.name):
            yield f"what {function.name} gives", function(function.batch).tobytes()


def _difference(a: Story, b: Story) -> str | None:
    pairs = itertools.zip_longest(a, b)
    return next(((ours or theirs)[0] for ours, theirs in pairs if ours != theirs), None)
