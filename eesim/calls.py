"""From the arguments of a Python call to a checked study, or to single runs of it."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from eesim.concepts.component import Component
from eesim.concepts.description import WorldInfo
from eesim.errors import InputError, suggest
from eesim.registry.classes import ClassesByHook, PassedClasses, as_plugins
from eesim.registry.loading import Plugin, PluginSource
from eesim.registry.registry import Registry
from eesim.scenario.building import Builder
from eesim.scenario.scenario import Request, Scenario, Variant, resolve
from eesim.scenario.settings import Settings
from eesim.scenario.sizes import check_extent
from eesim.simulation.options import AgentOptions, RunOptions
from eesim.simulation.run import Run
from eesim.studies.plan import Study

PathLike = str | os.PathLike[str]
ScenarioLike = PathLike | Mapping[str, Any]
Named = Mapping[str, type[Component]]
Plugins = Sequence[PathLike | ModuleType | type[Component] | Named] | Named


@dataclass(frozen=True)
class Call:
    scenario: ScenarioLike
    overrides: Mapping[str, Any] | None = None
    plugins: Plugins = ()
    data: PathLike | None = None

    def study(
        self,
        agents: Sequence[str] | None,
        variants: Sequence[str] | None,
        register: Callable[[ClassesByHook], Sequence[PluginSource]] = as_plugins,
        tries_out: bool = True,
        replication: int | None = None,
    ) -> Study:
        return Study(self.resolved(agents, variants, register), tries_out, replication)

    def resolved(
        self,
        agents: Sequence[str] | None,
        variants: Sequence[str] | None,
        register: Callable[[ClassesByHook], Sequence[PluginSource]],
    ) -> Scenario:
        """`register` makes plugins of any classes that the call holds."""
        require_lists(agents=agents, variants=variants, plugins=self.plugins)
        passed = PassedClasses()
        sources = list[Path | PluginSource]()
        for plugin in [self.plugins] if isinstance(self.plugins, Mapping) else self.plugins:
            if isinstance(plugin, Mapping):
                for name, cls in plugin.items():
                    passed.add(cls, name)
            elif isinstance(plugin, type):
                passed.add(plugin)
            else:
                sources.append(_source(plugin))
        given = self.scenario
        check_extent(given if isinstance(given, Mapping) else {})
        check_extent(self.overrides or {})
        scenario = passed.spell(given) if isinstance(given, Mapping) else os.fspath(given)
        overrides = list(passed.spell(self.overrides or {}).items())
        if passed.hooked:
            sources += register(passed.hooked)
        data = None if self.data is None else Path(self.data)
        request = Request(scenario, overrides, agents, variants, sources, data)
        return resolve(request, lambda message: warnings.warn(message, stacklevel=7))

    def runs(
        self, agent: str, variant: str | None, or_first: bool = False, replication: Any = None
    ) -> "Runs":
        """One agent's runs, to be set up one at a time. Give `replication` if one is enough."""
        passed: ClassesByHook = {}

        def register(hooked: ClassesByHook) -> Sequence[PluginSource]:
            passed.update(hooked)
            return as_plugins(hooked)

        only = None if variant is None else [variant.partition(",")[0]]
        checked = None if replication is None else _whole(replication)
        resolved = self.study(
            [agent], only, register, tries_out=False, replication=checked
        ).scenario
        chosen = chosen_variant(resolved, variant, or_first)
        return Runs(chosen.settings, agent, resolved.registry, passed)


def chosen_variant(scenario: Scenario, name: str | None, or_first: bool = False) -> Variant:
    """None stands for the only one."""
    variants = {each.name: each for each in scenario.variants}
    if name is None and (or_first or len(variants) == 1):
        return scenario.variants[0]
    if name not in variants:
        raise InputError(f"Name one of the scenario's variants. {suggest(name or '', variants)}")
    return variants[name]


@dataclass(frozen=True)
class Runs:
    """Sets up one agent's run in any replication.

    Its pickle holds the settings and the plugin files' code, whatever becomes of those files.
    """

    settings: Settings
    agent: str
    registry: Registry
    passed: ClassesByHook
    """The classes that were passed in place of plugins."""

    def __call__(self, replication: Any) -> Run:
        replication = _whole(replication)
        return Run(*self.parts(replication), replication, partial(self, replication))

    def parts(self, replication: int) -> tuple[RunOptions, AgentOptions]:
        """Fresh components, not yet set up."""
        builder = Builder(self.settings, self.registry, replication)
        return builder.run_options(), builder.agent(self.agent)

    def __deepcopy__(self, memo: object) -> "Runs":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from eesim.registry.packing import as_files

        sources = [each for each in self.registry.sources if not isinstance(each, Plugin)]
        return _unpickle_runs, (self.settings, self.agent, [*sources, *as_files(self.passed)])

    def describe(self, replication: int) -> WorldInfo:
        """The world's description of itself, without setting it up."""
        return Builder(self.settings, self.registry, replication).run_options().describe_world()


def _unpickle_runs(settings: Settings, agent: str, sources: Sequence[PluginSource]) -> Runs:
    return Runs(settings, agent, Registry(sources), {})


def _whole(given: Any) -> int:
    """A row of a frame gives a replication as a float."""
    number: Any = given
    if not isinstance(given, Real) or not number >= 0 or number % 1:
        raise InputError(f"A replication is a whole number from 0, not {given!r}.")
    return int(number)


def require_lists(**given: object) -> None:
    for name, value in given.items():
        if isinstance(value, str | os.PathLike | ModuleType | type):
            listed = value.split(",") if isinstance(value, str) else [value]
            raise InputError(f"{name} must be a list, such as {listed}.")


def _source(plugin: object) -> Path | str:
    if isinstance(plugin, str | os.PathLike):
        return Path(plugin)
    if not isinstance(plugin, ModuleType) or plugin.__name__ == "__main__":
        raise InputError(
            f"A plugin must be a file, a module that workers can import, or a class: {plugin!r}."
        )
    # A module of one file goes by its path, so that the results keep a copy of it.
    return Path(plugin.__file__) if plugin.__file__ and not plugin.__package__ else plugin.__name__
