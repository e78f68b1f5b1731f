"""The two ways a study goes wrong: bad input, and a plugin that breaks its contract."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """A scenario, file or argument cannot be used. The message says where, and the likely fix."""


class JournalError(InputError):
    """A journal cannot be opened, read or written. What it has acknowledged is still there."""


class PluginError(Exception):
    """A plugin returned something unusable. The message names the plugin."""


@contextmanager
def plugin_errors_as_input(part: str, function: object = None) -> Iterator[None]:
    """Outside a run, there is none to record a plugin's error in. It counts as bad input instead.

    The message gives the last line that was run in the file of `function`, or else in any file.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        file = getattr(getattr(function, "__code__", None), "co_filename", None)
        frame = ([each for each in frames if each.filename == file] or frames)[-1]
        where = f"{frame.filename}, line {frame.lineno}"
        raise InputError(f"The {part} raised {type(error).__name__}: {error} ({where})") from error


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or all of them if none is near.

    >>> eesim.suggest("omnni", ["idle", "omni"])
    "Did you mean 'omni'?"
    """
    by_lower = {choice.lower(): choice for choice in choices}
    wanted = name.lower()
    near = get_close_matches(wanted, by_lower, n=1, cutoff=0.7) or [
        choice
        for choice in by_lower
        if choice.startswith(wanted + "_") or sorted(choice) == sorted(wanted)
    ]
    if near:
        return f"Did you mean '{by_lower[near[0]]}'?"
    if not by_lower:
        return "There are none to choose from."
    return f"Choose from: {', '.join(by_lower.values())}."
