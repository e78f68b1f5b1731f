"""What an agent assumes about people before it has met one."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator, ValidationError

from eesim.concepts.component import Context, Options, named
from eesim.concepts.distributions import Distribution
from eesim.concepts.plugin_checks import label
from eesim.concepts.user import Utility
from eesim.errors import InputError, suggest

_RARE = 1e-6


def _ends_or_distribution(given: Any) -> tuple[float, float] | Distribution:
    if isinstance(given, Distribution):
        return given
    try:
        if isinstance(given, Mapping):
            return Distribution.parse(given)
        low, high = Distribution.parse({"uniform": given}).parameters
    except InputError as error:
        raise ValueError(f"It must be [low, high] or a distribution. {error}") from None
    return float(low), float(high)


_Range = Annotated[tuple[float, float] | Distribution, PlainValidator(_ends_or_distribution)]


class Population(Options):
    """A kind of utility, and how its options vary between people."""

    utility: Utility = named("hyperbola")
    """The kind, and the options that have no range."""
    ranges: dict[str, _Range | None] = {}
    """For each option that varies, its low and high ends or a distribution. `false` removes one."""

    def check(self) -> None:
        """Raise `InputError` if the ranges do not suit the utility."""
        known = type(self.utility).model_fields
        varying = self._varying
        for name, distribution in varying.items():
            advice = f"or remove its range with ranges.{name} = false."
            if name not in known:
                raise InputError(
                    f"The {label(self.utility)} has no option '{name}'. Mend the name, "
                    f"{advice} {suggest(name, known)}"
                )
            if not known[name].is_required() and getattr(self.utility, name) != known[name].default:
                raise InputError(f"{name} has a value and a range. Drop the value, {advice}")
            if leader := distribution.follows:
                distribution.check_leader(known, varying.get(leader))
            try:
                for share in (0, 1) if distribution.form == "uniform" else (_RARE, 1 - _RARE):
                    self._person({name: distribution.quantile(share)})
            except ValidationError as error:
                problem = error.errors()[0]["msg"].replace("Input", "It", 1)
                raise InputError(f"The range of {name} is too wide. {problem}.") from None

    def values(self, count: int) -> dict[str, np.ndarray]:
        """Each varying option's value for so many people, spread evenly and always the same."""
        varying = self._varying
        shares = dict(zip(varying, _quasi_random(count, len(varying)).T.tolist(), strict=True))
        return {
            name: np.array(
                list(map(each.value, shares[name], shares.get(each.follows or name, shares[name])))
            )
            for name, each in varying.items()
        }

    def people(self, count: int, context: Context) -> Iterator[Utility]:
        """Those people, set up. There is only one if nothing varies."""
        values = self.values(count)
        for index in range(count if values else 1):
            person = self._person({name: each.item(index) for name, each in values.items()})
            person.setup(context)
            yield person

    @property
    def _varying(self) -> dict[str, Distribution]:
        return {
            name: each if isinstance(each, Distribution) else Distribution("uniform", each)
            for name, each in sorted(self.ranges.items())
            if each is not None
        }

    def _person(self, values: dict[str, float]) -> Utility:
        kind = type(self.utility)
        return kind(**{name: getattr(self.utility, name) for name in kind.model_fields} | values)


def _quasi_random(count: int, dimensions: int) -> np.ndarray:
    """Points (count, dimensions) in the unit cube, in mirrored pairs: Roberts's R-sequence."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    steps = np.arange(count) - (count - 1) / 2
    return np.asarray((0.5 + steps[:, None] * ratio ** -np.arange(1.0, dimensions + 1)) % 1)
