"""Print the figures of docs/reproduction.md from results folders of kg-synthetic and kg-uci."""

import sys

import pandas as pd

import eesim


def cell(values: pd.Series, digits: int) -> str:
    return f"{values.mean():.{digits}f} ± {values.sem():.{digits}f}"


def main(folders: list[str]) -> None:
    runs = pd.concat(eesim.load(folder).runs for folder in folders)
    agents, problems = list(runs["agent"].unique()), list(runs["variant"].unique())
    for measure, digits in {"opportunity_cost": 3, "cumulative_regret": 1}.items():
        table = runs.pivot(index=["variant", "replication"], columns="agent", values=measure)
        # The problems of one replication share random streams, so average over them first.
        average = table.groupby("replication").mean()
        print(f"\n{measure}", " | ".join(["problem", *agents]), sep="\n")
        for name, rows in {**{name: table.loc[name] for name in problems}, "all": average}.items():
            print(" | ".join([name, *(cell(rows[agent], digits) for agent in agents)]))
        print("\nkg less each agent, paired")
        for name, rows in {**{name: table.loc[name] for name in problems}, "all": average}.items():
            print(" | ".join([name, *(cell(rows["kg"] - rows[agent], digits) for agent in agents)]))
        print(f"recommended / kg: {average['recommended'].mean() / average['kg'].mean():.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
