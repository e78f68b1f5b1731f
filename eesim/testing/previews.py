"""What a belief foresees of an answer must be what it then learns from it."""

import copy
import pickle
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eesim.concepts.belief import Belief
from eesim.concepts.plugin_checks import checked
from eesim.concepts.queries import Answer, Query
from eesim.testing.failure import failing, require_same
from eesim.testing.functions import batch_of
from eesim.testing.trial import CheckedRun, CheckedRuns

_SAMPLES = 2
_STEPS_BETWEEN = 4
_SLACK = 0.25
"""For an update that draws random numbers, as a share of the most that any answer moves it."""
_ADVICE = "Give both one formula, with the same noise_sd and cuts, or every EVOI will be wrong."


class _Prediction(NamedTuple):
    method: str
    query: Query
    value: float
    expected: np.ndarray


def check_previews(trials: CheckedRuns) -> None:
    """Before any answer, when each one matters most, and after a few."""
    trial = trials.begin(0)
    if not isinstance(belief := trial.part, Belief):
        return
    name = type(belief).__name__
    cases = []
    moved = 0.0
    random = False
    for _ in range(2):
        view = trial.run.view
        states = trial.states
        before = view.expected(states).copy()
        with failing("previews", f"Imagining an answer on {name}"):
            for case in _predictions(trial):
                problem = f"{name}.{case.method} changed the belief"
                now = view.expected(states)
                require_same("previews", now, before, problem, "Only `update` may.")
                kind = case.query.kind
                other = copy.deepcopy(belief)
                told = view.time_h, view.time_h, view.cuts(kind), True, view.careless(kind)
                other.update(
                    Answer(case.query, case.value, *told), float(view.noise_sd(case.query))
                )
                learned = checked(other, other.expected(states), states.shape, "utilities")
                cases.append((case, learned))
                moved = max(moved, np.abs(learned - before).max())
                random |= _generator_states(other) != _generator_states(belief)
        for _ in range(_STEPS_BETWEEN):
            trials.advance(trial)
    slack = _SLACK * moved if random else 0.0
    for (method, query, value, expected), learned in cases:
        problem = f"{name}.{method} and update disagree on the answer {value:g} to a {query.kind}"
        require_same("previews", expected, learned, problem, _ADVICE, slack)


def _predictions(trial: CheckedRun) -> Iterator[_Prediction]:
    belief = trial.part
    view = trial.run.view
    states = trial.states
    queries = trial.queries()
    rng = np.random.default_rng(0)
    for query in queries:
        value = 1.0 if view.cuts(query.kind) else float(query.weights @ view.expected(query.states))
        if "preview" in belief.offers():
            preview = view.preview(query, states, _SAMPLES, rng)
            tables = (preview.rewards @ preview.blend)[:, 1:]
            for k in np.flatnonzero(preview.probabilities > 1e-9)[:3]:
                yield _Prediction(
                    "preview", query, value := float(preview.answers[k]), tables[:, k]
                )
        imagined = view.supposing(query, value, float(view.noise_sd(query)))
        yield _Prediction("supposing", query, value, imagined.expected(states))
    if queries and type(belief).preview_each is not Belief.preview_each:
        preview = view.preview_each(batch := batch_of(queries), states, _SAMPLES, rng)
        for row, k in enumerate(preview.probabilities.argmax(axis=1)):
            value = float(preview.answers[row, k])
            expected = preview.rewards[:, row, k]
            yield _Prediction("preview_each", batch.take(row), value, expected)


def _generator_states(belief: Belief) -> bytes:
    """The state of the generators that it holds, by themselves or in its context."""
    held = (getattr(each, "rng", each) for each in vars(belief).values())
    return pickle.dumps([g.bit_generator.state for g in held if isinstance(g, np.random.Generator)])
