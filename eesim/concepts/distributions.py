"""The distributions that a scenario can give in place of a number."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from eesim.errors import InputError, suggest

LINKING_KEYS = ("follows", "correlation")
_NORMAL = NormalDist()
_LEAST_SHARE = 2.0**-53


@dataclass(frozen=True)
class _Form:
    usage: str
    accepts: Callable[[Sequence[float]], bool]
    quantile: Callable[[Sequence[float], float], float]


FORMS = {
    "uniform": _Form(
        "[low, high], with low at most high",
        lambda p: len(p) == 2 and p[0] <= p[1],
        lambda p, u: p[0] + u * (p[1] - p[0]),
    ),
    "normal": _Form(
        "[mean, sd], with sd at least 0",
        lambda p: len(p) == 2 and p[1] >= 0,
        lambda p, u: p[0] + p[1] * _NORMAL.inv_cdf(u),
    ),
    "lognormal": _Form(
        "[median, sigma], with the median above 0 and sigma from 0 to 10",
        lambda p: len(p) == 2 and p[0] > 0 and 0 <= p[1] <= 10,
        lambda p, u: p[0] * math.exp(p[1] * _NORMAL.inv_cdf(u)),
    ),
    "choice": _Form(
        "a list of equally likely numbers",
        lambda p: len(p) > 0,
        lambda p, u: p[int(u * len(p))],
    ),
}


def is_distribution(table: Mapping[str, Any]) -> bool:
    """Whether a table's keys are those of one."""
    forms = [name for name in table if name not in LINKING_KEYS]
    return len(forms) == 1 and forms[0] in FORMS


@dataclass(frozen=True)
class Distribution:
    form: str
    parameters: tuple[float, ...]
    follows: str | None = None
    """Another option of the same table, with which this one is correlated."""
    correlation: float = 0.0
    """Of their normal scores."""

    @classmethod
    def parse(cls, table: Mapping[str, Any]) -> "Distribution":
        form = next((name for name in table if name not in LINKING_KEYS), "")
        if not is_distribution(table):
            raise InputError("Give just one." if form in FORMS else suggest(form, FORMS))
        parameters = table[form]
        numbers = isinstance(parameters, list | tuple) and all(map(_is_number, parameters))
        if not numbers or not FORMS[form].accepts(parameters):
            raise InputError(f"{form} takes {FORMS[form].usage}; not {parameters!r}.")
        if len(table) == 1:
            return cls(form, tuple(parameters))
        follows = table.get("follows")
        correlation: Any = table.get("correlation")
        if not isinstance(follows, str) or not _is_number(correlation) or abs(correlation) > 1:
            raise InputError(
                "To link two draws, give follows, which names another option of the same table, "
                "and a correlation from -1 to 1."
            )
        return cls(form, tuple(parameters), follows, float(correlation))

    def check_leader(self, options: Collection[str], leader: "Distribution | None") -> None:
        """`leader` is the distribution of the option that this follows, if that has one."""
        assert self.follows is not None
        if self.follows not in options:
            hint = suggest(self.follows, options)
            raise InputError(f"There is no option '{self.follows}' to follow. {hint}")
        if leader is not None and leader.follows is not None:
            raise InputError(f"'{self.follows}' follows an option itself, so none can follow it.")

    def as_table(self) -> dict[str, Any]:
        table: dict[str, Any] = {self.form: list(self.parameters)}
        if self.follows is not None:
            table |= {"follows": self.follows, "correlation": self.correlation}
        return table

    def quantile(self, share: float) -> float:
        return FORMS[self.form].quantile(self.parameters, share)

    def value(self, own: float, leaders: float) -> float:
        """From its own uniform random number, and that of the option which it follows."""
        if self.follows is None:
            return self.quantile(own)
        shared = self.correlation * _NORMAL.inv_cdf(leaders)
        score = shared + math.sqrt(1 - self.correlation**2) * _NORMAL.inv_cdf(own)
        return self.quantile(min(max(_NORMAL.cdf(score), _LEAST_SHARE), 1 - _LEAST_SHARE))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)
