"""The runs of one variant. An agent's figures rest on its own runs alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from eesim.analysis.intervals import Estimate, estimate
from eesim.analysis.measures import REGRETS, measures_of
from eesim.concepts.description import Column
from eesim.errors import InputError, suggest
from eesim.traces.manifest import VariantInfo
from eesim.traces.reading import Stored


@dataclass(frozen=True, eq=False)
class PairedRuns:
    """One variant's runs."""

    variant: str
    info: VariantInfo
    _study: pd.DataFrame
    _rows: np.ndarray
    own: dict[str, Column]
    """The measures that were added to those of the world."""

    @property
    def runs(self) -> pd.DataFrame:
        """All that are stored, the failed ones too. A copy, so that it is not held for long."""
        return self._study.iloc[self._rows]

    @cached_property
    def measures(self) -> dict[str, Column]:
        return measures_of(self.info) | self.own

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

    @property
    def agents(self) -> list[str]:
        """Those that completed any run."""
        return list(self.completed)

    @cached_property
    def failures(self) -> dict[str, int]:
        """How many runs failed, for each agent that has any such."""
        counts = self.failed["agent"].value_counts()
        return {agent: int(counts[agent]) for agent in self.info.agents if agent in counts}

    @cached_property
    def counts(self) -> set[int]:
        """The numbers of runs that the agents completed."""
        return {len(runs) for runs in self.completed.values()}

    @cached_property
    def is_uneven(self) -> bool:
        """The agents did not all complete the same replications."""
        return len({tuple(runs.index) for runs in self.completed.values()}) > 1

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

    def values(self, agent: str, measure: str) -> "pd.Series[float]":
        """By replication. A regret has none where the reference failed."""
        return self.completed[agent][measure].astype(float)

    def pair(self, agent: str, other: str, measure: str) -> pd.DataFrame:
        """The two agents' values, in the replications in which both have one."""
        both = (self.values(each, measure) for each in (agent, other))
        return pd.concat(both, axis=1, join="inner", ignore_index=True).dropna()

    def count(self, agent: str, measure: str) -> int:
        """How many of the agent's runs have a value of the measure."""
        return int(self.values(agent, measure).count()) if agent in self.completed else 0

    def is_regret(self, measure: str) -> bool:
        return self.measures[measure] in REGRETS.values()

    def estimate(self, agent: str, measure: str) -> Estimate:
        """A regret is over the replications that the reference completed too.

        Any other measure has no mean if a run lacks it, since nothing says what that run had.
        """
        values = self.values(agent, measure)
        if self.is_regret(measure):
            values = values.dropna()
        column = self.measures[measure]
        found = estimate(values.to_numpy(), column.limits)
        return replace(found, low=np.maximum(found.low, 0)) if column.never_negative else found

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The headline by replication and agent, with the sign that makes higher better."""
        values = pd.DataFrame({a: self.values(a, self.headline.name) for a in self.agents})
        return -values if self.headline.better == "lower" else values

    @cached_property
    def worst(self) -> dict[str, int]:
        """Where each agent fell furthest behind the replication's mean, or if alone, did worst."""
        scores = self.scores
        if len(self.agents) > 1:
            scores = scores.sub(scores.mean(axis=1), axis=0)
        return {str(agent): int(number) for agent, number in scores.idxmin().items()}

    @cached_property
    def ranks(self) -> dict[str, int]:
        """On the headline, best first. Equals share a rank, and agents with failures come last."""
        without_failures = [agent for agent in self.agents if agent not in self.failures]
        failing = [agent for agent in self.agents if agent in self.failures]
        later = {
            agent: len(without_failures) + rank
            for agent, rank in self._ranks_among(failing).items()
        }
        return self._ranks_among(without_failures) | later

    @property
    def contenders(self) -> list[str]:
        """The ranked agents, best first, without those that are given the truth or have failed.

        If that would leave none, the better of those stand in.
        """
        real = [agent for agent in self.ranks if agent not in self.info.knowing] or list(self.ranks)
        return [agent for agent in real if agent not in self.failures] or real

    def _ranks_among(self, agents: list[str]) -> dict[str, int]:
        """On the replications that they share, if any: people differ more than agents do."""
        scores = self.scores[agents]
        shared = scores.dropna()
        means = (scores if shared.empty else shared).mean()
        ranks = means.rank(method="min", ascending=False).sort_values(kind="stable")
        return {str(agent): int(rank) for agent, rank in ranks.items()}


def runs_by_variant(
    stored: Stored, runs: pd.DataFrame, own: dict[str, Column]
) -> dict[str, PairedRuns]:
    """`runs` has the stored columns, and one for each of the `own` measures."""
    rows = runs.groupby("variant", sort=False).indices
    return {
        name: PairedRuns(name, info, runs, np.asarray(rows.get(name, ()), int), own)
        for name, info in stored.variants.items()
    }
