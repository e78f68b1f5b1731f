"""Stopping a run that has taken longer than `run_limit_minutes`, and saying where it was."""

import ctypes
import faulthandler
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import IO

from eesim.errors import PluginError

GRACE_SECONDS = 5.0
"""Code that is still running this long after the limit cannot be interrupted."""
_AGAIN_SECONDS = 0.5


class RunLimitError(PluginError):
    """The message ends as a traceback does."""


class _Interrupt(BaseException):
    """A plugin's `except Exception` does not catch it."""


def overrun(minutes: float, stack: str) -> str:
    """The error of a run that was stopped in the place that `stack` gives."""
    return (
        f"Traceback (most recent call last):\n{stack}"
        f"RunLimitError: The run was stopped at run_limit_minutes = {minutes:g}. If it is only "
        "slow, raise that limit.\n"
    )


class TimeLimit:
    """One run's allowance of wall time.

    With a `stack_file`, code that cannot be interrupted ends the process, and its stack goes there.
    """

    def __init__(self, minutes: float | None, stack_file: IO[str] | None = None) -> None:
        self._minutes = minutes
        self._stack_file = stack_file
        self._stack: str | None = None
        self._spent = 0.0

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Raises `RunLimitError` once the time within all such blocks passes the limit."""
        if self._minutes is None:
            yield
            return
        left = max(60 * self._minutes - self._spent, 0.001)
        in_main = threading.current_thread() is threading.main_thread()
        alarm = self._by_signal if in_main and hasattr(signal, "setitimer") else self._by_thread
        started = time.monotonic()
        try:
            with ExitStack() as stack:
                if self._stack_file is not None:
                    last = left + GRACE_SECONDS
                    faulthandler.dump_traceback_later(last, exit=True, file=self._stack_file)
                    stack.callback(faulthandler.cancel_dump_traceback_later)
                stack.enter_context(alarm(left))
                yield
        except (_Interrupt, Exception):
            if self._stack is None:
                raise
        finally:
            self._spent += time.monotonic() - started
        if self._stack is not None:
            raise RunLimitError(overrun(self._minutes, self._stack))

    @contextmanager
    def _by_signal(self, seconds: float) -> Iterator[None]:
        """A signal also ends a sleep, or a wait for a lock."""

        def interrupt(number: int, frame: FrameType | None) -> None:
            self._note(frame)
            raise _Interrupt

        earlier_handler = signal.signal(signal.SIGALRM, interrupt)
        earlier_timer = signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier_handler or signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, *earlier_timer)

    @contextmanager
    def _by_thread(self, seconds: float) -> Iterator[None]:
        running = threading.get_ident()

        def interrupt() -> None:
            self._note(sys._current_frames().get(running))
            raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
            raise_in_thread(ctypes.c_ulong(running), ctypes.py_object(_Interrupt))

        timer = threading.Timer(seconds, interrupt)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _note(self, frame: FrameType | None) -> None:
        self._stack = self._stack or "".join(traceback.format_stack(frame))
