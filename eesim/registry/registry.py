"""What the loaded plugins provide, by family and name."""

import inspect
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pluggy

from eesim.concepts.component import Component
from eesim.concepts.measure import Measure
from eesim.concepts.plugin_checks import label
from eesim.errors import InputError, suggest
from eesim.registry.file_reads import watching
from eesim.registry.hooks import FAMILIES, MEASURES, PRESETS, Hooks
from eesim.registry.loading import Plugin, PluginFile, PluginSource, describe_failure, find_plugins

BUNDLED = "eesim:"
"""Before a name, it means the bundled kind or preset, even where a plugin has that name too."""


class BundledName(str):
    """A name that means the bundled kind wherever it stands, as that of a passed class does."""


@dataclass(frozen=True)
class Entry:
    """One registered component class, preset or measure."""

    value: Any
    plugin: Plugin
    module: str
    """The plugin's, which need not be the one that defines the class."""


class Registry:
    """The installed plugins, and those given.

    Where a plugin has the name of something bundled, that is listed with `BUNDLED` before its name.
    An installed plugin that is broken is left out and told of in `broken`. A given one that is
    broken is bad input.
    """

    def __init__(self, sources: Sequence[PluginSource | Path] = ()) -> None:
        read = (PluginFile.read(each) if isinstance(each, Path) else each for each in sources)
        self.sources = tuple(dict.fromkeys(read))
        self.files = [source for source in self.sources if isinstance(source, PluginFile)]
        self.broken: list[str] = []
        self.versions: dict[str, str] = {}
        self._entries: dict[str, dict[str, Entry]] = {
            family: {}
            for family in [*(base.family for base in FAMILIES.values()), "preset", "measure"]
        }
        self.bundled_packages = {"eesim"}
        """The top-level names of the code that comes with eesim."""
        for plugin in sorted(find_plugins(self.sources), key=lambda plugin: not plugin.bundled):
            self._load(plugin)

    @property
    def families(self) -> Mapping[str, Mapping[str, Entry]]:
        return self._entries

    def measures(self, installed: bool) -> dict[str, Measure]:
        """Those of the installed plugins, or else those of the given ones."""
        return {
            name: entry.value
            for name, entry in self._entries["measure"].items()
            if (entry.plugin.version is not None) == installed
        }

    def is_bundled(self, cls: type) -> bool:
        return cls.__module__.partition(".")[0] in self.bundled_packages

    def meant_by(self, family: str, name: str, in_bundled: bool) -> str:
        """A kind's name in `families`. What is bundled always means the bundled kind."""
        short = name.removeprefix(BUNDLED)
        entries = self._entries[family]
        if not (in_bundled or short != name or isinstance(name, BundledName)):
            return name
        if BUNDLED + short in entries:
            return BUNDLED + short
        return str(short) if short in entries and entries[short].plugin.bundled else name

    def presets(self, world: str) -> dict[str, Entry]:
        """The presets for a kind of world. One named `WORLD/NAME` is NAME there, and only there."""
        short = world.removeprefix(BUNDLED)
        bundled = self._presets(short if self.find("world", world).plugin.bundled else None, True)
        own = self._presets(short, False)
        return {BUNDLED + name if name in own else name: v for name, v in bundled.items()} | own

    def preset_meant_by(self, world: str, name: str, in_bundled: bool) -> str:
        """As `meant_by`, for a name in `presets`."""
        short = name.removeprefix(BUNDLED)
        presets = self.presets(world)
        if (in_bundled or short != name) and BUNDLED + short in presets:
            return BUNDLED + short
        return short if short in presets and presets[short].plugin.bundled else name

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

    def _load(self, plugin: Plugin) -> None:
        try:
            # Watching doubles the time of importing, and the bundled code reads no one's files.
            with nullcontext() if plugin.bundled else watching():
                loaded = plugin.load()
            provided = _call_hooks(loaded, plugin)
        except (Exception, SystemExit) as error:
            if plugin.version is None:
                raise InputError(describe_failure(plugin, error)) from error
            self.broken.append(describe_failure(plugin, error))
            return
        if plugin.version is not None:
            self.versions[plugin.name] = plugin.version
        module = getattr(inspect.getmodule(loaded), "__name__", "eesim")
        if plugin.bundled:
            self.bundled_packages.add(module.partition(".")[0])
        for family, name, value in provided:
            self._add(family, name, Entry(value, plugin, module))

    def _add(self, family: str, name: str, entry: Entry) -> None:
        entries = self._entries[family]
        earlier = entries.setdefault(name, entry)
        same = earlier.value == entry.value
        # Two presets that read alike can still mean different kinds.
        if same and (family != "preset" or earlier.plugin.bundled == entry.plugin.bundled):
            return
        if not earlier.plugin.bundled:
            raise InputError(
                f"Two plugins provide the {family} '{name}': {earlier.plugin.name} and "
                f"{entry.plugin.name}. Rename one, or remove it."
            )
        entries[BUNDLED + name] = earlier
        entries[name] = entry

    def _presets(self, world: str | None, bundled: bool) -> dict[str, Entry]:
        every = {
            name.removeprefix(BUNDLED): entry
            for name, entry in self._entries["preset"].items()
            if entry.plugin.bundled == bundled
        }
        here = {k.partition("/")[2]: v for k, v in every.items() if k.startswith(f"{world}/")}
        return {name: entry for name, entry in every.items() if "/" not in name} | here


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
            hint = suggest(hook, [*FAMILIES, PRESETS, MEASURES])
            raise TypeError(f"there is no hook {hook}. {hint}")
        for table in caller():
            if not isinstance(table, Mapping) or not all(isinstance(key, str) for key in table):
                raise TypeError(f"{hook} must return a dict with names as its keys")
            if any(name.startswith(BUNDLED) for name in table):
                raise TypeError(f"a name in {hook} starts with '{BUNDLED}', which is eesim's own")
            for name, value in table.items():
                if hook == MEASURES and not isinstance(value, Measure):
                    value = Measure(value)
                provided.append((_family(hook, name, value), name, value))
    if not provided and plugin.version is None:
        raise TypeError("it provides nothing. Mark its hooks with @eesim.hookimpl.")
    return provided


def _family(hook: str, name: str, value: Any) -> str:
    if hook == MEASURES:
        return "measure"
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
