"""States: named features that broadcast together."""

from collections.abc import ItemsView, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eesim.errors import suggest


class States:
    """One state or many, as read-only arrays that broadcast to `shape`.

    A grid of states keeps each feature on its own axis, so it takes the sum of the axes' lengths
    in memory and not their product.
    """

    __slots__ = ("_features", "shape")

    def __init__(self, features: Mapping[str, ArrayLike] | None = None, /, **more: ArrayLike):
        self._features = {
            name: _read_only(value) for name, value in {**(features or {}), **more}.items()
        }
        shapes = {value.shape for value in self._features.values()}
        self.shape: tuple[int, ...] = (
            shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        )

    def __getitem__(self, name: str) -> np.ndarray:
        self._require(name)
        return self._features[name]

    def __contains__(self, name: object) -> bool:
        return name in self._features

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, States)
            and self.shape == other.shape
            and self._features.keys() == other._features.keys()
            and all((value == other[name]).all() for name, value in self.items())
        )

    def __repr__(self) -> str:
        return f"States({', '.join(f'{name}={value}' for name, value in self.items())})"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._features)

    def items(self) -> ItemsView[str, np.ndarray]:
        return self._features.items()

    def replace(self, **features: ArrayLike) -> "States":
        """These states with some features changed."""
        for name in features:
            self._require(name)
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

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """The named features as floats, with shape (*shape, len(names))."""
        matrix = np.empty((*self.shape, len(names)))
        for column, name in enumerate(names):
            matrix[..., column] = self[name]
        return matrix

    @staticmethod
    def stack(parts: Sequence["States"]) -> "States":
        """Join states along a new last axis."""
        shape = (*np.broadcast_shapes(*(part.shape for part in parts)), len(parts))
        stacked = {}
        for name in parts[0].names:
            values = [part[name] for part in parts]
            stacked[name] = np.empty(shape, np.result_type(*values))
            for position, value in enumerate(values):
                stacked[name][..., position] = value
        return States(stacked)

    def _require(self, name: str) -> None:
        if name not in self._features:
            raise KeyError(f"States have no feature '{name}'. {suggest(str(name), self.names)}")


def _read_only(value: ArrayLike) -> np.ndarray:
    array = np.asarray(value).view()
    array.flags.writeable = False
    return array
