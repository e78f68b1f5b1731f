"""What the people of one room tell about each other."""

import numpy as np

_TINY = 1e-300


def pooled_priors(prior: np.ndarray, rooms: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
    """(P, H): for each person, the chance of each hypothesis given the answers of all the others.

    People are independent within each of G kinds of room. `rooms` (G, H) has the chance of each
    kind, for a person of each hypothesis. `likelihoods` (P, H) are of each one's own answers.
    """
    joint = rooms * prior
    kinds = np.maximum(joint.sum(axis=1), _TINY)
    within = joint / kinds[:, None]
    evidence = np.log(np.maximum(likelihoods @ within.T, _TINY))
    logs = np.log(kinds) + evidence.sum(axis=0) - evidence
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(chances @ within / chances.sum(axis=1, keepdims=True))
