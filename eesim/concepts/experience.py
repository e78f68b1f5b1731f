"""What the user has lived through, which sets how costly and how noisy an answer is."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

import numpy as np

from eesim.concepts.states import States

_ROWS_IN_MEMORY = 16_384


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
        self._rows.append(state.matrix(self._features))
        self._times_h.append(time_h)

    def remember_query(self, time_h: float) -> None:
        self._asked_h.append(time_h)

    def recall(
        self, now: States, time_h: float, *, present: bool = True, attentive: bool = True
    ) -> Experience:
        if now.names != self._features:
            now = States({name: now[name] for name in self._features})
        logs = self._times_h.so_far, self._rows.so_far, self._asked_h.so_far
        return Experience(now, time_h, *logs, self._index, present, attentive)


class _Log:
    """An append-only array. A long one moves to a file, and takes memory only where it is read."""

    def __init__(self, row_shape: tuple[int, ...]) -> None:
        self._data = np.empty((64, *row_shape))
        self._length = 0
        self._file: IO[bytes] | None = None
        self._show()

    def append(self, row: np.ndarray | float) -> None:
        if self._length == len(self._data):
            self._grow()
        if self._file is None:
            self._data[self._length] = row
        else:
            self._file.write(np.asarray(row, float).tobytes())
        self._length += 1
        self._show()

    def _show(self) -> None:
        self.so_far = self._data[: self._length]
        self.so_far.setflags(write=False)

    def _grow(self) -> None:
        if self._length < _ROWS_IN_MEMORY:
            self._data = np.concatenate([self._data, np.empty_like(self._data)])
            return
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        if self._file is None:
            file.write(self._data.tobytes())
        else:
            self._file.seek(0)
            shutil.copyfileobj(self._file, file)
            self._file.close()
        shape, used = (2 * self._length, *self._data.shape[1:]), self._data.nbytes
        file.truncate(2 * used)
        self._data, self._file = np.asarray(np.memmap(file, float, "r", shape=shape)), file
        file.seek(used)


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
