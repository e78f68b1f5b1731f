"""Running one agent with some of its options changed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from eesim.analysis.findings import gist
from eesim.calls import Call
from eesim.concepts.description import Column
from eesim.conducting import with_measure
from eesim.errors import InputError, suggest
from eesim.registry.packing import as_files
from eesim.results import Results
from eesim.scenario.keys import Key, join
from eesim.scenario.scenario import Scenario
from eesim.studies.plan import Study
from eesim.studies.runner import How, run_study

Values = Mapping[Key, Any]


@dataclass(frozen=True, eq=False)
class Scores:
    """One trial's."""

    values: "pd.Series[float]"
    """By replication, for the runs that have one."""
    measure: Column
    error: str | None
    """Why some runs have none."""


@dataclass(frozen=True)
class Trials:
    """Each set of values has a results folder, so nothing that has finished is run again."""

    call: Call
    agent: str
    variant: str | None
    measure: str | None
    folder: Path
    how: How

    def scenario(self, values: Values, agents: list[str] | None) -> Scenario:
        """With only the variant that is tuned."""
        changes = {join(key): value for key, value in values.items()}
        call = replace(self.call, overrides={**(self.call.overrides or {}), **changes})
        named = None if self.variant is None else [self.variant.partition(",")[0]]
        scenario = call.resolved(agents, named, as_files)
        variants = {each.name: each for each in scenario.variants}
        if len(variants) == 1 and "," not in (self.variant or ""):
            return scenario
        if self.variant not in variants:
            hint = suggest("", list(variants)[:20])
            raise InputError(f"Name the one variant to tune in, with --variant. {hint}")
        return replace(scenario, variants=(variants[self.variant],))

    def study(self, values: Values, seed: int, count: int) -> Study:
        scenario = self.scenario(values, [self.agent])
        settings = scenario.variants[0].settings
        shared = {"seed": seed, "replications": count, "policy_value_every_steps": 0}
        for name, value in shared.items():
            settings.put((name,), replace(settings.leaves[name,], value=value))
        return Study(scenario)

    def run(self, study: Study, values: Values) -> Scores:
        ((variant, info),) = study.variants.items()
        seed = study.scenario.variants[0].settings.get(("seed",))
        identity = json.dumps(
            [self.agent, variant, info.replications, sorted(values.items())], default=repr
        )
        out = self.folder / f"seed-{seed}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
        results = Results(run_study(study, replace(self.how, out=out)))
        paired_runs = results.analysis.paired_runs(variant)
        error = None
        if len(failed := paired_runs.failed):
            error = f"{len(failed)} of the runs in {out} failed: {gist(failed['error'].iloc[0])}"
        if not paired_runs.agents:
            return Scores(pd.Series(dtype=float), paired_runs.headline, error)
        paired_runs = with_measure(results, study, self.measure).paired_runs(variant)
        column = paired_runs.measure(self.measure)
        scores = paired_runs.values(self.agent, column.name)
        if scores.isna().any():
            error = error or f"Some runs in {out} have no {column.name}."
        return Scores(scores.dropna(), column, error)
