"""Laying overrides over one another. Each changes only the leaves that it names."""

import inspect
import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, Literal

from pydantic.fields import FieldInfo

from eesim.concepts.component import Component, Options, StartsFrom
from eesim.concepts.description import FIRST_OCCUPANT
from eesim.errors import suggest
from eesim.registry.registry import Entry, Registry
from eesim.scenario.annotations import can_be_unset, entry_type, table_class
from eesim.scenario.keys import Key, Source, agent_tables, by_key
from eesim.scenario.occupants import COUNT, check_newcomer, copy_user, counted, put_in_order
from eesim.scenario.settings import Leaf, Settings
from eesim.scenario.values import atoms, is_table, parse_value
from eesim.simulation.options import AgentOptions, OccupantOptions, RunOptions, UserOptions

STUDY_KEYS = ("extends", "plugins", "variants", "sweep", "data_source")
"""Top-level keys that shape the whole study, and are dealt with before merging."""


@dataclass(frozen=True)
class Layer:
    """What one source gives for each top-level key."""

    given: dict[str, list[Any]]
    source: Source
    role: Literal["file", "--agents", "set", "variant", "sweep"] = "file"


@dataclass(frozen=True)
class KeyOverride:
    """A leaf that `--set`, a variant or the sweep named. A later layer may have changed it."""

    key: Key
    value: Any
    layer: Layer


def merge(layers: Sequence[Layer], registry: Registry) -> tuple[Settings, list[KeyOverride]]:
    """The settings that some layers come to, and what the overrides among them named."""
    merger = _Merger(registry, layers)
    merger.start(RunOptions, (), layers[0].source)
    # The user starts from the world's defaults, and the occupants, the prior and the agents from
    # what is before them. So each is settled through all the layers before the next is begun.
    for lay in (merger.world, merger.run_options, merger.occupants, merger.prior, merger.agents):
        for position, layer in enumerate(layers):
            merger.position = position
            lay(layer)
    merger.remove_superseded()
    return merger.settings, merger.overrides


def _starts_from(field: FieldInfo) -> Key | None:
    marks = (each for each in field.metadata if isinstance(each, StartsFrom))
    return next((tuple(each.key.split(".")) for each in marks), None)


class _Merger:
    def __init__(self, registry: Registry, layers: Sequence[Layer]) -> None:
        self.settings = Settings()
        self.overrides: list[KeyOverride] = []
        self.position = 0
        self._registry = registry
        self._layers = layers
        self._chosen: dict[Key, type[Component]] = {}

    def world(self, layer: Layer) -> None:
        if "world" in layer.given:
            self._fields(RunOptions, (), {"world": layer.given["world"]}, layer.source)

    def run_options(self, layer: Layer) -> None:
        if self.position == 0:
            world = self._registry.find("world", self.settings.get(("world", "kind"))).value
            source = replace(layer.source, bundled=self._is_bundled(world, "user_defaults"))
            self._apply(("user",), UserOptions, [world.user_defaults], source)
        apart = ("world", "occupants", "prior", "agents", *STUDY_KEYS)
        given = {name: values for name, values in layer.given.items() if name not in apart}
        if "hours" in given and "steps" in given:
            raise layer.source.error(("steps",), "Give the length as hours or as steps, not both.")
        if "hours" in given or "steps" in given:
            self.settings.remove(("steps",) if "hours" in given else ("hours",))
        self._fields(RunOptions, (), given, layer.source, also=("agents", *STUDY_KEYS))

    def occupants(self, layer: Layer) -> None:
        source = layer.source
        everyone = ("occupants",)
        for name in counted(self.settings) if self.position == 0 else ():
            self._admit(name, self.settings.source(COUNT))
        for name, values in by_key(layer.given.get("occupants", []), everyone, source).items():
            key = (*everyone, name)
            listed = self.settings.names(everyone)
            if values[-1] is False:
                if name not in listed or name in counted(self.settings):
                    raise source.error(key, "Only someone named earlier can be removed.")
                self.settings.remove(key)
                continue
            if name not in listed:
                if layer.role != "file" and (alike := get_close_matches(name, listed, cutoff=0.8)):
                    raise source.error(key, f"There is no such occupant. {suggest(name, alike)}")
                check_newcomer(name, self.settings, source)
                self._admit(name, source)
            tables = [each for each in values if each is not False]
            self._fields(
                OccupantOptions, key, by_key(tables, key, source), source, owner="An occupant"
            )
        if self.position == len(self._layers) - 1:
            self._complete_room()

    def _admit(self, name: str, source: Source) -> None:
        self.settings.put(("occupants", name, "joins_h"), Leaf(0.0, source, self.position))
        copy_user(self.settings, name)

    def _complete_room(self) -> None:
        """An objective makes a room of a lone person, and a room needs an objective."""
        objective = ("objective",)
        put_in_order(self.settings)
        if not self.settings.names(("occupants",)):
            if self.settings.get(COUNT) == 0:
                problem = "There are no people. Raise it, or name some under [occupants.NAME]."
                raise self.settings.source(COUNT).error(COUNT, problem)
            if self.settings.under(objective):
                self._admit(FIRST_OCCUPANT, self.settings.source(objective))
        elif not self.settings.under(objective):
            default = replace(self._layers[0].source, bundled=True)
            self._component("objective", objective, ["sum"], default)

    def prior(self, layer: Layer) -> None:
        if "prior" in layer.given:
            self._fields(RunOptions, (), {"prior": layer.given["prior"]}, layer.source)

    def agents(self, layer: Layer) -> None:
        source = layer.source
        for name, values in agent_tables(layer.given.get("agents", []), source).items():
            key = ("agents", name)
            listed = self.settings.names(("agents",))
            if layer.role == "--agents" and name not in self._presets():
                continue
            if values[-1] is False and name in listed:
                self.settings.remove(key)
                continue
            tables = [{"preset": v} if isinstance(v, str) else v for v in values if v is not False]
            given = by_key(tables, key, source)
            if name not in listed and not (tables and self._may_add(name, given, layer, listed)):
                how = " To add one of this name, set its preset too." if layer.role == "set" else ""
                raise source.error(key, f"There is no such agent. {suggest(name, listed)}{how}")
            self._agent(key, given, source)

    def remove_superseded(self) -> None:
        """Such an option goes if it is a default, or from a file before the kind was chosen."""
        for key, cls in self._chosen.items():
            kind = self.settings.leaves.get((*key, "kind"))
            if kind is None:
                continue
            for name in cls.superseded(self.settings.names(key)):
                option = (*key[:-1], name)
                for leaf in self.settings.under(option).values():
                    layer = self._layers[leaf.layer]
                    inherited = layer.role == "file" and leaf.layer < kind.layer
                    if leaf.source is layer.source and not inherited:
                        problem = f"The {cls.family} '{kind.value}' has no use for it."
                        mend = f"Remove it, and see that {cls.family}'s own options."
                        raise leaf.source.error(option, f"{problem} {mend}")
                self.settings.remove(option)

    def _may_add(self, name: str, given: Container[str], layer: Layer, listed: list[str]) -> bool:
        """On the command line, a name that is nearly a listed agent's is more likely a mistake."""
        if layer.role != "set":
            return layer.role in ("file", "--agents")
        deliberate = "preset" in given or name in self._presets()
        return deliberate or not get_close_matches(name, listed, cutoff=0.8)

    def start(self, cls: type[Options], key: Key, source: Source) -> None:
        """Expand a new table's defaults."""
        for name, field in cls.model_fields.items():
            if (original := _starts_from(field)) and self._copy(original, (*key, name)):
                continue
            if not field.is_required():
                value = self._as_written(field.get_default(call_default_factory=True))
                if value is not None:
                    default = replace(source, last_wins=True, bundled=self._is_bundled(cls, name))
                    self._apply((*key, name), field.annotation, [value], default)

    def _is_bundled(self, cls: type, attribute: str) -> bool:
        """Whether it was a bundled class that gave this one the attribute."""
        for base in cls.__mro__:
            if attribute in vars(base) or attribute in inspect.get_annotations(base):
                return self._registry.is_bundled(base)
        return False

    def _agent(self, key: Key, given: dict[str, list[Any]], source: Source) -> None:
        presets = self._presets()
        current = self.settings.get((*key, "preset"))
        preset = current
        if "preset" in given or current is None:
            usual = key[-1] in presets and key[-1]
            preset = source.one((*key, "preset"), given.get("preset", [usual]))
            if isinstance(preset, str):
                world = self.settings.get(("world", "kind"))
                preset = self._registry.preset_meant_by(world, preset, source.bundled)
        if preset != current or current is None:
            self.settings.remove(key)
            self.start(AgentOptions, key, source)
            for model in ("cost", "response"):
                self._inherit((*key, "assumes", model))
            if preset is not False:
                if not isinstance(preset, str) or preset not in presets:
                    hint = suggest(str(preset), presets)
                    raise source.error((*key, "preset"), f"There is no preset '{preset}'. {hint}")
                entry = presets[preset]
                label = f"{source.label}, preset {preset}"
                origin = replace(source, label=label, bundled=entry.plugin.bundled)
                self._fields(AgentOptions, key, by_key([entry.value], key, origin), origin)
            self.settings.put((*key, "preset"), Leaf(preset, source, self.position))
        options = given | {"preset": [preset]} if "preset" in given else given
        self._fields(AgentOptions, key, options, source, owner="An agent")

    def _presets(self) -> dict[str, Entry]:
        return self._registry.presets(self.settings.get(("world", "kind")))

    def _inherit(self, key: Key) -> None:
        """Start one of an agent's assumptions as a copy of the user's model."""
        self._copy(("user", key[-1]), key)

    def _copy(self, original: Key, key: Key) -> bool:
        """Whether there was anything to copy."""
        leaves = self.settings.under(original)
        for each, leaf in leaves.items():
            self.settings.put((*key, *each[len(original) :]), replace(leaf, inherited=True))
        return bool(leaves)

    def _apply(self, key: Key, annotation: Any, given: list[Any], source: Source) -> None:
        cls = table_class(annotation)
        entries = entry_type(annotation)
        if given[-1] is False and can_be_unset(annotation):
            if key[0] == "agents" and key[2] == "assumes":
                raise source.error(key, "An assumption cannot be unset. Give it a value.")
            self.settings.remove(key)
        elif cls is not None and issubclass(cls, Component):
            self._component(cls.family, key, given, source)
        elif cls is not None:
            if not self.settings.under(key):
                self.start(cls, key, source)
            self._fields(cls, key, by_key(given, key, source), source, owner="That table")
        elif entries is not None:
            for name, values in by_key(given, key, source, names=True).items():
                base = table_class(entries)
                if base is not None and values[-1] is False and self.settings.under((*key, name)):
                    self.settings.remove((*key, name))
                elif base is not None and issubclass(base, Component):
                    self._component(base.family, (*key, name), values, source, usual=name)
                else:
                    self._apply_over_default((*key, name), entries, values, source)
        elif annotation is Any and given[-1] is False and self._holds_no_flag(key):
            self.settings.remove(key)
        elif annotation is Any and all(map(is_table, given)):
            self._free_table(key, given, source)
        else:
            value = parse_value(source.one(key, given), key, annotation, source)
            if key not in self.settings.leaves:
                self.settings.remove(key)
            self._set(key, value, source)

    def _holds_no_flag(self, key: Key) -> bool:
        return bool(self.settings.under(key)) and not isinstance(self.settings.get(key), bool)

    def _free_table(self, key: Key, given: list[Any], source: Source) -> None:
        """In an option that takes anything, a table's entries are leaves too."""
        if (whole := self.settings.get(key)) is not None:
            if not isinstance(whole, str | dict):
                problem = "So far it is a number or a list, so it has no entries to change."
                raise source.error(key, f"{problem} Make it a table where it is first given.")
            self.settings.remove(key)
        for name, values in by_key(given, key, source, names=True).items():
            self._apply((*key, name), Any, values, source)

    def _component(
        self, family: str, key: Key, given: list[Any], source: Source, usual: str | None = None
    ) -> None:
        if not all(isinstance(value, str | dict) for value in given):
            hint = suggest("", self._registry.families[family])
            raise source.error(key, f"It must be a kind of {family}, or a table with one. {hint}")
        options = by_key([{"kind": v} if isinstance(v, str) else v for v in given], key, source)
        current = self.settings.get((*key, "kind"))
        stated = options.pop("kind", None)
        kind = source.one((*key, "kind"), stated or [current or usual])
        if not isinstance(kind, str):
            hint = suggest("", self._registry.families[family])
            raise source.error(key, f"It needs a kind. {hint}")
        if stated or current is None:
            kind = self._registry.meant_by(family, kind, source.bundled)
        with source.locating(key):
            cls = self._registry.find(family, kind).value
        if kind != current:
            self.settings.remove(key)
            assumed = key[0] == "agents" and key[2:-1] == ("assumes",)
            if assumed and kind == self.settings.get(("user", key[-1], "kind")):
                self._inherit(key)
                current = kind
        if kind != current or stated:
            self._set((*key, "kind"), kind, source)
        if kind != current:
            self.start(cls, key, source)
        self._chosen[key] = cls
        self._fields(cls, key, options, source, also=("kind",), owner=f"The {family} '{kind}'")

    def _fields(
        self,
        cls: type[Options],
        key: Key,
        given: dict[str, list[Any]],
        source: Source,
        also: Sequence[str] = (),
        owner: str = "A scenario",
    ) -> None:
        for name, values in given.items():
            if name not in cls.model_fields:
                hint = suggest(name, [*cls.model_fields, *also])
                raise source.error((*key, name), f"{owner} has no such key. {hint}")
            field = cls.model_fields[name]
            copied = key[:1] == ("occupants",) or _starts_from(field) is not None
            plain = field.default is None and not copied
            apply = self._apply if plain else self._apply_over_default
            apply((*key, name), field.annotation, values, source)

    def _apply_over_default(
        self, key: Key, annotation: Any, given: list[Any], source: Source
    ) -> None:
        """`false` stays as a leaf. With none, the default or the copy would come back."""
        optional = can_be_unset(annotation)
        if optional and self.settings.get(key) is False:
            self.settings.remove(key)
        self._apply(key, annotation, given, source)
        if optional and given[-1] is False:
            self._set(key, False, source)

    def _set(self, key: Key, value: Any, source: Source) -> None:
        self.settings.put(key, Leaf(value, source, self.position))
        layer = self._layers[self.position]
        if layer.role != "file" and source is layer.source:  # and not a default or a preset
            self.overrides.append(KeyOverride(key, value, layer))

    def _as_written(self, default: Any) -> Any:
        """A default as a scenario would spell it; None where TOML cannot, so the class's stands."""
        if isinstance(default, Options):
            stated = {name: getattr(default, name) for name in sorted(default.model_fields_set)}
            if isinstance(default, Component):
                stated["kind"] = self._registry.kind_of(default)
            default = stated
        if isinstance(default, dict):
            written = {name: self._as_written(value) for name, value in default.items()}
            return {name: value for name, value in written.items() if value is not None}
        value = list(default) if isinstance(default, tuple) else default
        plain = all(
            type(atom) in (bool, int, str) or (type(atom) is float and math.isfinite(atom))
            for atom in atoms(value)
        )
        return value if plain else None
