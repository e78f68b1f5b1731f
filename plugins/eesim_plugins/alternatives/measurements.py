"""What measuring an alternative reveals."""

import importlib
from statistics import NormalDist
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

import eesim
from eesim_plugins.alternatives.beliefs.posteriors import posterior_mode
from eesim_plugins.alternatives.rows import LABEL, TRUE_MEAN, indices, measured_row
from eesim_plugins.general.beliefs.links import LINKS

_UNIFORM_SD = 12**-0.5


class TrueMean(eesim.Utility):
    """Each alternative's true chance of success, or its true value.

    It is the table's `true_mean` column if there is one. Otherwise it is link(w . x), or w . x for
    real outcomes, where w is drawn round a fit to the table's labels, or round zero.
    """

    needs: ClassVar[tuple[str, ...]] = ("alternatives",)

    link: Literal["logistic", "probit"] | None = None
    """From a score to a chance. Unset: logistic."""
    weight_sd: float | None = Field(default=None, ge=0)
    """The spread of each weight. Unset: 1 round zero, and 1 / sqrt(features) round a fit."""
    weights: list[float] | None = None
    """The weights themselves, the intercept's first, in place of a draw."""

    @classmethod
    def prepare(cls) -> None:
        importlib.import_module("scipy.special")

    def requires(self) -> tuple[str, ...]:
        if self.link is None and self.weights is None and self.weight_sd is None:
            return self.needs
        return (*self.needs, "alternatives with no true_mean column")

    def check(self, world: eesim.WorldInfo) -> None:
        count = len(world.scales({}))
        if self.link is not None and world.query_kinds != ("trial",):
            raise eesim.InputError("Real outcomes have no link.")
        if self.weights is not None and (len(self.weights) != count or self.weight_sd is not None):
            raise eesim.InputError(
                f"weights needs {count} numbers, one per feature, and no weight_sd."
            )

    def setup(self, context: eesim.Context) -> None:
        states = context.states
        link = LINKS[self.link or "logistic"]
        assert states is not None
        if TRUE_MEAN in states:
            self._means = states[TRUE_MEAN]
            return
        rows = states.matrix(list(context.world.scales({})))
        centre = np.zeros(rows.shape[1])
        spread = 1.0
        if LABEL in states:
            centre, _ = posterior_mode(
                link, 1.0, states[LABEL][:, None] * rows, np.ones(len(rows)), centre
            )
            spread = max(1, len(centre)) ** -0.5
        drawn = context.rng.normal(centre, spread if self.weight_sd is None else self.weight_sd)
        scores = rows @ (drawn if self.weights is None else self.weights)
        self._means = (
            link.probability(scores) if context.world.query_kinds == ("trial",) else scores
        )

    def __call__(self, states: eesim.States) -> np.ndarray:
        return np.asarray(self._means[indices(states)])


class Measurement(eesim.Response):
    """Measures one alternative. Its k-th measurement is the same for every agent in a replication.

    Each draws a uniform U. A trial succeeds if U is under the true chance. A real outcome is the
    true value plus the Gaussian noise at the quantile U.
    """

    needs: ClassVar[tuple[str, ...]] = ("alternatives",)

    noise_sd: NonNegativeFloat | list[NonNegativeFloat] | None = None
    """For real outcomes: one for all alternatives, or one for each. Unset: 1."""

    def offers(self) -> tuple[str, ...]:
        return ("measurements",)

    def check(self, world: eesim.WorldInfo) -> None:
        if self.noise_sd is not None and world.query_kinds == ("trial",):
            raise eesim.InputError('noise_sd is for outcomes = "real". A trial has no such noise.')
        if isinstance(self.noise_sd, list) and len(self.noise_sd) != len(world.actions):
            raise eesim.InputError(f"noise_sd needs one number, or {len(world.actions)}.")

    def setup(self, context: eesim.Context) -> None:
        usual = _UNIFORM_SD if context.world.query_kinds == ("trial",) else 1.0
        count = len(context.world.actions)
        self._sd = np.full(count, usual if self.noise_sd is None else self.noise_sd)
        self._key: int | None = None
        self._streams: dict[int, np.random.Generator] = {}

    def __call__(self, query: eesim.Query, past: eesim.Experience) -> np.ndarray:
        if query.weights.shape[-1] != 1 or (query.weights != 1).any():
            raise eesim.PluginError("A measurement is of one alternative, with a weight of 1.")
        return np.asarray(self._sd[indices(query.states)[..., 0]])

    def perceive(
        self, query: eesim.Query, truth: float, noise_sd: float, rng: np.random.Generator
    ) -> float:
        row = measured_row(query)
        if self._key is None:  # from the user's own stream: the agent's copy must not have it
            self._key = int(rng.integers(2**63))
        if row not in self._streams:
            self._streams[row] = np.random.default_rng([self._key, row])
        u = max(self._streams[row].random(), 2.0**-53)
        if query.kind == "trial":
            return truth + (0.5 - u)
        return truth + noise_sd * NormalDist().inv_cdf(u)
