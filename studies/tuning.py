"""`eesim tune` against grid searches, for the thermostat in `household`."""

from itertools import product
from math import prod

import numpy as np

import eesim
from studies.lab import Lab
from studies.searches import FINE_GRID, SEED, WEEK, thermostats
from studies.text import mean, table

RANGES = {"heat_c": (15, 21), "cool_c": (19, 25), "setback_k": (0, 4)}
START = {"heat_c": 20, "cool_c": 24, "setback_k": 0}
REPLICATIONS = 80
TRIALS = 20
SEEDS = (2, 3, 4)


def _thermostat(setting: dict) -> dict:
    return {"controller": {"kind": "thermostat", **setting}}


def against_grids(lab: Lab) -> str:
    points = product(*(np.linspace(*ends, 3).tolist() for ends in RANGES.values()))
    valid = [dict(zip(RANGES, each, strict=True)) for each in points if each[0] <= each[1]]
    grid = thermostats(lab.some(valid))
    searched = lab.run("tuning-grid", WEEK | {"seed": SEED}, grid, REPLICATIONS)
    winners = {
        "coarse": grid[max(grid, key=lambda name: searched.of(name).mean())],
        "start": _thermostat(START),
    }
    rows = [["the coarse grid", len(searched.table)], ["the tuner's start", ""]]
    over = {f"controller.{name}": ends for name, ends in RANGES.items()}
    for seed in lab.some(SEEDS):
        scenario = WEEK | {"seed": seed, "agents": {"tuned": _thermostat(START)}}
        options = {"trials": lab.size(TRIALS, 1), "jobs": lab.jobs, "progress": False}
        work = lab.work / f"tuning-{seed}"
        tuned = eesim.tune(
            lab.scenario(scenario, REPLICATIONS), "tuned", over, work=work, **options
        )
        winners[f"tuned_{seed}"] = _thermostat(
            dict(zip(RANGES, tuned.values.values(), strict=True))
        )
        rows.append([f"{TRIALS} trials, with seed {seed}", len(tuned.trials) * REPLICATIONS])
    fresh = lab.run("tuning-fresh", WEEK, winners | {"fine": _thermostat({})}, 400)
    for row, name in zip(rows, winners, strict=True):
        row.append(mean(fresh.of(name) - fresh.of("fine")))
    fine = ["the fine grid", REPLICATIONS * prod(map(len, FINE_GRID.values())), ""]
    headings = ["search", "runs", "reward less the fine grid's winner's"]
    return table(
        headings, [fine, *rows], f"Each winner has {fresh.replications} fresh replications."
    )
