"""Baselines that ask at a fixed rate, whatever an answer is worth."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

import eesim
from eesim_plugins.general.daytime import Span, within
from eesim_plugins.house.description import at_indoor

_OFFSET_STEP_K = 0.5


class _Timed(eesim.Policy):
    needs: ClassVar[tuple[str, ...]] = ("hour", "indoor_c")

    every_h: float = Field(default=24.0, ge=0)
    """It asks once in each such period, as soon as the person could answer. With 0, each step."""
    burst: int = Field(default=0, ge=0)
    """So many queries come first, at the pace of `burst_every_h`."""
    burst_every_h: float = Field(default=0.0, ge=0)
    """As `every_h`, for the burst."""
    limit: int | None = Field(default=None, ge=0)
    """Stop after this many queries."""
    quiet_hours: Span | None = (22, 7)
    """It asks nothing from the first of these hours to the second. `false` for no such rule."""

    def setup(self, context: eesim.Context) -> None:
        self._rng = context.rng
        self._last: tuple[int, float] | None = None

    @abstractmethod
    def choose(self, view: eesim.View) -> eesim.Query:
        """The query to ask now."""

    def ask(self, view: eesim.View) -> eesim.Proposal | None:
        if not view.past.attentive:
            return None
        asked = len(view.past.asked_h)
        if self.limit is not None and asked >= self.limit:
            return None
        every_h = self.burst_every_h if asked < self.burst else self.every_h
        now = view.step, view.time_h
        if self._last and _period(*self._last, every_h) == _period(*now, every_h):
            return None
        if self.quiet_hours and within(view.state["hour"], self.quiet_hours):
            return None
        self._last = now
        return eesim.Proposal(self.choose(view))


def _period(step: int, time_h: float, every_h: float) -> int:
    return math.floor(round(time_h / every_h, 7)) if every_h else step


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
    gap_k: float = Field(default=3.0, gt=0)
    """The least distance between the two temperatures. Closer ones are hard to tell apart."""
    reach_k: float = Field(default=5.0, gt=0, le=50)
    """How far either may be from the present temperature. Remote ones are dear to ask about."""

    def check(self, world: eesim.WorldInfo) -> None:
        if self.gap_k > self.reach_k // _OFFSET_STEP_K * _OFFSET_STEP_K:
            raise eesim.InputError(
                "reach_k, rounded down to half a degree, must be at least gap_k."
            )

    def kinds_asked(self) -> tuple[str, ...]:
        return ("comparison",)


class ThompsonPair(_TimedPair):
    """Compares the best indoor temperatures under two draws from the belief."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "draw_utilities", *_Timed.needs)

    def choose(self, view: eesim.View) -> eesim.Query:
        offsets_k = _offsets_k(self.reach_k)
        now_c = view.state["indoor_c"]
        states = at_indoor(view.state, now_c + offsets_k)
        first, second = view.draw_utilities(states, 2, self._rng)
        a_k = offsets_k[first.argmax()]
        b_k = offsets_k[np.where(np.abs(offsets_k - a_k) >= self.gap_k, second, -np.inf).argmax()]
        return _comparisons(view, now_c + a_k, now_c + b_k)


class UncertainPair(_TimedPair):
    """Compares two indoor temperatures, `gap_k` apart, whose answer is nearest an even chance."""

    needs: ClassVar[tuple[str, ...]] = ("belief", "preview", *_Timed.needs)

    def choose(self, view: eesim.View) -> eesim.Query:
        middles_c = view.state["indoor_c"] + _offsets_k(self.reach_k - self.gap_k / 2)
        pairs = _comparisons(view, middles_c + self.gap_k / 2, middles_c - self.gap_k / 2)
        preview = view.preview_each(pairs, eesim.States.stack([view.state]), 2, self._rng)
        return pairs.take(eesim.best_action(preview.probabilities.min(axis=1)))


def _offsets_k(reach_k: float) -> np.ndarray:
    """Changes of temperature, from none outwards, so that ties go to the smallest."""
    return np.append(
        0, np.outer(np.arange(1, reach_k // _OFFSET_STEP_K + 1), [_OFFSET_STEP_K, -_OFFSET_STEP_K])
    )


def _comparisons(view: eesim.View, a_c: np.ndarray, b_c: np.ndarray) -> eesim.Query:
    return eesim.Query.comparison(*(at_indoor(view.state, each) for each in (a_c, b_c)))
