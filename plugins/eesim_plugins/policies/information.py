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
