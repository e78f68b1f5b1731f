"""Time `eesim report` on ten million steps, measure its peak memory, and open it in Chromium.

Simulating them would take hours, so each folder repeats the rows of a small real study, under new
replication numbers. A report does the same work on either.
"""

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

ROWS_PER_FILE = 200_000
SWEEP = {"world.price.per_kwh": [0.05, 0.1, 0.2, 0.3], "world.cop": [2.0, 3.0, 4.0]}
CASES = {
    "house": ({"hours": 1000}, 10_000_000),
    "house, 12 variants": ({"hours": 100, "sweep": SWEEP}, 1_000_000),
}
"""Changes to `quickstart`, and the steps in all."""


def replaced(table: pa.Table, **columns: pa.Array) -> pa.Table:
    for name, values in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, values)
    return table


def tiled(table: pa.Table, copies: np.ndarray) -> pa.Table:
    whole = pa.concat_tables([table] * len(copies))
    replication = pc.add(whole["replication"], 2 * np.repeat(copies, len(table)))
    ids = pc.binary_join_element_wise(whole["run_id"], pc.cast(replication, pa.string()), "-")
    return replaced(whole, replication=replication, run_id=ids)


def inflate(writer: Folder, least_steps: int) -> tuple[int, int]:
    """Grow a study of two replications. Gives its numbers of runs and steps."""
    folder = writer.path
    manifest = json.loads((folder / "study.json").read_text())
    names = ("runs", "steps", "queries", "occupants")
    tables = {name: pq.read_table(folder / name) for name in names}
    copies = math.ceil(least_steps / len(tables["steps"]))
    per_file = max(1, ROWS_PER_FILE // len(tables["steps"]))
    for name, table in tables.items():
        writer.remove_table(name)
        writer.write_part(name, 0, table.slice(0, 0))
        for first in range(0, copies, per_file):
            wanted = np.arange(first, min(copies, first + per_file))
            writer.write_part(name, first + 1, tiled(table, wanted))
    for variant in manifest["variants"].values():
        variant["replications"] = 2 * copies
    (folder / "study.json").write_text(json.dumps(manifest))
    return len(tables["runs"]) * copies, len(tables["steps"]) * copies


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
    print("| study | runs | steps | time | peak | the page | it opens in |")
    print("|---|---|---|---|---|---|---|")
    for name, (overrides, least_steps) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            overrides = overrides | {"replications": 2, "record.beliefs_every_steps": 0}
            eesim.run("quickstart", out=folder, overrides=overrides, jobs=1, progress=False)
            with Folder.locked(Path(folder)) as writer:
                runs, steps = inflate(writer, least_steps)
            seconds, megabytes = measure("report", folder)
            page = Path(folder, "report.html")
            times = opening_seconds(page)
            cells = [name, f"{runs:,}", f"{steps:,}", f"{seconds:.0f} s", f"{megabytes:.0f} MB"]
            cells += [
                f"{page.stat().st_size / 1e6:.1f} MB",
                f"{min(times):.1f} to {max(times):.1f} s",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
