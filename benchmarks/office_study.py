"""Studies of `office`. Each part prints its table, and resumes where it stopped.

python benchmarks/office_study.py OUT [PART...]
"""

import sys
from pathlib import Path

import pandas as pd
from asking_study import CHOOSING_SEED, rewards_at
from household_figures import mean, ratio, row

import eesim

PRICES = (0.05, 0.25)
FEWER = {"replications": 50}
NEWCOMER = {"new": {"joins_h": 500}}
POPULATIONS = {"expected": 25.35, "5 K cooler": 20.35}


def _votes(every_h: float, limit: int) -> dict:
    return {"kind": "timed_vote", "every_h": every_h, "quiet_hours": False, "limit": limit}


POLLS = {
    f"poll_{limit}_by_{h}h": {"preset": "recommended", "policy": _votes(h, limit)}
    for h, limit in ((2, 20), (4, 3), (4, 6), (4, 10), (4, 20), (12, 3), (12, 6), (12, 12))
}
MAJORITY_RANGES = {
    "policy.limit": (1, 20),
    "policy.every_h": [4, 12],
    "controller.start_c": (23, 27),
    "controller.gap_k": (0, 4),
    "controller.step_k": (0.02, 0.6, "log"),
    "controller.on_hours": [[7, 9], [5, 9], [2, 9], [0, 24]],
}
MAJORITIES = {
    f"majority_{limit}_by_{step_k}k".replace(".", "_"): {
        "policy": _votes(4, limit),
        "controller": {
            "kind": "majority",
            "start_c": 24.9,
            "gap_k": 0.8,
            "on_hours": [5, 9],
            "step_k": step_k,
        },
    }
    for limit, step_k in ((1, 0.2), (4, 0.2), (10, 0.085), (10, 0.2))
}
"""Round the winner of `search`."""


def study(out: Path, scenario: dict, agents: dict, jobs: int = 2) -> eesim.Results:
    shared = {"extends": "office", "replications": 100, "policy_value_every_steps": 0}
    options = {"agents": list(agents), "jobs": jobs, "fail_fast": True, "progress": False}
    return eesim.run(shared | scenario | {"agents": agents}, out=out, **options)


def search(out: Path) -> None:
    scenario = {"extends": "office", "seed": CHOOSING_SEED, "replications": 30}
    print(eesim.tune(scenario, "majority", MAJORITY_RANGES, trials=36, work=out / "search"))


def rivals(out: Path) -> None:
    """Each price's best poll and best majority are chosen on other people."""
    choosing = study(out / "choosing", {"seed": CHOOSING_SEED}, POLLS | MAJORITIES).runs
    best = {
        price: [rewards_at(choosing, price)[list(f)].mean().idxmax() for f in (POLLS, MAJORITIES)]
        for price in PRICES
    }
    chosen = {name: (POLLS | MAJORITIES)[name] for names in best.values() for name in names}
    rules = study(out / "rules", {}, {"omni": {}, "no_questions": {}, **chosen}).runs
    for price, names in best.items():
        ours = study(
            out / f"at-{price}", {"user": {"cost": {"per_query": price}}}, {"recommended": {}}
        )
        priced = rewards_at(rules, price)
        regret = priced["omni"] - rewards_at(ours.runs)["recommended"]
        row(price, "recommended", f"{ours.runs['n_queries'].mean():.0f}", mean(regret))
        for name in (*names, "no_questions"):
            theirs = priced["omni"] - priced[name]
            row(price, name, mean(theirs), ratio(regret, theirs))


def fairness(out: Path) -> None:
    """The worst-off person is whoever that is under the sum. Both runs have the same people."""
    agents = {"omni": {}, "recommended": {}}
    results = {
        name: study(out / name, FEWER | {"objective": name}, agents) for name in ("sum", "fair")
    }
    for agent in agents:
        plain, fair = (_people(each, agent) for each in results.values())
        worst = (plain["comfort"] / plain["hours_present"]).groupby("replication").idxmin()
        gain = fair["comfort"] - plain["comfort"]
        theirs = gain[worst].droplevel("occupant")
        row(agent, mean(theirs), mean(gain.groupby("replication").sum() - theirs))


def newcomer(out: Path) -> None:
    agents = {"recommended": {}, "apart": {"preset": "recommended", "belief": {"pools": False}}}
    for name, neutral_c in POPULATIONS.items():
        user = {"utility": {"preferred_c": {"normal": [neutral_c, 2.26]}}}
        results = study(
            out / f"newcomer-{neutral_c}", FEWER | {"user": user, "occupants": NEWCOMER}, agents
        )
        pooled, apart = (_people(results, agent).xs("new", level="occupant") for agent in agents)
        rewards = rewards_at(results.runs)
        saved = (pooled[each] - apart[each] for each in ("comfort", "n_queries"))
        row(name, *map(mean, saved), mean(rewards["recommended"] - rewards["apart"]))


def _people(results: eesim.Results, agent: str) -> pd.DataFrame:
    return results.occupants(agent=agent).set_index(["replication", "occupant"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, rivals, fairness, newcomer)}
    for wanted in sys.argv[2:] or parts:
        print(wanted, flush=True)
        parts[wanted](Path(sys.argv[1]))
