"""Kill an `Experiment` outright at 200 random moments, and check its journal after each.

No result whose `tell` had returned may be lost, none may count twice, and the trials must be those
of an experiment that was never disturbed. It needs a system that can fork.
"""

import itertools
import os
import random
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from eesim_plugins import Experiment, Thompson

JOURNALS = 20
KILLS_EACH = 10
LONGEST_LIFE_S = 1.0
TABLE = np.random.default_rng(0).normal(size=(40, 4))
PAST = pd.DataFrame({"day": ["01", "02", "03"], "alternative": [4, 9, 2], "result": [1, 0, "NA"]})
PAST_RESULTS = 2


def open_lab(journal: Path | None, seed: int) -> Experiment:
    return Experiment(TABLE, past=PAST, journal=journal, policy=Thompson(), seed=seed)


def results_of(lab: Experiment) -> list[tuple[int, int]]:
    table = lab.results()
    numbers = pd.to_numeric(table.result, errors="coerce")
    told = table[numbers.notna()][PAST_RESULTS:]
    return [(int(row.alternative), int(row.result)) for row in told.itertuples()]


def work(lab: Experiment) -> Iterator[tuple[int, int]]:
    """Keep three trials open, and cancel some. Yields each result after its `tell` has returned."""
    count = len(results_of(lab))
    while True:
        awaited = lab.awaited()
        if len(awaited) < 3:
            lab.ask()
        elif len(set(awaited)) > 1 and (sum(awaited) + count) % 7 == 0:
            lab.cancel(awaited[0])
        else:
            result = int(random.Random(count).random() < 0.5)
            lab.tell(awaited[0], result)
            yield awaited[0], result
            count += 1


def live_and_die(journal: Path, seed: int, life_s: float) -> list[tuple[int, int]]:
    """The results that a process acknowledged before it was killed."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            for told in work(open_lab(journal, seed)):
                os.write(writing, bytes(told))
        finally:
            os._exit(1)
    os.close(writing)
    time.sleep(life_s)
    os.kill(child, signal.SIGKILL)
    _, status = os.waitpid(child, 0)
    assert os.waitstatus_to_exitcode(status) == -signal.SIGKILL, "it failed before its kill"
    with os.fdopen(reading, "rb") as pipe:
        sent = pipe.read()
    return list(zip(sent[::2], sent[1::2], strict=True))


def main(scratch: Path) -> None:
    rng = random.Random(0)
    seen = Counter[str]()
    next(work(open_lab(None, 0)))  # so that the children need import nothing
    for seed in range(JOURNALS):
        journal = scratch / f"{seed}.db"
        rollback = Path(f"{journal}-journal")  # SQLite has it only during a commit
        stored: list[tuple[int, int]] = []
        for _ in range(KILLS_EACH):
            began = time.time()
            # Squaring puts more kills in the opening, and in a journal's creation.
            acknowledged = live_and_die(journal, seed, LONGEST_LIFE_S * rng.random() ** 2)
            seen["kills"] += 1
            seen["results acknowledged"] += len(acknowledged)
            seen["kills before a first result"] += not acknowledged
            seen["kills inside a commit"] += rollback.exists() and rollback.stat().st_mtime > began
            expected = stored + acknowledged
            with open_lab(journal, seed) as lab:
                stored = results_of(lab)
            assert stored[: len(expected)] == expected, "a result was lost"
            assert len(stored) <= len(expected) + 1, "a result counts twice"
            seen["results stored, but killed before saying so"] += len(stored) - len(expected)
        calm = list(itertools.islice(work(open_lab(None, seed)), len(stored)))
        assert stored == calm, "the restarts changed the trials"
    for what, count in seen.items():
        print(f"{what}: {count}")
    print("None was lost or doubled, and the trials were those of undisturbed experiments.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(Path(scratch))
