"""Checking what a plugin gives, and naming it when that is wrong.

These are functions, and not methods of `Component`, so that they take no names from a plugin.
"""

import math
from typing import Any

import numpy as np

from eesim.concepts.component import Component
from eesim.concepts.description import WorldInfo
from eesim.concepts.setpoints import Action, Setpoints
from eesim.errors import PluginError, suggest

KIND = "__eesim_kind__"
"""The attribute that holds the name under which a scenario chose a component."""
_FLOAT = np.dtype(float)
_FEW = 64
"""Python looks at this many numbers in the time that NumPy takes to start."""
_MANY = 1000


def label(component: Component) -> str:
    """How messages refer to a component."""
    cls = type(component)
    kind = vars(component).get(KIND)
    return f"{cls.family} '{kind}' ({cls.__name__})" if kind else f"{cls.family} {cls.__name__}"


def checked(
    component: Component, result: Any, shape: tuple[int, ...], what: str, *, negative: bool = True
) -> np.ndarray:
    """A component's result as floats, broadcast to `shape`; or a `PluginError` that names it."""
    array = np.asarray(result)
    if not shape and not array.shape:
        number = array.item()
        if array.dtype == _FLOAT and math.isfinite(number) and (negative or number >= 0):
            return array
    if array.dtype != _FLOAT and array.dtype.kind in "fiub":
        array = array.astype(float)
    if array.dtype.kind != "f":
        problem = f"{result!r:.60} as {what}, not numbers"
    elif not finite(array):
        problem = f"NaN or infinity as {what}"
    elif not negative and _any_negative(array):
        problem = f"a negative number as {what}"
    elif array.shape == shape:
        return array
    else:
        try:
            return _broadcast(array, shape)
        except ValueError:
            problem = f"{what} with shape {array.shape}, which does not broadcast to {shape}"
    raise PluginError(f"The {label(component)} gave {problem}.")


def checked_action(chooser: Component, action: object, world: WorldInfo) -> Action:
    if isinstance(action, Setpoints) and world.setpoints != "never":
        return action
    if not isinstance(action, str) or action not in world.actions:
        hint = suggest(str(action), world.actions)
        raise PluginError(f"The {label(chooser)} chose the action {action!r}. {hint}")
    return action


def finite(array: np.ndarray) -> bool:
    good = np.isfinite(array)
    # `all` takes several times as long to start, and `tobytes` is slow across a transposed table.
    return False not in good.tobytes() if good.size <= _MANY else bool(good.all())


def _any_negative(array: np.ndarray) -> bool:
    return bool((min(array.ravel().tolist(), default=0) if array.size <= _FEW else array.min()) < 0)


def _broadcast(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.size == 1 and array.ndim <= len(shape) == 1:
        return array.repeat(shape[0])
    return np.broadcast_to(array, shape)
