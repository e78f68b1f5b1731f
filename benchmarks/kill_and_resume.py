"""Kill a study outright at 20 random moments, resume it each time, and check it against another."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl

import eesim

KILLS = 20
TABLES = ("runs", "steps", "queries", "metrics", "beliefs")
STUDY = ("run", "quickstart", "--set", "hours=60", "--set", "replications=100", "--jobs", "2")


def start(folder: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "eesim", *STUDY, "--out", str(folder)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finished(folder: Path) -> set[Path]:
    return set(folder.glob(".eesim/spool-*/*.run"))


def read(folder: Path) -> dict[str, pd.DataFrame]:
    """Every table, after three readers have agreed on its length."""
    tables = {name: pd.read_parquet(folder / name) for name in TABLES}
    for name, table in tables.items():
        counted = duckdb.sql(f"select count(*) from '{folder / name}/*.parquet'").fetchall()
        assert len(table) == len(pl.read_parquet(folder / name)) == counted[0][0]
    return {k: v.sort_values("run_id", kind="stable", ignore_index=True) for k, v in tables.items()}


def main(scratch: Path) -> None:
    calm, stormy, rng = scratch / "calm", scratch / "stormy", random.Random(0)
    began = time.monotonic()
    assert start(calm).wait() == 0
    share = (time.monotonic() - began) / KILLS
    stored = pd.DataFrame({"run_id": [], "wall_seconds": []})
    for kill in range(KILLS):
        left, process = finished(stormy), start(stormy)
        # Three kills in four wait for a new run to finish. The rest fall in the start and recovery.
        while (kill % 4 < 3) and not finished(stormy) - left and process.poll() is None:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, share))
        assert process.poll() is None, "the study ended before its kill"
        process.kill()
        process.wait()
        runs, steps = read(stormy)["runs"], eesim.load(stormy).steps(["run_id"])
        assert runs["run_id"].is_unique
        assert len(steps) == 60 * len(runs)
        assert set(stored["wall_seconds"]) <= set(runs["wall_seconds"]), "a stored run was redone"
        stored = runs
        print(f"kill {kill + 1}: {len(runs)} runs stored, {len(finished(stormy))} in the spool")
    assert start(stormy).wait() == 0
    for (name, one), other in zip(read(calm).items(), read(stormy).values(), strict=True):
        same = one.columns.drop("wall_seconds", errors="ignore")
        pd.testing.assert_frame_equal(one[same], other[same], check_exact=True)
        print(f"{name}: {len(one)} rows, identical")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
