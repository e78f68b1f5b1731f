"""Allowing for answers that come late or never."""

import math

import numpy as np

import eesim

_LIKELY = 0.5
_LEAST_ANSWER_CHANCE = 0.1
"""An open query with less chance of an answer is ignored."""
_CATEGORY_INFORMATION = 2 / math.pi
"""The share of a noisy number's Fisher information that survives a cut at its mean."""
_PRIOR_ANSWERS = 2
"""Before any evidence, it reckons as if this many queries had been answered at once."""
_FADING_H = 24.0
"""With no evidence, the chance that an open query is answered fades in about this time."""
_UNANSWERED_AFTER_H = 48.0
"""A query that has been open for longer counts as unanswered."""


class AnswerDelays:
    """How soon answers come, and whether, as the agent has found so far."""

    def __init__(self, view: eesim.View) -> None:
        self._waits_h = np.array(
            [
                each.closed_h - each.asked_h
                if each.status == "answered" and each.closed_h is not None
                else np.inf
                for each in view.asked
                if each.status != "pending" or view.time_h - each.asked_h > _UNANSWERED_AFTER_H
            ]
        )

    def chance_after(self, open_h: float) -> float:
        """That a query which has been open for this long will still be answered."""
        longer = self._waits_h[self._waits_h > open_h]
        prior = _PRIOR_ANSWERS * np.exp(-open_h / _FADING_H)
        return float((np.isfinite(longer).sum() + prior) / (len(longer) + _PRIOR_ANSWERS))

    def useful_h(self, hours: float) -> float:
        """For how many of the next hours the answer to a new query is expected to be at hand."""
        known_h = np.maximum(hours - self._waits_h, 0).sum() + _PRIOR_ANSWERS * hours
        return float(known_h / (len(self._waits_h) + _PRIOR_ANSWERS))


def after_open_queries(
    view: eesim.View, delays: AnswerDelays, rng: np.random.Generator
) -> eesim.View:
    """The view, as if those that may yet be answered had been, just as expected."""
    for each in view.asked:
        if each.status != "pending":
            continue
        chance = delays.chance_after(view.time_h - each.asked_h)
        kind = each.query.kind
        if chance > _LIKELY and view.cuts(kind) and kind in view.world.present_only_kinds:
            view = _after_likeliest_reply(view, kind, rng)
        elif chance > _LEAST_ANSWER_CHANCE:
            view = _after_expected_number(view, each.query, chance)
    return view


def _after_likeliest_reply(view: eesim.View, kind: str, rng: np.random.Generator) -> eesim.View:
    """It will be about the moment at which it is given, and so in the same mood as a new one."""
    query = view.about(kind, view.state)
    assert query is not None
    reply = int(view.answer_chances(query, rng).argmax())
    return view.supposing(query, reply, float(view.noise_sd(query)))


def _after_expected_number(view: eesim.View, query: eesim.Query, chance: float) -> eesim.View:
    """It is less precise if it may never come, or will be a category."""
    share = _CATEGORY_INFORMATION if view.cuts(query.kind) else 1.0
    expected = float(query.weights @ view.expected(query.states))
    noise_sd = float(view.noise_sd(query)) / math.sqrt(chance * share)
    number = eesim.Query("difference", query.states, query.weights)
    return view.supposing(number, expected, noise_sd)
