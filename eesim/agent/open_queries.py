"""The queries that an agent has put, and what has become of them."""

from dataclasses import replace
from typing import Literal

from eesim.concepts.queries import Asked, Query

_KEPT = 64


class OpenQueries:
    def __init__(self) -> None:
        self.open: tuple[Query, ...] = ()
        self.latest: tuple[Asked, ...] = ()
        self.count = 0
        self._pending: dict[int, Query] = {}
        self._unanswered: dict[int, Asked] = {}
        """Those that have expired too, since a real person may still answer one."""
        self._latest: dict[int, Asked] = {}

    def __contains__(self, query_id: object) -> bool:
        return query_id in self._unanswered

    def __getitem__(self, query_id: int) -> Asked:
        return self._unanswered[query_id]

    def add(self, query: Query, time_h: float) -> int:
        self.count += 1
        self._pending[self.count] = query
        self._unanswered[self.count] = self._latest[self.count] = Asked(query, time_h)
        self._latest.pop(self.count - _KEPT, None)
        self._publish()
        return self.count

    def close(
        self,
        query_id: int,
        status: Literal["answered", "expired"],
        time_h: float,
        answer: float | None = None,
    ) -> None:
        self._pending.pop(query_id, None)
        if status == "answered":
            del self._unanswered[query_id]
        if asked := self._latest.get(query_id):
            self._latest[query_id] = replace(asked, status=status, closed_h=time_h, answer=answer)
        self._publish()

    def pending_since(self, time_h: float) -> list[int]:
        """Those that were asked by then and are still open."""
        return [each for each in self._pending if self._unanswered[each].asked_h <= time_h]

    def _publish(self) -> None:
        self.open = tuple(self._pending.values())
        self.latest = tuple(self._latest.values())
