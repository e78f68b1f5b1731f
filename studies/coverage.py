"""How often the 95% intervals cover, and how wide they are, on the measures of real studies.

Each study is run once with many replications, on a seed that the method was not developed on, and
its mean over them all stands for the truth. Small studies are then drawn from those replications.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from eesim.analysis.intervals import Limits, estimate
from studies.lab import Lab, Runs
from studies.text import table

SEED = 202
SIZES = (10, 30, 100)
DRAWN_STUDIES = 20_000
LEAST_PRINTED = 200
"""With fewer intervals than this, their coverage is too uncertain to report."""

KG = ["kg", "recommended", "random", "thompson"]
STUDIES = {
    "household": (
        {"extends": "household"},
        ["omni", "recommended", "no_questions", "thermostat"],
        400,
    ),
    "kg-demo": ({"extends": "kg-demo"}, KG, 3000),
    "kg-10-features": ({"extends": "kg-demo", "world": {"generator": {"features": 10}}}, KG, 1000),
    "assistant": ({"extends": "assistant"}, ["omni", "no_questions", "always_asking"], 600),
}
MEASURES = [
    ("kg-demo", "cumulative_regret"),
    ("kg-demo", "class_distribution_error"),
    ("household", "total_reward"),
    ("assistant", "total_reward"),
    ("kg-10-features", "opportunity_cost"),
    ("kg-demo", "opportunity_cost"),
    ("household", "n_overrides"),
]


def runs_of(lab: Lab, study: str) -> Runs:
    scenario, agents, replications = STUDIES[study]
    scenario = scenario | {"seed": SEED, "record": {"beliefs_every_steps": 0}}
    quick = None if study == "household" else {"steps": 3}
    return lab.run(f"coverage-{study}", scenario, agents, replications, quick)


def populations(runs: Runs, measure: str, paired: bool) -> Iterator[np.ndarray]:
    columns = [runs.of(agent, measure).to_numpy(float) for agent in runs.table["agent"].unique()]
    if paired:
        columns = [first - second for first, second in itertools.combinations(columns, 2)]
    return (values for values in columns if np.ptp(values) > 0)


def trial(values: np.ndarray, size: int, limits: Limits, count: int) -> dict[str, float]:
    samples = np.random.default_rng(size).choice(values, (size, count))
    found = estimate(samples, limits)
    printed = np.isfinite(found.low)
    students_margin = found.se * stats.t.ppf(0.975, size - 1)
    figures = {"printed": printed.mean(), "covers": np.nan, "width": np.nan}
    figures["students"] = (np.abs(found.mean - values.mean()) <= students_margin).mean()
    if printed.sum() >= LEAST_PRINTED:
        covers = (found.low <= values.mean()) & (values.mean() <= found.high)
        figures["covers"] = covers[printed].mean()
        figures["width"] = (
            np.median((found.high - found.low)[printed] / students_margin[printed]) / 2
        )
    return figures


def cell(trials: pd.DataFrame) -> str:
    """The worst of the agents or pairs, for each figure."""
    students = f"Student {trials['students'].min():.1%}"
    if trials["covers"].isna().all():
        return f"none; {students}"
    low, high = trials["printed"].min(), trials["printed"].max()
    printed = "" if low > 0.95 else f", printed in {low:.0%} to {high:.0%}"
    return f"{trials['covers'].min():.1%}, x{trials['width'].max():.2f}{printed}; {students}"


def intervals(lab: Lab) -> str:
    count = lab.size(DRAWN_STUDIES, LEAST_PRINTED)
    rows = []
    for (study, measure), paired in itertools.product(lab.some(MEASURES), (False, True)):
        runs = runs_of(lab, study)
        found = list(populations(runs, measure, paired))
        skewness = max(abs(stats.skew(values)) for values in found)
        zeros = max((values == 0).mean() for values in found)
        limits = runs.results.analysis.paired_runs(None).measures[measure].limits
        if limits and paired:
            limits = (limits[0] - limits[1], limits[1] - limits[0])
        trials = ([trial(values, size, limits, count) for values in found] for size in SIZES)
        name = f"{study}, `{measure}`, {'differences' if paired else 'means'}"
        rows.append(
            [name, f"{skewness:.1f}", f"{zeros:.0%}", *(cell(pd.DataFrame(t)) for t in trials)]
        )
    sizes = ", ".join(f"{each[2]:,} of {name}" for name, each in STUDIES.items())
    return table(
        ["measure", "skewness", "zeros", *(f"{size} replications" for size in SIZES)],
        rows,
        f"The large studies have these replications: {sizes}.",
        f"{count:,} small ones of each size are drawn from each.",
    )
