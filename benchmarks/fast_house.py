"""Whether findings carry over from EnergyPlus to an `rc` house that is fitted to its log.

python benchmarks/fast_house.py output/fast-house
"""

import subprocess
import sys
import tomllib
from itertools import combinations
from pathlib import Path

import eesim

SLOW = "household-energyplus"
AGENTS = ["omni", "recommended", "no_questions", "thermostat"]
LOG = {
    "seed": 2,
    "replications": 1,
    "hours": 24 * 182,
    "step_minutes": 15,
    "world.start": "2018-01-01T00:00",
    "user.override": False,
}


def fitted_building(out):
    """From half a year under the thermostat, in other weather than the study's."""
    eesim.run(SLOW, agents=["thermostat"], overrides=LOG, out=out / "log", progress=False)
    fitted = out / "fitted.toml"
    command = ["fit", "house", out / "log", "--extends", SLOW, "--out", fitted]
    subprocess.run([sys.executable, "-m", "eesim", *map(str, command)], check=True)
    return tomllib.loads(fitted.read_text())["world"]["building"]


def main(out):
    learning = {name: {"dynamics": "learned"} for name in AGENTS if name != "thermostat"}
    fast = {"extends": SLOW, "world": {"building": fitted_building(out)}, "agents": learning}
    for name, scenario in {"rc": fast, "energyplus": SLOW}.items():
        results = eesim.run(scenario, agents=AGENTS, out=out / name, jobs=1, progress=False)
        measures = ["regret", "energy_kwh", "discomfort_kh", "peak_kw"]
        print(name, results.summary()[["agent", *measures]].round(1), sep="\n")
        for pair in combinations(AGENTS, 2):
            print(results.compare(*pair).round(1).to_string(header=False), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
