"""The fits and scores of docs/people.md, for each file of votes in a folder.

python benchmarks/real_votes.py FOLDER
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

PROTOCOL = ("--first", 50, "--least-votes", 45)


def command(*arguments):
    words = [sys.executable, "-m", "eesim", *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL))


def fit(votes):
    with tempfile.TemporaryDirectory() as scratch:
        found = command("fit", "people", votes, "--out", Path(scratch) / "people.toml")
    estimates = {
        name: each and "{value:.3g} ± {se:.2g}".format(**each)
        for name, each in found["estimates"].items()
    }
    return estimates | {
        name: "{real:.2f} | {simulated:.2f} ({low:.2f} to {high:.2f})".format(**each)
        for name, each in found["resemblance"].items()
    }


def losses(votes):
    fitted = command("score", votes, *PROTOCOL, "--folds", 5)["scores"]
    agents = "recommended,no_questions,pmv"
    unfitted = command("score", votes, *PROTOCOL, "--agents", agents)["scores"]
    every = command("score", votes)["scores"]
    scored = {
        "recommended, prior fitted": fitted["recommended"],
        **unfitted,
        "recommended, all votes": every["recommended"],
        "(own counts), all votes": every["(own counts)"],
    }
    return {name: each["log_loss"]["mean"] for name, each in scored.items()} | {
        f"prior fitted: {name} {end}": fitted["recommended"][name][end]
        for name in ("less_own_counts", "accuracy", "overconfidence")
        for end in ("mean", "low", "high")
    }


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("*.csv"))
    print(pd.DataFrame({file.stem: fit(file) for file in files}).to_string(), flush=True)
    table = pd.DataFrame({file.stem: losses(file) for file in files})
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
