"""The value of information: the knowledge gradient, with a lookahead in place of the maximum."""

import numpy as np

import eesim


def expected_gain(
    query: eesim.Query,
    view: eesim.View,
    lookahead: eesim.Lookahead,
    samples: int,
    rng: np.random.Generator,
) -> float:
    """The mean value of the best plan after an answer, less that of the best plan now."""
    preview = view.preview(query, lookahead.states, samples, rng)
    assert preview.blend is not None
    values = lookahead.blended_values(preview.rewards, preview.blend).max(axis=0)
    return float(preview.probabilities @ (values[1:] - values[0]))


def expected_gains(
    queries: eesim.Query,
    view: eesim.View,
    sketch: eesim.Sketch,
    samples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """`expected_gain` for a batch, on a sketch.

    The present belief is taken as the mean over the previewed answers. So a few answers that lean
    one way cannot pass for information, and no gain is negative.
    """
    preview = view.preview_each(queries, sketch.states, samples, rng)
    tables, odds = preview.rewards, preview.probabilities
    after = sketch.best_values(tables.reshape(*sketch.states.shape, -1)).reshape(odds.shape)
    before = sketch.best_values(np.einsum("...qa,qa->...q", tables, odds))
    gains = (odds * after).sum(axis=1) - before
    return np.where(gains > 1e-12 * np.abs(before), gains, 0.0)
