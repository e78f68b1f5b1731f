"""How often the interval at which `--until-within` stops holds the true mean."""

from collections.abc import Callable

import numpy as np

import eesim
from eesim.analysis.stopping import FIRST_LOOK, Goal, Look, StoppingRule
from studies import coverage
from studies.lab import Lab
from studies.text import table

STOPS = 2000
SHARES = (0.5, 0.25, 0.1)
Draw = Callable[[np.random.Generator, int], np.ndarray]

# With the true mean and standard deviation.
SHAPES: dict[str, tuple[Draw, float, float]] = {
    "normal": (lambda rng, n: rng.normal(size=n), 0, 1),
    "exponential": (lambda rng, n: rng.exponential(size=n), 1, 1),
    "lognormal, sigma 1": (lambda rng, n: rng.lognormal(0, 1, n), np.exp(0.5), 2.161),
    "lognormal, sigma 1.5": (lambda rng, n: rng.lognormal(0, 1.5, n), np.exp(1.125), 8.974),
    "zero in 80%": (lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2), 0.2, 0.6),
    "normal, with 10 more in 5%": (
        lambda r, n: r.normal(size=n) + 10 * (r.random(n) < 0.05),
        0.5,
        2.398,
    ),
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


def cells(draw: Draw, mean: float, sd: float, count: int) -> list[str]:
    rng = np.random.default_rng(1)
    found = []
    for share in SHARES:
        goal = Goal(share * sd)
        stops = [stop(draw(rng, goal.cap), goal) for _ in range(count)]
        covered = np.mean([each.low <= mean <= each.high for _, each in stops])
        found.append(f"{covered:.1%}, at {np.median([runs for runs, _ in stops]):.0f}")
    return found


def stops(lab: Lab) -> str:
    regret = coverage.runs_of(lab, "household").regret("recommended").to_numpy()
    resampled = (lambda rng, n: rng.choice(regret, n)), regret.mean(), regret.std()
    shapes = SHAPES | {"`recommended`'s regret in `household`, resampled": resampled}
    count = lab.size(STOPS, 2)
    rows = [[name, *cells(*shape, count)] for name, shape in shapes.items()]
    headings = ["difference", *(f"within {share}" for share in SHARES)]
    return table(headings, rows, f"Each cell has {count:,} stops.")
