"""Whether people drawn from a fit vote as the real ones did, at the same temperatures and times."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eesim_plugins.house.fitting.panel import Panel
from eesim_plugins.house.fitting.parameters import Parameters
from eesim_plugins.house.people import probit

TRAITS = {
    "no_change": 'the share of "no change"',
    "no_change_sd": "its sd between people",
    "repeats": "votes that repeat the last",
}
_COPIES = 400
_LEAST_COPIES = 40
_VOTES_SIMULATED = 4_000_000


class Compared(NamedTuple):
    real: float
    simulated: float
    """The mean over the copies."""
    low: float
    high: float
    """With `low`, the range that holds 95% of the copies."""


def resemblance(panel: Panel, given: Parameters) -> dict[str, Compared]:
    count = min(max(_VOTES_SIMULATED // len(panel.votes), _LEAST_COPIES), _COPIES)
    found = np.array([traits(panel, votes) for votes in simulated_copies(panel, given, count)])
    columns = traits(panel, panel.votes), found.mean(axis=0), *np.quantile(found, [0.025, 0.975], 0)
    rows = np.column_stack(columns).tolist()
    return {name: Compared(*row) for name, row in zip(TRAITS, rows, strict=True)}


def traits(panel: Panel, votes: np.ndarray) -> np.ndarray:
    """In the order of `TRAITS`."""
    follows = np.isfinite(panel.gaps_h[1:])
    repeats = (votes[1:] == votes[:-1])[follows].mean()
    return np.array([np.mean(votes == probit.SAME), content_shares(panel, votes).std(), repeats])


def content_shares(panel: Panel, votes: np.ndarray) -> np.ndarray:
    """Each person's share of "no change"."""
    return np.asarray(
        np.add.reduceat(votes == probit.SAME, panel.starts[:-1], dtype=int) / panel.counts
    )


def simulated_copies(panel: Panel, given: Parameters, count: int) -> Iterator[np.ndarray]:
    """The panel's votes, cast each time by other people from the population."""
    rng = np.random.default_rng(0)
    size = len(panel.votes)
    kept = np.exp(-panel.gaps_h / given.mood_h)
    for _ in range(count):
        people = rng.multivariate_normal(given.mean(), given.covariance(), len(panel.counts))
        people[:, 0] += given.outdoor_slope * panel.outdoor_between_k
        people[:, 1:] = np.exp(people[:, 1:])
        spells = np.cumsum(rng.random(size) >= kept) - 1
        moods, luck = rng.standard_normal((2, size))
        scale = panel.probit(people, given.outdoor_slope)
        careful = probit.cast(*scale, given.mood_share, moods[spells], luck)
        yield np.where(
            rng.random(size) < given.careless_chance, rng.integers(3, size=size), careful
        )
