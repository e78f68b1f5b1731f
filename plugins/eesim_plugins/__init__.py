"""The models that come with eesim. `kinds` registers them exactly as anyone else's would be.

The names here are for real experiments, for exporting a POMDP, and for links, updates, policies,
buildings and planners of your own.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eesim_plugins.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """They load on first use, so that `eesim --help` loads none."""
        if name == "__all__" or not name.startswith("_"):
            public = importlib.import_module("eesim_plugins.public")
            if name in ("__all__", *public.__all__):
                return getattr(public, name)
        raise AttributeError(f"module 'eesim_plugins' has no attribute '{name}'", name=name)

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
