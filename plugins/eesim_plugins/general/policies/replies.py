"""How soon answers come, and whether, as the agent has found so far."""

import numpy as np

import eesim

_HOPEFUL = 2
"""Before any evidence, it reckons as if this many queries had been answered at once."""
_FADING_H = 24.0
"""With no evidence, hope for an open query fades in about this time."""
_LOST_H = 48.0
"""A query that has been open for longer counts as unanswered."""


class Replies:
    def __init__(self, view: eesim.View) -> None:
        self._waits_h = np.array(
            [
                each.closed_h - each.asked_h
                if each.status == "answered" and each.closed_h is not None
                else np.inf
                for each in view.asked
                if each.status != "pending" or view.time_h - each.asked_h > _LOST_H
            ]
        )

    def chance_after(self, open_h: float) -> float:
        """That a query which has been open for this long will still be answered."""
        longer = self._waits_h[self._waits_h > open_h]
        hope = _HOPEFUL * np.exp(-open_h / _FADING_H)
        return float((np.isfinite(longer).sum() + hope) / (len(longer) + _HOPEFUL))

    def useful_h(self, hours: float) -> float:
        """For how many of the next hours the answer to a new query is expected to be at hand."""
        at_hand_h = np.maximum(hours - self._waits_h, 0).sum() + _HOPEFUL * hours
        return float(at_hand_h / (len(self._waits_h) + _HOPEFUL))
