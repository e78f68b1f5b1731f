"""Numbers that are drawn anew for each replication."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

from eesim.concepts.randomness import stream
from eesim.errors import InputError
from eesim.scenario.keys import Key, join


@dataclass(frozen=True)
class _Distribution:
    usage: str
    accepts: Callable[[Sequence[float]], bool]
    quantile: Callable[[Sequence[float], float], float]


DISTRIBUTIONS = {
    "uniform": _Distribution(
        "[low, high], with low at most high",
        lambda p: len(p) == 2 and p[0] <= p[1],
        lambda p, u: p[0] + u * (p[1] - p[0]),
    ),
    "normal": _Distribution(
        "[mean, sd], with sd at least 0",
        lambda p: len(p) == 2 and p[1] >= 0,
        lambda p, u: p[0] + p[1] * NormalDist().inv_cdf(u),
    ),
    "lognormal": _Distribution(
        "[median, sigma], with the median above 0 and sigma from 0 to 10",
        lambda p: len(p) == 2 and p[0] > 0 and 0 <= p[1] <= 10,
        lambda p, u: p[0] * math.exp(p[1] * NormalDist().inv_cdf(u)),
    ),
    "choice": _Distribution(
        "a list of equally likely numbers",
        lambda p: len(p) > 0,
        lambda p, u: p[int(u * len(p))],
    ),
}


@dataclass(frozen=True)
class Draw:
    """A distribution at one key.

    It is drawn through its quantile function, so a replication that is high under one variant's
    distribution is high under another's.
    """

    key: Key
    form: str
    parameters: tuple[float, ...]

    @classmethod
    def parse(cls, key: Key, form: str, parameters: Any) -> "Draw":
        numbers = isinstance(parameters, list | tuple) and all(
            type(number) in (int, float) and math.isfinite(number) for number in parameters
        )
        if not numbers or not DISTRIBUTIONS[form].accepts(parameters):
            raise InputError(f"{form} takes {DISTRIBUTIONS[form].usage}; not {parameters!r}.")
        return cls(key, form, tuple(parameters))

    def draw(self, seed: int, replication: int) -> float:
        u = _uniform(seed, replication, self.key)
        return DISTRIBUTIONS[self.form].quantile(self.parameters, u)


@lru_cache(maxsize=4096)
def _uniform(seed: int, replication: int, key: Key) -> float:
    """Above 0. Every agent and variant of a replication asks for the same one."""
    return max(stream(seed, replication, join(key)).random(), 2.0**-53)
