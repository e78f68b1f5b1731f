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
from eesim.errors import InputError
from eesim.registry.packing import as_files
from eesim.results import Results
from eesim.scenario.keys import Key, join
from eesim.scenario.scenario import Scenario
from eesim.studies.plan import Study
from eesim.studies.runner import How, run_study

Values = Mapping[Key, Any]


class TrialError(InputError):
    """These values cannot be scored, although others may be."""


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
        changes = {join(key): value for key, value in values.items()}
        call = replace(self.call, overrides={**(self.call.overrides or {}), **changes})
        return call.resolved(agents, None if self.variant is None else [self.variant], as_files)

    def study(self, values: Values) -> Study:
        return Study(self.scenario(values, [self.agent]))

    def run(self, values: Values, seed: int, count: int) -> tuple["pd.Series[float]", Column]:
        """The measure in each replication."""
        shared: Values = {("seed",): seed, ("replications",): count}
        try:
            study = self.study({**values, **shared, ("policy_value_every_steps",): 0})
        except InputError as error:
            raise TrialError(str(error)) from None
        out = self.folder / f"seed-{seed}-{_digest(values)}"
        results = Results(run_study(study, replace(self.how, out=out)))
        runs = results.runs[results.runs["replication"] < count]
        if len(failed := runs[runs["status"] == "failed"]):
            raise TrialError(f"A run in {out} failed: {gist(failed['error'].iloc[0])}")
        paired_runs = with_measure(results, study, self.measure).paired_runs(None)
        column = paired_runs.measure(self.measure)
        scores = paired_runs.values(self.agent, column.name).loc[: count - 1]
        if scores.isna().any():
            raise TrialError(f"A run in {out} has no {column.name}.")
        return scores, column


def _digest(values: Values) -> str:
    spelled = json.dumps(sorted(values.items()), default=repr)
    return hashlib.sha256(spelled.encode()).hexdigest()[:12] if values else "default"
