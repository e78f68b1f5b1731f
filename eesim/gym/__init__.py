"""A scenario as a Gymnasium environment. It needs the extra `gym`."""

try:
    import gymnasium
except ImportError:
    raise ImportError(
        'eesim.gym needs Gymnasium. In eesim\'s folder, run: pip install ".[gym]"'
    ) from None

from eesim.gym.environment import Env
from eesim.gym.menu import shifted

__all__ = ["Env", "shifted"]

gymnasium.register("eesim/Scenario-v0", "eesim.gym:Env")
