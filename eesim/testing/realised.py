"""Whether a policy's answers earn what it claims for them."""

import tempfile
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eesim.analysis.intervals import paired
from eesim.api import run
from eesim.calls import Call, PathLike, Plugins, ScenarioLike
from eesim.errors import InputError, PluginError
from eesim.results import Results

if TYPE_CHECKING:
    import pandas as pd


class _Totals(NamedTuple):
    """Each has an entry for every replication."""

    asked: np.ndarray
    cost: np.ndarray
    claimed: np.ndarray
    earned: np.ndarray
    """The reward, before the queries' cost."""


def gains(
    scenario: ScenarioLike,
    agent: str,
    *,
    limits: Sequence[int] = (1, 4, 16),
    out: PathLike | None = None,
    jobs: int | None = None,
    variant: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    data: PathLike | None = None,
) -> "pd.DataFrame":
    """The EVOI that an agent claims for its queries, beside the reward that they really bring.

    It runs the agent on the same people with no queries, with only its first few, and with all.
    Each row is the change from one of these runs to the next, and the last is their sum. Its
    columns are means per run: `asked`, `cost`, `claimed`, and `realised`, which is before the cost
    and has the 95% interval `low` to `high`. `claimed` is NaN if a query had no EVOI.

    Args:
        scenario: As in `eesim.run`, and so are `jobs`, `overrides`, `plugins` and `data`.
        agent: The name of one of its agents, or of a preset.
        limits: How many queries each of the runs in between may ask.
        out: A folder in which to keep the runs, so that the call can be stopped and resumed.
        variant: Needed if the scenario has several.

    Example:
        >>> import eesim
        >>> short = {"hours": 6, "replications": 2}
        >>> table = eesim.testing.gains("quickstart", "gp_always", jobs=1, overrides=short)
        >>> table["asked"].to_dict()
        {'1': 1.0, '2 to 4': 3.0, '5 on': 2.0, 'all': 6.0}
    """
    import pandas as pd

    if any(not isinstance(each, int | np.integer) or each < 1 for each in limits):
        raise InputError(f"limits must be whole numbers from 1, not {list(limits)}.")
    stated = Call(scenario, overrides, plugins, data).runs(agent, variant, replication=0).settings
    if stated.get(("agents", agent, "query_budget", "per_person")):
        raise InputError("The limits count a room's queries, so unset query_budget.per_person.")
    variants = None if variant is None else [variant.partition(",")[0]]
    with tempfile.TemporaryDirectory() as scratch:

        def totals(limit: int | None) -> _Totals:
            budget = {f"agents.{agent}.query_budget.queries_per_run": limit}
            results = run(
                scenario,
                out=Path(out or scratch) / ("all" if limit is None else f"first-{limit}"),
                jobs=jobs,
                overrides={**(overrides or {}), **({} if limit is None else budget)},
                agents=[agent],
                variants=variants,
                plugins=plugins,
                data=data,
                fail_fast=True,
                progress=False,
            )
            return _totals(results, agent, variant)

        whole = totals(None)
        binding = sorted({0, *(int(each) for each in limits if each < whole.asked.max())})
        stages = [*map(totals, binding), whole]
    rows = dict(zip(_names(binding), map(_row, stages, stages[1:]), strict=True))
    rows["all"] = _row(stages[0], whole)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("queries")


def _totals(results: Results, agent: str, variant: str | None) -> _Totals:
    """The folder may hold other agents and variants too."""
    runs = results.runs[results.runs["agent"] == agent].sort_values("replication")
    runs = runs if variant is None else runs[runs["variant"] == variant]
    if len(failed := runs[runs["status"] != "ok"]):
        raise PluginError(f"The run {failed['run_id'].iloc[0]} failed: {failed['error'].iloc[0]}")
    queries = results.queries(["run_id", "evoi", "status"], agent=agent, requested=True)
    claims = queries[queries["status"] != "declined"].groupby("run_id", observed=True)["evoi"]
    claimed = claims.sum().where(claims.count() == claims.size())
    cost = runs["query_cost"].to_numpy(float)
    return _Totals(
        runs["n_queries"].to_numpy(float),
        cost,
        claimed.reindex(runs["run_id"], fill_value=0.0).to_numpy(float),
        runs["total_reward"].to_numpy(float) + cost,
    )


def _names(limits: list[int]) -> list[str]:
    spans = (f"{a + 1}" if b == a + 1 else f"{a + 1} to {b}" for a, b in pairwise(limits))
    return [*spans, f"{limits[-1] + 1} on"]


def _row(fewer: _Totals, more: _Totals) -> dict[str, float]:
    realised = paired(more.earned, fewer.earned).difference
    return {
        "asked": float(np.mean(more.asked - fewer.asked)),
        "cost": float(np.mean(more.cost - fewer.cost)),
        "claimed": float(np.mean(more.claimed - fewer.claimed)),
        "realised": float(realised.mean),
        "low": float(realised.low),
        "high": float(realised.high),
    }
