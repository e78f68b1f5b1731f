"""Runs that rest on other files or other libraries never mix."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import eesim
from eesim.traces.appending import Appender
from samples import PLAIN, redone, snapshot

READING = """
import functools, sqlite3
from pathlib import Path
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


def test_a_log_that_a_plugin_keeps_is_no_input(write):
    top = """
def logged():
    with open("log.txt", "a") as file:
        file.write("x")
    with sqlite3.connect("log.db") as db:
        db.execute("create table if not exists log (n)")
        db.execute("insert into log values (1)")
    db.close()
    return min(1, len(Path("log.txt").read_text()))
"""
    path = plugin(write, top=top, level="logged()")
    run(path)
    assert run(path, 2).runs.files_read.isna().all()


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
