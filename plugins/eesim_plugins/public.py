"""The names in `eesim_plugins`."""

from eesim_plugins.alternatives.beliefs.classifiers import (
    BatchLaplace,
    Classifier,
    DiagLaplace,
    FullAdf,
    FullLaplace,
)
from eesim_plugins.alternatives.beliefs.lookup_tables import CorrelatedTable, LookupTable
from eesim_plugins.alternatives.beliefs.posteriors import Posterior
from eesim_plugins.alternatives.experiments.experiment import Experiment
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
from eesim_plugins.alternatives.policies.measuring import Measuring
from eesim_plugins.general.beliefs.links import Link
from eesim_plugins.house.buildings.site import Site
from eesim_plugins.house.buildings.thermal import ThermalMass
from eesim_plugins.house.dynamics.tracking import Estimate
from eesim_plugins.house.planning.forecasts import Forecasts
from eesim_plugins.tabular.optimal.pomdp import write_pomdp

__all__ = [
    "BatchLaplace",
    "Classifier",
    "CorrelatedTable",
    "DiagLaplace",
    "Disc",
    "Ei",
    "Estimate",
    "Experiment",
    "Forecasts",
    "FullAdf",
    "FullLaplace",
    "Greedy",
    "GuardedKg",
    "Kg",
    "Link",
    "LookupTable",
    "Measuring",
    "MostUncertain",
    "OnlineKg",
    "Posterior",
    "Random",
    "Site",
    "ThermalMass",
    "Thompson",
    "Ucb",
    "write_pomdp",
]
