"""The models that come with eesim. `kinds` registers them exactly as anyone else's would be.

The names here are for real experiments, for exporting a POMDP, and for links, updates and policies
of your own.
"""

from eesim_plugins.beliefs.classifiers.beliefs import (
    BatchLaplace,
    Classifier,
    DiagLaplace,
    FullAdf,
    FullLaplace,
)
from eesim_plugins.beliefs.classifiers.links import Link
from eesim_plugins.beliefs.classifiers.posteriors import Posterior
from eesim_plugins.beliefs.lookup_tables import CorrelatedTable, LookupTable
from eesim_plugins.experiments.experiment import Experiment
from eesim_plugins.optimal.pomdp import write_pomdp
from eesim_plugins.policies.baselines import Disc, Ei, Greedy, MostUncertain, Random, Thompson, Ucb
from eesim_plugins.policies.knowledge_gradient import GuardedKg, Kg, OnlineKg
from eesim_plugins.policies.measuring import Measuring

__all__ = [
    "BatchLaplace",
    "Classifier",
    "CorrelatedTable",
    "DiagLaplace",
    "Disc",
    "Ei",
    "Experiment",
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
    "Thompson",
    "Ucb",
    "write_pomdp",
]
