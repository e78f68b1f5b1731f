"""A random forest that learns from differences (Perrault and Boutilier, sec. 4)."""

import importlib
from collections import Counter
from typing import Any

import numpy as np
from pydantic import Field

import eesim


class Forest(eesim.Belief):
    """A random forest on pairs of states. It learns from differences only, and cannot preview.

    Each answer is also learned reversed. A state's utility is its predicted difference from the
    state seen most often in the answers (the earliest, among equals).
    """

    trees: int = Field(default=25, ge=1)
    """How many trees."""
    refit_every: int = Field(default=1, ge=1)
    """Refit on the first answer, and then after every so many."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("sklearn.ensemble")

    def check(self, world: eesim.WorldInfo) -> None:
        if "difference" not in (world.query_kinds or ["difference"]):
            raise eesim.InputError("It learns from differences, which this world does not allow.")

    def setup(self, context: eesim.Context) -> None:
        self._names = tuple(context.world.scales({})) or context.world.feature_names
        self._rng = context.rng
        self._pairs: list[np.ndarray] = []
        self._values: list[float] = []
        self._seen: Counter[tuple[float, ...]] = Counter()
        self._model: Any = None

    def update(self, answer: eesim.Answer, noise_sd: float) -> None:
        from sklearn.ensemble import RandomForestRegressor

        if answer.query.weights.tolist() != [1, -1]:
            raise eesim.PluginError(
                f"The {eesim.label(self)} learns only from differences, not from a "
                f"'{answer.query.kind}' query with the weights {answer.query.weights.tolist()}."
            )
        pair = answer.query.states.matrix(self._names)
        self._pairs += [pair.ravel(), pair[::-1].ravel()]
        self._values += [answer.value, -answer.value]
        self._seen.update(map(tuple, pair.tolist()))
        if (len(self._values) // 2 - 1) % self.refit_every == 0:
            forest = RandomForestRegressor(self.trees, random_state=int(self._rng.integers(2**32)))
            self._model = forest.fit(np.array(self._pairs), self._values)
            self._reference = np.array(self._seen.most_common(1)[0][0])

    def expected(self, states: eesim.States) -> np.ndarray:
        if self._model is None:
            return np.zeros(states.shape)
        rows = states.matrix(self._names).reshape(-1, len(self._names))
        reference = np.broadcast_to(self._reference, rows.shape)
        pairs = np.block([[rows, reference], [reference, rows]])
        forward, backward = self._model.predict(pairs).reshape(2, *states.shape)
        return np.asarray((forward - backward) / 2)
