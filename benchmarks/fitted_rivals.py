"""The search behind `household-fitted`'s thermostat and burst, on other people than its own.

python benchmarks/fitted_rivals.py output/fitted-rivals
"""

import sys
from itertools import product
from pathlib import Path

import eesim

SETTINGS = [
    *({"heat_c": heat, "cool_c": cool} for heat, cool in product((23, 24, 25), (25, 26, 27))),
    *(
        {"heat_c": 24, "cool_c": 26, "setback_k": setback_k, "setback_hours": [7, end]}
        for setback_k, end in product((4, 10), (15, 16, 17))
    ),
]
THERMOSTATS = {
    f"setting_{number}": {"controller": {"kind": "thermostat", **setting}}
    for number, setting in enumerate(SETTINGS)
}
BURSTS = {
    f"burst_{limit}": {
        "preset": "recommended",
        "policy": {"kind": "timed_vote", "every_h": 0, "quiet_hours": False, "limit": limit},
    }
    for limit in (10, 20, 40, 80)
}

if __name__ == "__main__":
    for name, agents, count in (("thermostat", THERMOSTATS, 200), ("burst", BURSTS, 100)):
        scenario = {"extends": "household-fitted", "seed": 2, "replications": count}
        scenario["agents"] = agents
        results = eesim.run(scenario, agents=list(agents), out=Path(sys.argv[1]) / name, jobs=1)
        print(results.runs.groupby("agent")["total_reward"].mean().round(1), flush=True)
