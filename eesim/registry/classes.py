"""Classes that a program hands over directly, with no plugin to register them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from eesim.concepts.component import Component, Options
from eesim.errors import InputError
from eesim.registry.hooks import FAMILIES, hookimpl
from eesim.registry.instances import options_of
from eesim.registry.loading import Plugin
from eesim.registry.registry import BundledName, Registry

Hooked = dict[str, dict[str, type[Component]]]
"""Classes by hook and name."""


class Passed:
    """Gathers them. Each goes by its own name, unless it is given another or is installed."""

    def __init__(self) -> None:
        self.hooked: Hooked = {}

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
            return self.spell(kind | options_of(value))
        if isinstance(value, Mapping):
            return {key: self.spell(inner) for key, inner in value.items()}
        return [self.spell(inner) for inner in value] if isinstance(value, list | tuple) else value

    @cached_property
    def _installed(self) -> Registry:
        return Registry()


def _hooks_for(cls: object) -> Iterator[str]:
    if isinstance(cls, type):
        yield from (hook for hook, base in FAMILIES.items() if issubclass(cls, base))


def as_plugins(hooked: Hooked) -> list[Plugin]:
    """For this process alone."""

    def hook(kinds: Mapping[str, type]) -> object:
        return hookimpl(lambda: kinds)

    hooks = SimpleNamespace(**{name: hook(kinds) for name, kinds in hooked.items()})
    return [Plugin("of the classes passed", "a class that was passed", lambda: hooks)]
