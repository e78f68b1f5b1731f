"""The agent's side of the asking: what is open, and what became of the latest queries."""

from dataclasses import replace

from eesim.concepts.events import Event
from eesim.concepts.queries import Asked, Query

_KEPT = 64


class Outbox:
    def __init__(self) -> None:
        self._open: dict[int | None, Query] = {}
        self._latest: dict[int | None, Asked] = {}

    @property
    def open(self) -> tuple[Query, ...]:
        return tuple(self._open.values())

    @property
    def latest(self) -> tuple[Asked, ...]:
        return tuple(self._latest.values())

    def hear(self, event: Event) -> None:
        key, name = event.query_id, event.name
        if name == "asked" and event.query is not None:
            self._open[key] = event.query
            self._latest[key] = Asked(event.query, event.time_h)
            if len(self._latest) > _KEPT:
                del self._latest[next(iter(self._latest))]
        elif name == "answered" or name == "expired":
            del self._open[key]
            if key in self._latest:
                self._latest[key] = replace(self._latest[key], status=name, closed_h=event.time_h)
