"""Checking a scenario, and listing the runs that it asks for."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eesim.concepts.blame import label
from eesim.concepts.component import components
from eesim.concepts.description import Column
from eesim.errors import blaming
from eesim.scenario.building import Builder
from eesim.scenario.keys import Key
from eesim.scenario.scenario import Scenario, Variant, in_variant
from eesim.scenario.study_size import check_runs
from eesim.studies import limits
from eesim.studies.compatibility import check_asking, check_description, check_parts
from eesim.studies.setting_columns import setting_columns, setting_values
from eesim.studies.trials import try_start, try_world
from eesim.traces.manifest import VariantInfo
from eesim.traces.schema import Schema, schema_of

_MOST_TRIED = 10_000
"""Replications whose draws are checked ahead. A bad draw in a later one fails that run."""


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
        _check_size(scenario)
        for variant in scenario.variants:
            with in_variant(variant.name):
                self.variants[variant.name] = _check(variant, scenario)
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
                limits.check_length(stage.timing)
        runs += stage.replications * len(variant.agents)
    with settings.source(("replications",)).locating(("replications",)):
        check_runs(runs)


def _check(variant: Variant, scenario: Scenario) -> VariantInfo:
    settings, registry = variant.settings, scenario.registry
    builder = Builder(settings, registry, 0)
    stage = builder.stage()
    with settings.source(("world",)).locating(("world",)), blaming(label(stage.world)):
        world = stage.describe_world()
        check_description(world)
    key = ("record", "beliefs_every_steps")
    with settings.source(key).locating(key):
        limits.check_belief_records(world, stage.record.beliefs_every_steps)
    offered = tuple(offer for _, part in components(stage, "") for offer in part.offers())
    check_parts(stage, (), None, offered, world, settings, registry)
    knowing, notes = [], []
    for name in variant.agents:
        agent = builder.agent(name)
        check_parts(agent, ("agents", name), agent.belief, offered, world, settings, registry)
        check_asking(agent, name, stage.user, world, settings)
        knowing += [name] * any(type(part).privileged for _, part in components(agent, ""))
        if stage.user.override and agent.belief and not agent.belief.learns_categories:
            notes.append(f"overrides: {name} learns only from numbers, so it is not told of them")
    world_is_drawn = any(draw.key[0] == "world" for draw in settings.draws())
    sizes = {limits.sizes_of(world)}
    for replication in range(1, min(stage.replications, _MOST_TRIED) if settings.draws() else 1):
        drawn = Builder(settings, registry, replication).stage()
        check_parts(drawn, (), None, offered, world, settings, registry)
        with settings.source(("world",)).locating(("world",)), blaming(label(stage.world)):
            other = drawn.describe_world() if world_is_drawn else world
        for name in variant.agents if limits.sizes_of(other) not in sizes else ():
            agent = builder.agent(name)
            check_parts(agent, ("agents", name), agent.belief, offered, other, settings, registry)
        sizes.add(limits.sizes_of(other))
    notes = [*try_world(stage, world, variant), *notes]
    for name in variant.agents:
        try_start(builder, name, settings)
    return VariantInfo(
        replications=stage.replications,
        agents=tuple(variant.agents),
        knowing=tuple(knowing),
        reference=stage.reference or next(iter(knowing), None),
        policy_value_every_steps=stage.policy_value_every_steps,
        world=world,
        notes=tuple(notes),
    )
