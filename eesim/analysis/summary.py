"""Means and standard errors, per variant and agent."""

from collections.abc import Sequence

import pandas as pd

MEASURES = (
    "total_reward",
    "discounted_reward",
    "n_queries",
    "n_answers",
    "query_cost",
    "action_cost",
)


def summarise(runs: pd.DataFrame, headlines: Sequence[str] = ()) -> pd.DataFrame:
    """One row per variant and agent: how many `runs` completed and `failed`, and each measure.

    A measure's mean has its own name, and its standard error that name with `_se`. Failed runs
    have no figures, so they count in neither. One run gives no standard error.
    """
    ok = runs["status"] == "ok"
    groups = runs.assign(runs=ok, failed=~ok).groupby(["variant", "agent"], sort=False)
    table = groups[["runs", "failed"]].sum()
    for measure in dict.fromkeys([*headlines, *MEASURES]):
        table[measure] = groups[measure].mean()
        table[f"{measure}_se"] = groups[measure].sem()
    return table.reset_index()


def unevenly_completed(runs: pd.DataFrame) -> list[str]:
    """The variants whose agents' means are not over the same replications."""
    ok = runs[runs["status"] == "ok"]
    return [
        str(variant)
        for variant, rows in ok.groupby("variant", sort=False)
        if len(rows) != rows["agent"].nunique() * rows["replication"].nunique()
    ]
