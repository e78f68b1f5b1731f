"""The public names. `eesim` hands them out on first use, so that `eesim --help` loads none."""

from eesim.api import load, run, start
from eesim.concepts.agent import Controller, Policy
from eesim.concepts.allowance import Allowance
from eesim.concepts.belief import Belief, Preview, WhatIf, WhatIfEach
from eesim.concepts.blame import checked, label
from eesim.concepts.component import Component, Context, Options, named
from eesim.concepts.description import Column, Display, Feature, Timing, WorldInfo
from eesim.concepts.events import Event, Observer
from eesim.concepts.experience import Experience, Memory
from eesim.concepts.feeds import Forecast, Price, RecordedPrice, Schedule, Weather
from eesim.concepts.kinds import QueryKind
from eesim.concepts.queries import Answer, Asked, Proposal, Query
from eesim.concepts.series import Series, calendar
from eesim.concepts.states import States
from eesim.concepts.timeline import Phase, Process, Timeline
from eesim.concepts.user import Cost, Delay, Hold, Override, Response, Utility
from eesim.concepts.view import View
from eesim.concepts.wording import Namer, Names, Wording
from eesim.concepts.world import (
    Lookahead,
    Outcome,
    Outlook,
    Plan,
    Sketch,
    Step,
    Valuation,
    Whereabouts,
    World,
    best_action,
    tied_best,
)
from eesim.concepts.zones import Zone
from eesim.errors import InputError, PluginError, suggest
from eesim.journal import Journal, JournalRecord
from eesim.registry.hooks import hookimpl
from eesim.results import Results
from eesim.simulation.run import Run

__all__ = [
    "Allowance",
    "Answer",
    "Asked",
    "Belief",
    "Column",
    "Component",
    "Context",
    "Controller",
    "Cost",
    "Delay",
    "Display",
    "Event",
    "Experience",
    "Feature",
    "Forecast",
    "Hold",
    "InputError",
    "Journal",
    "JournalRecord",
    "Lookahead",
    "Memory",
    "Namer",
    "Names",
    "Observer",
    "Options",
    "Outcome",
    "Outlook",
    "Override",
    "Phase",
    "Plan",
    "PluginError",
    "Policy",
    "Preview",
    "Price",
    "Process",
    "Proposal",
    "Query",
    "QueryKind",
    "RecordedPrice",
    "Response",
    "Results",
    "Run",
    "Schedule",
    "Series",
    "Sketch",
    "States",
    "Step",
    "Timeline",
    "Timing",
    "Utility",
    "Valuation",
    "View",
    "Weather",
    "WhatIf",
    "WhatIfEach",
    "Whereabouts",
    "Wording",
    "World",
    "WorldInfo",
    "Zone",
    "best_action",
    "calendar",
    "checked",
    "hookimpl",
    "label",
    "load",
    "named",
    "run",
    "start",
    "suggest",
    "tied_best",
]
