"""The kinds of query that people answer."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

import eesim

_ONE = [1]
_PAIR = [1, -1]


class _Priced(eesim.QueryKind):
    cost_factor: float = Field(default=1.0, ge=0)
    """Multiplies what the user's cost model charges for the query's states."""

    def relative_cost(self) -> float:
        return self.cost_factor


class Difference(_Priced):
    """How much better is one state than another? The answer is money per hour."""

    def put_in_words(self, query: eesim.Query, name: eesim.Namer) -> eesim.Wording:
        if query.weights.tolist() != _PAIR:
            return super().put_in_words(query, name)
        names = name(query.states)
        a, b = names.each
        return eesim.Wording(names.asking(f"how much better is {a} than {b}, in {names.unit}"))


class Value(_Priced):
    """What is one state worth? The answer is money per hour."""

    def sum_about(self, states: eesim.States) -> tuple[eesim.States, ArrayLike]:
        return eesim.States.stack([states]), _ONE

    def put_in_words(self, query: eesim.Query, name: eesim.Namer) -> eesim.Wording:
        if query.weights.tolist() != _ONE:
            return super().put_in_words(query, name)
        names = name(query.states)
        return eesim.Wording(names.asking(f"what is {names.each[0]} worth, in {names.unit}"))


class Comparison(_Priced):
    """Is one state better than another? The answer is 1 for the first, and 0 for the second."""

    def cuts(self) -> tuple[float, ...]:
        return (0.0,)

    def put_in_words(self, query: eesim.Query, name: eesim.Namer) -> eesim.Wording:
        if query.weights.tolist() != _PAIR:
            return super().put_in_words(query, name)
        names = name(query.states)
        a, b = names.each
        return eesim.Wording(names.asking(f"would you prefer {a} or {b}"), (b, a))


class Approval(_Priced):
    """Is one state fine? The answer is 1 for yes, and 0 for no."""

    threshold: float = 1.25
    """The least utility that is fine, in money per hour. Keep it under the utility's `height`."""

    def cuts(self) -> tuple[float, ...]:
        return (self.threshold,)

    def sum_about(self, states: eesim.States) -> tuple[eesim.States, ArrayLike]:
        return eesim.States.stack([states]), _ONE

    def fault_in(self, query: eesim.Query) -> str | None:
        return None if query.weights.tolist() == _ONE else "it needs one state, with a weight of 1"

    def put_in_words(self, query: eesim.Query, name: eesim.Namer) -> eesim.Wording:
        names = name(query.states)
        return eesim.Wording(names.asking(f"would {names.each[0]} be fine"), ("no", "yes"))


class Vote(_Priced):
    """Warmer or cooler? The answer is 0 for cooler, 1 for no change, and 2 for warmer.

    The sum is the utility of a state that is `step_k` warmer, less that of one as much cooler.
    """

    step_k: float = Field(default=2.0, gt=0)
    """What the person takes warmer and cooler to mean."""
    cut: float = Field(default=0.15, gt=0)
    """They want no change while the noisy sum is within this of 0, in money per hour."""
    present_only: bool = False
    """They vote only on how they feel when they answer, and never on another state."""

    def is_about_the_present(self) -> bool:
        return self.present_only

    def cuts(self) -> tuple[float, ...]:
        return (-self.cut, self.cut)

    def sum_about(self, states: eesim.States) -> tuple[eesim.States, ArrayLike]:
        if "indoor_c" not in states:
            raise eesim.PluginError("A vote needs a world with the feature 'indoor_c'.")
        indoor_c = states["indoor_c"] if states.shape else states.number("indoor_c")
        sides = [states.replace(indoor_c=indoor_c + s * self.step_k) for s in _PAIR]
        return eesim.States.stack(sides), _PAIR

    def fault_in(self, query: eesim.Query) -> str | None:
        if query.weights.tolist() == _PAIR and "indoor_c" in query.states:
            names = query.states.names
            given = query.matrix(names).tolist()
            centre = dict(zip(names, given[0], strict=True))
            centre["indoor_c"] = sum(query.states["indoor_c"].tolist()) / 2
            proper = self.sum_about(eesim.States(centre))[0].matrix(names).tolist()
            if given == proper or np.allclose(given, proper):
                return None
        return (
            f"its states must be {self.step_k:g} K warmer and cooler than one state, "
            "as view.about(kind, state) makes them"
        )

    def put_in_words(self, query: eesim.Query, name: eesim.Namer) -> eesim.Wording:
        replies = ("cooler", "the same", "warmer")
        if self.present_only:
            return eesim.Wording("Would you like it warmer, cooler or the same?", replies)
        names = name(state_voted_on(query))
        question = f"if it were {names.each[0]}, would you want it warmer, cooler or the same"
        return eesim.Wording(names.asking(question), replies)


class TrialKind(eesim.QueryKind):
    """Does one alternative succeed this time? The answer is 1 or 0."""

    def cuts(self) -> tuple[float, ...]:
        """The chance of success, plus uniform noise of width 1, passes this with that chance."""
        return (0.5,)

    def put_in_words(self, query: eesim.Query, name: eesim.Namer) -> eesim.Wording:
        if query.weights.tolist() != _ONE:
            return super().put_in_words(query, name)
        names = name(query.states)
        return eesim.Wording(names.asking(f"does {names.each[0]} succeed"), ("no", "yes"))


def state_voted_on(vote: eesim.Query) -> eesim.States:
    """The state that a vote is about, on an axis of its own."""
    return vote.states.take([0]).replace(indoor_c=[vote.states["indoor_c"].mean()])
