"""The hooks through which eesim finds this plugin's classes, and their names in scenarios."""

import eesim
from eesim_example.belief import PeopleGrid
from eesim_example.cost import Interruption
from eesim_example.policy import Sittings

__all__ = ["Interruption", "PeopleGrid", "Sittings"]


@eesim.hookimpl
def eesim_beliefs() -> dict[str, type[eesim.Belief]]:
    return {"example_belief": PeopleGrid}


@eesim.hookimpl
def eesim_policies() -> dict[str, type[eesim.Policy]]:
    return {"example_policy": Sittings}


@eesim.hookimpl
def eesim_costs() -> dict[str, type[eesim.Cost]]:
    return {"example_cost": Interruption}
