"""Python's garbage collector, in eesim's own processes and while it runs a study in another."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS_PER_COLLECTION = 20_000


def collect_seldom() -> None:
    """Otherwise it looks through every library's objects as they load, and again on leaving."""
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Otherwise a few runs' records set off a search through every library's objects."""
    before = gc.get_threshold()
    if 0 < before[0] < _NEW_OBJECTS_PER_COLLECTION:
        gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)
