"""A population's people, and what follows from them, kept from one run to the next."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import eesim
from eesim_plugins.general.sharing import Keyed
from eesim_plugins.house.people.utilities import Bell, Hyperbola

Result = TypeVar("Result")

_STATELESS = (Bell, Hyperbola)
"""Their options alone decide what they give. That cannot be known of a subclass."""


def from_people(
    derive: Callable[..., Result],
    population: eesim.Population,
    count: int,
    context: eesim.Context,
    *arguments: object,
) -> Result:
    """`derive(people, *arguments)`, which must be pure. Each argument's `repr` must tell it all."""

    def work_out() -> Result:
        return derive(tuple(population.people(count, context)), *arguments)

    if type(population) is not eesim.Population or type(population.utility) not in _STATELESS:
        return work_out()
    key = derive, count, repr((population, arguments))
    result: Result = _kept(Keyed(key, work_out))
    return result


@lru_cache(maxsize=8)
def _kept(work_out: Keyed[Callable[[], Any]]) -> Any:
    return work_out.value()
