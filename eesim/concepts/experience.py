"""What the user has lived through, which sets how costly and how noisy an answer is."""

import math
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from eesim.concepts.states import States

_ROWS_IN_MEMORY = 16_384
_ROWS_AT_ONCE = 1024
_ARRAYS = ("times_h", "rows", "asked_h", "_index")


@dataclass(frozen=True, eq=False)
class Experience:
    """The user's past at one instant. It does not change as the run goes on."""

    now: States
    time_h: float
    times_h: np.ndarray
    """When each of `states` was experienced, oldest first."""
    rows: np.ndarray
    """`states` as a matrix, with a column for each of `now.names`."""
    asked_h: np.ndarray
    """When each earlier query was asked."""
    _index: "_Index" = field(default_factory=lambda: _Index(), repr=False)
    present: bool = True
    """The user is there to experience `now`."""
    attentive: bool = True
    """They could answer now."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """`Memory.recall` leaves the arrays out until they are read, as most never are."""
            if name not in _ARRAYS or "_source" not in vars(self):
                raise AttributeError(f"'Experience' object has no attribute '{name}'")
            memory, states, queries = vars(self)["_source"]
            vars(self).update(memory._arrays(states, queries))
            return vars(self)[name]

    @cached_property
    def states(self) -> States:
        """The state at the start of each step at which the user was present, oldest first."""
        return States(dict(zip(self.now.names, self.rows.T, strict=True)))

    @cached_property
    def ages_h(self) -> np.ndarray:
        return np.asarray(self.time_h - self.times_h)

    def includes(self, names: Sequence[str], values: Sequence[float]) -> bool:
        """Whether one of `states` had exactly these feature values. Takes constant time."""
        columns = tuple(self.now.names.index(name) for name in names)
        first = self._index.first_rows(self.rows, columns)
        return first.get(tuple(values), len(self.rows)) < len(self.rows)


class Memory:
    """A growing record of states and queries, from which an `Experience` is cut without copying."""

    def __init__(self, features: Sequence[str]) -> None:
        self._features = tuple(features)
        self._rows = _Log((len(features),))
        self._times_h = _Log(())
        self._asked_h = _Log(())
        self._index = _Index()

    def remember(self, state: States, time_h: float) -> None:
        self._rows.append(state.row(self._features))
        self._times_h.append(time_h)

    def remember_query(self, time_h: float) -> None:
        self._asked_h.append(time_h)

    def recall(
        self, now: States, time_h: float, *, present: bool = True, attentive: bool = True
    ) -> Experience:
        past = object.__new__(Experience)
        fields = vars(past)
        fields["now"] = now.only(self._features)
        fields["time_h"] = time_h
        fields["present"] = present
        fields["attentive"] = attentive
        fields["_source"] = self, self._rows.length, self._asked_h.length
        return past

    def _arrays(self, states: int, queries: int) -> dict[str, object]:
        """The fields of an `Experience` that has so many of each."""
        return {
            "times_h": self._times_h.first(states),
            "rows": self._rows.first(states),
            "asked_h": self._asked_h.first(queries),
            "_index": self._index,
        }


class _Log:
    """An append-only array. A long one moves to a file, and takes memory only where it is read."""

    def __init__(self, row_shape: tuple[int, ...]) -> None:
        self.length = 0
        self._data = np.empty((64, *row_shape))
        self._stored = 0
        self._waiting: list[Any] = []
        self._file: IO[bytes] | None = None

    def __getstate__(self) -> dict[str, object]:
        rows = np.array(self.first(self.length))
        return vars(self) | {"_data": rows, "_file": None}

    def append(self, row: tuple[float, ...] | float) -> None:
        self._waiting.append(row)
        self.length += 1
        if not self.length % _ROWS_AT_ONCE:
            self._store()

    def first(self, count: int) -> np.ndarray:
        if count > self._stored:
            self._store()
        rows = self._data[:count]
        rows.setflags(write=False)
        return rows

    def _store(self) -> None:
        if self.length > len(self._data):
            self._grow()
        if self._file is None:
            self._data[self._stored : self.length] = self._waiting
        else:
            self._file.write(np.array(self._waiting, float).tobytes())
        self._stored = self.length
        self._waiting = []

    def _grow(self) -> None:
        shape = (2 * self.length, *self._data.shape[1:])
        stored = self._data[: self._stored]
        if self.length <= _ROWS_IN_MEMORY:
            self._data = np.empty(shape)
            self._data[: self._stored] = stored
            return
        if self._file is None:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._file.write(stored.tobytes())
        self._file.seek(math.prod(shape) * stored.itemsize - 1)
        self._file.write(b"\0")  # Windows cannot truncate a file that is mapped
        self._data = np.asarray(np.memmap(self._file, float, "r", shape=shape))
        self._file.seek(stored.nbytes)


class _Index:
    """The first row in which each combination of values stands. Built only if someone asks."""

    def __init__(self) -> None:
        self._by_columns: dict[tuple[int, ...], tuple[int, dict[tuple[float, ...], int]]] = {}

    def first_rows(
        self, rows: np.ndarray, columns: tuple[int, ...]
    ) -> dict[tuple[float, ...], int]:
        done, first = self._by_columns.get(columns, (0, {}))
        for position, values in enumerate(rows[done:, columns].tolist(), start=done):
            first.setdefault(tuple(values), position)
        self._by_columns[columns] = max(done, len(rows)), first
        return first
