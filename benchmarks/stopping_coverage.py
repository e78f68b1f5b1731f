"""How often the interval at which `--until-within` stops holds the true mean.

python benchmarks/stopping_coverage.py [RESULTS_FOLDER...]

A folder's paired differences from its reference are resampled, and their mean stands for the truth.
"""

import sys
from collections.abc import Callable

import numpy as np

import eesim
from eesim.analysis.stopping import FIRST_LOOK, Goal, Look, StoppingRule

STOPS = 2000
Draw = Callable[[np.random.Generator, int], np.ndarray]

# With the true mean and standard deviation.
SHAPES: dict[str, tuple[Draw, float, float]] = {
    "normal": (lambda rng, n: rng.normal(size=n), 0, 1),
    "exponential": (lambda rng, n: rng.exponential(size=n), 1, 1),
    "lognormal, sigma 1": (lambda rng, n: rng.lognormal(0, 1, n), np.exp(0.5), 2.161),
    "lognormal, sigma 1.5": (lambda rng, n: rng.lognormal(0, 1.5, n), np.exp(1.125), 8.974),
    "zero in 80%": (lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2), 0.2, 0.6),
    "10 sd more in 5%": (lambda r, n: r.normal(size=n) + 10 * (r.random(n) < 0.05), 0.5, 2.398),
}


def stop(values: np.ndarray, goal: Goal) -> tuple[int, eesim.Estimate]:
    rule = StoppingRule(goal)
    count = FIRST_LOOK
    while True:
        look = Look.at(values[:count], np.zeros(count))
        following = rule.next_look(count, [look] if look else [])
        if following is None:
            return count, eesim.estimate(values[:count])
        count = following


def print_row(name: str, draw: Draw, mean: float, sd: float) -> None:
    rng = np.random.default_rng(1)
    cells = []
    for share in (0.5, 0.25, 0.1):
        goal = Goal(share * sd)
        stops = [stop(draw(rng, goal.cap), goal) for _ in range(STOPS)]
        covered = np.mean([found.low <= mean <= found.high for _, found in stops])
        cells.append(f"{covered:.1%}, at {np.median([count for count, _ in stops]):.0f}")
    print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    for name, shape in SHAPES.items():
        print_row(name, *shape)
    for folder in sys.argv[1:]:
        rewards = eesim.load(folder).runs.pivot(
            index="replication", columns="agent", values="total_reward"
        )
        for agent in rewards.columns.drop("omni"):
            regret = (rewards["omni"] - rewards[agent]).to_numpy()
            print_row(agent, lambda rng, n, r=regret: rng.choice(r, n), regret.mean(), regret.std())
