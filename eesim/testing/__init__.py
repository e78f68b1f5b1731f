"""Checks that a plugin keeps to what eesim expects of it: `eesim.testing.check(MyBelief)`."""

from eesim.testing.checking import check
from eesim.testing.failure import ConformanceError
from eesim.testing.realised import gains

__all__ = ["ConformanceError", "check", "gains"]
