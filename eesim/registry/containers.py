"""One way to read and refill each kind of place where Python code can keep a value."""

import operator
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from types import CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

Contents = dict[Any, Any]

_GENERATED_ATTRIBUTES = ("_abc_impl", "model_config", "model_fields", "model_computed_fields")
_ABSENT = object()


@dataclass(frozen=True)
class Container:
    name_of: Callable[[Any], str]
    """What the code's author calls the entry at a key."""
    contents: Callable[[], Contents]
    """A shallow copy."""
    refill: Callable[[Contents], object]
    ordered: bool = False

    def differences(self, other: Contents) -> list[Any]:
        """The keys at which it no longer holds the very same objects."""
        now = self.contents()
        keys = [key for key in now | other if now.get(key, _ABSENT) is not other.get(key, _ABSENT)]
        reordered = self.ordered and not keys and list(now) != list(other)
        return list(now) if reordered else keys


class PlainData:
    """Many dicts, lists, sets and tuples as they are now. No Python code runs for each one."""

    TYPES = frozenset({dict, list, set, tuple, frozenset})

    def __init__(self, name: str, values: Sequence[Any]) -> None:
        self.name = name
        self._values = values
        self._dicts = [value for value in values if type(value) is dict]
        self._lengths = list(map(len, values))
        self.saved = list(self.items())

    def items(self) -> Iterator[Any]:
        """The items and keys, then the dicts' values."""
        values = chain.from_iterable(map(dict.values, self._dicts))
        return chain(chain.from_iterable(self._values), values)

    def holds(self, items: Sequence[Any]) -> bool:
        same_lengths = list(map(len, self._values)) == self._lengths
        return same_lengths and all(map(operator.is_, self.items(), items))

    def refill(self, items: Sequence[Any]) -> None:
        keys = iter(items)
        values = islice(items, sum(self._lengths), None)
        for each, length in zip(self._values, self._lengths, strict=True):
            own = list(islice(keys, length))
            if type(each) is list:
                each[:] = own
            elif type(each) is dict:
                each.clear()
                each.update(zip(own, values, strict=False))
            elif type(each) is set:
                each.clear()
                each.update(own)

    def settle(self) -> None:
        """Take the present order: a set that is refilled may give its items in another."""
        self.saved = list(self.items())


def variables(scope: dict[str, Any], only: Collection[str] | None = None) -> Container:
    """A module's. A submodule that stays imported must stay an attribute of its package."""

    def contents() -> Contents:
        names = scope if only is None else [name for name in only if name in scope]
        return {k: scope[k] for k in names if not _is_special(k) and not is_submodule(k, scope[k])}

    def is_submodule(name: str, value: object) -> bool:
        full_name = f"{scope.get('__name__')}.{name}"
        return isinstance(value, ModuleType) and sys.modules.get(full_name) is value

    return Container(str, contents, partial(_reassign, contents, scope.__setitem__, scope.pop))


def class_attributes(cls: type) -> Container:
    def contents() -> Contents:
        return {
            name: value
            for name, value in vars(cls).items()
            if isinstance(value, FunctionType)
            or not (_is_special(name) or name in _GENERATED_ATTRIBUTES)
        }

    refill = partial(_reassign, contents, partial(setattr, cls), partial(delattr, cls))
    return Container(lambda name: f"{cls.__name__}.{name}", contents, refill)


def attributes(name: str, instance: object) -> Container:
    scope = vars(instance)
    refill = partial(_reassign, scope.copy, scope.__setitem__, scope.pop)
    return Container(lambda key: f"{name}.{key}", scope.copy, refill)


def slots(name: str, instance: object) -> Container:
    members = {
        key: member
        for cls in type(instance).__mro__
        if "__slots__" in vars(cls)
        for key, member in vars(cls).items()
        if isinstance(member, MemberDescriptorType)
    }

    def contents() -> Contents:
        found = {}
        for key, member in members.items():
            with suppress(AttributeError):  # it is not set yet
                found[key] = member.__get__(instance)
        return found

    def assign(key: str, value: object) -> None:
        members[key].__set__(instance, value)

    refill = partial(_reassign, contents, assign, lambda key: members[key].__delete__(instance))
    return Container(lambda key: f"{name}.{key}", contents, refill)


def context_variable(name: str, variable: ContextVar[Any]) -> Container:
    return Container(lambda _: name, lambda: {0: variable.get()}, lambda to: variable.set(to[0]))


def defaults(function: FunctionType) -> Container:
    def contents() -> Contents:
        return {name: getattr(function, name) for name in ("__defaults__", "__kwdefaults__")}

    refill = partial(_reassign, contents, partial(setattr, function), partial(delattr, function))
    return Container(lambda _: f"a default argument of {function.__name__}", contents, refill)


def builtin(name: str, value: Any) -> Container | None:
    """For a dict, a list, a deque, a set or a closure's cell."""

    def refill_dict(contents: Contents) -> None:
        value.clear()
        for key, item in contents.items():
            value[key] = item

    def refill_items(contents: Contents) -> None:
        value.clear()
        (value.update if isinstance(value, set) else value.extend)(contents.values())

    def cell_contents() -> Contents:
        with suppress(ValueError):  # it is not set yet
            return {"cell_contents": value.cell_contents}
        return {}

    if isinstance(value, dict):
        return Container(lambda _: name, lambda: dict(value.items()), refill_dict, ordered=True)
    if isinstance(value, list | deque):
        return Container(lambda _: name, lambda: dict(enumerate(value)), refill_items)
    if isinstance(value, set):
        return Container(lambda _: name, lambda: {item: item for item in value}, refill_items)
    if isinstance(value, CellType):
        refill = partial(_reassign, cell_contents, partial(setattr, value), partial(delattr, value))
        return Container(lambda _: name, cell_contents, refill)
    return None


def names_in(code: CodeType) -> Iterator[str]:
    """The global names that some code may use, among others."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def _reassign(
    contents: Callable[[], Contents],
    assign: Callable[[str, Any], object],
    delete: Callable[[str], object],
    wanted: Contents,
) -> None:
    now = contents()
    for name in now.keys() - wanted.keys():
        delete(name)
    for name, value in wanted.items():
        if now.get(name, _ABSENT) is not value:
            assign(name, value)


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
