"""What a belief foresees of an answer must be what it then learns from it."""

import copy

import numpy as np

from eesim.concepts.belief import Belief
from eesim.concepts.blame import checked
from eesim.concepts.queries import Answer, Query
from eesim.testing.failure import failing, require_same
from eesim.testing.functions import batch_of
from eesim.testing.trial import Trial

_SAMPLES = 3
_MEND = "Give both one formula, with the same noise_sd and cuts, or every EVOI will be wrong."


def check_previews(trial: Trial) -> None:
    if not isinstance(belief := trial.part, Belief):
        return
    view, states, name = trial.run.view, trial.states, type(belief).__name__
    rng, before = np.random.default_rng(0), view.expected(states).copy()

    def answer(query: Query, value: float) -> Answer:
        kind, now_h = query.kind, view.time_h
        return Answer(query, value, now_h, now_h, view.cuts(kind), careless=view.careless(kind))

    def updated(query: Query, value: float) -> np.ndarray:
        other = copy.deepcopy(belief)
        other.update(answer(query, value), float(view.noise_sd(query)))
        return checked(other, other.expected(states), states.shape, "expected utilities")

    def agree(method: str, query: Query, value: float, found: np.ndarray) -> None:
        problem = f"{name}.{method} changed the belief"
        require_same("previews", view.expected(states), before, problem, "Only `update` may.")
        problem = f"{name}.{method} and update disagree on the answer {value:g} to a {query.kind}"
        require_same("previews", found, updated(query, value), problem, _MEND)

    queries = trial.queries()
    for query in {each.kind: each for each in queries}.values():
        with failing("previews", f"Imagining an answer on {name}"):
            value = (
                1.0 if view.cuts(query.kind) else float(query.weights @ view.expected(query.states))
            )
            if "preview" in belief.offers():
                preview = view.preview(query, states, _SAMPLES, rng)
                tables = (preview.rewards @ preview.blend)[:, 1:]
                for k in np.flatnonzero(preview.probabilities > 1e-9):
                    agree("preview", query, value := float(preview.answers[k]), tables[:, k])
            imagined = view.supposing(query, value, float(view.noise_sd(query)))
            agree("supposing", query, value, imagined.expected(states))
    if queries and type(belief).preview_each is not Belief.preview_each:
        with failing("previews", f"{name}.preview_each"):
            preview = view.preview_each(batch := batch_of(queries), states, _SAMPLES, rng)
            for row, k in enumerate(preview.probabilities.argmax(axis=1)):
                value = float(preview.answers[row, k])
                agree("preview_each", batch.take(row), value, preview.rewards[:, row, k])
