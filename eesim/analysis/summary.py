"""Means with intervals, per variant and agent."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from eesim.analysis.paired_runs import PairedRuns


def summarise(by_variant: Iterable[PairedRuns]) -> pd.DataFrame:
    """One row per variant and agent, best first. `Results.summary` describes the columns."""
    return pd.concat(map(summary_of, by_variant), ignore_index=True)


def summary_of(paired_runs: PairedRuns) -> pd.DataFrame:
    agents = list(dict.fromkeys([*paired_runs.ranks, *paired_runs.info.agents]))
    completed = [len(paired_runs.completed.get(agent, ())) for agent in agents]
    columns = {
        "variant": paired_runs.variant,
        "agent": agents,
        "rank": pd.array([paired_runs.ranks.get(agent) for agent in agents], "Int64"),
        "runs": completed,
        "failed": [paired_runs.failures.get(agent, 0) for agent in agents],
        "compared": completed,
        "left_out": [paired_runs.info.replications - count for count in completed],
    }
    for name in paired_runs.measures:
        found = {agent: paired_runs.estimate(agent, name) for agent in paired_runs.agents}
        for part in ("mean", "se", "low", "high"):
            figures = [float(getattr(found.get(agent), part, np.nan)) for agent in agents]
            columns[name if part == "mean" else f"{name}_{part}"] = figures
        counts = [paired_runs.count(agent, name) for agent in agents]
        columns[f"{name}_compared"] = pd.array(counts, "Int64")
    worst = _worst_runs(paired_runs)
    makeup = {agent: str(each) for agent, each in paired_runs.info.makeup.items()}
    columns["worst_run"] = pd.array([worst.get(agent) for agent in agents], "string")
    columns["made_of"] = pd.array([makeup.get(agent) for agent in agents], "string")
    return pd.DataFrame(columns)


def _worst_runs(paired_runs: PairedRuns) -> dict[str, str]:
    return {
        agent: str(runs.at[paired_runs.worst[agent], "run_id"])
        for agent, runs in paired_runs.completed.items()
    }
