"""The kinds of query that people answer."""

import eesim


class Difference(eesim.QueryKind):
    """How much better is one state than another? The answer is money per hour."""


class Value(eesim.QueryKind):
    """What is one state worth? The answer is money per hour."""
