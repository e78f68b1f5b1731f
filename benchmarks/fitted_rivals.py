"""The search behind `household-fitted`'s thermostat and burst, on other people than its own.

python benchmarks/fitted_rivals.py output/fitted-rivals
"""

import sys
from itertools import product
from pathlib import Path

import eesim

THERMOSTATS = {
    f"heat_{heat_c}_cool_{cool_c}": {
        "controller": {"kind": "thermostat", "heat_c": heat_c, "cool_c": cool_c}
    }
    for heat_c, cool_c in product((23, 24, 25), (25, 26, 27))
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
