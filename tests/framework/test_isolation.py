"""A run follows from its seed and its inputs, whatever ran before it in the process."""

import sys
import threading

import numpy as np
import pytest

import eesim
from eesim.registry import origins
from eesim.studies import time_limit
from samples import PLAIN, assert_same_results, study

COUNTING = """
import collections, functools, itertools, random, threading, types
from typing import ClassVar
import numpy as np
import pandas as pd
import eesim

NUMBER = 0
NESTED = {"lock": threading.Lock(), "calls": [[]]}
ARRAY = np.zeros(1)
FRAME = pd.DataFrame({"n": [0]})
SPACE = types.SimpleNamespace(n=0)
COUNTER = collections.Counter()
RNG = np.random.default_rng(5)
draw = RNG.random
SQUARES = {}
IDS = itertools.count(1)

class Tally:
    n = 0
TALLY = Tally()

def closure():
    n = 0
    def count():
        nonlocal n
        n += 1
        return n
    return count
enclosed = closure()

def by_default(seen=[]):
    seen.append(1)
    return len(seen)

@functools.cache
def cached():
    return []

class Counting(eesim.Controller):
    calls: ClassVar[list] = []

    @classmethod
    def prepare(cls):
        cls.prepared = 7

    def check(self, world):
        SPACE.n += 100

    def setup(self, context):
        self.log = context.log

    def act(self, view):
        global NUMBER
        import counted_too
        NUMBER += 1
        ARRAY[0] += 1
        FRAME.loc[0, "n"] += 1
        SPACE.n += 1
        TALLY.n += 1
        COUNTER["n"] += 1
        counted_too.N += 1
        lists = [NESTED["calls"][0], self.calls, cached()]
        for each in lists:
            each.append(1)
        counts = [NUMBER, ARRAY[0], FRAME.n[0], SPACE.n, TALLY.n, COUNTER["n"], counted_too.N]
        counts += [*map(len, lists), next(IDS), enclosed(), by_default()]
        for place, count in enumerate(counts):
            self.log(f"count {place}", count)
        self.log("own draws", RNG.random() + draw())
        self.log("global draws", random.random() + np.random.random())
        self.log("prepared", self.prepared * SQUARES.setdefault(3, 3**2))
        return "off"

@eesim.hookimpl
def eesim_controllers(): return {"counting": Counting}
"""


@pytest.mark.usefixtures("quick_workers")
def test_each_run_starts_from_clean_variables_in_any_process(write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    write("counted_too.py", "N = 0")
    overrides = {"plugins": [str(write("counting.py", COUNTING))], "replications": 2, "hours": 3}
    overrides |= {f"agents.{name}.controller": "counting" for name in "ab"}
    here = study(["a", "b"], overrides)
    for (name, _), logged in here.metrics().groupby(["name", "run_id"]).value:
        if name.startswith("count"):
            assert list(logged) == [1, 2, 3], name
    assert set(here.metrics(name="prepared").value) == {63}
    assert here.metrics(name="own draws").value.nunique() == 6
    assert here.metrics(name="global draws").value.nunique() == 6
    assert "counted_too" not in sys.modules
    assert_same_results(study(["a", "b"], overrides, jobs=2), here)
    assert here.replay("b-1").matches


def plugin(variables, setup, prepare="pass"):
    return f"""
import argparse, contextvars, csv, enum, functools, importlib, queue, random, threading
import numpy as np, scipy.stats
import eesim
{variables}
class Mine(eesim.Controller):
    @classmethod
    def prepare(cls):
        {prepare}
    def setup(self, context):
        for place, value in enumerate([{setup}]):
            context.log(str(place), value)
    def act(self, view):
        return "off"
@eesim.hookimpl
def eesim_controllers(): return dict(mine=Mine)
"""


def two_agents(write, code, jobs=1):
    overrides = {"plugins": [str(write("mine.py", code))], "replications": 3, "hours": 1}
    overrides |= {f"agents.{name}.controller": "mine" for name in "ab"}
    return study(["a", "b"], overrides, jobs=jobs)


@pytest.mark.usefixtures("quick_workers")
def test_a_kept_generator_draws_by_the_replication_and_not_by_the_agent_or_the_process(write):
    variables = """
RNG = np.random.default_rng(0)
FIXED = RNG.random()
UNSEEDED = np.random.default_rng()
LEGACY = [np.random.RandomState(0), random.Random(0)]
DIST = scipy.stats.norm()
DIST.random_state = np.random.default_rng(0)
DRAW = functools.partial(np.random.default_rng(0).normal, 0, 1)
"""
    draws = "RNG.random(), RNG.spawn(1)[0].random(), UNSEEDED.random(), DIST.rvs(), DRAW()"
    code = plugin(variables, f"FIXED, {draws}, *(each.random() for each in LEGACY)")
    results = two_agents(write, code)
    logged = results.metrics().pivot(index=["name", "replication"], columns="agent", values="value")
    assert logged.a.equals(logged.b)
    assert set(logged.a["0"]) == {np.random.default_rng(0).random()}
    assert logged.a.drop("0").nunique() == 7 * 3
    assert_same_results(two_agents(write, code, jobs=2), results)


@pytest.mark.parametrize("cache", ["cache", "lru_cache"])
def test_a_generator_that_each_run_would_make_again_is_refused_by_name(write, cache):
    variables = f"@functools.{cache}\ndef dice(): return np.random.default_rng(3)"
    with pytest.warns(UserWarning, match="6 of the runs failed"):
        results = two_agents(write, plugin(variables, "dice().random()"))
    assert "'dice' holds a random generator" in results.runs.error[0]


def test_so_is_a_quasi_random_sequence_that_runs_draw_from(write):
    code = plugin("POINTS = scipy.stats.qmc.Halton(1)", "POINTS.random(1)[0, 0]")
    with pytest.warns(UserWarning, match="6 of the runs failed"):
        results = two_agents(write, code)
    assert "'POINTS' holds a quasi-random sequence" in results.runs.error[0]


def test_files_library_objects_and_helpers_start_each_run_afresh(write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    counter = "N = 0\ndef tick():\n    global N\n    N += 1\n    return N"
    for name in ("by_name", "by_name_early", "installed"):
        write(f"{name}.py", counter)
    (tmp_path / "installed-1.dist-info").mkdir()
    write("installed-1.dist-info/RECORD", "installed.py,,")
    write("installed-1.dist-info/METADATA", "Name: installed\nVersion: 1")
    origins._installed_in.cache_clear()
    variables = """
import installed, io
importlib.import_module("by_name_early")
FILE = io.TextIOWrapper(io.BytesIO(b"1\\n2\\n"))
LOCAL = threading.local()
QUEUE = queue.Queue()
VARIABLE = contextvars.ContextVar("n", default=0)
LOCKED = argparse.Namespace(lock=threading.Lock())
Mode = enum.Enum("Mode", "A")
class Slotted:
    __slots__ = ("n",)
SLOTTED = Slotted()
STATS = argparse.Namespace()
TABLE = {(1, 2): [{0}]}
def bump(holder):
    holder.n = getattr(holder, "n", 0) + 1
    return holder.n
BUMP = functools.partial(bump, STATS)
"""
    counts = """
        int(FILE.readline()), *map(bump, [LOCAL, LOCKED, Mode.A, SLOTTED]), BUMP() and STATS.n,
        QUEUE.put(0) or QUEUE.qsize(), VARIABLE.set(VARIABLE.get() + 1) and VARIABLE.get(),
        TABLE[1, 2][0].pop() + 1, installed.tick(), importlib.import_module("by_name").tick(),
        importlib.import_module("by_name_early").tick()"""
    logged = two_agents(write, plugin(variables, counts)).metrics()
    assert len(logged) == 12 * 6
    assert list(logged.name[logged.value != 1]) == []


def test_what_prepare_cached_is_kept_when_a_run_caches_more(write):
    variables = """
CALLS = []
@functools.cache
def table(key):
    CALLS.append(key)
    return len(CALLS)
"""
    code = plugin(variables, "table(0), table(1), len(CALLS)", prepare="table(0)")
    assert list(two_agents(write, code).metrics().value) == [1, 2, 2] * 6


@pytest.mark.parametrize("value", ["csv.reader([])", "contextvars.ContextVar('n')"])
def test_other_state_that_cannot_be_put_back_is_refused_by_name(write, value):
    with pytest.raises(eesim.InputError, match="'KEPT' holds"):
        two_agents(write, plugin(f"KEPT = {value}", "0"))


def test_a_class_from_a_notebook_starts_each_run_from_the_notebooks_values():
    cell = """
import eesim
calls = [0]
class Counting(eesim.Controller):
    def act(self, view):
        calls[0] += 1
        return "heat_100" if calls[0] <= 2 else "off"
"""
    exec(cell, notebook := {"__name__": "__main__"})
    overrides = {f"agents.{name}.controller": notebook["Counting"] for name in "ab"}
    actions = study(["a", "b"], overrides | {"hours": 3}).steps().action
    assert list(actions) == ["heat_100", "heat_100", "off"] * 2


def test_a_variable_that_cannot_be_put_back_is_refused_by_name(cli, write):
    plugin = COUNTING.replace("NUMBER = 0", "TICKETS = (n for n in range(99))")
    options = ("--plugin", write("counting.py", plugin), "--jobs", 1)
    refused = cli("run", PLAIN, *options, "--set", "agents.idle.controller=counting")
    assert refused.exit_code == 2
    assert "'TICKETS' holds an iterator" in refused.stderr
    assert cli("run", PLAIN, *options).exit_code == 0


def hanging(hows, jobs):
    overrides = {f"agents.{how}.controller": {"kind": "faulty", "how": how} for how in hows}
    with pytest.warns(UserWarning, match=f"{len(hows)} of the runs failed"):
        results = study([*hows, "idle"], overrides | {"run_limit_minutes": 0.02}, jobs=jobs)
    *stopped, last = results.runs.itertuples()
    assert last.status == "ok"
    for run in stopped:
        place, message = run.error.rpartition("  File ")[2].split("RunLimitError: ")
        assert "probes.py" in place
        assert "misbehave" in place
        assert "run_limit_minutes = 0.02" in message
    return results


def test_a_run_that_never_returns_fails_with_its_place_and_the_rest_go_on():
    results = hanging(["loop", "sleep"], jobs=1)
    assert "RunLimitError: The run was stopped" in results.findings().caveats[0]


@pytest.mark.usefixtures("quick_workers")
def test_so_does_one_in_compiled_code_in_a_worker():
    hanging(["compiled"], jobs=2)


def test_a_limit_holds_outside_the_main_thread():
    errors = []

    def spin():
        with pytest.raises(time_limit.RunLimitError) as stopped:  # noqa: PT012, SIM117
            with time_limit.TimeLimit(0.001).counting():
                while True:
                    pass
        errors.append(str(stopped.value))

    (thread := threading.Thread(target=spin, daemon=True)).start()
    thread.join(60)
    assert "in spin" in errors[0]


def test_the_limit_is_no_part_of_a_runs_settings():
    first = eesim.run(PLAIN, out="out", jobs=1).runs
    again = eesim.run(PLAIN, out="out", jobs=1, overrides={"run_limit_minutes": False}).runs
    assert again.equals(first)
