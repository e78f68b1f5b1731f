"""The names under which the bundled models are registered."""

from typing import Any

import eesim
from eesim_plugins.alternatives.beliefs.classifiers import (
    BatchLaplace,
    DiagLaplace,
    FullAdf,
    FullLaplace,
)
from eesim_plugins.alternatives.beliefs.lookup_tables import CorrelatedTable, LookupTable
from eesim_plugins.alternatives.measurements import Measurement, TrueMean
from eesim_plugins.alternatives.policies.baselines import (
    Disc,
    Ei,
    Greedy,
    MostUncertain,
    Random,
    Thompson,
    Ucb,
)
from eesim_plugins.alternatives.policies.knowledge_gradient import GuardedKg, Kg, OnlineKg
from eesim_plugins.alternatives.world import Alternatives
from eesim_plugins.general.beliefs.forest import Forest
from eesim_plugins.general.beliefs.gp import GaussianProcess
from eesim_plugins.general.beliefs.oracle import Oracle
from eesim_plugins.general.controllers import BestAction, Idle
from eesim_plugins.general.objectives import Fair, Sum
from eesim_plugins.general.people.costs import ConstantCost, ExperientialCost
from eesim_plugins.general.people.delays import Fixed, Lognormal
from eesim_plugins.general.people.query_kinds import (
    Approval,
    Comparison,
    Difference,
    TrialKind,
    Value,
    Vote,
)
from eesim_plugins.general.people.responses import ConstantResponse, ExperientialResponse
from eesim_plugins.general.policies.best_query import BestQuery
from eesim_plugins.general.policies.evoi import Evoi
from eesim_plugins.general.policies.fixed import Always, Cheapest, Never
from eesim_plugins.house.beliefs.comfort import Comfort
from eesim_plugins.house.beliefs.population import PmvBelief, PopulationMean
from eesim_plugins.house.buildings.energyplus.building import EnergyPlus
from eesim_plugins.house.buildings.one_mass import OneMass
from eesim_plugins.house.buildings.rc import Rc
from eesim_plugins.house.dynamics.models import Known, Learned
from eesim_plugins.house.majority import Majority
from eesim_plugins.house.people.office_hours import OfficeHours
from eesim_plugins.house.people.overrides import Uncomfortable
from eesim_plugins.house.people.pmv import Pmv
from eesim_plugins.house.people.routine import Routine
from eesim_plugins.house.people.utilities import Bell, Hyperbola
from eesim_plugins.house.people.voters import Band
from eesim_plugins.house.planning.monthly import MonthlyPlanner
from eesim_plugins.house.planning.planner import Induction
from eesim_plugins.house.prices.files import PriceFile
from eesim_plugins.house.prices.flat import Flat
from eesim_plugins.house.prices.time_of_use import TimeOfUse
from eesim_plugins.house.thermostat import Thermostat
from eesim_plugins.house.timed_policies import ThompsonPair, TimedVote, UncertainPair
from eesim_plugins.house.weather.austin import Austin
from eesim_plugins.house.weather.constant import Constant
from eesim_plugins.house.weather.files import File
from eesim_plugins.house.weather.forecasts import Climate, Perfect, Persistence
from eesim_plugins.house.world import House
from eesim_plugins.tabular.bayes import Bayes
from eesim_plugins.tabular.constrained import ConstrainedPlanner
from eesim_plugins.tabular.optimal.parts import OptimalController, OptimalPolicy
from eesim_plugins.tabular.people import FromPrior, StateCost, StateResponse
from eesim_plugins.tabular.world import Tabular

Kinds = dict[str, type[eesim.Component]]


@eesim.hookimpl
def eesim_worlds() -> Kinds:
    return {"house": House, "alternatives": Alternatives, "tabular": Tabular}


@eesim.hookimpl
def eesim_buildings() -> Kinds:
    return {"one_mass": OneMass, "rc": Rc, "energyplus": EnergyPlus}


@eesim.hookimpl
def eesim_dynamics() -> Kinds:
    return {"known": Known, "learned": Learned}


@eesim.hookimpl
def eesim_planners() -> Kinds:
    return {"induction": Induction}


@eesim.hookimpl
def eesim_weather() -> Kinds:
    return {"austin": Austin, "constant": Constant, "file": File}


@eesim.hookimpl
def eesim_forecasts() -> Kinds:
    return {"climate": Climate, "perfect": Perfect, "persistence": Persistence}


@eesim.hookimpl
def eesim_prices() -> Kinds:
    return {"flat": Flat, "time_of_use": TimeOfUse, "file": PriceFile}


@eesim.hookimpl
def eesim_schedules() -> Kinds:
    return {"routine": Routine, "office_hours": OfficeHours}


@eesim.hookimpl
def eesim_utilities() -> Kinds:
    return {
        "bell": Bell,
        "hyperbola": Hyperbola,
        "band": Band,
        "pmv": Pmv,
        "true_mean": TrueMean,
        "from_prior": FromPrior,
    }


@eesim.hookimpl
def eesim_costs() -> Kinds:
    return {"experiential": ExperientialCost, "constant": ConstantCost, "by_state": StateCost}


@eesim.hookimpl
def eesim_responses() -> Kinds:
    return {
        "experiential": ExperientialResponse,
        "constant": ConstantResponse,
        "measurement": Measurement,
        "by_state": StateResponse,
    }


@eesim.hookimpl
def eesim_delays() -> Kinds:
    return {"fixed": Fixed, "lognormal": Lognormal}


@eesim.hookimpl
def eesim_overrides() -> Kinds:
    return {"uncomfortable": Uncomfortable}


@eesim.hookimpl
def eesim_objectives() -> Kinds:
    return {"sum": Sum, "fair": Fair}


@eesim.hookimpl
def eesim_query_kinds() -> Kinds:
    return {
        "difference": Difference,
        "value": Value,
        "comparison": Comparison,
        "approval": Approval,
        "vote": Vote,
        "trial": TrialKind,
    }


@eesim.hookimpl
def eesim_beliefs() -> Kinds:
    return {
        "comfort": Comfort,
        "gp": GaussianProcess,
        "forest": Forest,
        "oracle": Oracle,
        "population_mean": PopulationMean,
        "pmv": PmvBelief,
        "bayes": Bayes,
        "diag_laplace": DiagLaplace,
        "full_laplace": FullLaplace,
        "full_adf": FullAdf,
        "batch_laplace": BatchLaplace,
        "lookup_table": LookupTable,
        "correlated_table": CorrelatedTable,
    }


@eesim.hookimpl
def eesim_policies() -> Kinds:
    return {
        "never": Never,
        "always": Always,
        "evoi": Evoi,
        "best_query": BestQuery,
        "thompson_pair": ThompsonPair,
        "uncertain_pair": UncertainPair,
        "timed_vote": TimedVote,
        "cheapest": Cheapest,
        "optimal": OptimalPolicy,
        "kg": Kg,
        "guarded_kg": GuardedKg,
        "online_kg": OnlineKg,
        "random": Random,
        "most_uncertain": MostUncertain,
        "disc": Disc,
        "ei": Ei,
        "thompson": Thompson,
        "ucb": Ucb,
        "greedy": Greedy,
    }


@eesim.hookimpl
def eesim_controllers() -> Kinds:
    return {
        "planner": BestAction,
        "idle": Idle,
        "thermostat": Thermostat,
        "majority": Majority,
        "optimal": OptimalController,
        "constrained_planner": ConstrainedPlanner,
        "monthly_planner": MonthlyPlanner,
    }


@eesim.hookimpl
def eesim_presets() -> dict[str, dict[str, Any]]:
    by_world = {
        "house": _household_presets(),
        "alternatives": _measuring_presets(),
        "tabular": _tabular_presets(),
    }
    return _experiential_presets() | {
        f"{world}/{name}": preset
        for world, presets in by_world.items()
        for name, preset in presets.items()
    }


def _household_presets() -> dict[str, dict[str, Any]]:
    return {
        "thermostat": {"controller": "thermostat"},
        "no_questions": {"belief": "population_mean"},
        "pmv": {"belief": "pmv"},
        "overrides_only": {"belief": "comfort"},
        "recommended": {"belief": "comfort", "policy": "best_query"},
    } | {
        f"{kind}s": {"belief": "comfort", "policy": {"kind": "best_query", "kinds": [kind]}}
        for kind in ("comparison", "approval", "vote")
    }


def _tabular_presets() -> dict[str, dict[str, Any]]:
    return {
        "no_questions": {"belief": "bayes"},
        "myopic": {"belief": "bayes", "policy": "evoi"},
        "optimal": {"belief": "bayes", "policy": "optimal", "controller": "optimal"},
    }


def _experiential_presets() -> dict[str, dict[str, Any]]:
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


def _measuring_presets() -> dict[str, dict[str, Any]]:
    """Wang, Wang and Powell's policies with their update, then ours."""
    baselines = ("random", "most_uncertain", "disc", "ei", "thompson", "ucb", "greedy")
    papers = {"kg": "kg", "kg_online": "online_kg"} | {name: name for name in baselines}
    knowing = {"kind": "greedy", "only_online": True}
    return {name: {"belief": "diag_laplace", "policy": kind} for name, kind in papers.items()} | {
        "recommended": {"belief": "full_adf", "policy": "guarded_kg"},
        "lookup_kg": {"belief": "lookup_table", "policy": "kg"},
        "lookup_kg_online": {"belief": "lookup_table", "policy": "online_kg"},
        "omni": {"belief": "oracle", "policy": knowing},
    }
