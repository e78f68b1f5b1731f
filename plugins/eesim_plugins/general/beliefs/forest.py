"""A random forest that learns from differences (Perrault and Boutilier, sec. 4)."""

import importlib
import math
from collections import Counter
from typing import Any

import numpy as np
from pydantic import Field

import eesim

_STATES_AT_ONCE = 500_000


class Forest(eesim.Belief):
    """A random forest on pairs of states. It learns from differences only, and cannot preview.

    Each answer is also learned reversed. A state's utility is its predicted difference from the
    state seen most often in the answers (the earliest, among equals).
    """

    trees: int = Field(default=25, ge=1, le=10_000)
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
            self._known: dict[object, np.ndarray] = {}

    def expected(self, states: eesim.States) -> np.ndarray:
        if self._model is None:
            return np.zeros(states.shape)
        if len(states.shape) < 2 or not math.prod(states.shape):
            return self._predict(states.matrix(self._names))
        # One lookahead shares all but a stage with the next.
        stages = states.matrix(self._names)
        keys = [(stage.shape, stage.tobytes()) for stage in stages]
        if new := [position for position, key in enumerate(keys) if key not in self._known]:
            count = max(1, _STATES_AT_ONCE // math.prod(states.shape[1:]))
            for start in range(0, len(new), count):
                some = new[start : start + count]
                predicted = self._predict(stages[some])
                self._known |= zip((keys[each] for each in some), predicted, strict=True)
        self._known = {key: self._known[key] for key in keys}
        return np.array([self._known[key] for key in keys])

    def _predict(self, states: np.ndarray) -> np.ndarray:
        """For (..., features). The trees are asked directly, without the forest's checks."""
        rows = states.reshape(-1, len(self._names))
        reference = np.broadcast_to(self._reference, rows.shape)
        pairs = np.block([[rows, reference], [reference, rows]]).astype(np.float32, order="C")
        total = sum(tree.predict(pairs, check_input=False) for tree in self._model.estimators_)
        forward, backward = np.reshape(total / self.trees, (2, *states.shape[:-1]))
        return np.asarray((forward - backward) / 2)
