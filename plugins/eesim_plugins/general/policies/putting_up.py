"""Allowing for what overrides teach for free."""

import numpy as np

import eesim

_CHANGES_K = (-6.0, -2.0, 2.0, 6.0)
_USUAL_SHARE = 0.5
"""A person overrides at their worst moment. Their usual loss is taken as this share of that."""
_VAGUENESS = 0.4
"""The doubt in the tolerance, as a share of it."""


def putting_up(view: eesim.View, choices_c: np.ndarray, tolerance: float) -> eesim.Belief:
    """The belief, supposing that the person would put up with the temperature that now seems best.

    Anyone else will override it, and so tell the agent unasked. A query can earn only the rest.
    """
    belief = view.belief
    assert belief is not None
    now = view.state
    best_c = choices_c[view.expected(now.replace(indoor_c=choices_c)).argmax()]
    most = _USUAL_SHARE * tolerance
    for change_k in _CHANGES_K:
        states = now.replace(indoor_c=[best_c + change_k, best_c])
        gain = eesim.Query("difference", states, [1, -1])
        under = eesim.Answer(gain, 0, view.time_h, view.time_h, (most,), imagined=True)
        belief = belief.supposing(under, _VAGUENESS * most)
    return belief
