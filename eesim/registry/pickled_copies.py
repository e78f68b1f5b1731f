"""Saving an object that cannot be restored in place, and putting a copy where it was."""

import ast
import copyreg
import functools
import io
import itertools
import pickle
import warnings
from collections import deque
from collections.abc import Container, Sequence
from contextlib import suppress
from types import (
    FunctionType,
    ModuleType,
)
from typing import Any

import numpy as np

from eesim.registry import generators
from eesim.registry.value_kinds import IMMUTABLE, METHODS, is_plain_object


class Copier:
    """Pickles objects. A copy shares with its original all code, and what is restored in place."""

    def __init__(self, seen: Container[int], files: Sequence[tuple[str, object]]) -> None:
        """`seen` has the ids of the values that are saved, and `files` those that are open."""
        self._seen = seen
        self._files = files
        self.shared: dict[int, object] = {}
        """The shared values that have been met so far, by id."""

    def pickled(self, value: object) -> bytes | None:
        pickler = pickle.Pickler(file := io.BytesIO())
        pickler.persistent_id = self._reference  # type: ignore[method-assign]
        pickler.dispatch_table = copyreg.dispatch_table | {itertools.count: _count_as_pickled}
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            pickler.dump(value)
            return file.getvalue()
        return None

    def unpickled(self, saved: bytes) -> object:
        unpickler = pickle.Unpickler(io.BytesIO(saved))
        unpickler.persistent_load = self.shared.__getitem__  # type: ignore[method-assign]
        with warnings.catch_warnings(action="ignore"):
            return unpickler.load()

    def _reference(self, value: object) -> int | None:
        if type(value) in IMMUTABLE:
            return None
        always = type | FunctionType | ModuleType | np.random.Generator | generators.Generator
        if isinstance(value, always) or self._is_restored_in_place(value):
            self.shared[id(value)] = value
            return id(value)
        return None

    def _is_restored_in_place(self, value: object) -> bool:
        if id(value) not in self._seen:
            return False
        if isinstance(value, np.ndarray):
            return not value.dtype.hasobject
        if isinstance(value, io.IOBase):
            return any(value is file for _, file in self._files)
        return isinstance(value, dict | list | set | deque) or is_plain_object(value)


def with_copies(value: Any, copies: dict[int, object]) -> Any:
    """The value; or another, if it is or holds an object that has been replaced by a copy."""
    if isinstance(value, tuple):
        items = [with_copies(item, copies) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return tuple.__new__(type(value), items)
    elif isinstance(value, functools.partial):
        parts = value.func, value.args
        if (new := with_copies(parts, copies)) is not parts:
            return functools.partial(new[0], *new[1], **value.keywords)
    elif isinstance(value, METHODS) and id(value.__self__) in copies:
        return getattr(copies[id(value.__self__)], value.__name__)
    return copies.get(id(value), value)


def _count_as_pickled(count: object) -> tuple[type, tuple[Any, ...]]:
    """From Python 3.14, only its text says where it has got to."""
    return itertools.count, ast.literal_eval(repr(count).removeprefix("count").replace(")", ",)"))
