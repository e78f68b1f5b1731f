"""Acting as a thermostat is set."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real

_COLDEST_C = -50
_HOTTEST_C = 70


@dataclass(frozen=True, slots=True)
class Setpoints:
    """A heating and a cooling setpoint. A controller in the house may return these as its action.

    Args:
        heat_to_c: The house is heated as much as is needed to keep it this warm.
        cool_to_c: It is cooled as much as is needed to keep it this cool.
        action: What the trace calls it.

    Example:
        >>> run = eesim.start("quickstart", "idle", overrides={"hours": 3})
        >>> run.act(eesim.Setpoints(20, 24)).columns["heat_to_c"]
        20.0
    """

    heat_to_c: float
    cool_to_c: float
    action: str = field(default="setpoints", compare=False)

    def __post_init__(self) -> None:
        plain = type(self.heat_to_c) is type(self.cool_to_c) is float
        if plain and _COLDEST_C <= self.heat_to_c <= self.cool_to_c <= _HOTTEST_C:
            return
        for name in ("heat_to_c", "cool_to_c"):
            value = getattr(self, name)
            number = isinstance(value, Real) or getattr(value, "shape", None) == ()
            if not (number and math.isfinite(value) and _COLDEST_C <= value <= _HOTTEST_C):
                raise ValueError(
                    f"{name} must be from {_COLDEST_C} to {_HOTTEST_C} Celsius, not {value!r}."
                )
            object.__setattr__(self, name, float(value))
        if self.heat_to_c > self.cool_to_c:
            raise ValueError(
                f"heat_to_c, {self.heat_to_c:g}, must be at most cool_to_c, {self.cool_to_c:g}."
            )

    def share(self, after_c: Callable[[float], float]) -> float:
        """The least share of the machines that keeps to them, given where each share would lead."""
        coasting_c = after_c(0.0)
        short_k = min(max(coasting_c, self.heat_to_c), self.cool_to_c) - coasting_c
        if not short_k:
            return 0.0
        full = math.copysign(1.0, short_k)
        reach_k = after_c(full) - coasting_c
        return full * short_k / reach_k if abs(reach_k) > abs(short_k) else full


Action = str | Setpoints
