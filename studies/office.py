"""What asking earns in `office`, whose six people share a thermostat."""

from dataclasses import dataclass

import pandas as pd

from studies.lab import Lab, Runs
from studies.rules import Rule, reward_at
from studies.text import code, mean, number, ratio, table

OFFICE = {"extends": "office"}
REPLICATIONS = 100
FEWER = 50
BEST_POLLS = {0.05: Rule(20, 4), 0.25: Rule(6, 4)}
BEST_MAJORITIES = {0.05: 10, 0.25: 1}
"""The questions to each person. These, and the polls, won in `searches.office`."""
NEUTRALS_C = {"as expected": 25.35, "5 K cooler than expected": 20.35}


@dataclass(frozen=True)
class Priced:
    """The regrets at one price of a question."""

    asked: float
    ours: pd.Series
    rivals: dict[str, pd.Series]
    """The poll's, the majority's, and that of never asking."""


def at_price(lab: Lab, price: float) -> Priced:
    unasked = lab.run("office-unasked", OFFICE, ["omni", "no_questions"], REPLICATIONS)
    poll = BEST_POLLS[price]
    limit = BEST_MAJORITIES[price]
    agents = {"poll": poll.agent(quiet_hours=False), "majority": {"policy": {"limit": limit}}}
    rules = lab.run(f"office-rules-{price}", OFFICE, agents, REPLICATIONS)
    priced = OFFICE | {"user": {"cost": {"per_query": price}}}
    ours = lab.run(f"office-at-{price}", priced, ["recommended"], REPLICATIONS)
    omni = unasked.of("omni")
    rivals = {
        f"`poll`, {poll.count} each": omni - reward_at(rules, "poll", price),
        f"`majority`, {limit} each": omni - reward_at(rules, "majority", price),
        "`no_questions`": unasked.regret("no_questions"),
    }
    return Priced(ours.asked("recommended"), omni - ours.of("recommended"), rivals)


def rivals(lab: Lab) -> str:
    rows = []
    for price in lab.some(list(BEST_POLLS)):
        found = at_price(lab, price)
        rows.append([price, f"`recommended`, {found.asked:.0f} in all", mean(found.ours), ""])
        for name, regret in found.rivals.items():
            rows.append(["", name, mean(regret), ratio(found.ours, regret)])
    headings = ["price", "agent, and its questions", "regret", "`recommended`'s, as a share of it"]
    return table(headings, rows, f"There are {len(found.ours)} replications.")


def fairness(lab: Lab) -> str:
    agents = ["recommended", "omni"]
    summed, fair = (
        lab.run(f"office-{name}", OFFICE | {"objective": name}, agents, FEWER)
        for name in ("sum", "fair")
    )
    rows = []
    for agent in agents:
        before = _people(summed, agent)
        worst = (
            (before["comfort"] / before["hours_present"]).fillna(0).groupby("replication").idxmin()
        )
        gain = _people(fair, agent)["comfort"] - before["comfort"]
        theirs = gain[worst].droplevel("occupant")
        others = gain.groupby("replication").sum() - theirs
        bill = fair.of(agent, "action_cost") - summed.of(agent, "action_cost")
        rows.append([code(agent), mean(theirs), mean(others), mean(bill)])
    headings = ["agent", "the worst off's comfort", "the other five's, in all", "the bill"]
    return table(headings, rows, fair.method)


def newcomer(lab: Lab) -> str:
    agents = {"recommended": {}, "apart": {"preset": "recommended", "belief": {"pools": False}}}
    rows = []
    for name, neutral_c in lab.some(list(NEUTRALS_C.items())):
        scenario = OFFICE | {"occupants": {"new": {"joins_h": lab.size(500, 5)}}}
        scenario["user"] = {"utility": {"preferred_c": {"normal": [neutral_c, 2.26]}}}
        runs = lab.run(f"office-newcomer-{neutral_c}", scenario, agents, FEWER)
        pooled, apart = (_people(runs, agent).xs("new", level="occupant") for agent in agents)
        changes = [mean(pooled[each] - apart[each]) for each in ("comfort", "n_queries")]
        rows.append([name, *changes, number(pooled["n_queries"].mean())])
    headings = ["the people are", "comfort gained", "more questions", "their questions in all"]
    return table(headings, rows, runs.method)


def _people(runs: Runs, agent: str) -> pd.DataFrame:
    rows = runs.results.occupants(agent=agent).query(f"replication < {runs.replications}")
    return rows.set_index(["replication", "occupant"])
