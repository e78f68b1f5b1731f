"""The table of speeds in docs/results/speed.md, which gives the method."""

import argparse
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import simpy
from comparison_sides import Interview
from measured import measure
from plain_decision import PlainDecision
from plain_energyplus import PlainEngine
from plain_kg import plain_kg
from threadpoolctl import threadpool_limits

import eesim
from eesim_plugins import Experiment, FullAdf, Kg

ROUNDS = 5
STEPS = {
    ("gp_evoi", "paper-1000"): 70,
    ("gp_always", "paper-1000"): 70,
    ("recommended", "household"): 150,
    ("recommended", "household-fitted"): 150,
}


@dataclass
class Row:
    work: str
    ours: list[float]
    other: list[float]
    least: float | None = None
    """The target for how many times as fast eesim is."""
    most: float | None = None
    """Or for how many times as much it takes."""
    unit: str = "s"

    def __str__(self) -> str:
        top, bottom = (self.ours, self.other) if self.most else (self.other, self.ours)
        ratio, each = min(top) / min(bottom), np.divide(top, bottom)
        target = "none"
        if self.least or self.most:
            met = (self.least or 0) <= ratio <= (self.most or np.inf)
            target = f"at least {self.least:g}" if self.least else f"at most {self.most:g}"
            target += ": met" if met else ": **missed**"
        scale = {"ms": 1e3, "µs": 1e6}.get(self.unit, 1)
        sides = [f"{_figure(scale * min(side))} {self.unit}" for side in (self.ours, self.other)]
        found = f"{_figure(ratio)} ({_figure(each.min())} to {_figure(each.max())})"
        return f"| {' | '.join([self.work, *sides, found, target])} |"


def _figure(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def alternate(*sides: Callable[[], object]) -> list[list]:
    """Each side's results over the rounds."""
    return [list(side) for side in zip(*([f() for f in sides] for _ in range(ROUNDS)), strict=True)]


def seconds(work: Callable[[], object]) -> float:
    return timeit.timeit(work, setup="import gc; gc.enable()", number=1)


def study(scenario: str, agent: str, overrides: dict, folder: str, **options) -> eesim.Results:
    options = {"jobs": 1, "progress": False} | options
    return eesim.run(scenario, out=folder, agents=[agent], overrides=overrides, **options)


def hour(agent: str, scenario: str, step_minutes: int = 60) -> float:
    """The seconds that a simulated hour takes, over two runs of the scenario's own length."""
    with tempfile.TemporaryDirectory() as folder:
        overrides = {"replications": 2, "step_minutes": step_minutes}
        results = study(scenario, agent, overrides, folder)
        return results.runs["wall_seconds"].sum() / (len(results.steps()) * step_minutes / 60)


def steps(yardsticks: list[str]) -> Iterator[Row]:
    def script(path: str) -> float:
        return float(subprocess.check_output([sys.executable, path])) / 1000

    references = {"": lambda: statistics.median(timeit.repeat(PlainDecision(), number=1, repeat=9))}
    references |= {f", against {path}": partial(script, path) for path in yardsticks}
    times = alternate(*(partial(hour, *each) for each in STEPS), *references.values())
    for name, plain in zip(references, times[len(STEPS) :], strict=True):
        for ((agent, scenario), target), ours in zip(STEPS.items(), times, strict=False):
            yield Row(f"`{agent}` step, `{scenario}`{name}", ours, plain, least=target, unit="ms")


def short_steps() -> Iterator[Row]:
    for scenario in ("household", "household-fitted"):
        hourly, *shorter = alternate(
            *(partial(hour, "recommended", scenario, m) for m in (60, 15, 5))
        )
        for minutes, ours, target in zip((15, 5), shorter, (2.5, 6), strict=True):
            work = f"an hour of `recommended` in {minutes}-minute steps, `{scenario}`"
            yield Row(work, ours, hourly, most=target, unit="ms")


def people() -> Iterator[Row]:
    def step(count: int) -> float:
        run = eesim.start("office", "recommended", overrides={"user.count": count})
        started = time.process_time()
        run.play(168)
        return (time.process_time() - started) / 168

    sides = alternate(partial(step, 60), partial(step, 6))
    yield Row("a step of `recommended` with 60 people, against 6", *sides, most=12, unit="ms")


def thermostat() -> Iterator[Row]:
    def stored() -> float:
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            results = study("household", "thermostat", {"replications": 20}, folder)
            return (time.perf_counter() - started) / len(results.steps())

    def bare(count: int = 50_000) -> float:
        def tick(env: simpy.Environment) -> Iterator[simpy.Event]:
            while True:
                yield env.timeout(1)

        env = simpy.Environment()
        for _ in range(4):
            env.process(tick(env))
        return seconds(partial(env.run, until=count)) / count

    yield Row("`thermostat` step, `household`", *alternate(stored, bare), most=15, unit="µs")
    yield Row("Gymnasium step, `household`", *alternate(gym_step, bare), most=40, unit="µs")


def gym_step() -> float:
    """With one query on the menu, which is never asked."""
    env = eesim.gym.Env("household", {"vote": eesim.gym.shifted("vote")})
    env.reset(seed=0)
    choices = np.random.default_rng(0).integers(5, size=env.run.info.timing.steps).tolist()
    return seconds(lambda: [env.step(choice) for choice in choices]) / len(choices)


def building() -> Iterator[Row]:
    def hour() -> float:
        overrides = {"replications": 10, "step_minutes": 15, "world.building": "rc"}
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            results = study("household", "thermostat", overrides, folder)
            return (time.process_time() - started) / (len(results.steps()) / 4)

    if importlib.util.find_spec("pyenergyplus") is None:
        print("The building is left out. For it, install the extra energyplus.", file=sys.stderr)
        return
    work = "an hour of `thermostat` in `rc`, in steps of 15 minutes"
    ours, day, whole, long = alternate(hour, *map(PlainEngine, (24, 1000, 4024)))
    yield Row(work, ours, [each / 1000 for each in whole], least=2, unit="µs")
    further = [(each - min(day)) / 4000 for each in long]
    yield Row("the same, leaving out the engine's start", ours, further, unit="µs")


def comparison() -> Iterator[Row]:
    if importlib.util.find_spec("botorch") is None:
        print("The comparison is left out. For it: pip install botorch", file=sys.stderr)
        return
    interview = Interview()
    fixed = partial(interview.with_botorch, hyperparameters=False)
    ours, refit, quick = alternate(interview.with_eesim, interview.with_botorch, fixed)
    yield Row("a comparison learned and the next chosen", ours, refit, least=100, unit="ms")
    yield Row("the same, with BoTorch's hyperparameters fixed", ours, quick, unit="ms")


def kg() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    lab = Experiment(rng.uniform(-3, 3, (10_000, 20)), belief=FullAdf(), policy=Kg())
    for results in (0, 10):
        for row in range(results):
            lab.tell(row, rng.random() < 0.5)
        rows, posterior = lab.belief.rows, lab.belief.posterior
        plain = partial(plain_kg, rows, posterior.mean, posterior.root @ posterior.root.T)
        np.testing.assert_allclose(posterior.knowledge_gradient(rows), plain(), atol=1e-12)
        sides = alternate(partial(seconds, lab.ask), partial(seconds, plain))
        yield Row(f"KG decision, after {results} results", *sides, least=3)


def workers() -> Iterator[Row]:
    def span(jobs: int) -> float:
        overrides = {"replications": 8, "observers.stopwatch": {"kind": "stopwatch"}}
        options = {"jobs": jobs, "plugins": [Path(__file__).with_name("stopwatch.py")]}
        with tempfile.TemporaryDirectory() as folder:
            results = study("paper-1000", "gp_evoi", overrides, folder, **options)
            return np.ptp(results.metrics(name="clock")["value"])

    yield Row("2 workers", *alternate(partial(span, 2), partial(span, 1)), least=1.8)


def years() -> Iterator[Row]:
    def run(count: int) -> tuple[float, float]:
        sets = ["--set", "replications=1", "--set", f"hours={8760 * count}"]
        with tempfile.TemporaryDirectory() as folder:
            options = ["--agents", "recommended", "--jobs", 1, "--out", folder, *sets]
            _, megabytes = measure("run", "household", *options)
            return eesim.load(folder).runs["wall_seconds"].item(), megabytes

    ten, one = np.array(alternate(partial(run, 10), partial(run, 1))).transpose(0, 2, 1).tolist()
    yield Row("`recommended` for 10 years: time", ten[0], one[0], most=12)
    yield Row("the same: memory", ten[1], one[1], most=1.5, unit="MB")


def usage() -> Iterator[Row]:
    commands = (
        [Path(sys.executable).with_name("eesim"), "--help"],
        [sys.executable, "-c", "import numpy"],
    )
    sides = (partial(seconds, partial(subprocess.check_output, each)) for each in commands)
    yield Row("`eesim --help`", *alternate(*sides), most=3, unit="ms")


def main() -> None:
    rows = steps, short_steps, people, thermostat, building, comparison, kg, workers
    rows += years, usage
    parts = {f.__name__: f for f in rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"only some of: {', '.join(parts)}")
    parser.add_argument(
        "--yardstick", action="append", default=[], help="a script that prints its milliseconds"
    )
    given = parser.parse_args()
    parts["steps"] = partial(steps, given.yardstick)
    print("| work | eesim | reference | ratio (range over the rounds) | target |")
    print("|---|---|---|---|---|")
    importlib.import_module("scipy.linalg")  # its BLAS can be limited only once it is loaded
    with threadpool_limits(1):
        for name in given.parts or parts:
            for row in parts[name]():
                print(row, flush=True)


if __name__ == "__main__":
    main()
