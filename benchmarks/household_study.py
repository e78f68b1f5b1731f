"""Run the studies of docs/household.md, each into a folder of its own. They resume.

    python benchmarks/household_study.py OUT [DULUTH.epw]

`household_figures.py OUT` then prints the tables.
"""

import sys
from pathlib import Path

import eesim

HERE = Path(__file__).parent
THREE = ["omni", "recommended", "gp_evoi"]
PEOPLE = ["warmer", "lopsided", "cooler_at_night", "drifting"]

# What is taken away: the situations in which that is measured, and the change to `recommended`.
ABLATIONS = {
    "population": (["household"], {"belief.population.ranges.slope_per_k": [0, 0]}),
    "strangers": (["warmer"], {"belief.doubts.stranger": 0}),
    "daily": (["cooler_at_night"], {"belief.doubts.daily": 0}),
    "forgetting": (["drifting"], {"belief.doubts.drifting": 0}),
    "noise": (["noisy"], {"belief.doubts.noisier": 0}),
    "doubts": (
        ["household"],
        {"belief.doubts": {"stranger": 0, "daily": 0, "drifting": 0, "noisier": 0}},
    ),
    "memories": (["cooler_at_night"], {"policy.ages_h": []}),
    "open": (["slow"], {"policy.allow_for_open": False}),
    "delay": (["slow"], {"policy.allow_for_delay": False}),
    "rest": (["household"], {"policy.rest_h": 0}),
    "one_query": (["paper-1000"], {"policy.max_per_step": 3}),
    "one_pair": (["warmer"], {"policy.changes": [[1.5, -1.5], [2.5, -2.5], [3, 0], [0, -3]]}),
}


def run(out: Path, situation: str, agents: list[str] | None, overrides: dict | None = None) -> None:
    """A situation is a bundled scenario, or a variant of `household-variants`."""
    variant = not situation.startswith(("household", "paper"))
    eesim.run(
        "household-variants" if variant else situation,
        out=out,
        variants=[situation] if variant else None,
        agents=agents,
        overrides={"policy_value_every_steps": 0} | (overrides or {}),
        progress=False,
    )
    print(f"{out} is done.", flush=True)


def main(out: Path, duluth: Path | None = None) -> None:
    run(out / "household", "household", None)
    for situation in ("paper-1000", "cooler_at_night"):
        run(out / situation, situation, THREE)
    # Delay and noise cannot touch an agent that never asks, so `household`'s runs stand for those.
    for situation in ("slow", "noisy"):
        run(out / situation, situation, ["recommended"])
    run(out / "no_overrides", "no_overrides", ["omni", "recommended", "overrides_only"])
    if duluth:
        winter = {
            "world.weather": {"kind": "file", "path": duluth},
            "world.start": {"months": [12, 1]},
        }
        run(out / "duluth", "household", ["omni", "recommended", "no_questions"], winter)
    for situation in (*PEOPLE, "paper-1500"):
        run(out / situation, situation, THREE)
    unseen = [*THREE, "no_questions"]
    eesim.run(HERE / "unseen-people.toml", out=out / "unseen", agents=unseen, progress=False)
    papers_grid = {"world.planning": {"bucket_k": 2, "indoor": False}}
    run(out / "papers_grid", "household", ["gp_evoi"], papers_grid)
    for name, (situations, changes) in ABLATIONS.items():
        changed = {f"agents.recommended.{key}": value for key, value in changes.items()}
        for situation in situations:
            run(out / f"{situation}-without-{name}", situation, ["recommended"], changed)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
