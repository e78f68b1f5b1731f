"""A year of five-minute readings in a journal: its size, and the time and memory of a restart.

python benchmarks/year_in_a_home.py FOLDER
"""

import resource
import subprocess
import sys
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


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(folder: Path, job: str = "all") -> None:
    if job == "year":
        agent = opened(folder)
        for number in range(READINGS):
            tick(agent, number)
    elif job != "all":
        tick(
            opened(folder, **({"seed": 2} if job == "relearn" else {})),
            READINGS + (job == "relearn"),
        )
    if job != "all":  # with no `close`, as after a kill
        print(f"{job}: {megabytes():.0f} MB, {time.process_time():.1f} s of processor time")
        return
    folder.mkdir(parents=True)
    for each in ("year", "restart", "relearn"):
        started = time.perf_counter()
        subprocess.run([sys.executable, __file__, folder, each], check=True)
        print(f"  in {time.perf_counter() - started:.1f} s", flush=True)
    print({path.name: f"{path.stat().st_size / 1e6:.0f} MB" for path in folder.iterdir()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
