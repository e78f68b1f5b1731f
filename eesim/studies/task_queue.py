"""Which worker does which run."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from itertools import groupby

from eesim.studies.execution import Task


class TaskQueue:
    """A worker takes all the agents of a variant's replication, since they share their set-up.

    Once none is left to take, it helps the worker that has most to do.
    """

    def __init__(self, tasks: Iterable[Task]) -> None:
        groups = groupby(tasks, lambda task: (task.job.replication, task.job.variant.name))
        self._groups = (group for _, group in groups)
        self._taken: dict[Hashable, deque[Task]] = defaultdict(deque)

    def next_for(self, worker: Hashable) -> Task | None:
        own = self._taken[worker]
        if not own:
            own.extend(next(self._groups, ()))
        waiting = own or max(self._taken.values(), key=len)
        return waiting.popleft() if waiting else None
