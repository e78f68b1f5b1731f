"""Runs that may be compared: those of the replications that all of them completed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eesim.analysis.measures import REGRETS, measures_of
from eesim.concepts.description import Column
from eesim.errors import InputError, suggest
from eesim.traces.manifest import VariantInfo
from eesim.traces.reading import Stored


@dataclass(frozen=True, eq=False)
class Cohort:
    """One variant's runs."""

    variant: str
    info: VariantInfo
    _study: pd.DataFrame
    _rows: np.ndarray

    @property
    def runs(self) -> pd.DataFrame:
        """All that are stored, the failed ones too. A copy, so that it is not held for long."""
        return self._study.iloc[self._rows]

    @cached_property
    def measures(self) -> dict[str, Column]:
        return measures_of(self.info)

    @cached_property
    def failed(self) -> pd.DataFrame:
        runs = self.runs
        return runs[runs["status"] == "failed"]

    @property
    def headline(self) -> Column:
        return self.measures[self.info.world.headline]

    @cached_property
    def completed(self) -> dict[str, pd.DataFrame]:
        """For each agent that completed any run: the id and the measures, by replication."""
        runs = self.runs
        stored = [name for name in self.measures if name in runs]
        ok = runs.loc[runs["status"] == "ok", ["replication", "agent", "run_id", *stored]]
        ok = ok.set_index("replication").sort_index()
        found = dict(list(ok.groupby("agent", sort=False)))
        frames = {agent: found[agent] for agent in self.info.agents if agent in found}
        reference = frames.get(self.info.reference or "", ok.iloc[:0])
        return {
            agent: frame.assign(
                **{
                    regret.name: reference[reward].reindex(frame.index) - frame[reward]
                    for reward, regret in REGRETS.items()
                    if self.measures.get(regret.name) == regret
                }
            )[["run_id", *self.measures]]
            for agent, frame in frames.items()
        }

    @cached_property
    def shared(self) -> list[int]:
        """The replications that all of `completed` have."""
        each = [set(frame.index) for frame in self.completed.values()]
        return sorted(set.intersection(*each)) if each else []

    @property
    def agents(self) -> list[str]:
        """Those that can be compared."""
        return list(self.completed) if self.shared else []

    @property
    def left_out(self) -> int:
        return self.info.replications - len(self.shared)

    @property
    def reference(self) -> str | None:
        return self.info.reference if self.info.reference in self.agents else None

    def measure(self, name: str | None) -> Column:
        """A measure by name, checked. None stands for the headline."""
        if name is not None and name not in self.measures:
            hint = suggest(name, self.measures)
            if name in (regret.name for regret in REGRETS.values()):
                hint = "Regret needs a reference agent that was run."
            raise InputError(f"There is no measure '{name}' in {self.variant}. {hint}")
        return self.measures[name] if name else self.headline

    def has(self, measure: Column) -> bool:
        """Whether it has a measure that is like this one, and not only its namesake."""
        own = self.measures.get(measure.name)
        return own is not None and (own.unit, own.better) == (measure.unit, measure.better)

    def values(self, measure: str) -> np.ndarray:
        """Shape (shared replications, agents)."""
        return self._matrix(measure, float)

    @cached_property
    def run_ids(self) -> np.ndarray:
        """Shape (shared replications, agents)."""
        return self._matrix("run_id", object)

    def merits(self) -> np.ndarray:
        """The headline's `values`, with the sign that makes higher better."""
        values = self.values(self.headline.name)
        return -values if self.headline.better == "lower" else values

    @cached_property
    def ranks(self) -> dict[str, int]:
        """On the headline's mean, best first. Equals share a rank."""
        if not self.agents:
            return {}
        ranks = pd.Series(self.merits().mean(axis=0), self.agents).rank(
            method="min", ascending=False
        )
        return {str(k): int(v) for k, v in ranks.sort_values(kind="stable").items()}

    @property
    def contenders(self) -> list[str]:
        """The ranked agents, best first, without those that are given the truth."""
        return [agent for agent in self.ranks if agent not in self.info.knowing] or list(self.ranks)

    def _matrix(self, column: str, dtype: type) -> np.ndarray:
        matrix: np.ndarray = np.empty((len(self.shared), len(self.agents)), dtype)
        for position, agent in enumerate(self.agents):
            values = self.completed[agent][column]
            whole = len(values) == len(self.shared)
            matrix[:, position] = (values if whole else values.loc[self.shared]).to_numpy(dtype)
        return matrix


def cohorts_of(stored: Stored) -> dict[str, Cohort]:
    rows = stored.runs.groupby("variant", sort=False).indices
    return {
        name: Cohort(name, info, stored.runs, np.asarray(rows.get(name, ()), int))
        for name, info in stored.variants.items()
    }
