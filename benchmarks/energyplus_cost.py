"""What the building `energyplus` costs, and how much its timestep matters.

python benchmarks/energyplus_cost.py   # about a minute
"""

import os
from statistics import median

import pandas as pd

import eesim

HOURS = 672
STARTS = {"January": "2018-01-01", "July": "2018-07-01"}


def play(start, hours, minutes):
    """CPU seconds here and in the engine, and the kWh, for the agent `thermostat`."""
    overrides = {"world.start": start, "hours": hours, "world.building.timestep_minutes": minutes}
    scenario = {"extends": "household-energyplus", "user": {"override": False}}
    before = os.times()
    books = eesim.start(scenario, "thermostat", overrides=overrides).play()
    seconds = sum(os.times()[:4]) - sum(before[:4])
    return seconds, sum(step.columns["energy_kwh"] for step in books.steps)


if __name__ == "__main__":
    start_s = median(play(STARTS["January"], 1, 15)[0] for _ in range(7))
    print(f"A run of one hour: {start_s:.2f} s of CPU")
    rows = {}
    for minutes in (1, 5, 15, 60):
        found = {month: play(start, HOURS, minutes) for month, start in STARTS.items()}
        seconds = sum(each[0] - start_s for each in found.values())
        rows[minutes] = {"ms an hour": 1000 * seconds / HOURS / len(found)}
        rows[minutes] |= {f"{month}, kWh": each[1] for month, each in found.items()}
    print(pd.DataFrame(rows).T.rename_axis("timestep_minutes").round(1))
