"""States: named features that broadcast together."""

from collections.abc import Callable, ItemsView, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eesim.errors import suggest

Shape = tuple[int, ...]


class States:
    """One state or many, as read-only arrays that broadcast to `shape`.

    A grid of states keeps each feature on its own axis, so it takes the sum of the axes' lengths
    in memory and not their product.

    >>> rooms = eesim.States(indoor_c=[18, 21], outdoor_c=5.0)
    >>> rooms.shape, rooms.replace(outdoor_c=9.0)["outdoor_c"].item()
    ((2,), 9.0)
    """

    __slots__ = ("_features", "_own", "_plain", "shape")

    def __init__(self, features: Mapping[str, ArrayLike] | None = None, /, **more: ArrayLike):
        # A plain number becomes an array only when it is read, as most never are.
        self._features: dict[str, Any] = {**features, **more} if features else more
        self._plain = True
        self._own = False
        shape: Shape = ()
        for name, value in self._features.items():
            if type(value) is float or type(value) is int:
                continue
            if type(value) is np.float64:
                self._features[name] = float(value)
            else:
                self._plain = False
                self._features[name] = array = _read_only(value)
                shape = shape if array.shape == shape else joint_shape(shape, array.shape)
        self.shape = shape

    def __reduce__(self) -> tuple[Any, ...]:
        return States, (self._features,)  # so that the arrays come back read-only

    def __getitem__(self, name: str) -> np.ndarray:
        value: np.ndarray = self._given(name)
        if type(value) is not np.ndarray:
            value = np.array(value)
            value.setflags(write=False)
        return value

    def __contains__(self, name: object) -> bool:
        return name in self._features

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, States) or self.shape != other.shape:
            return False
        ours = self._features
        theirs = other._features
        if not self.shape:
            return ours == theirs
        return ours.keys() == theirs.keys() and all((self[k] == theirs[k]).all() for k in ours)

    def __repr__(self) -> str:
        return f"States({', '.join(f'{name}={value}' for name, value in self.items())})"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._features)

    def items(self) -> ItemsView[str, np.ndarray]:
        return {name: self[name] for name in self._features}.items()

    def number(self, name: str) -> float:
        """One feature of a single state. It is quicker than `float(states[name])`."""
        return float(self._given(name))

    def row(self, names: tuple[str, ...]) -> tuple[float, ...]:
        """The named features of a single state."""
        if self._plain and len(names) > 1:
            try:
                return _getter(names)(self._features)
            except KeyError:
                pass  # `number` has the better message
        return tuple(map(self.number, names))

    def only(self, names: tuple[str, ...]) -> "States":
        """These states with just the named features, in that order."""
        if tuple(self._features) == names:
            return self
        return States({name: self[name] for name in names})

    def replace(self, **features: ArrayLike) -> "States":
        """These states with some features changed."""
        for name in features:
            self._given(name)
        return States(self._features, **features)

    def take(self, index: Any) -> "States":
        """The states at a NumPy index into `shape`."""
        shape = self.shape
        return States(
            {
                k: (v if v.shape == shape else np.broadcast_to(v, shape))[index]
                for k, v in self.items()
            }
        )

    def filled(self, shape: Shape) -> "States":
        """The same with every feature in this whole shape, in arrays that nobody can change."""
        if self._own and shape == self.shape:
            return self
        return _owning({name: filled(shape, each) for name, each in self._features.items()}, shape)

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """The named features as floats, with shape (*shape, len(names))."""
        values = list(map(self._given, names))
        if not self.shape:
            return np.array(values, float)
        if self._own and len(self.shape) == 1 and values:
            return np.array(values, float).T.copy()
        matrix = np.empty((*self.shape, len(names)))
        for column, value in enumerate(values):
            matrix[..., column] = value
        return matrix

    @staticmethod
    def stack(parts: Sequence["States"]) -> "States":
        """Join states along a new last axis."""
        shape = joint_shape(*(part.shape for part in parts))
        stacked = {}
        for name in parts[0].names:
            if not shape:
                stacked[name] = np.array([part._given(name) for part in parts])
                continue
            values = [part[name] for part in parts]
            stacked[name] = np.empty((*shape, len(parts)), np.result_type(*values))
            for position, value in enumerate(values):
                stacked[name][..., position] = value
        for array in stacked.values():
            array.setflags(write=False)
        return _owning(stacked, (*shape, len(parts)))

    def _given(self, name: str) -> Any:
        try:
            return self._features[name]
        except KeyError:
            hint = suggest(str(name), self.names)
            raise KeyError(f"States have no feature '{name}'. {hint}") from None


def _owning(features: dict[str, np.ndarray], shape: Shape) -> States:
    """From new read-only arrays of that whole shape, which need no check and no further copy."""
    states = States()
    if features:
        states._features = features
        states._plain = False
        states._own = True
        states.shape = shape
    return states


@lru_cache(maxsize=64)
def _getter(names: tuple[str, ...]) -> Callable[[Mapping[str, Any]], tuple[float, ...]]:
    return itemgetter(*names)


@lru_cache(maxsize=1024)
def joint_shape(*shapes: Shape) -> Shape:
    return np.broadcast_shapes(*shapes)


def filled(shape: Shape, value: float | np.ndarray) -> np.ndarray:
    """A read-only copy, broadcast to a shape."""
    whole = np.empty(shape, value.dtype if isinstance(value, np.ndarray) else type(value))
    whole[...] = value
    whole.setflags(write=False)
    return whole


def _read_only(value: ArrayLike) -> np.ndarray:
    array = np.asarray(value)
    if array.flags.writeable:
        array = array.view()
        array.setflags(write=False)
    return array
