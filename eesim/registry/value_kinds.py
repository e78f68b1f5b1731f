"""Telling apart the values that a plugin can reach: whose they are, and what state they have."""

import io
import socket
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from types import (
    BuiltinMethodType,
    GeneratorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, Generic

import numpy as np

from eesim.registry import generators
from eesim.registry.origins import modules_in

IMMUTABLE = {type(None), bool, int, float, complex, str, bytes, range}
METHODS = (MethodType, BuiltinMethodType, MethodWrapperType)
_LEFT_ALONE = {"asyncio", "concurrent", "logging", "multiprocessing", "socket", "subprocess"}
_LEFT_ALONE |= {"sqlite3", "threading", "pathlib", "pydantic_core", "typing", "numba"}
_LEFT_ALONE |= {"_pytest", "pluggy", "IPython", "ipykernel", "distributed"}
"""Their objects stand for code, for something outside memory, or for the program around eesim."""
_IMMUTABLE_TYPE = 1 << 8
_HEAP_TYPE = 1 << 9


@dataclass(frozen=True)
class OwnCode:
    """The plugins' code, as against the libraries that it uses."""

    classes: frozenset[type]
    packages: frozenset[str]
    """Top-level names."""

    def modules(self) -> list[ModuleType]:
        return [module for module in modules_in(self.packages).values() if module]

    def has_module(self, module: str | None, variables: dict[str, Any] | None) -> bool:
        """Code that came as a pickle has variables that belong to no module."""
        if top_level(module) in self.packages or module == "__main__":
            return True
        known = sys.modules.get(str(module))
        return variables is not None and (known is None or vars(known) is not variables)

    def has_class(self, cls: type) -> bool:
        return cls in self.classes or top_level(cls.__module__) in (*self.packages, "__main__")


def top_level(module: object) -> str:
    return str(module).partition(".")[0]


def is_mutable(value: object) -> bool:
    if type(value) in IMMUTABLE or isinstance(value, np.generic):
        return False
    return value is not sys.modules and not generators.is_global(value)


def is_input(file: io.IOBase) -> bool:
    """A log is not, though it may be readable."""
    is_output = str(getattr(file, "mode", "")).startswith(("w", "a", "x"))
    return not file.closed and file.readable() and not is_output and file is not sys.stdin


def is_left_alone(value: object) -> bool:
    """So is a client that a thread or a connection keeps changing."""
    if isinstance(value, threading.Event | threading.Semaphore):
        return False
    if top_level(type(value).__module__) in _LEFT_ALONE:
        return True
    held = vars(value).values() if type(value).__dictoffset__ else ()
    return any(isinstance(each, threading.Thread | socket.socket) for each in held)


def is_plain_object(value: object) -> bool:
    """Whether its attributes are all its state. One with `__del__` owns something beyond them."""
    if isinstance(value, SimpleNamespace | threading.local | Enum):
        return True
    classes = [cls for cls in type(value).__mro__ if cls not in (object, Generic)]
    if hasattr(type(value), "__del__") or top_level(type(value).__module__) == "pandas":
        return False
    return all(map(_is_written_in_python, classes))


def _is_written_in_python(cls: type) -> bool:
    if cls.__flags__ & _IMMUTABLE_TYPE or not cls.__flags__ & _HEAP_TYPE:
        return False
    return not isinstance(vars(cls).get("__new__"), BuiltinMethodType)


def is_running_iterator(value: object) -> bool:
    if isinstance(value, GeneratorType):
        return value.gi_frame is not None
    return isinstance(value, Iterator)
