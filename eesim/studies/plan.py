"""Checking a scenario, and listing the runs that it asks for."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eesim.concepts.blame import label
from eesim.concepts.component import components
from eesim.concepts.description import Column, WorldInfo
from eesim.errors import InputError, blaming
from eesim.registry.registry import Registry
from eesim.scenario.building import Builder
from eesim.scenario.keys import Key
from eesim.scenario.scenario import Scenario, Variant, in_variant
from eesim.scenario.settings import Settings
from eesim.simulation.cast import Agent, Stage
from eesim.studies import limits
from eesim.studies.compatibility import check_asking, check_description, check_parts
from eesim.studies.isolation import PluginCode
from eesim.studies.makeup import check_query_kinds_meant, makeup_of
from eesim.studies.setting_columns import setting_columns, setting_values
from eesim.studies.time_limit import RunLimitError, TimeLimit
from eesim.studies.trials import try_start, try_world
from eesim.traces.manifest import VariantInfo
from eesim.traces.schema import Schema, schema_of

_MOST_TRIED = 10_000
"""Replications whose draws are checked ahead. A bad draw in a later one fails that run."""
_LEAST_CHECKING_MINUTES = 0.25
"""However short the runs' limit, since checking imports the libraries too."""


@dataclass(frozen=True)
class Job:
    """All that a worker needs for one run, besides the plugins."""

    variant: Variant
    agent: str
    replication: int
    schema: Schema
    setting_columns: dict[Key, Column]
    fingerprint: str | None = None

    @property
    def limit_minutes(self) -> float | None:
        minutes: float | None = self.variant.settings.get(("run_limit_minutes",))
        return minutes or None

    @property
    def run_id(self) -> str:
        """Safe to type in a shell. The hash keeps apart the names that the rest cannot."""
        names = json.dumps([self.variant.name, self.agent]).encode()
        agent = re.sub(r"\W+", "_", self.agent, flags=re.ASCII)
        return f"{agent}-{self.replication}-{hashlib.sha256(names).hexdigest()[:10]}"


class Study:
    """A scenario that has passed every check that needs no run."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.variants: dict[str, VariantInfo] = {}
        plugins = PluginCode.all_in(scenario.registry)
        with plugins.isolated():
            _check_size(scenario)
            for variant in scenario.variants:
                with in_variant(variant.name):
                    self.variants[variant.name] = _check(variant, scenario, plugins)
        self.record_keys(())

    @property
    def setting_keys(self) -> list[Key]:
        return list(self._columns)

    def record_keys(self, more: Sequence[Key]) -> None:
        """Lay out the tables, with columns for some keys besides those drawn or overridden."""
        scenario = self.scenario
        self._columns = setting_columns(scenario.variants, more)
        self.schema = schema_of(
            [info.world for info in self.variants.values()],
            list(self._columns.values()),
            [
                table
                for table, option in {"beliefs": "beliefs_every_steps", "events": "events"}.items()
                if any(variant.settings.get(("record", option)) for variant in scenario.variants)
            ],
        )

    def __len__(self) -> int:
        return sum(info.replications * len(info.agents) for info in self.variants.values())

    def setting_values(self, variant: str, replication: int) -> dict[str, Any]:
        """Every setting column of `runs`, with None where the variant lacks the key."""
        settings = self.scenario.variants[list(self.variants).index(variant)].settings
        blank = {column.name: None for column in self._columns.values()}
        return blank | setting_values(self._columns, settings, replication)

    def jobs(
        self,
        copies: Mapping[Path, Path] | None = None,
        needed: Callable[[str, str, int], bool] | None = None,
        fingerprints: Mapping[tuple[str, str], str] | None = None,
    ) -> Iterator[Job]:
        """Replication by replication, so that a study cut short still compares its agents."""
        variants = [
            replace(each, settings=each.settings.reading_from(copies)) if copies else each
            for each in self.scenario.variants
        ]
        for replication in range(max(info.replications for info in self.variants.values())):
            for variant in variants:
                info = self.variants[variant.name]
                for agent in info.agents if replication < info.replications else ():
                    if needed is None or needed(variant.name, agent, replication):
                        mark = (fingerprints or {}).get((variant.name, agent))
                        yield Job(variant, agent, replication, self.schema, self._columns, mark)


def _check_size(scenario: Scenario) -> None:
    runs = 0
    for variant in scenario.variants:
        settings = variant.settings
        with in_variant(variant.name):
            for key, file in settings.files():
                with settings.source(key).locating(key):
                    limits.check_file(file.path)
            stage = Builder(settings, scenario.registry, 0).stage()
            key = ("steps",) if stage.steps else ("hours",)
            with settings.source(key).locating(key):
                limits.check_steps(stage.steps or stage.timing.hours / stage.timing.step_h)
        runs += stage.replications * len(variant.agents)
    with settings.source(("replications",)).locating(("replications",)):
        limits.check_runs(runs)


def _check(variant: Variant, scenario: Scenario, plugins: PluginCode) -> VariantInfo:
    settings, registry = variant.settings, scenario.registry
    builder = Builder(settings, registry, 0)
    stage = builder.stage()
    agents = {name: builder.agent(name) for name in variant.agents}
    minutes = stage.run_limit_minutes if plugins.classes else None
    limit = TimeLimit(minutes and max(minutes, _LEAST_CHECKING_MINUTES))
    offered = tuple(offer for _, part in components(stage, "") for offer in part.offers())
    try:
        with limit.counting():
            world = _check_together(stage, agents, offered, settings, registry)
    except RunLimitError as error:
        raise InputError(f"A plugin did not return as the scenario was checked.\n{error}") from None
    for replication in range(1, min(stage.replications, _MOST_TRIED) if settings.draws() else 1):
        drawn = Builder(settings, registry, replication).stage()
        check_parts(drawn, (), None, offered, world, settings, registry)
    used = {type(part) for _, part in components([stage, agents], "")}
    PluginCode(plugins.code, used).state().require_restorable()

    notes: list[str] = []
    # A plugin that hangs here will in the runs too, and they record where.
    with suppress(RunLimitError), limit.counting():
        notes += try_world(stage, world, variant)
        for name in agents:
            try_start(builder, name, settings)
    knowing = []
    for name, agent in agents.items():
        if any(type(part).privileged for _, part in components(agent, "")):
            knowing.append(name)
        if stage.user.override and agent.belief and not agent.belief.learns_categories:
            notes.append(f"overrides: {name} learns only from numbers, so it is not told of them")
    return VariantInfo(
        replications=stage.replications,
        agents=tuple(variant.agents),
        knowing=tuple(knowing),
        reference=stage.reference or next(iter(knowing), None),
        policy_value_every_steps=stage.policy_value_every_steps,
        world=world,
        notes=tuple(notes),
        makeup={name: makeup_of(each, name, settings, registry) for name, each in agents.items()},
    )


def _check_together(
    stage: Stage,
    agents: Mapping[str, Agent],
    offered: tuple[str, ...],
    settings: Settings,
    registry: Registry,
) -> WorldInfo:
    """Refuse parts that do not fit each other."""
    with settings.source(("world",)).locating(("world",)), blaming(label(stage.world)):
        world = stage.describe_world()
        check_description(world)
    check_parts(stage, (), None, offered, world, settings, registry)
    for name, agent in agents.items():
        check_parts(agent, ("agents", name), agent.belief, offered, world, settings, registry)
        check_query_kinds_meant(agent, name, stage.user, settings, registry)
        check_asking(agent, name, stage.user, world, settings)
    return world
