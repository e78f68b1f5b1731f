"""Means with intervals, per variant and agent."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from eesim.analysis.cohorts import Cohort
from eesim.analysis.intervals import estimate


def summarise(cohorts: Iterable[Cohort]) -> pd.DataFrame:
    """One row per variant and agent, best first. `Results.summary` describes the columns."""
    return pd.concat(map(summary_of, cohorts), ignore_index=True)


def summary_of(cohort: Cohort) -> pd.DataFrame:
    agents = list(dict.fromkeys([*cohort.ranks, *cohort.info.agents]))
    failed = cohort.failed["agent"].value_counts()
    compared = [len(cohort.shared) * (agent in cohort.agents) for agent in agents]
    counts = {
        "variant": cohort.variant,
        "agent": agents,
        "rank": pd.array([cohort.ranks.get(agent) for agent in agents], "Int64"),
        "runs": [len(cohort.completed.get(agent, ())) for agent in agents],
        "failed": [failed.get(agent, 0) for agent in agents],
        "compared": compared,
        "left_out": [cohort.info.replications - count for count in compared],
    }
    figures = {}
    for name in cohort.measures:
        found = estimate(cohort.values(name))
        figures[name] = found.mean
        figures |= {f"{name}_{part}": getattr(found, part) for part in ("se", "low", "high")}
    measured = pd.DataFrame(figures, cohort.agents).assign(worst_run=_worst_runs(cohort))
    return pd.DataFrame(counts).join(measured, on="agent")


def _worst_runs(cohort: Cohort) -> "pd.Series[str]":
    """Where each agent fell furthest behind the replication's mean, or if alone, did worst."""
    merits, agents = cohort.merits(), cohort.agents
    if not agents:
        return pd.Series([], [], "string")
    if len(agents) > 1:
        merits = merits - merits.mean(axis=1, keepdims=True)
    worst = cohort.run_ids[merits.argmin(axis=0), np.arange(len(agents))]
    return pd.Series(worst, agents, "string")
