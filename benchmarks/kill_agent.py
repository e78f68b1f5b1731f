"""Kill a journalled agent at random moments, and check that nothing acknowledged is lost.

    python benchmarks/kill_agent.py [KILLS]

A process makes the calls of `tests/scripted_home.py`, and reports each as it returns. After each
kill the journal must have all of those. When the calls are done, the journal must equal that of an
agent that was left running. It needs `fork`, so that each start need not import eesim again.
"""

import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scripted_home import CALLS_PER_HOUR, call, calls_in, open_scripted

CALLS = 100 * CALLS_PER_HOUR
"""Enough for a snapshot to be written on the way."""


def one_life(journal: Path, first: int, rng: random.Random, opening_s: float) -> int:
    """The number of calls that it acknowledged. One kill in five comes as it opens the journal."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            agent = open_scripted(journal)
            os.write(writing, b"!")
            for number in range(first, CALLS):
                call(agent, number)
                os.write(writing, b".")
            agent.close()
            signal.pause()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        if rng.random() < 0.2:
            time.sleep(rng.uniform(0, opening_s))
        else:
            pipe.read(1)
            time.sleep(rng.uniform(0, 0.15))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "It ended by itself."
        return pipe.read().count(b".")


def main(kills: int, folder: Path) -> None:
    with open_scripted(folder / "unbroken.db") as agent:
        for number in range(CALLS):
            call(agent, number)
    expected = calls_in(folder / "unbroken.db")
    started = time.perf_counter()
    open_scripted(folder / "timed.db").close()
    opening_s = 3 * (time.perf_counter() - started)

    rng = random.Random(0)
    journals = stored = acknowledged = in_flight = 0
    for _ in range(kills):
        journal = folder / f"{journals}.db"
        done = one_life(journal, stored, rng, opening_s)
        records = calls_in(journal) if journal.exists() else []
        assert len(records) - stored - done in (0, 1), "An acknowledged call was lost."
        assert records == expected[: len(records)], "It did not act as one that was left running."
        in_flight += len(records) - stored - done
        acknowledged += done
        stored = len(records) % CALLS
        journals += len(records) == CALLS
    print(
        f"{kills} kills lost none of {acknowledged:,} acknowledged calls, and changed no decision. "
        f"{in_flight} came between a commit and its return. {journals} journals were completed."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 1000, Path(temporary))
