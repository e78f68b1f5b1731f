"""Code that resists the time limit, and code that hangs before any run."""

import subprocess
import sys
import threading
import time

import pytest

import eesim
from eesim.studies import time_limit
from samples import PLAIN

HANGING = """
import eesim

class Mine(eesim.Controller):
    def {method}(self, *arguments):
        {body}

    def act(self, view):
        return "off"

@eesim.hookimpl
def eesim_controllers(): return dict(mine=Mine)
"""


def retry():
    while True:
        try:  # noqa: SIM105
            time.sleep(0.01)
        except:  # noqa: E722
            pass


def retry_twice_over():
    while True:
        try:
            retry()
        except:  # noqa: E722
            continue


def retry_and_keep_the_errors():
    errors = []
    while True:
        try:
            time.sleep(0.01)
        except BaseException as error:
            errors.append(error)


def stopped(function):
    with pytest.raises(time_limit.RunLimitError) as error, time_limit.TimeLimit(0.001).counting():
        function()
    return str(error.value)


@pytest.mark.parametrize("function", [retry, retry_twice_over, retry_and_keep_the_errors])
def test_a_loop_that_catches_everything_is_stopped(function):
    tracer = sys.gettrace()
    assert f"in {function.__name__}" in stopped(function)
    assert sys.gettrace() is tracer


def test_it_is_stopped_outside_the_main_thread_too():
    errors = []
    thread = threading.Thread(target=lambda: errors.append(stopped(retry)), daemon=True)
    thread.start()
    thread.join(60)
    assert "in retry" in errors[0]


@pytest.mark.parametrize("method", ["check", "check_start", "model_post_init"])
def test_a_check_that_never_returns_is_refused_with_its_place(write, monkeypatch, method):
    eesim.run(PLAIN, out="imported", jobs=1)
    monkeypatch.setattr(time_limit, "_LEAST_CHECKING_MINUTES", 0.01)
    path = write("mine.py", HANGING.format(method=method, body="while True: pass"))
    overrides = {"agents.a.controller": "mine", "run_limit_minutes": 0.01}
    with pytest.raises(eesim.InputError, match=f"(?s)did not return.*in {method}"):
        eesim.run(PLAIN, overrides=overrides, plugins=[path], jobs=1)


def test_a_compiled_loop_outside_a_worker_ends_the_process_with_its_place():
    script = """
import itertools
from eesim.studies import time_limit
time_limit.GRACE_SECONDS = 0.1
def spin():
    sum(itertools.repeat(0))
with time_limit.TimeLimit(0.001, time_limit.own_stack_file()).counting():
    spin()
"""
    command = [sys.executable, "-c", script]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert ended.returncode == 1
    assert "in spin" in ended.stderr
