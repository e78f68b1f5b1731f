"""Laying overrides over one another. Each changes only the leaves that it names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from eesim.concepts.component import Component, Options
from eesim.errors import suggest
from eesim.registry.registry import Registry
from eesim.scenario.annotations import entry_type, table_class
from eesim.scenario.keys import Key, Source, by_key
from eesim.scenario.settings import Leaf, Settings
from eesim.scenario.values import atoms, parse_value
from eesim.simulation.cast import Agent, Stage

INHERITED = "the user's model"
"""The label of the leaves that an agent's `assumes` has from the user."""

STUDY_KEYS = ("extends", "plugins", "variants", "sweep")
"""Top-level keys that shape the whole study, and are dealt with before merging."""


@dataclass(frozen=True)
class Layer:
    """What one source gives for each top-level key."""

    given: dict[str, list[Any]]
    source: Source
    is_override: bool = False
    """It comes from the command line, a variant or a sweep, so `runs` records its keys."""
    adds_agents: bool = True


def merge(layers: Sequence[Layer], registry: Registry) -> tuple[Settings, dict[Key, Leaf]]:
    """The settings that some layers come to, and each leaf that an override named."""
    merger = _Merger(registry)
    merger.start(Stage, (), layers[0].source)
    for layer in layers:
        merger.stage(layer)
    # Agents come second, because their assumptions start from the user as it finally stands.
    for layer in layers:
        merger.agents(layer)
    return merger.settings, merger.overridden


class _Merger:
    def __init__(self, registry: Registry) -> None:
        self.settings = Settings()
        self.overridden: dict[Key, Leaf] = {}
        self._registry = registry
        self._overriding: Source | None = None

    def stage(self, layer: Layer) -> None:
        self._overriding = layer.source if layer.is_override else None
        given = {name: values for name, values in layer.given.items() if name != "agents"}
        if "hours" in given and "steps" in given:
            raise layer.source.error(("steps",), "Give the length as hours or as steps, not both.")
        if "hours" in given or "steps" in given:
            self.settings.remove(("steps",) if "hours" in given else ("hours",))
        self._fields(Stage, (), given, layer.source, also=("agents", *STUDY_KEYS))

    def agents(self, layer: Layer) -> None:
        self._overriding = layer.source if layer.is_override else None
        source = layer.source
        tables = by_key(layer.given.get("agents", []), ("agents",), source, names=True)
        for name, given in tables.items():
            key, listed = ("agents", name), self.settings.names(("agents",))
            if name not in listed and (given[-1] is False or not layer.adds_agents):
                raise source.error(key, f"The scenario has no such agent. {suggest(name, listed)}")
            if given[-1] is False:
                self.settings.remove(key)
            else:
                shorthands = [{"preset": v} if isinstance(v, str) else v for v in given]
                self._agent(key, by_key(shorthands, key, source), source)

    def start(self, cls: type[Options], key: Key, source: Source) -> None:
        """Expand a new table's defaults."""
        default = replace(source, last_wins=True)
        overriding, self._overriding = self._overriding, None
        for name, field in cls.model_fields.items():
            if not field.is_required():
                value = self._as_written(field.get_default(call_default_factory=True))
                if value is not None:
                    self._apply((*key, name), field.annotation, [value], default)
        self._overriding = overriding

    def _agent(self, key: Key, given: dict[str, list[Any]], source: Source) -> None:
        presets, current = self._registry.presets, self.settings.get((*key, "preset"))
        usual = current if current is not None else key[-1] in presets and key[-1]
        preset = source.one((*key, "preset"), given.get("preset", [usual]))
        if preset != current or current is None:
            self.settings.remove(key)
            self.start(Agent, key, source)
            for model in ("cost", "response"):
                for user_key, leaf in self.settings.under(("user", model)).items():
                    inherited = Leaf(leaf.value, replace(leaf.source, label=INHERITED))
                    self.settings.leaves[(*key, "assumes", *user_key[1:])] = inherited
            if preset is not False:
                with source.locating((*key, "preset")):
                    table = self._registry.find("preset", str(preset)).value
                origin = replace(source, label=f"{source.label}, preset {preset}")
                self._fields(Agent, key, by_key([table], key, origin), origin)
            self.settings.leaves[(*key, "preset")] = Leaf(preset, source)
        self._fields(Agent, key, given, source)

    def _apply(self, key: Key, annotation: Any, given: list[Any], source: Source) -> None:
        cls, entries = table_class(annotation), entry_type(annotation)
        if cls is not None and issubclass(cls, Component):
            self._component(cls.family, key, given, source)
        elif cls is not None:
            if not self.settings.under(key):
                self.start(cls, key, source)
            self._fields(cls, key, by_key(given, key, source), source)
        elif entries is not None:
            for name, values in by_key(given, key, source, names=True).items():
                base = table_class(entries)
                if base is not None and issubclass(base, Component):
                    self._component(base.family, (*key, name), values, source, usual=name)
                else:
                    self._apply((*key, name), entries, values, source)
        else:
            self._set(key, parse_value(source.one(key, given), key, annotation, source), source)

    def _component(
        self, family: str, key: Key, given: list[Any], source: Source, usual: str | None = None
    ) -> None:
        if not all(isinstance(value, str | dict) for value in given):
            hint = suggest("", self._registry.families[family])
            raise source.error(key, f"It must be a kind of {family}, or a table with one. {hint}")
        options = by_key([{"kind": v} if isinstance(v, str) else v for v in given], key, source)
        current, stated = self.settings.get((*key, "kind")), options.pop("kind", None)
        kind = source.one((*key, "kind"), stated or [current or usual])
        if not isinstance(kind, str):
            hint = suggest("", self._registry.families[family])
            raise source.error(key, f"It needs a kind. {hint}")
        with source.locating(key):
            cls = self._registry.find(family, kind).value
        if kind != current:
            self.settings.remove(key)
        if kind != current or stated:
            self._set((*key, "kind"), kind, source)
        if kind != current:
            self.start(cls, key, source)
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
            self._apply((*key, name), cls.model_fields[name].annotation, values, source)

    def _set(self, key: Key, value: Any, source: Source) -> None:
        self.settings.leaves[key] = Leaf(value, source)
        if source is self._overriding:
            self.overridden[key] = Leaf(value, source)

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
