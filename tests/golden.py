"""Short runs of every bundled scenario and preset, whose traces are stored in `stored/golden`.

A change that is meant to alter results stores them again, in a commit of its own:

    python tests/golden.py
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.general.beliefs.forest import Forest

STORED = Path(__file__).parent / "stored" / "golden"
TABLES = ("runs", "steps", "queries", "metrics", "events", "beliefs")
NOT_RESULTS = ["wall_seconds", "fingerprint", "files_read"]

COMMON = {"replications": 1, "record.events": True, "record.beliefs_every_steps": 1000}
COLD_START = {"world.indoor_c": 14, "world.start": "2018-03-10T15:00:00"}
EXACT = {"world.planning.stage_minutes": 0, "world.planning.replan_h": 0}
LOOKUP = {"prior_mean": 0, "prior_sd": 2}
REAL_OUTCOMES = {
    "steps": 6,
    "world.outcomes": "real",
    "user.response.noise_sd": 0.5,
    "agents.lookup_kg.belief": LOOKUP,
    "agents.lookup_kg_online.belief": LOOKUP,
}


class RoundingForest(Forest):
    """Trees break ties by the last bits of an answer, and those differ between processors."""

    def update(self, answer, noise_sd):
        super().update(replace(answer, value=round(answer.value, 5)), noise_sd)


FORESTS = {f"agents.{name}.belief": RoundingForest for name in ("rf_always", "rf_always_limit")}


def eager(*agents):
    """A run of a few hours is too short for a question to pay."""
    return {f"agents.{name}.policy.optimism": 0.05 for name in agents or ["recommended"]}


def contexts(hours):
    return [{"start": {"months": [month]}, "hours": hours} for month in (1, 7, 1)]


# By name: the scenario, its overrides, and the agents if not all.
CASES = {
    "assistant": ("assistant", {"steps": 20}, None),
    "detour": ("detour", {"steps": 8}, None),
    "household": ("household", {"hours": 60, **COLD_START, **eager()}, None),
    "household-kept-plans": (
        "household",
        {"hours": 14, "step_minutes": 20, **COLD_START, **eager()},
        ["recommended", "omni"],
    ),
    "household-rc": (
        "household",
        {"hours": 14, "world.building": "rc", "agents.omni.dynamics": "learned", **COLD_START},
        ["recommended", "omni", "thermostat"],
    ),
    "household-short-steps": (
        "household",
        {"hours": 9.1, "step_minutes": 25, "world.planning.horizon_h": 4, **COLD_START, **EXACT}
        | eager(),
        ["recommended", "thermostat", "idle"],
    ),
    "household-long-steps": (
        "household",
        {"hours": 100, "step_minutes": 150},
        ["recommended", "thermostat", "idle"],
    ),
    "household-binary": (
        "household-binary",
        {"hours": 24, **eager("comparisons", "approvals", "votes")},
        None,
    ),
    "household-fitted": ("household-fitted", {"hours": 30, **COLD_START, **eager()}, None),
    "household-energyplus": ("household-energyplus", {"hours": 12, **COLD_START}, ["thermostat"]),
    "home": ("home", {"hours": 8, **eager()}, ["recommended"]),
    "household-pmv": ("household-fitted", {"hours": 4, **COLD_START}, ["pmv"]),
    "household-budget": ("household-budget", {"hours": 12}, None),
    "household-variants": (
        "household-variants",
        {"hours": 12, "variants.drifting.hours": 12, **eager()},
        ["recommended"],
    ),
    "kg-demo": ("kg-demo", {"steps": 6}, None),
    "kg-presets": ("kg-demo", {"steps": 6}, ["greedy", "omni"]),
    "kg-lookup": ("kg-demo", REAL_OUTCOMES, ["lookup_kg", "lookup_kg_online"]),
    "kg-synthetic": ("kg-synthetic", {"steps": 4}, None),
    "kg-uci": ("kg-uci", {"steps": 3}, ["kg", "recommended"]),
    "office": (
        "office",
        {"hours": 30, "user.count": 3, "world.start": "2018-03-12T06:00", **eager()},
        None,
    ),
    "paper-1000": ("paper-1000", {"hours": 10, **FORESTS}, None),
    "paper-1500": ("paper-1500", {"hours": 12, "world.contexts": contexts(4), **FORESTS}, None),
    "paper-rotating": ("paper-rotating", {"hours": 22}, None),
    "quickstart": ("quickstart", {"hours": 16}, None),
}


def make_up_uci_files(folder):
    """Random numbers, with each file's labels in the column where `kg-uci` expects them."""
    files = {
        "sonar.csv": (4, ["M", "R"]),
        "glass.data": (4, [1, 2, 3, 4, 5, 6, 7]),
        "transfusion.data": (4, [0, 1]),
        "haberman.csv": (4, [1, 2]),
        "wpbc.data": (1, ["R", "N"]),
        "plrx.txt": (4, [1, 2]),
    }
    rng = np.random.default_rng(0)
    for name, (position, labels) in files.items():
        table = pd.DataFrame(rng.normal(size=(14, 4)).round(2))
        table.insert(position, "label", np.resize(labels, 14))
        table.to_csv(folder / name, header=False, index=False)


def traces(case, folder):
    """Run a case, and give each of its tables."""
    scenario, overrides, agents = CASES[case]
    make_up_uci_files(folder)
    out = folder / "results"
    options = {"overrides": COMMON | overrides, "agents": agents, "data": folder}
    eesim.run(scenario, out=out, jobs=1, progress=False, **options)
    tables = {name: pd.read_parquet(out / name) for name in TABLES}
    tables["runs"] = tables["runs"].drop(columns=NOT_RESULTS)
    return tables


if __name__ == "__main__":
    shutil.rmtree(STORED, ignore_errors=True)
    STORED.mkdir()
    for case in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            for name, table in traces(case, Path(scratch)).items():
                table.to_parquet(
                    STORED / f"{case}.{name}.parquet", compression="zstd", store_schema=False
                )
