"""Runs that rest on other files or other libraries never mix."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim.traces.appending import Appender
from samples import PLAIN, redone, snapshot

READING = """
import functools, glob, importlib.util, os, shutil, sqlite3, subprocess, tempfile
from pathlib import Path
import numpy as np
import pandas as pd
import eesim
{top}

class Mine(eesim.Controller):
    @classmethod
    def prepare(cls):
        {prepare}

    def setup(self, context):
        self.log = context.log

    def act(self, view):
        self.log("level", float({level}))
        return "off"

@eesim.hookimpl
def eesim_controllers(): return dict(mine=Mine)
"""
OPEN = 'Path("level.txt").read_text()'
WAYS = {
    "in a step": {"level": OPEN},
    "at import": {"top": f"LEVEL = {OPEN}", "level": "LEVEL"},
    "in prepare": {"prepare": f"cls.level = {OPEN}", "level": "self.level"},
    "through a cache": {"top": f"level = functools.cache(lambda: {OPEN})", "level": "level()"},
    "in compiled code": {
        "top": "import pyarrow.parquet as pq",
        "level": 'pq.read_table("level.parquet")["level"][0].as_py()',
    },
}


def plugin(write, name="mine.py", **parts):
    return write(name, READING.format(**{"top": "", "prepare": "pass"} | parts))


def set_level(level):
    Path("level.txt").write_text(str(level))
    pd.DataFrame({"level": [level]}).to_parquet("level.parquet")


def run(path, replications=1, **options):
    overrides = {"agents.a.controller": "mine", "agents.b.controller": "mine", "hours": 1}
    overrides["replications"] = replications
    options = {"out": "out", "jobs": 1, "progress": False} | options
    return eesim.run(PLAIN, overrides=overrides, plugins=[path], **options)


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_to_a_file_that_a_plugin_reads_is_noticed(write, way):
    set_level(1)
    path = plugin(write, **WAYS[way])
    before = run(path).runs
    files = snapshot()
    set_level(22)
    with pytest.raises(eesim.InputError, match=r"  a, b: .*level\.\w+, which a plugin reads, has"):
        run(path, 2)
    assert snapshot() == files
    results = run(path, 2, rerun="changed")
    assert "idle-0" not in redone(before, results)
    assert set(results.metrics().value) == {22}
    assert redone(results.runs, run(path, 2)) == []


def test_a_copy_of_a_project_is_checked_against_its_own_file(write):
    write("one/level.txt", "1")
    plugin(write, "one/mine.py", level='Path(__file__).with_name("level.txt").read_text()')
    before = run("one/mine.py", out="one/out").runs
    shutil.move("one", "moved")
    assert redone(before, run("moved/mine.py", out="moved/out")) == []
    shutil.copytree("moved", "one")
    write("moved/level.txt", "22")
    with pytest.raises(eesim.InputError, match="which a plugin reads, has changed"):
        run("moved/mine.py", 2, out="moved/out")


def test_a_file_that_is_edited_in_mid_study_fails_the_later_runs(write, monkeypatch):
    set_level(1)
    real = Appender.add
    monkeypatch.setattr(Appender, "add", lambda *a: (real(*a), edit_once(a[1])))

    def edit_once(spooled):
        if spooled.stem.endswith("2"):
            set_level(22)

    with pytest.warns(UserWarning, match="2 of the runs failed"):
        results = run(plugin(write, level=OPEN), 2)
    assert set(results.metrics().value) == {1}
    assert "level.txt, which a plugin reads, has changed" in results.runs.error.iloc[-1]
    assert "level.txt, which a plugin reads, has changed" in results.replay("a-0").verdict


SPEC = """
def configured():
    spec = importlib.util.spec_from_file_location("cfg", "cfg.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.LEVEL
"""
OTHER_WAYS = {
    "frame": 'pd.read_parquet("level" + ".parquet").level[0]',
    "folder": 'pd.read_parquet(Path("parts")).level[0]',
    "mapped": 'np.memmap("level.bin", dtype=float)[0]',
    "uri": 'sqlite3.connect("file:db?mode=ro", uri=True).execute("select * from t").fetchone()[0]',
    "module": "configured()",
    "newest": 'sorted(Path("saved").glob("*.txt"))[-1].read_text()',
    "globbed": 'Path(max(glob.glob("saved/*"))).read_text()',
    "listed": 'Path("saved", max(os.listdir("saved"))).read_text()',
    "argument": 'subprocess.check_output(["cat", "level.txt"])',
    "shell": 'subprocess.check_output("cat <level.txt", shell=True)',
    "optional": '22 if os.path.exists("saved/22.txt") else 1',
    "text": '__import__("pyarrow").OSFile(str(Path("level").with_suffix(".txt"))).read()',
}


def set_every_level(write, level):
    set_level(level)
    write(f"saved/{level}.txt", str(level))
    write("cfg.py", f"LEVEL = {level}")
    Path("parts").mkdir(exist_ok=True)
    shutil.copy("level.parquet", "parts/a.parquet")
    np.array([level], float).tofile("level.bin")
    with closing(sqlite3.connect("db")) as db:
        db.executescript(f"drop table if exists t; create table t as select {level}")


def test_so_is_one_to_a_file_that_python_does_not_simply_open(write):
    levels = ", ".join(f"{name}=lambda: {code}" for name, code in OTHER_WAYS.items())
    source = READING.format(
        top=f"import psutil\n{SPEC}\nWAYS = dict({levels})",
        prepare="pass",
        level="WAYS[self.way]()",
    )
    path = write("mine.py", source.replace("    @classmethod", "    way: str\n    @classmethod"))
    overrides = {f"agents.{way}.controller": {"kind": "mine", "way": way} for way in OTHER_WAYS}

    def levels_by_agent(**options):
        given = {"overrides": overrides | {"hours": 1}, "plugins": [path], "out": "out", "jobs": 1}
        metrics = eesim.run(PLAIN, progress=False, **given, **options).metrics()
        return dict(zip(metrics.agent, metrics.value, strict=True))

    set_every_level(write, 1)
    assert levels_by_agent() == dict.fromkeys(OTHER_WAYS, 1)
    write("notes.txt", "No run reads this.")
    assert levels_by_agent() == dict.fromkeys(OTHER_WAYS, 1)
    set_every_level(write, 22)
    assert levels_by_agent(rerun="changed") == dict.fromkeys(OTHER_WAYS, 22)


def test_a_cache_that_prepare_fills_counts_for_every_class_that_shares_it(write):
    top = f"level = functools.cache(lambda: {OPEN})"
    source = READING.format(top=top, prepare="level()", level="level()")
    source = source.replace("mine=Mine", 'mine=Mine, other=type("Other", (Mine,), dict(OWN))')
    path = write("mine.py", source + 'OWN = {"__module__": __name__}')
    overrides = {"agents.a.controller": "mine", "agents.b.controller": "other", "hours": 1}
    options = {"overrides": overrides, "plugins": [path], "out": "out", "jobs": 1}
    set_level(1)
    eesim.run(PLAIN, **options)
    set_level(22)
    assert list(eesim.run(PLAIN, rerun="changed", **options).metrics().value) == [22, 22]


CARRYING = {
    "level.txt": f'Path("level.txt").write_text(str(int({OPEN}) + 1))',
    "level.parquet": '(pd.read_parquet("level.parquet") + 1).to_parquet("level.parquet") or 1',
    "1.txt": 'os.write(os.open("1.txt", os.O_WRONLY | os.O_APPEND), b"1") * np.loadtxt("1.txt")',
    "*.txt": 'shutil.copy(last := max(glob.glob("*.txt")), "z" + last).count("z")',
}


@pytest.mark.parametrize("name", CARRYING)
def test_a_file_that_carries_state_to_the_next_run_is_refused_by_name(write, name):
    set_level(1)
    write("1.txt", "1")
    with pytest.warns(UserWarning, match="2 of the runs failed"):
        errors = run(plugin(write, level=CARRYING[name])).runs.error.dropna()
    assert all(f"{name} and then changed it" in error for error in errors)


def test_so_is_one_that_is_loaded_at_import_and_saved_by_the_runs(write):
    set_level(1)
    path = plugin(write, top=f"OLD = {OPEN}", level='Path("level.txt").write_text(OLD + "1")')
    with pytest.warns(UserWarning, match="2 of the runs failed"):
        assert "level.txt and then changed it" in run(path).runs.error.iloc[-1]


def test_logs_and_scratch_files_are_no_inputs(write):
    top = """
LOG = str(Path("log.txt"))
def scratch():
    with open(LOG, "a") as file:
        file.write("x")
    with sqlite3.connect("log.db") as db:
        db.execute("create table if not exists log (n)")
        db.execute("insert into log values (1)")
    db.close()
    pd.DataFrame({"n": [np.random.random()]}).to_parquet("last.parquet")
    Path("in.txt").write_text(str(np.random.random()))
    folder = tempfile.mkdtemp(dir=".")
    subprocess.run(f"cp in.txt named.txt; cp in.txt {folder}; cp in.txt un$()named.txt", shell=True)
    files = ["named.txt", "unnamed.txt", *glob.glob(f"{folder}/*")]
    (level,) = {Path(file).read_text() for file in files}
    shutil.rmtree(folder)
    return level
"""
    path = plugin(write, top=top, level="scratch()")
    before = run(path, 2).runs
    after = run(path, 3)
    assert len(redone(before, after)) == 3
    assert set(after.runs.status) == {"ok"}
    assert after.runs.files_read.isna().all()


def claim_version(library, version):
    manifest = json.loads(Path("out/study.json").read_text())
    assert library in manifest["packages"]
    manifest["packages"][library] = version
    Path("out/study.json").write_text(json.dumps(manifest))


def test_runs_of_another_version_of_a_numerical_library_are_stale(write):
    path = plugin(write, top="import psutil", level="1")
    before = run(path).runs
    claim_version("pyarrow", "1.0")
    assert redone(before, run(path)) == []
    claim_version("psutil", "1.0")
    with pytest.raises(eesim.InputError, match=r"  a, b: psutil 1\.0 is now"):
        run(path, 2)
    claim_version("numpy", "1.0")
    with pytest.raises(eesim.InputError, match=r"  idle: numpy 1\.0 is now"):
        run(path, 2)
    assert len(redone(before, run(path, 2, rerun="changed"))) == 6
