"""The hooks through which a plugin registers what it provides. Each returns `{name: class}`."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import pluggy

from eesim.concepts.agent import Controller, Policy
from eesim.concepts.belief import Belief
from eesim.concepts.component import Component
from eesim.concepts.events import Observer
from eesim.concepts.feeds import Forecast, Price, Schedule, Weather
from eesim.concepts.kinds import QueryKind
from eesim.concepts.measure import Measure
from eesim.concepts.room import Objective
from eesim.concepts.thermal import Building, Dynamics, Planner
from eesim.concepts.user import Cost, Delay, Override, Response, Utility
from eesim.concepts.world import World

hookimpl = pluggy.HookimplMarker("eesim")
hookspec = pluggy.HookspecMarker("eesim")

Preset = Mapping[str, Any]

PRESETS = "eesim_presets"
MEASURES = "eesim_measures"

FAMILIES: dict[str, type[Component]] = {
    "eesim_worlds": World,
    "eesim_buildings": Building,
    "eesim_weather": Weather,
    "eesim_forecasts": Forecast,
    "eesim_prices": Price,
    "eesim_schedules": Schedule,
    "eesim_utilities": Utility,
    "eesim_costs": Cost,
    "eesim_responses": Response,
    "eesim_delays": Delay,
    "eesim_overrides": Override,
    "eesim_objectives": Objective,
    "eesim_query_kinds": QueryKind,
    "eesim_beliefs": Belief,
    "eesim_policies": Policy,
    "eesim_controllers": Controller,
    "eesim_dynamics": Dynamics,
    "eesim_planners": Planner,
    "eesim_observers": Observer,
}


class Hooks(Protocol):
    @hookspec
    def eesim_worlds(self) -> dict[str, type[World]]: ...

    @hookspec
    def eesim_buildings(self) -> dict[str, type[Building]]: ...

    @hookspec
    def eesim_weather(self) -> dict[str, type[Weather]]: ...

    @hookspec
    def eesim_forecasts(self) -> dict[str, type[Forecast]]: ...

    @hookspec
    def eesim_prices(self) -> dict[str, type[Price]]: ...

    @hookspec
    def eesim_schedules(self) -> dict[str, type[Schedule]]: ...

    @hookspec
    def eesim_utilities(self) -> dict[str, type[Utility]]: ...

    @hookspec
    def eesim_costs(self) -> dict[str, type[Cost]]: ...

    @hookspec
    def eesim_responses(self) -> dict[str, type[Response]]: ...

    @hookspec
    def eesim_delays(self) -> dict[str, type[Delay]]: ...

    @hookspec
    def eesim_overrides(self) -> dict[str, type[Override]]: ...

    @hookspec
    def eesim_objectives(self) -> dict[str, type[Objective]]: ...

    @hookspec
    def eesim_query_kinds(self) -> dict[str, type[QueryKind]]: ...

    @hookspec
    def eesim_beliefs(self) -> dict[str, type[Belief]]: ...

    @hookspec
    def eesim_policies(self) -> dict[str, type[Policy]]: ...

    @hookspec
    def eesim_controllers(self) -> dict[str, type[Controller]]: ...

    @hookspec
    def eesim_dynamics(self) -> dict[str, type[Dynamics]]: ...

    @hookspec
    def eesim_planners(self) -> dict[str, type[Planner]]: ...

    @hookspec
    def eesim_observers(self) -> dict[str, type[Observer]]: ...

    @hookspec
    def eesim_presets(self) -> dict[str, Preset]:
        """Ready-made agents: each a table like the one under `[agents.NAME]`."""

    @hookspec
    def eesim_measures(self) -> dict[str, Measure | Callable[..., Any]]:
        """Numbers to compare agents on: each a `Measure`, or just its function."""
