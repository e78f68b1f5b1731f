"""Each feature through each way in, at two sizes. It takes about 5 minutes.

Each row has a process of its own, on one thread. That makes three calls, with different seeds: a
first, a later one of the same size, and one ten times as large. Times are CPU seconds, and the
first includes starting Python and importing eesim. Peaks are after the second call and the third.
"""

import argparse
import contextlib
import importlib.util
import multiprocessing
import os
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field

MOST_RATIO = 12


@dataclass(frozen=True)
class Case:
    part: str
    feature: str
    size: int
    unit: str
    work: str
    """A function of `wide_work`, which takes the size, a seed and the `options`."""
    options: dict = field(default_factory=dict)
    inputs: str | None = None
    """Another, which first writes the files for a size."""


def _agent(scenario: str, agent: str, **overrides: object) -> dict:
    return {"scenario": scenario, "agent": agent, "overrides": overrides}


THERMOSTAT = "`thermostat`, `household`", 1000, _agent("household", "thermostat")
RECOMMENDED = "`recommended`, `household`", 150, _agent("household", "recommended")
FITTED = "`recommended`, `household-fitted`", 150, _agent("household-fitted", "recommended")
SHORT = "`recommended` at 15 minutes", 150, _agent("household", "recommended", step_minutes=15)
GP = "`gp_evoi`, `paper-1000`", 60, _agent("paper-1000", "gp_evoi")
LEARNED = _agent("household", "omni", **{"agents.omni.dynamics": "learned"})
BUDGET = {"kind": "monthly_planner", "budget_per_month": 55}
OTHERS = (
    ("`rf_always_limit`, `paper-1000`", 5, _agent("paper-1000", "rf_always_limit")),
    ("learned dynamics", 100, LEARNED),
    ("a monthly budget", 75, _agent("household", "omni", **{"agents.omni.controller": BUDGET})),
    ("`myopic`, `assistant`", 50, _agent("assistant", "myopic")),
)
ENERGYPLUS = "`thermostat` in EnergyPlus", 60, _agent("household-energyplus", "thermostat")
WORLDS = (
    ("`household`", 1000, {"scenario": "household"}),
    ("`household-fitted`", 1000, {"scenario": "household-fitted"}),
)


def cases() -> Iterator[Case]:
    engine = [ENERGYPLUS] if importlib.util.find_spec("pyenergyplus") else []
    by_steps = {
        "command": (THERMOSTAT, RECOMMENDED),
        "run": (THERMOSTAT, RECOMMENDED, FITTED, SHORT, GP, *OTHERS, *engine),
        "start": (THERMOSTAT, RECOMMENDED, FITTED),
        "open_agent": (THERMOSTAT, RECOMMENDED, FITTED, SHORT),
        "gym": WORLDS,
    }
    for part, features in by_steps.items():
        for feature, steps, options in features:
            yield Case(part, feature, steps, "steps", part, options)
    yield Case("run", "`thermostat` for a day", 20, "runs", "many_runs")
    yield Case("run", "`kg`, 10 steps", 300, "alternatives", "many_alternatives")
    yield Case("start", "`thermostat` for a day", 5, "runs", "many_starts")
    yield Case("gym", "`household` for a day", 10, "runs", "many_resets")
    yield Case("experiment", "10 trials", 300, "alternatives", "wide_experiment")
    yield Case("experiment", "100 alternatives, with a journal", 30, "trials", "long_experiment")
    yield Case("fit_people", "40 votes a person", 400, "votes", "fit_people", inputs="write_votes")
    yield Case("score", "`recommended`", 400, "votes", "score", inputs="write_votes")
    yield Case("fit_house", "five-minute rows", 7, "days", "fit_house", inputs="write_log")
    for part in ("summary", "report"):
        yield Case(part, "runs of 100 steps", 20, "runs", part, inputs="write_study")


def write_inputs(case: Case) -> None:
    for size in (case.size, 10 * case.size):
        getattr(importlib.import_module("wide_work"), case.inputs)(size)


def measure(case: Case) -> tuple[list[float], list[float]]:
    """Each call's seconds, and the peak megabytes after it."""
    work = getattr(importlib.import_module("wide_work"), case.work)
    seconds = []
    megabytes = []
    for seed, size in enumerate([case.size, case.size, 10 * case.size]):
        work(size, seed, **case.options)
        own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        so_far = own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime
        seconds.append(so_far - sum(seconds))
        megabytes.append(own.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
    return seconds, megabytes


def in_new_process(function: Callable, case: Case):
    """Its peak starts at this process's size, so nothing large is imported here."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, case).result()


def row(case: Case) -> str:
    if case.inputs:
        in_new_process(write_inputs, case)
    seconds, megabytes = in_new_process(measure, case)
    ratio = seconds[2] / seconds[1]
    cells = [
        f"`{case.part}`",
        case.feature,
        f"{case.size:,} {case.unit}",
        *(f"{each:.2f}" for each in seconds),
        f"{ratio:.1f}" if ratio <= MOST_RATIO else f"**{ratio:.1f}**",
        f"{megabytes[1]:.0f} to {megabytes[2]:.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parts = list(dict.fromkeys(case.part for case in cases()))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"only some of: {', '.join(parts)}")
    wanted = parser.parse_args().parts or parts
    if unknown := set(wanted) - set(parts):
        parser.error(f"There is no part {min(unknown)}. Choose from: {', '.join(parts)}.")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print("| way in | feature | size | first, s | later, s | ten times, s | ratio | peak, MB |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part in wanted:
            for case in cases():
                if case.part == part:
                    print(row(case), flush=True)


if __name__ == "__main__":
    main()
