"""A year of five-minute readings in a journal: its size, and the time and memory of a restart."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import eesim
from scripted_home import readings

READINGS = 365 * 24 * 12
PEOPLE = {"occupants": {"ada": {}, "bo": {}}}


def opened(folder: Path, **changes: object) -> eesim.LiveAgent:
    options = {"journal": folder / "home.db", "hours": 87_600, "overrides": PEOPLE | changes}
    return eesim.open_agent("home", "recommended", **options)


def tick(agent: eesim.LiveAgent, number: int) -> None:
    now = readings(number / 12, hvac_action="heating" if number % 5 < 2 else "idle")
    agent.observe(**now | {key: ["ada", "bo"] if now[key] else [] for key in ("home", "awake")})
    while question := agent.ask():
        agent.tell(question.id, question.replies[(1, 1, 2, 1, 0)[question.id % 5]])
    agent.act()


def year(folder: Path) -> None:
    agent = opened(folder)
    for number in range(READINGS):
        tick(agent, number)


def restart(folder: Path) -> None:
    tick(opened(folder), READINGS)


def relearn(folder: Path) -> None:
    tick(opened(folder, seed=2), READINGS + 1)


JOBS = {
    "the year itself": year,
    "a restart, to the first setpoint": restart,
    "learning again from the record": relearn,
}


def main() -> None:
    """Each job has a process of its own, which ends with no `close`, as after a kill."""
    print("| work | time | peak | the journal |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for job in JOBS:
            started = time.perf_counter()
            peak = subprocess.check_output([sys.executable, __file__, job, folder], text=True)
            seconds = time.perf_counter() - started
            size = Path(folder, "home.db").stat().st_size / 1e6
            print(f"| {job} | {seconds:.1f} s | {peak.strip()} MB | {size:.0f} MB |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        JOBS[sys.argv[1]](Path(sys.argv[2]))
        print(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    else:
        main()
