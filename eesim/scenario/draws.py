"""Numbers that are drawn anew for each replication."""

from dataclasses import dataclass
from functools import lru_cache

from eesim.concepts.distributions import Distribution
from eesim.concepts.randomness import stream
from eesim.scenario.keys import Key, join


@dataclass(frozen=True)
class Draw:
    """A distribution at one key.

    It is drawn through its quantile function, so a replication that is high under one variant's
    distribution is high under another's.
    """

    key: Key
    distribution: Distribution

    @property
    def leader(self) -> Key | None:
        """The key with whose draw this one is correlated."""
        follows = self.distribution.follows
        return None if follows is None else (*self.key[:-1], follows)

    def draw(self, seed: int, replication: int) -> float:
        own = _uniform(seed, replication, self.key)
        return self.distribution.value(own, _uniform(seed, replication, self.leader or self.key))


@lru_cache(maxsize=4096)
def _uniform(seed: int, replication: int, key: Key) -> float:
    """Above 0. Every agent and variant of a replication asks for the same one."""
    return max(stream(seed, replication, join(key)).random(), 2.0**-53)
