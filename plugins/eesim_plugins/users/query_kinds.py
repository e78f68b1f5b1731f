"""The kinds of query that people answer."""

import eesim


class Difference(eesim.QueryKind):
    """How much better is one state than another? The answer is money per hour."""


class Value(eesim.QueryKind):
    """What is one state worth? The answer is money per hour."""


class Comparison(eesim.QueryKind):
    """Is one state better than another? The answer is 1 for the first, and 0 for the second."""

    def cuts(self) -> tuple[float, ...]:
        return (0.0,)


class Trial(eesim.QueryKind):
    """Does one alternative succeed this time? The answer is 1 or 0."""

    def cuts(self) -> tuple[float, ...]:
        """The chance of success, plus uniform noise of width 1, passes this with that chance."""
        return (0.5,)
