"""How good some predictions of votes were, with intervals over people."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house.votes.votes import REPLIES, Votes

OWN_COUNTS = "(own counts)"
GUESSING = "(guessing)"
LEAST_CHANCE = 1e-9
"""A vote that was given less chance counts as given this, so that the loss is finite."""

_PRIOR_VOTES = 3
_SEEN = (0, 1, 5, 10, 20, 50, 100, np.inf)
_CHANCES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def baselines(votes: Votes) -> dict[str, np.ndarray]:
    """Own counts are a person's earlier votes, and three more that are shared as others' are."""
    cast = np.eye(len(REPLIES))[votes.vote]
    everyones = cast.sum(axis=0) + 1
    counted = np.empty_like(cast)
    for rows in votes.rows_by_person():
        others = everyones - cast[rows].sum(axis=0)
        counts = cast[rows].cumsum(axis=0) - cast[rows] + _PRIOR_VOTES * others / others.sum()
        counted[rows] = counts / counts.sum(axis=1, keepdims=True)
    return {OWN_COUNTS: counted, GUESSING: np.full_like(cast, 1 / len(REPLIES))}


def scores(votes: Votes, predicted: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """For each agent and each baseline."""
    who = np.unique(votes.person, return_inverse=True)[1]
    seen = np.empty(len(votes), int)
    for rows in votes.rows_by_person():
        seen[rows] = np.arange(len(rows))
    everyone = {**predicted, **baselines(votes)}
    cast = np.eye(len(REPLIES))[votes.vote]
    losses = {
        name: -np.log(np.maximum((chances * cast).sum(axis=1), LEAST_CHANCE))
        for name, chances in everyone.items()
    }
    found = {}
    for name, chances in everyone.items():
        likeliest = chances == chances.max(axis=1, keepdims=True)
        hits = (likeliest * cast).sum(axis=1) / likeliest.sum(axis=1)
        found[name] = {
            "log_loss": _mean(losses[name], who, least=0),
            "less_own_counts": _mean(losses[name] - losses[OWN_COUNTS], who),
            "accuracy": _mean(hits, who, least=0, most=1),
            "overconfidence": _mean(chances.max(axis=1) - hits, who, least=-1, most=1),
            "calibration": _calibration(chances.ravel(), cast.ravel(), who.repeat(len(REPLIES))),
            "by_votes_seen": _by_votes_seen(losses[name], seen, who),
        }
    return found


def _mean(
    values: np.ndarray, who: np.ndarray, least: float = -np.inf, most: float = np.inf
) -> dict[str, float | None]:
    """Over votes. The interval treats people, and not votes, as independent."""
    counts = np.bincount(who)
    voted = counts > 0
    mean = values.mean()
    excesses = np.bincount(who, values - mean)[voted] / counts[voted].mean()
    found = eesim.estimate(mean + excesses, slack=np.array(1e-12))
    ends = np.clip([found.low, found.high], least, most)
    low, high = (float(end) if np.isfinite(end) else None for end in ends)
    return {"mean": float(mean), "low": low, "high": high}


def _calibration(chances: np.ndarray, came: np.ndarray, who: np.ndarray) -> list[dict[str, Any]]:
    bins = np.searchsorted(_CHANCES[1:-1], chances, "right")
    return [
        {
            "from": low,
            "to": high,
            "count": int(inside.sum()),
            "predicted": float(chances[inside].mean()),
            "observed": _mean(came[inside], who[inside], least=0, most=1),
        }
        for index, (low, high) in enumerate(pairwise(_CHANCES))
        if (inside := bins == index).any()
    ]


def _by_votes_seen(losses: np.ndarray, seen: np.ndarray, who: np.ndarray) -> list[dict[str, Any]]:
    return [
        {
            "from": int(low),
            "to": int(seen[inside].max()),
            "people": len(np.unique(who[inside])),
            "log_loss": _mean(losses[inside], who[inside], least=0),
        }
        for low, high in pairwise(_SEEN)
        if (inside := (low <= seen) & (seen < high)).any()
    ]
