"""Inputs that several test files share."""

import itertools
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import eesim
from eesim_plugins import Experiment
from eesim_plugins.house.weather.files import File

TESTS = Path(__file__).parent
PLAIN = TESTS / "plain.toml"
PROBES = TESTS / "probes.py"
EXAMPLES = TESTS.parent / "docs" / "examples"
OUTSIDE = TESTS.parents[1] / "shared"  # other people's data: tests that use it skip without it

_runs = itertools.count()


def start(agent="idle", overrides=None, **options):
    return eesim.start(PLAIN, agent, overrides=overrides, plugins=[PROBES], **options)


def study(agents=("idle",), overrides=None, scenario=PLAIN, jobs=1, plugins=(PROBES,), **options):
    return eesim.run(
        scenario,
        out=f"results{next(_runs)}",
        jobs=jobs,
        agents=agents,
        overrides=overrides,
        plugins=plugins,
        progress=False,
        **options,
    )


def set_up(component, seed=0):
    """A component, ready to use in the house."""
    rng = np.random.default_rng(seed)
    component.setup(eesim.Context(rng, lambda name, value: None, start().info))
    return component


def house_states(rng, *shape):
    """States close enough together for a GP to relate them."""
    return eesim.States(
        time_h=0.0,
        hour=rng.integers(8, 14, shape),
        day=rng.integers(50, 80, shape),
        weekday=0,
        outdoor_c=rng.uniform(8, 16, shape),
        indoor_c=rng.uniform(16, 24, shape),
    )


EPW_HEADER = """\
LOCATION,Nowhere,XX,USA,Synthetic,000000,30.0,-97.0,-6.0,200.0
DESIGN CONDITIONS,0
TYPICAL/EXTREME PERIODS,0
GROUND TEMPERATURES,0
HOLIDAYS/DAYLIGHT SAVINGS,No,0,0,0
COMMENTS 1,
COMMENTS 2,
DATA PERIODS,1,{per_hour},Data,Sunday,1/1,12/31
"""


def epw_text(temperatures, year=2017, per_hour=1, stitched=False, last_minute=0):
    """An EPW file whose first record closes the year's first interval."""
    lines = []
    for index, temperature in enumerate(temperatures):
        hour = datetime(year, 1, 1) + timedelta(hours=index // per_hour)
        minute = (index % per_hour + 1) * 60 // per_hour
        stamp = [
            1990 + hour.month % 5 if stitched else hour.year,
            hour.month,
            hour.day,
            hour.hour + 1,
        ]
        fields = [*stamp, last_minute if minute == 60 else minute, "?9?9", temperature, *[0] * 28]
        lines.append(",".join(map(str, fields)) + "\n")
    return EPW_HEADER.format(per_hour=per_hour) + "".join(lines)


def weather_from(path, text, encoding="utf-8", **options):
    """The series that is read from a file with this text."""
    path.write_bytes(text.encode(encoding))
    return File(path=path, **options).series()


def among(rows, belief, policy=None, **options):
    """An experiment on exactly these rows: no scaling, and no intercept."""
    table = np.asarray(rows, float)
    return Experiment(
        table, belief=belief, policy=policy, standardise=False, intercept=False, **options
    )


def trials(agents, overrides=None, **options):
    """A small study of the alternatives world."""
    small = {"replications": 1, "steps": 8, "world.generator.count": 12}
    if any(key.startswith("world.table") for key in overrides or ()):
        small = {"replications": 1, "steps": 8, "world.generator": False}
    return study(agents, small | (overrides or {}), "kg-demo", **options)


def scripted(totals, overrides=None):
    """A study whose total rewards are given, by agent or by (variant, agent). NaN is a failure."""
    cells = {key if isinstance(key, tuple) else ("default", key): v for key, v in totals.items()}
    overrides = {
        "hours": 1,
        "policy_value_every_steps": 0,
        "replications": max(map(len, cells.values())),
        "agents": {agent: {"preset": "idle"} for _, agent in cells},
        "variants": {variant: {} for variant, _ in cells},
    } | (overrides or {})
    # Without the probes, from which each run would have to be kept apart.
    folder = study(list(overrides["agents"]), overrides, plugins=()).folder
    part = folder / "runs" / "part-000001.parquet"
    schema, runs = pq.read_schema(part), pq.read_table(part).to_pandas()
    runs["total_reward"] = [cells[r.variant, r.agent][r.replication] for r in runs.itertuples()]
    runs.loc[runs.total_reward.isna(), ["status", "error"]] = "failed", "Oops: scripted"
    pq.write_table(pa.Table.from_pandas(runs, schema, preserve_index=False), part)
    forget_checksums(folder)
    return eesim.load(folder)


def forget_checksums(folder):
    """So that a test may edit the tables. The folder is then as eesim 0.3.0 wrote them."""
    shutil.rmtree(Path(folder, "checksums"), ignore_errors=True)


def raw_tables(folder):
    """Each table as any Parquet reader finds it, in the order of its runs' ids."""
    paths = sorted(path for path in Path(folder).iterdir() if any(path.glob("part-*.parquet")))
    return {
        path.name: pd.read_parquet(path).sort_values("run_id", kind="stable", ignore_index=True)
        for path in paths
    }


def same_results_as(expected):
    """A function that asserts it. The expected tables are read once, however often it is called."""

    def tables_of(results):
        tables = raw_tables(results.folder)
        return {k: rows.drop(columns="wall_seconds", errors="ignore") for k, rows in tables.items()}

    tables, steps = tables_of(expected), expected.steps()

    def assert_same(results):
        found = tables_of(results)
        assert found.keys() == tables.keys()
        for name in tables:
            pd.testing.assert_frame_equal(found[name], tables[name], check_exact=True)
        assert results.steps().equals(steps)

    return assert_same


def assert_same_results(one, other):
    same_results_as(other)(one)


def assert_readable(folder):
    """It opens, no run is doubled, and each run that `runs` lists has all its steps."""
    results, tables = eesim.load(folder), raw_tables(folder)
    runs = tables["runs"].set_index("run_id")
    assert runs.index.is_unique
    rewards = results.steps().groupby("run_id").reward.sum()
    done = runs.total_reward[runs.status == "ok"]
    assert np.allclose(rewards.reindex(done.index), done)


def redone(before, after):
    """A run that was done again has another wall time."""
    old, new = (each.set_index("run_id").wall_seconds for each in (before, after.runs))
    return sorted(name.rpartition("-")[0] for name in new.index if old.get(name) != new[name])


def snapshot(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
