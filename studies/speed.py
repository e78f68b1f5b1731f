"""Times and memory. Measure these on a machine that is doing nothing else."""

import os
import platform
from importlib.metadata import version
from statistics import median

import numpy as np

import eesim
from studies import known_houses, known_people
from studies.energyplus import require_engine
from studies.lab import Lab, SkippedError
from studies.text import number, paragraph, table

ENGINE_HOURS = 672
MONTHS = {"January": "2018-01-01", "July": "2018-07-01"}
IDLE = ("run", "quickstart", "--agents", "idle", "--jobs", 1)
IDLE += ("--set", "policy_value_every_steps=0", "--set", "world.weather.years=1")


def _require_time(lab: Lab) -> None:
    if lab.quick:
        raise SkippedError("a timing cannot be made small.")


def _measured(lab: Lab, *words: object) -> list[str]:
    seconds, megabytes = map(float, lab.python("benchmarks/measured.py", *words).split())
    return [f"{seconds:.0f} s", f"{megabytes:.0f} MB"]


def machine(lab: Lab) -> str:
    return paragraph(
        f"The machine has {os.cpu_count()} {platform.machine()} cores.",
        f"It runs {platform.system()}, Python {platform.python_version()},",
        f"NumPy {version('numpy')} and numba {version('numba')}.",
    )


def ratios(lab: Lab) -> str:
    return lab.python("benchmarks/speed.py", *lab.size((), ["usage"]))


def features(lab: Lab) -> str:
    _require_time(lab)
    return lab.python("benchmarks/wide.py")


def memory(lab: Lab) -> str:
    _require_time(lab)
    rows = []
    for runs, steps in ((1000, 24), (10_000, 24), (1, 50_000), (1, 500_000)):
        sizes = "--set", f"replications={runs}", "--set", f"hours={steps}"
        out = "--out", lab.folder("memory") / f"{runs}-{steps}", "--rerun", "all"
        rows.append([f"{runs:,}", f"{steps:,}", *_measured(lab, *IDLE, *sizes, *out)])
    return table(["runs", "steps in each", "time", "peak"], rows)


def fits(lab: Lab) -> str:
    _require_time(lab)
    rng = np.random.default_rng(1)
    votes = known_people.simulate(known_people.MOODY, 1000, 100, rng)
    log, _ = known_houses.simulate(rng, "2023-01-01", 365, setback_k=3)
    inputs = {
        "people": (votes, "100,000 votes from 1,000 people"),
        "house": (log, "a year of five-minute rows"),
    }
    rows = []
    for command, (frame, words) in inputs.items():
        path = lab.folder("fits") / "large.csv"
        frame.to_csv(path, index=False)
        measured = _measured(lab, "fit", command, path, "--out", path.with_suffix(".toml"))
        rows.append([f"`eesim fit {command}`", words, *measured])
    return table(["command", "input", "time", "peak"], rows)


def reports(lab: Lab) -> str:
    _require_time(lab)
    return lab.python("benchmarks/report_scale.py")


def journal(lab: Lab) -> str:
    _require_time(lab)
    return lab.python("benchmarks/year_in_a_home.py")


def _in_the_engine(start: str, hours: int, minutes: int) -> tuple[float, float]:
    """CPU seconds here and in the engine, and the kWh."""
    overrides = {"world.start": start, "hours": hours, "world.building.timestep_minutes": minutes}
    scenario = {"extends": "household-energyplus", "user": {"override": False}}
    before = os.times()
    books = eesim.start(scenario, "thermostat", overrides=overrides).play()
    seconds = sum(os.times()[:4]) - sum(before[:4])
    return seconds, sum(step.columns["energy_kwh"] for step in books.steps)


def energyplus(lab: Lab) -> str:
    require_engine(lab)
    start_s = median(_in_the_engine(MONTHS["January"], 1, 15)[0] for _ in range(7))
    rows = []
    for minutes in (1, 5, 15, 60):
        found = [_in_the_engine(start, ENGINE_HOURS, minutes) for start in MONTHS.values()]
        hour_s = np.mean([seconds - start_s for seconds, _ in found]) / ENGINE_HOURS
        rows.append([minutes, f"{1000 * hour_s:.1f} ms", *(number(kwh) for _, kwh in found)])
    headings = [
        "`timestep_minutes`",
        "CPU for each simulated hour",
        *(f"kWh in {m}" for m in MONTHS),
    ]
    return table(headings, rows, f"A run of one hour takes {start_s:.2f} s of CPU.")
