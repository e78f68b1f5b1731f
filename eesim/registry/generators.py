"""The random generators that code keeps outside a run: `random`'s and both of NumPy's kinds."""

import pickle
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

Generator = np.random.BitGenerator | np.random.RandomState | random.Random
"""A NumPy `Generator` has no state but its `BitGenerator`'s."""

_GLOBAL = (np.random.mtrand._rand, random.random.__self__)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class NamedGenerator:
    variable: str
    stream: str
    """The name of its stream, which is the same in every process."""
    generator: Generator


def is_global(value: object) -> bool:
    return any(value is each for each in _GLOBAL)


def behind(value: object) -> Generator | None:
    """What holds the value's state, if it is a generator that can be seeded."""
    if isinstance(value, np.random.Generator):
        return value.bit_generator
    if is_global(value) or isinstance(value, random.SystemRandom):
        return None
    return value if isinstance(value, Generator) else None


def is_spawned(generator: Generator) -> bool:
    """As `context.rng` is, from the run's seed."""
    return bool(getattr(getattr(generator, "seed_seq", None), "spawn_key", ()))


def state_of(generator: Generator) -> Any:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return generator.state, generator.seed_seq


def is_at(generator: Generator, state: Any) -> bool:
    return pickle.dumps(state_of(generator)) == pickle.dumps(state)


def set_state(generator: Generator, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        bits, sequence = state
        # `spawn` draws on the seed sequence, which only the constructor can set.
        type(generator).__init__(generator, sequence)
        generator.state = bits


def reseed(generator: Generator, rng: np.random.Generator) -> None:
    """In place, so that all who hold it draw the new numbers."""
    seed = int(rng.integers(2**63))
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(type(generator._bit_generator)(seed).state)  # type: ignore[arg-type]
    else:
        set_state(generator, state_of(type(generator)(seed)))
