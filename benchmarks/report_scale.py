"""Time `eesim report` on ten million steps, measure its peak memory, and open it in Chromium.

Simulating them would take hours, so each folder repeats the rows of a small real study, under new
replication numbers or further along in time. A report does the same work on either.
"""

import argparse
import json
import math
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from measured import measure
from playwright.sync_api import sync_playwright

import eesim
from eesim.traces.folder import Folder

STEPS = 10_000_000
ROWS_PER_FILE = 200_000
SWEEP = {"world.price.per_kwh": [0.05, 0.1, 0.2, 0.3], "world.cop": [2.0, 3.0, 4.0]}
CASES = {
    "house": ("quickstart", {"hours": 1000}, 1),
    "house, 12 variants": ("quickstart", {"hours": 100, "sweep": SWEEP}, 1),
    "house, long runs": ("quickstart", {"hours": 1000}, 1000),
    "alternatives": ("kg-synthetic", {}, 1),
}


def replaced(table: pa.Table, **columns: pa.Array) -> pa.Table:
    for name, values in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, values)
    return table


def tiled(table: pa.Table, copies: np.ndarray, laps: int, steps: int) -> pa.Table:
    """Copy c is lap c % laps of a run, in the pair of replications c // laps."""
    whole, copy = pa.concat_tables([table] * len(copies)), np.repeat(copies, len(table))
    replication = pc.add(whole["replication"], 2 * (copy // laps))
    ids = pc.binary_join_element_wise(whole["run_id"], pc.cast(replication, pa.string()), "-")
    later = {
        name: pc.add(whole[name], copy % laps * steps)
        for name in {"step", "time_h", "asked_h", "answered_h"} & set(whole.schema.names)
    }
    return replaced(whole, replication=replication, run_id=ids, **later)


def inflate(writer: Folder, laps: int, least_steps: int) -> tuple[int, int]:
    """Grow a study of two replications. Gives its numbers of runs and steps."""
    folder = writer.path
    manifest = json.loads((folder / "study.json").read_text())
    tables = {name: pq.read_table(folder / name) for name in ("runs", "steps", "queries")}
    steps = len(tables["steps"]) // len(tables["runs"])
    copies = math.ceil(least_steps / len(tables["steps"]))
    laps = min(laps, copies)
    copies = laps * math.ceil(copies / laps)  # a run that is cut short would count as damage
    per_file = max(1, ROWS_PER_FILE // len(tables["steps"]))
    for name, table in tables.items():
        writer.remove_table(name)
        writer.write_part(name, 0, table.slice(0, 0))
        for first in range(0, copies, per_file):
            wanted = np.arange(first, min(copies, first + per_file))
            if len(wanted := wanted[wanted % laps == 0] if name == "runs" else wanted):
                writer.write_part(name, first + 1, tiled(table, wanted, laps, steps))
    for variant in manifest["variants"].values():
        variant["replications"] = 2 * copies // laps
        variant["world"]["timing"]["hours"] *= laps
    (folder / "study.json").write_text(json.dumps(manifest))
    return len(tables["runs"]) * copies // laps, len(tables["steps"]) * copies


def opening_seconds(page: Path) -> list[float]:
    """Until the viewer has drawn, in three fresh tabs."""
    times = []
    with sync_playwright() as playwright:
        options = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        for _ in range(3):
            tab = browser.new_page(offline=True)
            started = time.perf_counter()
            tab.goto(page.as_uri())
            tab.wait_for_selector(".scatterlayer .trace", state="attached")
            times.append(time.perf_counter() - started)
            tab.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    given = parser.parse_args()
    least_steps = given.steps
    for name in given.cases:
        scenario, overrides, laps = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            overrides = overrides | {"replications": 2, "record.beliefs_every_steps": 0}
            eesim.run(scenario, out=folder, overrides=overrides, jobs=1, progress=False)
            with Folder.locked(Path(folder)) as writer:
                runs, steps = inflate(writer, laps, least_steps)
            seconds, megabytes = measure("report", folder)
            print(f"{name}: {runs:,} runs, {steps:,} steps: {seconds:.0f} s, {megabytes:.0f} MB")
            page = Path(folder, "report.html")
            opens = f"{min(times := opening_seconds(page)):.1f} to {max(times):.1f} s"
            print(f"  The page has {page.stat().st_size / 1e6:.1f} MB, and opens in {opens}")


if __name__ == "__main__":
    main()
