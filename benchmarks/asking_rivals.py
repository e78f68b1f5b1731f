"""The simple rules that `recommended` must match, and the best of them at each price."""

from pathlib import Path

import pandas as pd

import eesim

PRICES = (0.01, 0.05, 0.25, 1, 5)
RUN_AT = 0.05
"""The rules ignore the price, so each is run at this one and priced afterwards."""

BURSTS = {0: (1, 5, 10, 20, 40, 80), 4: (10, 20, 40), 12: (2, 3, 5, 10, 20)}
"""Their lengths, by the hours between votes."""
STEADY_H = (4, 12, 24, 72)
TRICKLES = ((20, 0, 8), (20, 0, 24), (10, 4, 24), (10, 4, 72), (5, 12, 168))
"""The burst's length, the hours between its votes, and the hours between later ones."""


def _timed(**options: float) -> dict:
    return {"preset": "recommended", "policy": {"kind": "timed_vote", **options}}


RIVALS = {
    "overrides_only": {},
    **{f"burst_{n}_by_{h}h": _timed(every_h=h, limit=n) for h, ns in BURSTS.items() for n in ns},
    **{f"every_{h}h": _timed(every_h=h) for h in STEADY_H},
    **{
        f"burst_{n}_by_{h}h_then_{later_h}h": _timed(burst=n, burst_every_h=h, every_h=later_h)
        for n, h, later_h in TRICKLES
    },
}


def runs(out: Path, scenario: dict, agents: dict[str, dict], jobs: int = 1) -> pd.DataFrame:
    """The runs of a scenario, with these agents in place of its own."""
    scenario = {"replications": 100, "policy_value_every_steps": 0, **scenario, "agents": agents}
    return eesim.run(scenario, out=out, agents=list(agents), jobs=jobs, progress=False).runs


def rewards_at(price: float, table: pd.DataFrame) -> pd.DataFrame:
    """With a row for each replication, and a column for each agent."""
    reward = table["total_reward"] + table["query_cost"] * (1 - price / RUN_AT)
    return table.assign(reward=reward).pivot(index="replication", columns="agent", values="reward")


def best_at(price: float, table: pd.DataFrame) -> str:
    return rewards_at(price, table).drop(columns="omni", errors="ignore").mean().idxmax()
