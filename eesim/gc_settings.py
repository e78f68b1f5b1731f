"""Python's garbage collector, in the processes that are eesim's own."""

import atexit
import gc


def collect_seldom() -> None:
    """Otherwise it looks through every library's objects as they load, and again on leaving."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
