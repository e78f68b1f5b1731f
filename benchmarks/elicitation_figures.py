"""Print the figures of docs/reproduction.md from a results folder of a paper-* scenario."""

import sys
from itertools import pairwise

import pandas as pd

import eesim
from eesim.analysis.intervals import paired

ORDER = ["omni", "gp_evoi", "gp_always_limit", "gp_always", "idle"]


def mean_and_error(values: pd.Series, digits: int = 1) -> str:
    return f"{values.mean():.{digits}f} +/- {values.sem():.{digits}f}"


def totals(runs: pd.DataFrame) -> None:
    for measure in ("total_reward", "discounted_reward"):
        table = runs.pivot(index="replication", columns="agent", values=measure)
        print(f"\n{measure}: mean, share of omni's, standard deviation")
        for agent, values in table.items():
            share = values.mean() / table["omni"].mean()
            print(f"  {agent:16} {mean_and_error(values):>18} {share:.2f} {values.std():.0f}")
        for better, worse in pairwise(ORDER):
            gain = table[better] - table[worse]
            print(f"  {better} - {worse}: {mean_and_error(gain)}, ahead in {(gain > 0).sum()}")
    print("\nmean hours off the grid, and seconds per run")
    print(runs.groupby("agent")[["hours_off_grid", "wall_seconds"]].mean().round(1))


def asking(results: eesim.Results, hours: int) -> None:
    queries = results.queries().query("status != 'declined'")
    replications = results.runs["replication"].unique()

    def between(agent: str, first: int, last: int) -> pd.DataFrame:
        rows = queries[(queries["agent"] == agent) & queries["step"].between(first, last)]
        found = rows.groupby("replication")["cost"].agg(["size", "sum"])
        return found.reindex(replications, fill_value=0)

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


def shares(results: eesim.Results, column: str) -> pd.DataFrame:
    """Percentages of omni's peak, by the report's rule: steps down, (agent, replication) across."""
    table = results.steps().pivot(index="step", columns=["agent", "replication"])[column].dropna()
    peak = table["omni"].max()
    peak = peak.where(peak > 0.05 * peak.abs().mean())
    print(f"\n{column} as a percentage of omni's peak, in {peak.count()} replications")
    return (100 * table.div(peak, level="replication")).dropna(axis=1)


def levels(results: eesim.Results, hours: int) -> None:
    rewards = shares(results, "reward")
    for agent in ORDER:
        print(f"  {agent:16} {mean_and_error(rewards[agent].mean())}")
    values = shares(results, "policy_value")
    for agent in ORDER:
        own = values[agent]
        spans = [mean_and_error(own.loc[s : s + 499].mean()) for s in range(0, hours, 500)]
        print(f"  {agent:16} {mean_and_error(own.mean())}; in each 500 h: {', '.join(spans)}")
        print(f"    from step 200 to 990: {mean_and_error(own.loc[990] - own.loc[200])}")
        for span in (10, 50, 500):
            before, after = own.loc[500 - span : 499].mean(), own.loc[500 : 499 + span].mean()
            print(f"    {span} h after step 500 less before: {mean_and_error(after - before)}")


def rotating(results: eesim.Results) -> None:
    table = results.runs.pivot(index="replication", columns=["world_turn_h", "agent"])
    reward = table["total_reward"]
    for rival in ("gp_always", "gp_always_limit"):
        slow, fast = (reward[turn, "gp_evoi"] - reward[turn, rival] for turn in (500, 10))
        test = paired(fast.to_numpy(), slow.to_numpy()).difference
        print(
            f"gp_evoi - {rival}: {mean_and_error(slow)} in turns of 500 h, {mean_and_error(fast)} "
            f"in turns of 10 h; change {mean_and_error(fast - slow)}, p = {test.p_value:.2g}, "
            f"up in {(fast > slow).sum()}"
        )
    asked = results.queries().query("status != 'declined'")
    print(asked.groupby(["variant", "agent"])["cost"].agg(["mean", "size"]))
    own = asked.query("agent == 'gp_evoi'")
    print((own["step"] % 10 >= 5).groupby(own["variant"]).mean().rename("in steps 5 to 9 of 10"))
    print(results.summary()[["variant", "agent", "total_reward", "regret", "n_queries"]])


def main(folder: str) -> None:
    results = eesim.load(folder)
    if "world_turn_h" in results.runs:
        rotating(results)
    else:
        hours = len(results.steps(["step"], agent="omni", replication=0))
        totals(results.runs)
        asking(results, hours)
        levels(results, hours)


if __name__ == "__main__":
    main(sys.argv[1])
