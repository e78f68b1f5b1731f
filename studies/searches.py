"""The searches that chose the rivals' settings, on other people than the published ones.

    python -m studies.searches thermostat|fitted|rules|office

They print their rankings, and publish nothing. Repeat one after a change to its agents.
"""

import sys
from itertools import product

import eesim
from studies import asking
from studies.lab import ROOT, Lab, Runs
from studies.rules import NEVER, Rule, reward_at

SEED = 2
BURSTS = {0: (1, 5, 10, 20, 40, 80), 4: (10, 20, 40), 12: (2, 3, 5, 10, 15, 20, 40)}
RULES = (
    NEVER,
    *(Rule(count, every_h) for every_h, counts in BURSTS.items() for count in counts),
    *(Rule(None, every_h) for every_h in (4, 12, 24, 72)),
    *(Rule(20, 0, 8), Rule(20, 0, 24), Rule(10, 4, 24), Rule(10, 4, 72), Rule(5, 12, 168)),
)
POLLS = (Rule(20, 2), *(Rule(n, 4) for n in (3, 6, 10, 20)), *(Rule(n, 12) for n in (3, 6, 12)))
MAJORITY_RANGES = {
    "policy.limit": (1, 20),
    "policy.every_h": [4, 12],
    "controller.start_c": (23, 27),
    "controller.gap_k": (0, 4),
    "controller.step_k": (0.02, 0.6, "log"),
    "controller.on_hours": [[7, 9], [5, 9], [2, 9], [0, 24]],
}
MAJORITIES = ((1, 0.2), (4, 0.2), (10, 0.085), (10, 0.2))
"""Limits and steps, round the winner of the search over those ranges."""
WEEK = {"extends": "household", "hours": 168, "world": {"indoor_c": 20}}
"""In so short a run, a drawn first temperature would count for too much."""
FINE_GRID = {
    "heat_c": (17.25, 17.75, 18.25),
    "cool_c": (20.75, 21.25, 21.75),
    "setback_k": (0, 2, 4),
}


def thermostats(settings: list[dict]) -> dict[str, dict]:
    return {
        "_".join(f"{key}_{value}" for key, value in each.items()).translate(_PLAIN): {
            "controller": {"kind": "thermostat", **each}
        }
        for each in settings
    }


_PLAIN = str.maketrans(".", "_", "[], ")


def _rank(runs: Runs, prices: tuple[float, ...] = (0.05,)) -> None:
    for price in prices:
        means = {name: reward_at(runs, name, price).mean() for name in runs.table["agent"].unique()}
        print(f"At {price} a question:", flush=True)
        for name in sorted(means, key=means.get, reverse=True):
            print(f"  {means[name]:9.1f} {name}")


def thermostat(lab: Lab) -> None:
    """The defaults of the controller `thermostat`."""
    grid = [dict(zip(FINE_GRID, each, strict=True)) for each in product(*FINE_GRID.values())]
    _rank(lab.run("search-thermostat", WEEK | {"seed": SEED}, thermostats(grid), 80))


def fitted(lab: Lab) -> None:
    """The thermostat and the burst of `household-fitted`."""
    scenario = asking.fitted() | {"seed": SEED}
    settings = [{"heat_c": h, "cool_c": c} for h, c in product((23, 24, 25), (25, 26, 27))]
    settings += [
        {"heat_c": 24, "cool_c": 26, "setback_k": setback_k, "setback_hours": [7, end]}
        for setback_k, end in product((4, 10), (15, 16, 17))
    ]
    _rank(lab.run("search-fitted-thermostat", scenario, thermostats(settings), 200))
    bursts = {f"burst_{n}": Rule(n, 0).agent(quiet_hours=False) for n in (10, 20, 40, 80)}
    _rank(lab.run("search-fitted-burst", scenario, bursts, 100))


def rules(lab: Lab) -> None:
    """`asking.BEST_RULES`."""
    agents = {rule.name: rule.agent() for rule in RULES}
    for overrides in asking.BEST_RULES:
        print(f"With overrides {overrides}:")
        scenario = asking.fitted(overrides) | {"seed": SEED}
        _rank(lab.run(f"search-rules-{overrides}", scenario, agents, 100), asking.PRICES)


def office(lab: Lab) -> None:
    """The poll and the majority of `office`."""
    scenario = {"extends": "office", "seed": SEED}
    options = {"trials": lab.size(36, 1), "work": lab.work / "search-majority", "jobs": lab.jobs}
    print(eesim.tune(lab.scenario(scenario, 30), "majority", MAJORITY_RANGES, **options))
    polls = {rule.name: rule.agent(quiet_hours=False) for rule in POLLS}
    _rank(lab.run("search-polls", scenario, polls, 100), (0.05, 0.25))
    for limit, step_k in MAJORITIES:
        print(f"A majority with {limit} questions each, and steps of {step_k} K:")
        agents = {"majority": {"policy": {"limit": limit}, "controller": {"step_k": step_k}}}
        _rank(lab.run(f"search-majority-{limit}-{step_k}", scenario, agents, 100), (0.05, 0.25))


SEARCHES = {each.__name__: each for each in (thermostat, fitted, rules, office)}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in SEARCHES:
        sys.exit(__doc__)
    work = ROOT / "output/figures/runs"
    SEARCHES[sys.argv[1]](Lab(work, work, data=None, jobs=None, quick=False))
