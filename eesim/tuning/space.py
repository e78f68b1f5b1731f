"""The options that a search varies, and over what."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from eesim.errors import InputError
from eesim.scenario.keys import Key, join, split
from eesim.scenario.settings import Settings
from eesim.simulation.options import AgentOptions

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

Ranges = Mapping[str, tuple[Any, ...] | list[Any]]
"""By key: `(low, high)`, perhaps with "log" or "linear" after them; or a list of choices."""

_LOG_FROM = 30
"""A range whose ends are this many times apart is searched on a log scale."""


@dataclass(frozen=True)
class Numbers:
    low: float
    high: float
    log: bool
    whole: bool

    def __str__(self) -> str:
        return f"from {self.low:g} to {self.high:g}" + (", on a log scale" if self.log else "")

    @property
    def ends(self) -> Sequence[Any]:
        return (int(self.low), int(self.high)) if self.whole else (self.low, self.high)

    def distribution(self) -> "BaseDistribution":
        from optuna.distributions import FloatDistribution, IntDistribution

        if self.whole:
            return IntDistribution(self.ends[0], self.ends[1], self.log)
        return FloatDistribution(self.low, self.high, self.log)

    def value(self, drawn: float) -> float:
        """With no more digits than the search could tell apart."""
        if self.whole:
            return drawn
        size = drawn if self.log else self.high - self.low
        return min(max(round(drawn, 3 - math.floor(math.log10(size))), self.low), self.high)

    def drawn(self, value: Any) -> Any:
        """What the sampler would have drawn for a value. None if it is out of range."""
        return value if isinstance(value, int | float) and self.low <= value <= self.high else None


@dataclass(frozen=True)
class Choices:
    values: Sequence[Any]

    def __str__(self) -> str:
        return f"among {', '.join(map(str, self.values))}"

    @property
    def ends(self) -> Sequence[Any]:
        return self.values

    def distribution(self) -> "BaseDistribution":
        from optuna.distributions import CategoricalDistribution

        return CategoricalDistribution(range(len(self.values)))  # a choice may be a list or table

    def value(self, drawn: int) -> Any:
        return self.values[drawn]

    def drawn(self, value: Any) -> Any:
        return self.values.index(value) if value in self.values else None


Space = dict[Key, Numbers | Choices]


def read_space(over: Ranges, agent: str, settings_with: Callable[[Key, Any], Settings]) -> Space:
    """`settings_with` merges a value into the scenario, which checks the key and its type."""
    if not isinstance(over, Mapping) or not over:
        raise InputError("Name what to tune, as in --over controller.heat_c=15:22.")
    space: Space = {}
    for spelled, given in over.items():
        key = _key(spelled, agent)
        if key in space:
            raise InputError(f"--over {spelled}: It is given twice. Keep one.")
        if isinstance(given, list):
            if len(given) < 2:
                raise InputError(f"--over {spelled}: Give LOW:HIGH, or two or more choices.")
            space[key] = Choices(given)
        else:
            try:
                whole = type(settings_with(key, 1).get(key)) is int
            except InputError as error:
                raise InputError(
                    f"--over {spelled}: {str(error).removeprefix('--set: ')}"
                ) from None
            space[key] = _numbers(spelled, given, whole)
    return space


def _key(spelled: str, agent: str) -> Key:
    for prefix in (join(("agents", agent)), f"agents.{agent}"):
        spelled = spelled.removeprefix(f"{prefix}.")
    key = split(spelled)
    if key[0] not in AgentOptions.model_fields:
        raise InputError(
            f"--over {spelled}: Only the options of {agent} can be tuned, so that all trials meet "
            f"the same world. A key starts with one of: {', '.join(AgentOptions.model_fields)}."
        )
    return "agents", agent, *key


def _numbers(spelled: str, given: object, whole: bool) -> Numbers:
    parts = given if isinstance(given, tuple) else ()
    ends = [each for each in parts[:2] if isinstance(each, Real) and math.isfinite(each)]
    if len(ends) < 2 or parts[2:] not in ((), ("log",), ("linear",)):
        raise InputError(f"--over {spelled}: A range is two numbers, and perhaps log or linear.")
    low, high = map(float, ends)
    if not low < high:
        raise InputError(f"--over {spelled}: The low end, {low:g}, must be under the high one.")
    log = parts[2] == "log" if parts[2:] else 0 < _LOG_FROM * low <= high
    if log and low <= 0:
        raise InputError(f"--over {spelled}: A log scale needs a low end above 0.")
    if whole and (low % 1 or high % 1):
        raise InputError(f"--over {spelled}: It takes whole numbers, and so must the range.")
    return Numbers(low, high, log, whole)
