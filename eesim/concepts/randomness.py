"""Random streams that depend on names, never on the order in which things run."""

import hashlib

import numpy as np

from eesim.concepts.description import FIRST_OCCUPANT

_FIRST = f"occupants.{FIRST_OCCUPANT}."


def stream(seed: int, replication: int, name: str) -> np.random.Generator:
    """The stream for one named purpose in one replication."""
    name = _as_if_alone(name)
    words = np.frombuffer(hashlib.sha256(name.encode()).digest()[:16], dtype="<u4").tolist()
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(replication, *words)))


def _as_if_alone(name: str) -> str:
    """A room's first person has the streams of a lone one, so that company changes no draw."""
    if not name.startswith(_FIRST):
        return name
    own = name.removeprefix(_FIRST)
    if own.startswith("agent.") or own in ("noise", "silence", "care"):
        return own
    return f"world.{own}" if own.partition(".")[0] == "schedule" else f"user.{own}"
