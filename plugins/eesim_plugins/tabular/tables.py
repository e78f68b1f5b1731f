"""Turning a scenario's tables of names into arrays, and naming what is wrong with them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import eesim

REST = "*"
"""As a key, it stands for every name that the table does not list."""
_SLACK = 1e-6


class NameIndex:
    """Names in order: of states, actions, or whatever has a reward."""

    def __init__(self, what: str, names: Sequence[str]) -> None:
        self.what = what
        self.names = tuple(names)
        self._index = {name: index for index, name in enumerate(names)}
        if len(self._index) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise eesim.InputError(f"The {what} '{twice}' is listed twice.")
        if REST in self._index:
            raise eesim.InputError(f"No {what} can be called '{REST}'.")

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str, where: str) -> int:
        if name not in self._index:
            hint = eesim.suggest(name, self.names[:200])
            raise eesim.InputError(f"{where}: There is no {self.what} '{name}'. {hint}")
        return self._index[name]

    def entries(self, table: Mapping[str, Any], where: str) -> list[tuple[str, Any]]:
        """For each name, the key that gives its entry, and the entry or None."""
        for name in table.keys() - {REST}:
            self.index(name, where)
        keys = [name if name in table or REST not in table else REST for name in self.names]
        return [(f"{where}.{key}", table.get(key)) for key in keys]

    def numbers(self, given: Any, where: str) -> np.ndarray:
        """From one number for all, a list, or a table by name in which the rest are 0."""
        if isinstance(given, Mapping):
            entries = self.entries(given, where)
            return np.array([0.0 if each is None else _number(each, key) for key, each in entries])
        if not isinstance(given, list):
            return np.full(len(self), _number(given, where))
        if given and all(isinstance(row, list) for row in given):  # by state, then by action
            given = [each for row in given for each in row]
        if len(given) != len(self):
            raise eesim.InputError(
                f"{where}: It needs a number for each {self.what}: {len(self)}, not {len(given)}."
            )
        return np.array([_number(each, where) for each in given])

    def chances(self, given: Any, where: str) -> np.ndarray:
        """As `numbers`; or from one name, which is then certain. None makes them equal."""
        if given is None:
            return np.full(len(self), 1 / len(self))
        if isinstance(given, int | float):
            raise eesim.InputError(f"{where}: It must be a name, or chances; not {given!r}.")
        if isinstance(given, str):
            return np.asarray(np.arange(len(self)) == self.index(given, where), float)
        chances = self.numbers(given, where)
        if chances.min() < 0:
            raise eesim.InputError(
                f"{where}: '{self.names[chances.argmin()]}' has a chance below 0."
            )
        if abs(chances.sum() - 1) > _SLACK:
            raise eesim.InputError(f"{where}: The chances sum to {chances.sum():.8g}, not 1.")
        return np.asarray(chances / chances.sum())


def _number(given: Any, where: str) -> float:
    if type(given) not in (int, float) or not math.isfinite(given):
        raise eesim.InputError(f"{where}: {given!r:.40} is not a finite number.")
    return float(given)


def transitions_by_name(
    given: Mapping[str, Mapping[str, Any]], states: NameIndex, actions: NameIndex
) -> np.ndarray:
    """Shape (actions, states, next states)."""
    matrices = []
    for action, (key, table) in zip(
        actions.names, actions.entries(given, "transitions"), strict=True
    ):
        rows = states.entries(table or {}, key)
        for state, (_, row) in zip(states.names, rows, strict=True):
            if row is None:
                raise eesim.InputError(
                    f"{key}: Nothing says where '{action}' leads from '{state}'. "
                    f'Add that row, or one for "{REST}".'
                )
        matrices.append([states.chances(row, where) for where, row in rows])
    return np.array(matrices)


def transitions_by_position(
    given: Sequence[Sequence[Any]], states: NameIndex, actions: NameIndex
) -> np.ndarray:
    if [len(matrix) for matrix in given] != [len(states)] * len(actions):
        shape = len(actions), len(states), len(states)
        raise eesim.InputError(
            f"transition_array needs the shape (actions, states, states): {shape}."
        )
    return np.array(
        [
            [
                states.chances(row, f"transition_array, for '{action}' from '{state}'")
                for state, row in zip(states.names, matrix, strict=True)
            ]
            for action, matrix in zip(actions.names, given, strict=True)
        ]
    )
