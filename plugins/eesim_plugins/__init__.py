"""The models that come with eesim, registered exactly as anyone else's would be."""

from typing import Any

import eesim
from eesim_plugins.beliefs.forest import Forest
from eesim_plugins.beliefs.gp import GaussianProcess
from eesim_plugins.beliefs.oracle import Oracle
from eesim_plugins.controllers import Idle, Planner
from eesim_plugins.policies.evoi import Evoi
from eesim_plugins.policies.fixed import Always, Never
from eesim_plugins.prices import Flat
from eesim_plugins.users.costs import ConstantCost, ExperientialCost
from eesim_plugins.users.delays import Fixed, Lognormal
from eesim_plugins.users.query_kinds import Difference, Value
from eesim_plugins.users.responses import ConstantResponse, ExperientialResponse
from eesim_plugins.users.utilities import Bell
from eesim_plugins.weather.austin import Austin
from eesim_plugins.weather.constant import Constant
from eesim_plugins.weather.files import File
from eesim_plugins.weather.forecasts import Climate, Perfect
from eesim_plugins.worlds.house.house import House

Kinds = dict[str, type[eesim.Component]]


@eesim.hookimpl
def eesim_worlds() -> Kinds:
    return {"house": House}


@eesim.hookimpl
def eesim_weather() -> Kinds:
    return {"austin": Austin, "constant": Constant, "file": File}


@eesim.hookimpl
def eesim_forecasts() -> Kinds:
    return {"climate": Climate, "perfect": Perfect}


@eesim.hookimpl
def eesim_prices() -> Kinds:
    return {"flat": Flat}


@eesim.hookimpl
def eesim_utilities() -> Kinds:
    return {"bell": Bell}


@eesim.hookimpl
def eesim_costs() -> Kinds:
    return {"experiential": ExperientialCost, "constant": ConstantCost}


@eesim.hookimpl
def eesim_responses() -> Kinds:
    return {"experiential": ExperientialResponse, "constant": ConstantResponse}


@eesim.hookimpl
def eesim_delays() -> Kinds:
    return {"fixed": Fixed, "lognormal": Lognormal}


@eesim.hookimpl
def eesim_query_kinds() -> Kinds:
    return {"difference": Difference, "value": Value}


@eesim.hookimpl
def eesim_beliefs() -> Kinds:
    return {"gp": GaussianProcess, "forest": Forest, "oracle": Oracle}


@eesim.hookimpl
def eesim_policies() -> Kinds:
    return {"never": Never, "always": Always, "evoi": Evoi}


@eesim.hookimpl
def eesim_controllers() -> Kinds:
    return {"planner": Planner, "idle": Idle}


@eesim.hookimpl
def eesim_presets() -> dict[str, dict[str, Any]]:
    """Perrault and Boutilier's seven strategies. Their NULL is `idle`."""
    limited = {"kind": "always", "limit": 200}
    return {
        "omni": {"belief": "oracle"},
        "idle": {"controller": "idle"},
        "gp_always": {"belief": "gp", "policy": "always"},
        "gp_always_limit": {"belief": "gp", "policy": limited},
        "gp_evoi": {"belief": "gp", "policy": "evoi"},
        "rf_always": {"belief": "forest", "policy": "always"},
        "rf_always_limit": {"belief": "forest", "policy": limited},
    }
