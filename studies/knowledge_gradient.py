"""Wang, Wang and Powell's benchmarks, and trials that have a price."""

import pandas as pd

from studies.lab import Lab
from studies.text import code, mean, mean_and_error, number, table

AGENTS = [
    *("kg", "kg_online", "random", "most_uncertain", "disc"),
    *("ei", "thompson", "ucb", "recommended"),
]
PUBLISHED = {
    "sonar": 0.03,
    "glass": 0.01,
    "blood": 0.0,
    "haberman": 0.09,
    "wpbc": 0.02,
    "relax": 0.115,
}
"""KG's last point in their Figure 4, read off the plots."""


def _runs(lab: Lab, folder: str, changes: dict, agents: list | dict, count: int) -> pd.DataFrame:
    """Of all nine problems. The quick mode has one, which needs no data."""
    options = {"kg-synthetic": {"variants": ["features_3"]}}
    if not lab.quick:
        options = {"kg-synthetic": {}, "kg-uci": {"data": lab.file("sonar.csv").parent}}
    return pd.concat(
        lab.run(
            f"{name}{folder}", {"extends": name} | changes, agents, count, {"steps": 3}, **each
        ).table
        for name, each in options.items()
    )


def _by_problem(lab: Lab, measure: str) -> pd.DataFrame:
    runs = _runs(lab, "", {}, AGENTS, 200)
    return runs.pivot_table(measure, ["variant", "replication"], "agent", sort=False)


def _average(values: pd.DataFrame) -> pd.DataFrame:
    """The problems of one replication share random streams, so they are averaged first."""
    return values.groupby("replication").mean()


def problems(lab: Lab) -> str:
    costs = _by_problem(lab, "opportunity_cost")
    each_problem = {name: costs.loc[name] for name in costs.index.unique("variant")}
    rows = [
        [name, PUBLISHED.get(name, ""), *(mean_and_error(found[agent], 3) for agent in AGENTS)]
        for name, found in (each_problem | {"all": _average(costs)}).items()
    ]
    headings = ["problem", "paper: KG", *map(code, AGENTS)]
    return table(headings, rows, f"There are {len(_average(costs))} replications.")


def paired(lab: Lab) -> str:
    costs = _average(_by_problem(lab, "opportunity_cost"))
    regrets = _average(_by_problem(lab, "cumulative_regret"))
    rows = [
        [
            code(agent),
            mean(costs[agent] - costs["kg"], 3) if agent != "kg" else "",
            number(costs[agent].mean() / costs["kg"].mean(), 2),
            mean(regrets[agent]),
        ]
        for agent in AGENTS
    ]
    headings = [
        "agent",
        "opportunity cost less `kg`'s",
        "as a share of `kg`'s",
        "cumulative regret",
    ]
    return table(headings, rows)


def priced(lab: Lab) -> str:
    agents = {"recommended": {}, "one_trial": {"preset": "recommended", "policy": {"runs": []}}}
    rows = []
    for price in lab.some((0.003, 0.01)):
        runs = _runs(lab, f"-at-{price}", {"user": {"cost": {"per_query": price}}}, agents, 50)
        runs = runs.assign(loss=runs["opportunity_cost"] + runs["query_cost"])
        losses = runs.pivot_table("loss", "replication", "agent")
        one, ours = losses["one_trial"], losses["recommended"]
        rows.append([price, mean(one, 3), mean(ours, 3), mean(one - ours, 3)])
    headings = ["price of a trial", "looking one trial ahead", "`recommended`", "gain"]
    return table(headings, rows, f"There are {len(losses)} replications.")
