"""How many times as fast a gp_evoi step in paper-1000 is as the same decision in plain NumPy.

A step is a whole run's `wall_seconds` over its steps, so it includes the simulation and the books.
The two sides alternate on one thread, and each one's fastest round counts.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import timeit

from plain_decision import PlainDecision
from threadpoolctl import threadpool_limits

import eesim

ROUNDS = 5


def eesim_step_ms() -> float:
    with tempfile.TemporaryDirectory() as folder:
        results = eesim.run(
            "paper-1000",
            out=folder,
            jobs=1,
            agents=["gp_evoi"],
            overrides={"replications": 1},
            progress=False,
        )
        return 1000 * results.runs["wall_seconds"].item() / len(results.steps())


def plain_ms() -> float:
    with threadpool_limits(1):
        return 1000 * statistics.median(timeit.repeat(PlainDecision(), number=1, repeat=9))


def script_ms(path: str) -> float:
    return float(subprocess.run([sys.executable, path], check=True, capture_output=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", help="more references: each prints its milliseconds")
    sides = {"eesim step": eesim_step_ms, "plain NumPy": plain_ms}
    sides |= {path: lambda path=path: script_ms(path) for path in parser.parse_args().scripts}
    rounds = [{name: measure() for name, measure in sides.items()} for _ in range(ROUNDS)]
    ours = min(times["eesim step"] for times in rounds)
    for name in sides:
        fastest, *_, slowest = sorted(times[name] for times in rounds)
        ratio = "" if name == "eesim step" else f"; eesim is {fastest / ours:.1f} times as fast"
        print(f"{name}: {fastest:.2f} ms (slowest round {slowest:.2f}){ratio}")


if __name__ == "__main__":
    main()
