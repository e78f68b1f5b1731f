"""`eesim tune` against grid searches, for the thermostat in `household`.

    python benchmarks/tuning_against_grid.py OUT

The controller's defaults are the winner of the fine grid in `thermostat-search.toml`, whose place
came from earlier searches. The tuner and a coarse grid get only wide ranges, and the tuner starts
from a poor setting. All winners then run on the same fresh replications.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from household_figures import mean, row

import eesim

RANGES = {"heat_c": (15, 21), "cool_c": (19, 25), "setback_k": (0, 4)}
START = {"heat_c": 20, "cool_c": 24, "setback_k": 0}
TRIALS = 20
SEEDS = (2, 3, 4)
WEEK = {
    "extends": "household",
    "hours": 168,
    "replications": 80,
    "policy_value_every_steps": 0,
    "world": {"indoor_c": 20},
}


def thermostats(settings: dict[str, dict]) -> dict:
    return {name: {"controller": {"kind": "thermostat", **each}} for name, each in settings.items()}


def rewards(out: Path, settings: dict[str, dict], **scenario: object):
    agents = thermostats(settings)
    results = eesim.run(WEEK | scenario | {"agents": agents}, out=out, agents=list(agents), jobs=1)
    return results.runs.pivot(index="replication", columns="agent", values="total_reward")


def main(out: Path) -> None:
    points = product(*(np.linspace(*ends, 3).tolist() for ends in RANGES.values()))
    valid = (dict(zip(RANGES, each, strict=True)) for each in points if each[0] <= each[1])
    grid = {f"point_{number}": each for number, each in enumerate(valid)}
    best = rewards(out / "grid", grid, seed=2).mean().idxmax()
    winners = {"fine_grid": {}, "coarse_grid": grid[best], "start": START}
    over = {f"controller.{name}": ends for name, ends in RANGES.items()}
    for seed in SEEDS:
        scenario = WEEK | {"seed": seed, "agents": thermostats({"tuned": START})}
        tuned = eesim.tune(scenario, "tuned", over, trials=TRIALS, work=out / "trials", jobs=1)
        winners[f"tuned_{seed}"] = dict(zip(RANGES, tuned.values.values(), strict=True))
    fresh = rewards(out / "fresh", winners, seed=1, replications=400)
    for name, setting in winners.items():
        row(name, setting, mean(fresh[name]), mean(fresh[name] - fresh["fine_grid"]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
