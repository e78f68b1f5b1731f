"""Watching a run as it happens."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from eesim.concepts.component import Component
from eesim.concepts.queries import Answer, Query
from eesim.concepts.states import States

EventName = Literal["experienced", "overrode", "declined", "asked", "answered", "expired", "acted"]


@dataclass(frozen=True)
class Event:
    """Something that happened. The fields that do not apply to its `name` are None."""

    time_h: float
    name: EventName
    state: States | None = None
    query: Query | None = None
    answer: Answer | None = None
    action: str | None = None
    query_id: int | None = None
    """As in the `queries` table."""
    occupant: str | None = None
    """Whose query or override it is."""


class Observer(Component):
    """Sees each event of a run, and can log what it finds to the `metrics` table."""

    family: ClassVar[str] = "observer"

    @abstractmethod
    def observe(self, event: Event) -> None:
        """Called for every event, in order."""
