"""Baselines that ask at a fixed rate, whatever an answer is worth."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.daytime import Span, within

_DIAL_C = np.arange(10.0, 32.01, 0.5)


class _Timed(eesim.Policy):
    needs: ClassVar[tuple[str, ...]] = ("hour", "indoor_c")

    every_h: float = Field(default=24.0, gt=0)
    """It asks once in each such period from the run's start, as soon as the person could answer."""
    limit: int | None = Field(default=None, ge=0)
    """Stop after this many queries."""
    quiet_hours: Span | None = (22, 7)
    """It asks nothing from the first of these hours to the second."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        self._period = -1

    @abstractmethod
    def choose(self, view: eesim.View) -> eesim.Query:
        """The query to ask now."""

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        period = math.floor(round(view.time_h / self.every_h, 7))
        if period == self._period or not view.past.attentive:
            return None
        if self.limit is not None and len(view.past.asked_h) >= self.limit:
            return None
        if self.quiet_hours and within(view.state["hour"], self.quiet_hours):
            return None
        self._period = period
        return eesim.Proposal(self.choose(view))


class TimedVote(_Timed):
    """Asks for a vote on the present state."""

    def kinds_asked(self) -> tuple[str, ...]:
        return ("vote",)

    def choose(self, view: eesim.View) -> eesim.Query:
        vote = view.about("vote", view.state)
        if vote is None:
            raise eesim.PluginError("The query kind 'vote' is not about one state.")
        return vote


class _TimedPair(_Timed):
    gap_k: float = Field(default=3.0, gt=0, le=10)
    """The least distance between the two temperatures. Closer ones are hard to tell apart."""

    def kinds_asked(self) -> tuple[str, ...]:
        return ("comparison",)


class ThompsonPair(_TimedPair):
    """Compares the best indoor temperatures under two draws from the belief."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "draw_utilities", *_Timed.needs)

    def choose(self, view: eesim.View) -> eesim.Query:
        first, second = view.draw_utilities(view.state.replace(indoor_c=_DIAL_C), 2, self._rng)
        a_c = _DIAL_C[first.argmax()]
        b_c = _DIAL_C[np.where(np.abs(_DIAL_C - a_c) >= self.gap_k, second, -np.inf).argmax()]
        return _comparisons(view, a_c, b_c)


class UncertainPair(_TimedPair):
    """Compares two indoor temperatures, `gap_k` apart, whose answer is nearest an even chance."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "preview", *_Timed.needs)

    reach_k: float = Field(default=4.0, ge=0)
    """How far the pair's middle may be from the present temperature."""

    def choose(self, view: eesim.View) -> eesim.Query:
        steps_k = np.arange(0.5, self.reach_k + 1e-9, 0.5)
        middles_c = view.state["indoor_c"] + np.append(0, np.outer(steps_k, [1, -1]))
        pairs = _comparisons(view, middles_c + self.gap_k / 2, middles_c - self.gap_k / 2)
        odds = view.preview_each(pairs, eesim.States.stack([view.state]), 2, self._rng)
        return pairs.take(eesim.best_action(odds.probabilities.min(axis=1)))


def _comparisons(view: eesim.View, a_c: np.ndarray, b_c: np.ndarray) -> eesim.Query:
    return eesim.Query.comparison(*(view.state.replace(indoor_c=each) for each in (a_c, b_c)))
