"""Studies that are killed, interrupted or out of disk, and long ones."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import eesim
from eesim.concepts import experience
from eesim.studies import execution, limits
from eesim.traces import appending
from eesim.traces.folder import Folder
from samples import PLAIN, PROBES, assert_readable, assert_same_results, same_results_as, study

SMALL = {"replications": 2, "hours": 4, "world.indoor_c": {"uniform": [10, 25]}}


def run(out, more=None, **options):
    options = {"jobs": 1, "agents": ["asker"], "plugins": [PROBES], "progress": False} | options
    return eesim.run(PLAIN, out=out, overrides=SMALL | (more or {}), **options)


class Killed(BaseException):
    pass


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(execution, "_STEPS_PER_PIECE", 3)
    monkeypatch.setattr(appending, "_ROWS_PER_PART", 18)


def break_at(monkeypatch, moment, error, lasting):
    """The nth change to the folder raises. If `lasting`, so do all after, as if it were dead."""
    changes, broken = itertools.count(), []

    def guarded(real):
        def change(*args, **options):
            if (number := next(changes)) == moment or (lasting and number > moment):
                broken.append(number)
                raise error
            return real(*args, **options)

        return change

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))
    return broken


@pytest.mark.parametrize(
    ("error", "replacing", "every"),
    [
        (Killed(), False, 1),
        (Killed(), True, 3),
        (KeyboardInterrupt(), False, 4),
        (OSError(errno.ENOSPC, "No space"), True, 5),
    ],
    ids=["killed", "killed while replacing", "interrupted", "full while replacing"],
)
def test_a_study_broken_at_a_change_to_its_folder_resumes_to_the_same(
    monkeypatch, small_parts, error, replacing, every
):
    more = {"variants.default": {"user.delay.minutes": 90}, "replications": 1 + (not replacing)}
    assert_whole = same_results_as(run("whole", more))
    earlier = run("earlier", {"replications": 1})
    for moment in itertools.count(0, every):
        out = f"out{moment}"
        if replacing:
            shutil.copytree(earlier.folder, out)
        with monkeypatch.context() as patch:
            broken = break_at(patch, moment, error, isinstance(error, Killed))
            try:
                run(out, more, rerun="changed")
            except (Killed, KeyboardInterrupt, eesim.InputError):
                assert broken
        if not broken:
            break
        if Path(out, "study.json").exists() and not any(Path(out, ".eesim").glob("*.ready")):
            assert_readable(out)
        assert_whole(run(out, more, rerun="changed"))
    assert moment > 15


def test_a_full_disk_is_told_and_what_finished_is_not_done_again(monkeypatch, cli):
    def full(folder, table, number, rows):
        raise OSError(errno.ENOSPC, "No space left on device")

    command = ("run", PLAIN, "--jobs", 1, "--set", "replications=3")
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "write_part", full)
        stopped = cli(*command)
    assert stopped.exit_code == 2
    assert "No space left on device" in stopped.stderr
    assert_readable("output/plain")
    spooled = sorted(Path("output/plain/.eesim").glob("spool-*/*.run"))
    spooled[-1].write_bytes(spooled[-1].read_bytes()[:-300])  # as after a power cut
    assert f"{len(spooled) - 1} runs are stored already" in cli(*command).stderr
    assert len(eesim.load("output/plain").steps()) == 36


@pytest.fixture
def interruptible():
    """A shell's background job ignores SIGINT, and so would the processes that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_signal_leaves_no_worker_and_loses_no_finished_run(cli, write, stop):
    write("hold", "")
    sets = ["--set", "agents.held.controller=held", "--agents", "held,idle", "--plugin", PROBES]
    command = ["run", PLAIN, *sets, "--out", "out"]
    process = subprocess.Popen([sys.executable, "-m", "eesim", *map(str, command), "--jobs", "2"])
    try:
        # The second run finishes while the first is held, and so cannot be stored in order.
        while not (any(Path("out").glob(".eesim/*/*.run")) and Path("holding").exists()):
            assert process.poll() is None
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children(recursive=True)
        assert "Another eesim is writing" in cli(*command).stderr
        process.send_signal(getattr(signal, stop))
        assert process.wait(60) == (130 if stop == "SIGINT" else -signal.SIGKILL)
    finally:
        process.kill()
    _, left = psutil.wait_procs(workers, timeout=5)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    assert_readable("out")
    Path("hold").unlink()
    assert "1 runs are stored already, and 1 are to be done" in cli(*command, "--jobs", 1).stderr


def test_a_study_whose_folder_is_moved_leaves_its_successor_alone(monkeypatch):
    real = appending.Appender.commit

    def commit(appender):
        monkeypatch.setattr(appending.Appender, "commit", real)
        Path("out").rename("moved")
        run("out", {"hours": 2})
        real(appender)

    monkeypatch.setattr(appending.Appender, "commit", commit)
    with pytest.raises(eesim.InputError, match="was moved"):
        run("out")
    assert (len(eesim.load("out").steps()), len(run("moved").steps())) == (4, 8)


def test_a_run_in_pieces_with_its_memory_on_disk_equals_one_held_whole(monkeypatch, request):
    more = {"hours": 300, "replications": 1, "record": {"events": True, "beliefs_every_steps": 99}}
    more["user.delay"] = {"kind": "lognormal", "median_minutes": 200}
    whole = run("whole", more)
    request.getfixturevalue("small_parts")
    monkeypatch.setattr(appending, "_ROWS_PER_PART", 500)
    monkeypatch.setattr(experience, "_ROWS_IN_MEMORY", 64)
    pieces = run("pieces", more)
    assert_same_results(pieces, whole)
    assert len(list(Path("pieces/steps").iterdir())) > 4


def test_a_long_run_that_fails_late_leaves_none_of_its_rows(small_parts):
    with pytest.warns(UserWarning, match="failed"):
        results = study(
            overrides={"agents.idle.controller": {"kind": "cycle", "actions": ["off"] * 9 + ["?"]}}
        )
    assert_readable(results.folder)
    assert [part.name for part in (results.folder / "steps").iterdir()] == ["part-000000.parquet"]
    assert len(results.replay("idle-0").steps) == 9


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("replications=1000000000", "1,000,000,000 runs, and the limit is 5,000,000"),
        ("hours=1e300", "the limit is 100,000,000"),
        ("steps=200000000", "200,000,000 steps"),
        (f"sweep={{seed={list(range(200))}, hours={list(range(200))}}}", "40,000 variants"),
    ],
    ids=["runs", "hours", "steps", "variants"],
)
def test_a_study_past_the_limits_is_refused_at_once(cli, setting, message):
    refused = cli("run", PLAIN, "--set", "world.cop={uniform=[2,3]}", "--set", setting)
    assert refused.exit_code == 2
    assert message in refused.stderr
    assert not Path("output").exists()


def test_a_file_past_the_limit_is_refused_unread(cli):
    with Path("huge.csv").open("wb") as file:
        file.truncate(limits.MOST_FILE_BYTES + 1)
    refused = cli("run", PLAIN, "--set", "world.weather={kind='file', path='huge.csv'}")
    assert "the limit is 500 MB" in refused.stderr
