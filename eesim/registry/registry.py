"""What the loaded plugins provide, by family and name."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pluggy

from eesim.concepts.blame import label
from eesim.concepts.component import Component
from eesim.errors import InputError, suggest
from eesim.registry.hooks import FAMILIES, PRESETS, Hooks, Preset
from eesim.registry.loading import Plugin, PluginFile, PluginSource, describe_failure, find_plugins


@dataclass(frozen=True)
class Entry:
    """One registered component class or preset."""

    value: Any
    plugin: str
    module: str
    """The plugin's, which need not be the one that defines the class."""


class Registry:
    """The installed plugins, and those given.

    An installed plugin that is broken is left out and told of in `broken`. A given one that is
    broken is bad input. `notices` has those messages, and one for each name that has given way.
    """

    def __init__(self, sources: Sequence[PluginSource | Path] = ()) -> None:
        read = (PluginFile.read(each) if isinstance(each, Path) else each for each in sources)
        self.sources = tuple(dict.fromkeys(read))
        self.files = [source for source in self.sources if isinstance(source, PluginFile)]
        self.broken: list[str] = []
        self.versions: dict[str, str] = {}
        self._entries: dict[str, dict[str, Entry]] = {
            family: {} for family in [*(base.family for base in FAMILIES.values()), "preset"]
        }
        yielding: list[tuple[str, str, Entry]] = []
        for plugin in find_plugins(self.sources):
            try:
                loaded = plugin.load()
                provided = _call_hooks(loaded, plugin)
            except (Exception, SystemExit) as error:
                if plugin.version is None:
                    raise InputError(describe_failure(plugin, error)) from error
                self.broken.append(describe_failure(plugin, error))
                continue
            if plugin.version is not None:
                self.versions[plugin.name] = plugin.version
            module = getattr(inspect.getmodule(loaded), "__name__", "eesim")
            for family, name, value in provided:
                entry = Entry(value, plugin.name, module)
                if name in getattr(loaded, "eesim_gives_way", ()):
                    yielding.append((family, name, entry))
                else:
                    self._add(family, name, entry)
        self.notices = list(self.broken)
        for family, name, entry in yielding:
            self._add_if_free(family, name, entry)

    @property
    def families(self) -> Mapping[str, Mapping[str, Entry]]:
        return self._entries

    def presets(self, world: str) -> dict[str, Preset]:
        """The presets for a kind of world. One named `WORLD/NAME` is NAME there, and only there."""
        every = {name: entry.value for name, entry in self._entries["preset"].items()}
        own = {k.partition("/")[2]: v for k, v in every.items() if k.startswith(f"{world}/")}
        return {name: preset for name, preset in every.items() if "/" not in name} | own

    def find(self, family: str, name: str) -> Entry:
        entries = self._entries[family]
        if name not in entries:
            broken = " It may belong to a plugin that is broken." if self.broken else ""
            hint = suggest(name, entries)
            if "file" in entries and Path(name).suffix:
                hint = f'For a file, write {{ kind = "file", path = "{name}" }}.'
            raise InputError(f"There is no {family} '{name}'. {hint}{broken}")
        return entries[name]

    def kind_of(self, component: Component) -> str:
        for name, entry in self._entries[type(component).family].items():
            if entry.value is type(component):
                return name
        raise InputError(f"The {label(component)} is not registered by any plugin's hook.")

    def _add(self, family: str, name: str, entry: Entry) -> None:
        earlier = self._entries[family].setdefault(name, entry)
        if earlier.value != entry.value:
            raise InputError(
                f"Two plugins provide the {family} '{name}': {earlier.plugin} and "
                f"{entry.plugin}. Rename one, or remove it."
            )

    def _add_if_free(self, family: str, name: str, entry: Entry) -> None:
        """A preset for one world gives way to one for all worlds too."""
        entries, short = self._entries[family], name.rpartition("/")[2]
        if (other := entries.get(name) or entries.get(short)) is None:
            entries[name] = entry
        elif other.value != entry.value:
            self.notices.append(
                f"The {family} '{short}' is that of {other.plugin}. Rename it to have the one of "
                f"{entry.plugin} too."
            )


def _call_hooks(loaded: object, plugin: Plugin) -> list[tuple[str, str, Any]]:
    """Family, name and value of all that a plugin provides.

    Each plugin has a manager to itself, so that its errors and its results are known to be its own.
    """
    manager = pluggy.PluginManager("eesim")
    manager.add_hookspecs(Hooks)
    manager.register(loaded, plugin.name)
    provided = []
    for hook, caller in vars(manager.hook).items():
        if not caller.has_spec():
            raise TypeError(f"there is no hook {hook}. {suggest(hook, [*FAMILIES, PRESETS])}")
        for table in caller():
            if not isinstance(table, Mapping) or not all(isinstance(key, str) for key in table):
                raise TypeError(f"{hook} must return a dict with names as its keys")
            provided += [(_family(hook, name, value), name, value) for name, value in table.items()]
    if not provided and plugin.version is None:
        raise TypeError("it provides nothing. Mark its hooks with @eesim.hookimpl.")
    return provided


def _family(hook: str, name: str, value: Any) -> str:
    if hook == PRESETS:
        if not isinstance(value, Mapping):
            raise TypeError(f"the preset '{name}' must be a dict of an agent's parts")
        return "preset"
    base = FAMILIES[hook]
    if not (isinstance(value, type) and issubclass(value, base)):
        raise TypeError(f"'{name}' in {hook} must be a subclass of eesim.{base.__name__}")
    if inspect.isabstract(value):
        raise TypeError(f"{value.__name__} lacks {', '.join(sorted(value.__abstractmethods__))}")
    if "kind" in value.model_fields:
        raise TypeError(f"{value.__name__} has an option called kind, which names the class itself")
    value.model_rebuild()
    return base.family
