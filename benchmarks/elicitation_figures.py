"""Print the figures of docs/reproduction.md from a results folder of paper-1000 or paper-1500."""

import sys
from itertools import pairwise

import pandas as pd

import eesim

ORDER = ["omni", "gp_evoi", "gp_always_limit", "gp_always", "idle"]


def mean_and_error(values: pd.Series) -> str:
    return f"{values.mean():.1f} +/- {values.sem():.1f}"


def main(folder: str) -> None:
    results = eesim.load(folder)
    runs = results.runs.set_index(["agent", "replication"]).sort_index()
    agents = results.runs["agent"].unique()
    for measure in ("total_reward", "discounted_reward"):
        print(f"\n{measure}: mean, share of omni's, standard deviation")
        for agent in agents:
            values = runs.loc[agent, measure]
            share = values.mean() / runs.loc["omni", measure].mean()
            print(f"  {agent:16} {mean_and_error(values):>18} {share:.2f} {values.std():.0f}")
        for better, worse in pairwise(agent for agent in ORDER if agent in agents):
            gain = runs.loc[better, measure] - runs.loc[worse, measure]
            print(f"  {better} - {worse}: {mean_and_error(gain)}, ahead in {(gain > 0).sum()}")

    queries = results.queries().query("status != 'declined'")
    hours = len(results.steps(["step"], agent="omni", replication=0))

    def between(agent: str, first: int, last: int) -> pd.DataFrame:
        rows = queries[(queries["agent"] == agent) & queries["step"].between(first, last)]
        totals = rows.groupby("replication")["cost"].agg(["size", "sum"])
        return totals.reindex(runs.loc[agent].index, fill_value=0)

    for agent in queries["agent"].unique():
        print(f"\n{agent}: queries (standard deviation) and their cost")
        for hour in (100, *range(500, hours + 1, 500)):
            count, cost = (column for _, column in between(agent, 0, hour - 1).items())
            print(f"  by hour {hour}: {count.mean():.1f} ({count.std():.1f}), {cost.mean():.1f}")
    for switch in range(500, hours, 500):
        before = between("gp_evoi", switch - 50, switch - 1)["size"]
        after = between("gp_evoi", switch, switch + 49)["size"]
        print(
            f"gp_evoi round step {switch}: {before.mean():.1f} then {after.mean():.1f}, "
            f"a change of {mean_and_error(after - before)}, up in {(after > before).sum()}"
        )
    print("\nmean hours off the grid, and seconds per run")
    print(runs.groupby("agent")[["hours_off_grid", "wall_seconds"]].mean().round(1))


if __name__ == "__main__":
    main(sys.argv[1])
