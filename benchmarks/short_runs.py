"""Prints the CPU seconds that a run takes, in studies of each given number of hours.

`speed.py setup` calls it with each checkout on the path: short_runs.py SCENARIO HOURS...
"""

import sys
import tempfile
import time

import eesim

REPLICATIONS = 30


def seconds_a_run(scenario: str, hours: int, replications: int) -> float:
    """Each length has its own seed, so that no study finds another's weather in a cache."""
    overrides = {"hours": hours, "replications": replications, "seed": hours + 100 * replications}
    overrides["policy_value_every_steps"] = 0  # it would come at step 0, and pass for set-up
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        runs = eesim.run(scenario, out=folder, jobs=1, progress=False, overrides=overrides).runs
        seconds = time.process_time() - started
    assert (runs["status"] == "ok").all()
    return seconds / len(runs)


if __name__ == "__main__":
    scenario, *lengths = sys.argv[1:]
    seconds_a_run(scenario, 24, 1)  # imports and compiles
    print(*(seconds_a_run(scenario, int(hours), REPLICATIONS) for hours in lengths))
