"""A simulator for agents that learn what a person wants by asking, when asking costs something."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.4.0"

if TYPE_CHECKING:
    from eesim.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name in ("gym", "testing"):
            return importlib.import_module(f"eesim.{name}")
        if name == "__all__" or not name.startswith("_"):
            public = importlib.import_module("eesim.public")
            globals().update({each: getattr(public, each) for each in ["__all__", *public.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'eesim' has no attribute '{name}'", name=name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
