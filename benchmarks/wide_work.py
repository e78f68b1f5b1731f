"""The work that `wide.py` times, and its made-up inputs, which go in the working folder."""

import contextlib
import io
import json
import math
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

import eesim

VOTES_EACH = 40
QUIET = {"jobs": 1, "progress": False}


def _eesim(*arguments: object) -> None:
    """The command, in this process, so that a later call can be told from the first."""
    from eesim.cli.app import app

    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        status = app([str(each) for each in arguments], standalone_mode=False)
    assert not status, printed.getvalue()


def _study(scenario: str, agents: list[str], overrides: dict, out: str | None = None) -> None:
    out = out or tempfile.mkdtemp(dir=".")
    results = eesim.run(scenario, out=out, agents=agents, overrides=overrides, **QUIET)
    assert (results.runs["status"] == "ok").all(), results.runs["error"].dropna().iloc[0]


def _one_run(steps: int, seed: int, overrides: dict) -> dict:
    return {"steps": steps, "seed": seed, "replications": 1, **overrides}


def command(steps: int, seed: int, scenario: str, agent: str, overrides: dict) -> None:
    settings = _one_run(steps, seed, overrides)
    sets = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    out = tempfile.mkdtemp(dir=".")
    _eesim("run", scenario, "--agents", agent, "--jobs", 1, "--out", out, *sets)


def run(steps: int, seed: int, scenario: str, agent: str, overrides: dict) -> None:
    _study(scenario, [agent], _one_run(steps, seed, overrides))


def start(steps: int, seed: int, scenario: str, agent: str, overrides: dict) -> None:
    eesim.start(scenario, agent, overrides=_one_run(steps, seed, overrides)).play()


def open_agent(steps: int, seed: int, scenario: str, agent: str, overrides: dict) -> None:
    """The house goes halfway to its setpoints in a step, and the person answers at random."""
    live = eesim.open_agent(scenario, agent, overrides=_one_run(steps, seed, overrides))
    rng = np.random.default_rng(seed)
    step = timedelta(minutes=overrides.get("step_minutes", 60))
    indoor_c = 19.0
    for count in range(steps):
        time = datetime.fromisoformat("2027-01-04T00:00-06:00") + count * step
        outdoor_c = 8 + 5 * math.cos((time.hour - 15) * math.pi / 12) + rng.normal()
        where = {"home": not 9 <= time.hour < 17, "awake": 7 <= time.hour < 23}
        live.observe(time=time, indoor_c=indoor_c, outdoor_c=outdoor_c, **where)
        if question := live.ask():
            replies = question.replies or [rng.normal()]
            live.tell(question.id, replies[rng.integers(len(replies))])
        setpoints = live.act()
        drifted_c = indoor_c + 0.05 * (outdoor_c - indoor_c)
        held_c = min(max(drifted_c, setpoints.heat_to_c), setpoints.cool_to_c)
        indoor_c = (drifted_c + held_c) / 2


def gym(steps: int, seed: int, scenario: str, episodes: int = 1) -> None:
    """Random choices, of which the query is one."""
    menu = {"vote": eesim.gym.shifted("vote")}
    env = eesim.gym.Env(scenario, menu, overrides={"steps": steps, "seed": seed})
    rng = np.random.default_rng(seed)
    for episode in range(episodes):
        env.reset(seed=episode)
        done = False
        while not done:
            _, _, done, _, _ = env.step(int(rng.integers(len(env.choices))))


def many_resets(runs: int, seed: int) -> None:
    gym(24, seed, "household", runs)


def many_runs(runs: int, seed: int) -> None:
    _study("household", ["thermostat"], {"hours": 24, "seed": seed, "replications": runs})


def many_starts(runs: int, seed: int) -> None:
    overrides = {"hours": 24, "seed": seed}
    for replication in range(runs):
        eesim.start("household", "thermostat", replication=replication, overrides=overrides).play()


def many_alternatives(count: int, seed: int) -> None:
    overrides = {"world.generator": {"count": count, "features": 10}}
    _study("kg-demo", ["kg"], _one_run(10, seed, overrides | {"record.beliefs_every_steps": 0}))


def _experiment(count: int, trials: int, seed: int, journal: str | None = None) -> None:
    from eesim_plugins import Experiment

    rng = np.random.default_rng(seed)
    table = rng.uniform(-1, 1, (count, 10))
    chances = 1 / (1 + np.exp(-table @ rng.normal(size=10)))
    lab = Experiment(table, journal=journal, seed=seed)
    for _ in range(trials):
        row = lab.ask()
        row = lab.recommend() if row is None else row
        lab.tell(row, bool(rng.random() < chances[row]))
    lab.close()


def wide_experiment(count: int, seed: int) -> None:
    _experiment(count, 10, seed)


def long_experiment(trials: int, seed: int) -> None:
    _experiment(100, trials, seed, f"journal-{seed}")


def write_votes(count: int) -> None:
    rng = np.random.default_rng(count)
    lines = ["person,time,indoor_c,outdoor_c,vote"]
    for person in range(count // VOTES_EACH):
        neutral_c = rng.normal(23, 1.5)
        band_k, noise_k = rng.lognormal(np.log([5, 2]), 0.3)
        for vote in range(VOTES_EACH):
            time = datetime(2024, 3, 4, 9) + timedelta(days=vote // 4, hours=2 * (vote % 4))
            indoor_c, outdoor_c = rng.normal([23.5, 15], [3, 6])
            felt_k = indoor_c - neutral_c + noise_k * rng.normal()
            wish = "no change" if abs(felt_k) < band_k / 2 else "cooler" if felt_k > 0 else "warmer"
            lines.append(f"p{person},{time},{indoor_c:.2f},{outdoor_c:.1f},{wish}")
    Path(f"votes-{count}.csv").write_text("\n".join(lines))


def fit_people(votes: int, seed: int) -> None:
    _eesim("fit", "people", f"votes-{votes}.csv", "--out", f"people-{seed}.toml")


def score(votes: int, seed: int) -> None:
    _eesim("score", f"votes-{votes}.csv")


def write_log(days: int) -> None:
    sys.path.append(str(Path(__file__).parents[1]))
    from studies.known_houses import simulate

    log, _ = simulate(np.random.default_rng(days), "2023-01-09", days, setback_k=3)
    log.to_csv(f"log-{days}.csv", index=False)


def fit_house(days: int, seed: int) -> None:
    _eesim("fit", "house", f"log-{days}.csv", "--out", f"house-{seed}.toml")


def write_study(runs: int) -> None:
    overrides = {"hours": 100, "replications": runs // 2}
    _study("household", ["thermostat", "idle"], overrides, f"study-{runs}")


def summary(runs: int, seed: int) -> None:
    _eesim("summary", f"study-{runs}")


def report(runs: int, seed: int) -> None:
    _eesim("report", f"study-{runs}")
