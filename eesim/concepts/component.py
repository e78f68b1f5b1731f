"""The base of every plugin class."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler

from eesim.concepts.description import WorldInfo
from eesim.concepts.states import States


class Options(BaseModel):
    """A table of options: its annotated fields. Any other attribute may be set freely."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    if not TYPE_CHECKING:
        __setattr__ = object.__setattr__

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return _with_strict_scalars(handler(source))


def _with_strict_scalars(schema: Any) -> Any:
    """Refuse `true` and "3" as numbers. Strict mode as a whole would refuse a list as a tuple."""
    if isinstance(schema, dict):
        if schema.get("type") in ("float", "int", "bool"):
            schema["strict"] = True
        for key, inner in schema.items():
            if key not in ("default", "metadata"):
                _with_strict_scalars(inner)
    elif isinstance(schema, list | tuple):
        for inner in schema:
            _with_strict_scalars(inner)
    return schema


@dataclass(frozen=True)
class Context:
    """What a component is given at the start of a run."""

    rng: np.random.Generator
    """The component's own stream: the same in every variant and agent of a replication."""
    log: Callable[[str, float], None]
    """Record a named number in the `metrics` table."""
    world: WorldInfo
    states: States | None = None
    """Every state, if the world has a list of them. Not yet known to the world's own parts."""
    true_utility: Callable[[States], np.ndarray] | None = None
    """Given only to a `privileged` component."""
    model: object = None
    """The world's `shared_model`. Not yet known to the world's own parts."""


class Component(Options):
    """A replaceable part of a run. Each run gets fresh instances."""

    family: ClassVar[str] = "component"
    needs: ClassVar[tuple[str, ...]] = ()
    """What the agent's belief or the world must offer: "preview", a feature's name, and so on."""
    privileged: ClassVar[bool] = False
    """It sees what no real agent could. `runs` marks the agents that have such a part."""
    supersedes: ClassVar[tuple[str, ...]] = ()
    """Options of the table round it that it leaves without meaning. Giving one is refused."""

    @classmethod
    def superseded(cls, given: Collection[str]) -> tuple[str, ...]:
        """`supersedes`, unless it depends on which of its own options are set."""
        return cls.supersedes

    @classmethod
    def prepare(cls) -> None:
        """Import or compile whatever is slow. Called before a run's clock starts."""

    def check(self, world: WorldInfo) -> None:
        """Raise `InputError` if the options do not suit this world. Called before any run."""

    def setup(self, context: Context) -> None:
        """Get ready for one run. Components among the options have been set up already."""

    def requires(self) -> tuple[str, ...]:
        """`needs`, unless it depends on the options."""
        return self.needs

    def offers(self) -> tuple[str, ...]:
        """What this component gives to those that name it in `needs`."""
        return ()


def named(kind: str) -> Any:
    """A default for an option that is itself a component: `weather: Weather = named("austin")`."""
    return kind


@dataclass(frozen=True)
class StartsFrom:
    """Marks an option that starts as a copy of one of the scenario's keys, if that is set.

    Example:
        >>> from typing import Annotated
        >>> class Patient(eesim.Options):
        ...     hours: Annotated[float, eesim.StartsFrom("hours")] = 100.0
    """

    key: str
    """A dotted key outside `[agents]`, such as "prior" or "user.allowed_queries"."""


def components(value: object, path: str) -> Iterator[tuple[str, Component]]:
    """Every component in a tree of options, with its dotted path; inner ones first."""
    found: list[tuple[str, Component]] = []
    _collect(value, path, found)
    return iter(found)


_PLAIN = frozenset({float, int, bool, str, type(None)})


def _collect(value: object, path: str, found: list[tuple[str, Component]]) -> None:
    bases = type(value).__mro__  # `isinstance` is slow for pydantic's classes
    if Options in bases:
        for name in cast(Options, value).__pydantic_fields__:
            if type(inner := getattr(value, name)) not in _PLAIN:
                _collect(inner, f"{path}.{name}" if path else name, found)
    elif isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if type(inner) not in _PLAIN:
                _collect(inner, f"{path}.{key}", found)
    if Component in bases:
        found.append((path, cast(Component, value)))
