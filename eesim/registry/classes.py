"""Classes and instances that a program hands over directly, with no plugin to register them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from types import NoneType, SimpleNamespace
from typing import Any, get_args

from eesim.concepts.component import Component, Options
from eesim.concepts.plugin_checks import KIND
from eesim.errors import InputError
from eesim.registry.hooks import FAMILIES, hookimpl
from eesim.registry.loading import Plugin
from eesim.registry.registry import BundledName, Registry

ClassesByHook = dict[str, dict[str, type[Component]]]
"""Classes by hook and name."""


class PassedClasses:
    """Gathers classes. Each goes by its own name, unless it is given another or is installed."""

    def __init__(self) -> None:
        self.hooked: ClassesByHook = {}

    def add(self, cls: object, name: str | None = None) -> str:
        """The class's name in scenarios."""
        hook = next(_hooks_for(cls), None)
        if hook is None or not isinstance(cls, type):
            raise InputError(
                f"{cls!r} is no plugin class. Pass a subclass of a base such as eesim.Belief."
            )
        kinds = self.hooked.get(hook, {})
        installed = self._installed.families[FAMILIES[hook].family]
        known = kinds | {kind: entry.value for kind, entry in installed.items()}
        if name is None:
            name = next((kind for kind in known if known[kind] is cls), cls.__name__)
        if kinds.get(name, cls) is not cls:
            raise InputError(
                f"Two classes are passed as '{name}'. In a notebook, one may be left from before "
                "its cell was run again: run the cells that use it too."
            )
        if known.get(name) is not cls:
            self.hooked[hook] = kinds | {name: cls}
        elif name in installed and installed[name].plugin.bundled and name not in kinds:
            return BundledName(name)
        return name

    def spell(self, value: Any) -> Any:
        """A value with each class and instance in it as a scenario file would have it."""
        if isinstance(value, type):
            return self.add(value)
        if isinstance(value, Options):
            kind = {"kind": type(value)} if isinstance(value, Component) else {}
            return self.spell(kind | _options_of(value))
        if isinstance(value, Mapping):
            return {key: self.spell(inner) for key, inner in value.items()}
        return [self.spell(inner) for inner in value] if isinstance(value, list | tuple) else value

    @cached_property
    def _installed(self) -> Registry:
        return Registry()


def _hooks_for(cls: object) -> Iterator[str]:
    if isinstance(cls, type):
        yield from (hook for hook, base in FAMILIES.items() if issubclass(cls, base))


def as_plugins(hooked: ClassesByHook) -> list[Plugin]:
    """For this process alone."""

    def hook(kinds: Mapping[str, type]) -> object:
        return hookimpl(lambda: kinds)

    hooks = SimpleNamespace(**{name: hook(kinds) for name, kinds in hooked.items()})
    return [Plugin("of the classes passed", "a class that was passed", lambda: hooks)]


def _options_of(instance: Options) -> dict[str, Any]:
    """The table from which each run makes its own instance. What it would lose is refused.

    It has all the options, so that none is left to the scenario.
    """
    cls = type(instance)
    table = {}
    usual = {
        k: field.get_default(call_default_factory=True) for k, field in cls.model_fields.items()
    }
    if not _can_be_rebuilt(instance, usual):
        raise _refusal(cls, "has attributes that its options do not give it")
    for name, field in cls.model_fields.items():
        value = getattr(instance, name)
        members = get_args(field.annotation)
        if value is None and NoneType in members and bool not in members:
            table[name] = False
        elif value == usual[name] and not _plain(value):
            continue
        elif value is None:
            raise _refusal(cls, f"has {name}=None, which a scenario cannot say")
        elif (
            isinstance(value, dict) and isinstance(usual[name], dict) and usual[name].keys() - value
        ):
            raise _refusal(cls, f"lacks entries of the default {name}, which would come back")
        else:
            table[name] = value
    return table


def _refusal(cls: type, problem: str) -> InputError:
    return InputError(
        f"Each run makes its own {cls.__name__} from the options, and the one passed {problem}. "
        "Pass the class and a table of options. Set all else in `setup`, which may read a variable."
    )


def _can_be_rebuilt(instance: Options, usual: dict[str, Any]) -> bool:
    with suppress(Exception):
        stated = {k: getattr(instance, k) for k in usual if getattr(instance, k) != usual[k]}
        again = type(instance)(**stated)
        same = all(getattr(again, name) == getattr(instance, name) for name in usual)
        return same and _extras(again) == _extras(instance)
    return False


def _extras(instance: Options) -> dict[str, bytes]:
    import cloudpickle

    cls = type(instance)
    held = (instance.__pydantic_private__ or {}) | vars(instance)
    return {
        name: cloudpickle.dumps(value)
        for name, value in held.items()
        if name not in (*cls.model_fields, KIND)
        and not isinstance(getattr(cls, name, None), cached_property)
    }


def _plain(value: object) -> bool:
    """A scenario can hold it."""
    if isinstance(value, list | tuple | dict):
        return all(map(_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool | int | str | Options) or (
        isinstance(value, float) and abs(value) < float("inf")
    )
