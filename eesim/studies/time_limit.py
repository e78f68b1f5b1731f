"""Stopping a run that has taken longer than `run_limit_minutes`, and saying where it was."""

import ctypes
import faulthandler
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from types import FrameType
from typing import IO, Any

from eesim.errors import InputError, PluginError

GRACE_SECONDS = 5.0
"""Code that is still running this long after the limit cannot be interrupted."""
_AGAIN_SECONDS = 0.5
_LEAST_CHECKING_MINUTES = 0.25
"""However short the runs' limit, since checking imports the libraries too."""
_MOST_CHECKING_MINUTES = 1e6
"""The most that the setting may be."""


class RunLimitError(PluginError):
    """The message ends as a traceback does."""


class CheckLimitError(InputError):
    """A plugin did not return to a check."""


class _Interrupt(BaseException):
    """A plugin's `except Exception` does not catch it."""


def overrun(minutes: float, stack: str) -> str:
    """The error of a run that was stopped in the place that `stack` gives."""
    return (
        f"Traceback (most recent call last):\n{stack}"
        f"RunLimitError: The run was stopped at run_limit_minutes = {minutes:g}. If it is only "
        "slow, raise that limit.\n"
    )


def own_stack_file() -> IO[str] | None:
    """A `stack_file` for the user's own process. A notebook or a prompt is never ended."""
    interactive = hasattr(sys, "ps1") or "IPython" in sys.modules
    return None if interactive else sys.__stderr__


class _Interrupter:
    """Interrupts code that has a bare `except`, by raising again on the line that follows it."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._outside = {frame for frame, _ in traceback.walk_stack(sys._getframe())}
        self._earlier_trace = sys.gettrace()
        self._active = True
        self._tracing = False
        interrupter = self

        class Interrupt(_Interrupt):
            def __del__(self) -> None:
                interrupter.raise_on_next_line(sys._getframe().f_back)

        self.exception = Interrupt

    def raise_on_next_line(self, innermost: FrameType | None) -> None:
        if not self._active or innermost is None or threading.get_ident() != self._thread:
            return
        for frame, _ in traceback.walk_stack(innermost):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if frame not in self._outside and package not in ("eesim", "contextlib"):
                frame.f_trace = self._trace
        self._tracing = True
        sys.settrace(lambda frame, event, argument: None)

    def close(self) -> None:
        self._active = False
        self._outside.clear()
        if self._tracing:
            sys.settrace(self._earlier_trace)

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        if self._active and event == "line":
            raise self.exception
        return self._trace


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
                interrupter = stack.enter_context(closing(_Interrupter()))
                stack.enter_context(alarm(left, interrupter))
                yield
        except (_Interrupt, Exception):
            if self._stack is None:
                raise
        finally:
            self._spent += time.monotonic() - started
        if self._stack is not None:
            raise RunLimitError(overrun(self._minutes, self._stack))

    @contextmanager
    def _by_signal(self, seconds: float, interrupter: _Interrupter) -> Iterator[None]:
        """A signal also ends a sleep, or a wait for a lock."""

        def interrupt(number: int, frame: FrameType | None) -> None:
            if self._stack is not None:  # the code has caught the first, and may have kept it
                interrupter.raise_on_next_line(frame)
            self._note(frame)
            raise interrupter.exception

        earlier_handler = signal.signal(signal.SIGALRM, interrupt)
        earlier_timer = signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier_handler or signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, *earlier_timer)

    @contextmanager
    def _by_thread(self, seconds: float, interrupter: _Interrupter) -> Iterator[None]:
        running = threading.get_ident()

        def interrupt() -> None:
            self._note(sys._current_frames().get(running))
            raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
            raise_in_thread(ctypes.c_ulong(running), ctypes.py_object(interrupter.exception))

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


@contextmanager
def checking(minutes: object, has_plugins: bool) -> Iterator[None]:
    """Limit one step of a check. `minutes` is the setting, which may not have been checked yet."""
    limit = TimeLimit(None)
    if has_plugins and isinstance(minutes, int | float) and 0 < minutes <= _MOST_CHECKING_MINUTES:
        limit = TimeLimit(max(minutes, _LEAST_CHECKING_MINUTES), own_stack_file())
    try:
        with limit.counting():
            yield
    except RunLimitError as error:
        raise CheckLimitError(
            "A plugin did not return as the scenario was checked. A check has the runs' limit, or "
            f"{_LEAST_CHECKING_MINUTES:g} minutes if that is more.\n{error}"
        ) from None
