"""How a check fails."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

ARRAYS = (
    "It must work on arrays of any shape, entry by entry: use np.where for `if`, `[..., None]` for "
    "a new axis, and axis=-1 for a query's states."
)


class ConformanceError(AssertionError):
    """A plugin failed a check. The message says what was found, and what to change."""

    def __init__(self, check: str, message: str) -> None:
        super().__init__(check, message)
        self.check = check
        """Which one: "runs", "shapes", "pure", "previews", "repeats" or "isolated"."""

    def __str__(self) -> str:
        return f"The check '{self.check}' failed. {self.args[1]}"


def require_same(
    check: str, found: object, wanted: object, problem: str, advice: str, slack: float = 0.0
) -> None:
    """But for rounding, and any `slack`."""
    ours = np.asarray(found, float)
    theirs = np.asarray(wanted, float)
    if ours.shape != theirs.shape:
        detail = f"the shapes are {ours.shape} and {theirs.shape}"
    elif np.allclose(
        ours, theirs, rtol=1e-6, atol=slack + 1e-9 + 1e-7 * np.abs(theirs).max(initial=0)
    ):
        return
    else:
        worst = np.abs(ours - theirs).argmax()
        detail = f"{ours.flat[worst]:.9g} against {theirs.flat[worst]:.9g}"
    raise ConformanceError(check, f"{problem} ({detail}). {advice}")


@contextmanager
def failing(check: str, doing: str, advice: str | None = None) -> Iterator[None]:
    """Any error inside fails the check."""
    try:
        yield
    except ConformanceError:
        raise
    except Exception as error:
        problem = f"{doing} raised {type(error).__name__}: {str(error).rstrip('.')}."
        usual = ARRAYS if re.search("array|shape", str(error)) else "The traceback shows where."
        raise ConformanceError(check, f"{problem} {advice or usual}") from error
