"""Print the tables of docs/household.md from the folder that `household_study.py` filled."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from household_study import ABLATIONS, PEOPLE

import eesim
from eesim.analysis.intervals import estimate

TOTAL, DISCOUNTED = "total_reward", "discounted_reward"
REPLICATIONS = 30


class Studies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def values(self, study: str, agent: str, measure: str = TOTAL) -> pd.Series:
        """By replication. Delay and noise do not touch agents that never ask."""
        if study in ("slow", "noisy") and agent in ("omni", "no_questions"):
            study = "household"
        runs = eesim.load(self._folder / study, agents=[agent]).runs
        if (runs["status"] == "ok").sum() != REPLICATIONS:
            raise SystemExit(f"Some runs of {agent} failed or are missing in {study}.")
        return runs.set_index("replication")[measure]

    def regret(self, study: str, agent: str, measure: str = TOTAL) -> pd.Series:
        return self.values(study, "omni", measure) - self.values(study, agent, measure)

    def gain(self, study: str, over: str) -> pd.Series:
        return self.values(study, "recommended") - self.values(study, over)


def mean(values: pd.Series) -> str:
    """With its 95% interval, as the summary would give it."""
    found = estimate(values.to_numpy())
    return f"{found.mean:.1f} ({found.low:.1f} to {found.high:.1f})"


def ratio(top: pd.Series, bottom: pd.Series) -> str:
    """Of the means. Its interval has each r for which that of `top - r * bottom` holds zero."""
    tried = np.arange(-20, 20, 0.005)
    found = estimate(top.to_numpy()[:, None] - tried * bottom.to_numpy()[:, None])
    possible = ~((found.low > 0) | (found.high < 0))
    if possible[0] or possible[-1] or not possible.any():
        return f"{top.mean() / bottom.mean():.2f} (no interval)"
    return (
        f"{top.mean() / bottom.mean():.2f} ({tried[possible][0]:.2f} to {tried[possible][-1]:.2f})"
    )


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def household(studies: Studies) -> None:
    for agent in (
        "omni",
        "recommended",
        "overrides_only",
        "gp_evoi",
        "no_questions",
        "thermostat",
        "idle",
    ):
        regrets = [studies.regret("household", agent, each) for each in (TOTAL, DISCOUNTED)]
        counts = ("n_queries", "query_cost", "n_overrides", "action_cost")
        means = [f"{studies.values('household', agent, each).mean():.1f}" for each in counts]
        row(f"`{agent}`", *(mean(each) if agent != "omni" else "" for each in regrets), *means)


def against_gp_evoi(studies: Studies) -> None:
    for study in ("paper-1000", "paper-1500", "household", *PEOPLE, "unseen"):
        cells = []
        for measure in (TOTAL, DISCOUNTED):
            ours, theirs = (studies.regret(study, a, measure) for a in ("recommended", "gp_evoi"))
            cells += [f"{ours.mean():.1f}", f"{theirs.mean():.1f}", ratio(ours, theirs)]
        row(study, *cells, f"{studies.values(study, 'recommended', 'n_queries').mean():.0f}")


def gains(studies: Studies) -> None:
    pairs = [
        *(("household", over) for over in ("thermostat", "no_questions", "overrides_only")),
        ("no_overrides", "overrides_only"),
        *((study, "no_questions") for study in ("slow", "noisy", "duluth", "unseen")),
    ]
    for study, over in pairs:
        gain, regret = studies.gain(study, over), studies.regret(study, "recommended")
        row(study, f"`{over}`", mean(gain), (gain > 0).sum(), f"{regret.mean():.1f}")


def ablation(studies: Studies) -> None:
    for name, (situations, _) in ABLATIONS.items():
        for study in situations:
            losses = [
                studies.values(study, "recommended", measure)
                - studies.values(f"{study}-without-{name}", "recommended", measure)
                for measure in (TOTAL, DISCOUNTED, "n_queries")
            ]
            row(name, study, *map(mean, losses[:2]), f"{-losses[2].mean():+.1f}")
    rested, restless = (
        studies.values(study, "recommended", "wall_seconds").mean()
        for study in ("household", "household-without-rest")
    )
    print(f"Without rest, a run takes {restless / rested:.1f} times as long.")
    finer = studies.values("household", "gp_evoi") - studies.values("papers_grid", "gp_evoi")
    print(f"gp_evoi gains {mean(finer)} from household's planning grid, over the paper's.")


if __name__ == "__main__":
    for table in (household, against_gp_evoi, gains, ablation):
        print(f"\n{table.__name__}")
        table(Studies(Path(sys.argv[1])))
