"""Means with intervals, per variant and agent."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from eesim.analysis.cohorts import Cohort


def summarise(cohorts: Iterable[Cohort]) -> pd.DataFrame:
    """One row per variant and agent, best first. `Results.summary` describes the columns."""
    return pd.concat(map(summary_of, cohorts), ignore_index=True)


def summary_of(cohort: Cohort) -> pd.DataFrame:
    agents = list(dict.fromkeys([*cohort.ranks, *cohort.info.agents]))
    completed = [len(cohort.completed.get(agent, ())) for agent in agents]
    columns = {
        "variant": cohort.variant,
        "agent": agents,
        "rank": pd.array([cohort.ranks.get(agent) for agent in agents], "Int64"),
        "runs": completed,
        "failed": [cohort.failures.get(agent, 0) for agent in agents],
        "compared": completed,
        "left_out": [cohort.info.replications - count for count in completed],
    }
    for name in cohort.measures:
        found = {agent: cohort.estimate(agent, name) for agent in cohort.agents}
        for part in ("mean", "se", "low", "high"):
            figures = [float(getattr(found.get(agent), part, np.nan)) for agent in agents]
            columns[name if part == "mean" else f"{name}_{part}"] = figures
        counts = [cohort.count(agent, name) for agent in agents]
        columns[f"{name}_compared"] = pd.array(counts, "Int64")
    worst = _worst_runs(cohort)
    makeup = {agent: str(each) for agent, each in cohort.info.makeup.items()}
    columns["worst_run"] = pd.array([worst.get(agent) for agent in agents], "string")
    columns["made_of"] = pd.array([makeup.get(agent) for agent in agents], "string")
    return pd.DataFrame(columns)


def _worst_runs(cohort: Cohort) -> dict[str, str]:
    """Where each agent fell furthest behind the replication's mean, or if alone, did worst."""
    merits = cohort.merits
    if len(cohort.agents) > 1:
        merits = merits.sub(merits.mean(axis=1), axis=0)
    worst = merits.idxmin().to_dict()
    return {agent: str(runs.at[worst[agent], "run_id"]) for agent, runs in cohort.completed.items()}
