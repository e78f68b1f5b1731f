"""The runs that a checked scenario asks for."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eesim.concepts.description import Column
from eesim.scenario.keys import Key
from eesim.scenario.scenario import Scenario, Variant
from eesim.studies.setting_columns import personal_columns, setting_columns, setting_values
from eesim.studies.validation import validate
from eesim.traces.schema import Schema, schema_of


@dataclass(frozen=True)
class Job:
    """All that a worker needs for one run, besides the plugins."""

    variant: Variant
    agent: str
    replication: int
    schema: Schema
    setting_columns: dict[Key, Column]
    personal_columns: dict[Key, Column]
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

    def __init__(
        self, scenario: Scenario, tries_out: bool = True, replication: int | None = None
    ) -> None:
        self.scenario = scenario
        self.variants = validate(scenario, tries_out, replication)
        self.record_keys(())

    @property
    def setting_keys(self) -> list[Key]:
        return list(self._columns)

    def record_keys(self, more: Sequence[Key]) -> None:
        """Lay out the tables, with columns for some keys besides those drawn or overridden."""
        scenario = self.scenario
        self._columns = setting_columns(scenario.variants, more)
        self._personal = personal_columns(scenario.variants)
        self.schema = schema_of(
            [info.world for info in self.variants.values()],
            list(self._columns.values()),
            list(self._personal.values()),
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
                        columns = self._columns, self._personal
                        yield Job(variant, agent, replication, self.schema, *columns, mark)
