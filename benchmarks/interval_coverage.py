"""How often the 95% intervals cover, and how wide they are, on the measures of real studies.

    python benchmarks/interval_coverage.py output/coverage

Each study is run once with many replications, on a seed that the method was not developed on, and
its mean over them all stands for the truth. Small studies are then drawn from those replications.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import eesim
from eesim.analysis.intervals import Limits, estimate

SEED = 202
SIZES = (5, 10, 30, 100)
DRAWN_STUDIES = 20_000
LEAST_PRINTED = 200
"""With fewer intervals than this, their coverage is too uncertain to report."""

KG = ["kg", "recommended", "random", "thompson"]
STUDIES = {
    "household": ("household", ["omni", "recommended", "no_questions", "thermostat"], 400, {}),
    "kg-demo": ("kg-demo", KG, 3000, {}),
    "kg-10-features": ("kg-demo", KG, 1000, {"world.generator.features": 10}),
    "assistant": ("assistant", ["omni", "no_questions", "always_asking"], 600, {}),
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


def runs_of(study: str, folder: Path) -> pd.DataFrame:
    if not (folder / study / "study.json").exists():
        scenario, agents, replications, overrides = STUDIES[study]
        overrides |= {"seed": SEED, "replications": replications, "policy_value_every_steps": 0}
        overrides["record.beliefs_every_steps"] = 0
        eesim.run(scenario, out=folder / study, agents=agents, overrides=overrides)
    runs = eesim.load(folder / study).runs
    if (runs["status"] == "ok").sum() != len(STUDIES[study][1]) * STUDIES[study][2]:
        raise SystemExit(f"{folder / study} is not complete. Remove it.")
    return runs


def populations(table: pd.DataFrame, paired: bool) -> Iterator[np.ndarray]:
    columns = [table[agent].to_numpy(float) for agent in table]
    if paired:
        columns = [first - second for first, second in itertools.combinations(columns, 2)]
    return (values for values in columns if np.ptp(values) > 0)


def trial(values: np.ndarray, size: int, limits: Limits) -> dict[str, float]:
    samples = np.random.default_rng(size).choice(values, (size, DRAWN_STUDIES))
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


def main(folder: Path) -> None:
    runs = {study: runs_of(study, folder) for study in STUDIES}
    print("| measure | skewness | zeros | " + " | ".join(map(str, SIZES)) + " |")
    print("|---" * (3 + len(SIZES)) + "|")
    for (study, measure), paired in itertools.product(MEASURES, (False, True)):
        table = runs[study].pivot(index="replication", columns="agent", values=measure)
        found = list(populations(table, paired))
        skewness = max(abs(stats.skew(values)) for values in found)
        zeros = max((values == 0).mean() for values in found)
        limits = eesim.load(folder / study).analysis.paired_runs(None).measures[measure].limits
        if limits and paired:
            limits = (limits[0] - limits[1], limits[1] - limits[0])
        cells = [
            cell(pd.DataFrame([trial(values, size, limits) for values in found])) for size in SIZES
        ]
        name = f"{study}, `{measure}`, {'differences' if paired else 'means'}"
        print(f"| {name} | {skewness:.1f} | {zeros:.0%} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
