"""Sizes past a limit are refused at once, and those just inside it fit in 4 GB.

    python benchmarks/size_limits.py past [CASE ...]
    python benchmarks/size_limits.py inside [CASE ...]

Each case has a process of its own, with a cap on its address space, which needs Linux.
"""

import contextlib
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from size_cases import INSIDE, PAST

CAP_BYTES = 4_000_000_000
MOST_SECONDS = 15
FILE = "case.toml"


def command(name: str) -> tuple[int, str]:
    from typer.testing import CliRunner

    from eesim.cli.app import app

    result = CliRunner().invoke(app, [name, FILE], catch_exceptions=False)
    return result.exit_code, result.stderr.strip()


def call(function: Callable[[], object]) -> tuple[int, str]:
    import eesim

    try:
        function()
    except eesim.InputError as error:
        return 2, str(error)
    return 0, "It was accepted."


def past(name: str) -> bool:
    """The time is the slowest way's, with Python's start and the imports."""
    import eesim
    import eesim_plugins.kinds  # noqa: F401

    ways = [
        lambda: command("run"),
        lambda: command("check"),
        lambda: call(lambda: eesim.run(FILE, jobs=1)),
    ]
    # `start` keeps one agent, so it is asked for the one that the case is about.
    text = Path(FILE).read_text()
    agent = text.rpartition("agents.")[2].split(".")[0].split()[0] if "agents." in text else "omni"
    ways.append(lambda: call(lambda: eesim.start(FILE, agent)))
    del text
    before = time.process_time()
    slowest = 0.0
    outcomes = []
    for way in ways:
        started = time.process_time()
        outcomes.append(way())
        slowest = max(slowest, before + time.process_time() - started)
    statuses = [status for status, _ in outcomes]
    named = all(re.search("limit|than or equal to", message) for _, message in outcomes)
    refused = set(statuses) == {2} and named and not Path("output").exists()
    good = refused and slowest <= MOST_SECONDS
    verdict = "ok" if good else f"FAILED {statuses}"
    print(f"{name}: {verdict}, {slowest:.1f} s, {peak_mb()} MB. {outcomes[0][1][:300]}")
    return good


def inside(name: str) -> bool:
    """`eesim check` plays each agent's first three steps."""
    status, message = command("check")
    verdict = "ok" if status == 0 else "FAILED"
    print(f"{name}: {verdict}, {time.process_time():.1f} s, {peak_mb()} MB. {message[-300:]}")
    return status == 0


def peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (300, 300))


def main(side: str, *names: str) -> int:
    cases = {"past": PAST, "inside": INSIDE}[side]
    script = Path(__file__).resolve()
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    failed = []
    for name in names or cases:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            case = cases[name]
            Path(FILE).write_text(case if isinstance(case, str) else case())
            child = [sys.executable, script, "one", side, name]
            if subprocess.run(child, preexec_fn=cap, env=one_thread).returncode:
                failed.append(name)
    print(f"{len(names or cases)} cases. Failed: {', '.join(failed) or 'none'}.")
    return len(failed)


if __name__ == "__main__":
    if sys.argv[1] == "one":
        sys.exit(not {"past": past, "inside": inside}[sys.argv[2]](sys.argv[3]))
    sys.exit(main(*sys.argv[1:]))
