"""A fingerprint of all that affects a run: its settings, data and code, and eesim's version."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from eesim.concepts.component import Component, components
from eesim.concepts.kinds import QueryKind
from eesim.registry.registry import BUNDLED
from eesim.scenario.building import Builder
from eesim.scenario.keys import Key, join
from eesim.scenario.scenario import Scenario, Variant
from eesim.scenario.values import convert
from eesim.studies.code import ENGINE, Code
from eesim.studies.isolation import PluginCode
from eesim.studies.libraries import NUMERICAL
from eesim.studies.time_limit import checking

Cell = tuple[str, str]
"""A variant and an agent."""
Ingredients = dict[str, str]

_HALF = 12
_CODE = "code of "
_MOST_TOLD = 4
_NOT_SHARED = ("agents", "replications", "reference", "run_limit_minutes")


class Fingerprints:
    """A fingerprint is two digests: of what a variant's agents share, and of the agent's own.

    `ingredients` has what went into each half, so that a change can be named.
    """

    def __init__(self, scenario: Scenario, digests: Mapping[Path, str]) -> None:
        self._digests = digests
        self.code = Code(scenario.registry)
        self._version = version("eesim")
        self.ingredients: dict[str, Ingredients] = {}
        self.of: dict[Cell, str] = {}
        self.libraries: dict[Cell, set[str]] = {}
        """Those whose versions matter to a cell's runs."""
        plugins = PluginCode.all_in(scenario.registry)
        with plugins.isolated():
            for variant in scenario.variants:
                with checking(variant.settings.get(("run_limit_minutes",)), bool(plugins.classes)):
                    self._add(variant, Builder(variant.settings, scenario.registry, 0))

    def _add(self, variant: Variant, builder: Builder) -> None:
        leaves = variant.settings.leaves
        run_options = builder.run_options()
        kinds = {name: type(kind) for name, kind in run_options.user.queries.items()}
        run_parts = list(components(run_options, ""))
        shared = {type(part) for _, part in run_parts if not isinstance(part, QueryKind)}
        keys = [key for key in leaves if key[0] not in _NOT_SHARED]
        pieces = self.code.behind(shared)
        common = self._ingredients(variant, keys, {*pieces, *ENGINE}) | {"eesim": self._version}
        common |= self._sources(part for part in run_parts if type(part[1]) in shared)
        for agent in variant.agents:
            parts = list(components(builder.agent(agent), f"agents.{agent}"))
            used = pieces | self.code.behind({type(part) for _, part in parts})
            keys = [key for key in leaves if key[:2] == ("agents", agent) and key[2] != "preset"]
            keys = [key for key in keys if not leaves[key].inherited]
            # Every run is offered every kind of query. Only one that it names can affect it.
            spelled = json.dumps([common, self._ingredients(variant, keys, set())])
            named = [name for name in kinds if name in spelled or self.code.quotes(used, name)]
            used |= self.code.behind([kinds[name] for name in named])
            own = self._ingredients(variant, keys, used - pieces) | self._sources(parts)
            self.libraries[variant.name, agent] = {*NUMERICAL, *self.code.libraries(used)}
            self.of[variant.name, agent] = self._keep(common) + self._keep(own)

    def _sources(self, parts: Iterable[tuple[str, Component]]) -> Ingredients:
        """A plugin's kind may have the name of a bundled one."""
        is_bundled = self.code.registry.is_bundled
        return {f"the source of {path}": "a plugin" for path, p in parts if not is_bundled(type(p))}

    def _ingredients(self, variant: Variant, keys: list[Key], pieces: set[str]) -> Ingredients:
        def spelled(value: Any) -> str:
            plain = convert(
                value,
                lambda draw: draw.distribution.as_table(),
                lambda file: f"a file with the digest {self._digests[file.path][:16]}",
            )
            return json.dumps(plain, default=str, sort_keys=True, ensure_ascii=False)

        settings = {join(key): spelled(_plainly(key, variant.settings.get(key))) for key in keys}
        return settings | {_CODE + self.code.title(p): self.code.digest(p) for p in sorted(pieces)}

    def _keep(self, ingredients: Ingredients) -> str:
        """A file of code counts by its contents, and not by its name."""
        items = [(_CODE if k.startswith(_CODE) else k, v) for k, v in ingredients.items()]
        digest = hashlib.sha256(json.dumps(sorted(items)).encode()).hexdigest()
        self.ingredients[digest[:_HALF]] = ingredients
        return digest[:_HALF]


def _plainly(key: Key, value: Any) -> Any:
    """A bundled kind is the same whether or not some plugin has its name too."""
    return value.removeprefix(BUNDLED) if key[-1] == "kind" and isinstance(value, str) else value


def what_changed(old: str, new: str, ingredients: Mapping[str, Ingredients]) -> str:
    """In words, given the ingredients of both fingerprints."""
    halves = [(each[:_HALF], each[_HALF:]) for each in (old, new)]
    if not all(half in ingredients for pair in halves for half in pair):
        return "what they were made from is not on record"
    before, now = (ingredients[first] | ingredients[second] for first, second in halves)
    changes = list(_changes(before, now))
    told = changes[:_MOST_TOLD]
    if len(changes) > _MOST_TOLD:
        told.append(f"and {len(changes) - _MOST_TOLD} more")
    return "; ".join(told)


def _changes(before: Ingredients, now: Ingredients) -> Iterator[str]:
    for name in before | now:
        old = before.get(name, "unset")
        new = now.get(name, "unset")
        if old != new and name.startswith(_CODE):
            what = (
                "is new" if name not in before else "is gone" if name not in now else "has changed"
            )
            yield f"the {name} {what}"
        elif old != new:
            yield f"{name} was {old}, and is now {new}"
