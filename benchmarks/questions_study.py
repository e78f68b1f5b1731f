"""Run the studies of docs/questions.md, each into a folder of its own. They resume.

    python benchmarks/questions_study.py OUT

`questions_figures.py OUT` then prints the tables and draws the figure.
"""

import sys
from pathlib import Path

from household_study import run

KINDS = {
    "comparisons": "comparison",
    "approvals": "approval",
    "votes": "vote",
    "recommended": "difference",
}
PAYBACKS_H = (15, 50, 500)
"""The longer it is, the more `best_query` asks."""
BASELINES = {"thompson_pair": "comparisons", "uncertain_pair": "comparisons", "timed_vote": "votes"}
"""Each with the agent that asks the same kind by EVOI."""
PERIODS_H = (12, 24, 48, 96)
BURST = {"every_h": 4, "limit": 20}


def evoi(kinds: list[str], **options: object) -> dict:
    return {"preset": "recommended", "policy": {"kinds": kinds} | options}


def timed(policy: str, **options: object) -> dict:
    return {"preset": "overrides_only", "policy": {"kind": policy} | options}


def main(out: Path) -> None:
    def study(name: str, agents: dict[str, dict], overrides: dict | None = None) -> None:
        run(out / name, "household-binary", list(agents), {"agents": agents} | (overrides or {}))

    bundled = ["omni", "thermostat", "no_questions", "overrides_only", *KINDS]
    extra = {"any_category": evoi(["comparison", "approval", "vote"])} | {
        f"{agent}_now": evoi([KINDS[agent]], ages_h=[]) for agent in list(KINDS)[:3]
    }
    study("kinds", {name: {} for name in bundled} | extra)
    rates = {f"{p}_{h}": timed(p, every_h=h) for p in BASELINES for h in PERIODS_H}
    study("baselines", rates | {f"{p}_burst": timed(p, **BURST) for p in BASELINES})
    paybacks = {f"{a}_{h}": evoi([k], payback_h=h) for a, k in KINDS.items() for h in PAYBACKS_H}
    study("paybacks", paybacks)
    alone = ["omni", "overrides_only", *KINDS]
    study("no_overrides", {name: {} for name in alone}, {"user.override": False})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
