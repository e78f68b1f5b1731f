"""Checking what a plugin gives, and naming it when that is wrong.

These are functions, and not methods of `Component`, so that they take no names from a plugin.
"""

from typing import Any

import numpy as np

from eesim.concepts.component import Component
from eesim.errors import PluginError

KIND = "__eesim_kind__"
"""The attribute that holds the name under which a scenario chose a component."""


def label(component: Component) -> str:
    """How messages refer to a component."""
    cls, kind = type(component), vars(component).get(KIND)
    return f"{cls.family} '{kind}' ({cls.__name__})" if kind else f"{cls.family} {cls.__name__}"


def checked(
    component: Component, result: Any, shape: tuple[int, ...], what: str, *, negative: bool = True
) -> np.ndarray:
    """A component's result as floats, broadcast to `shape`; or a `PluginError` that names it."""
    array = np.asarray(result)
    if array.dtype.kind not in "fiub":
        problem = f"{result!r:.60} as {what}, not numbers"
    elif not np.isfinite(array).all():
        problem = f"NaN or infinity as {what}"
    elif not negative and (array < 0).any():
        problem = f"a negative number as {what}"
    else:
        try:
            array = array.astype(float, copy=False)
            return array if array.shape == shape else np.broadcast_to(array, shape)
        except ValueError:
            problem = f"{what} with shape {array.shape}, which does not broadcast to {shape}"
    raise PluginError(f"The {label(component)} gave {problem}.")
