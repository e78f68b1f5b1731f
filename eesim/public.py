"""The public names. `eesim` hands them out on first use, so that `eesim --help` loads none."""

from eesim.agent.agent import Agent, Question
from eesim.analysis.intervals import Estimate, estimate
from eesim.analysis.spreadsheets import csv_text
from eesim.api import load, open_agent, read_scenario, run, start, tune
from eesim.concepts.agent import Controller, Policy
from eesim.concepts.allowance import Allowance
from eesim.concepts.belief import Belief, Preview, WhatIf, WhatIfEach
from eesim.concepts.component import Component, Context, Options, StartsFrom, named
from eesim.concepts.description import Column, Display, Feature, Timing, WorldInfo
from eesim.concepts.events import Event, Observer
from eesim.concepts.experience import Experience, Memory
from eesim.concepts.feeds import Forecast, Price, RecordedPrice, Schedule, Sky, Weather
from eesim.concepts.kinds import QueryKind
from eesim.concepts.measure import Measure
from eesim.concepts.observation import Observation, WorldModel
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.population import Population
from eesim.concepts.queries import Answer, Asked, Proposal, Query
from eesim.concepts.room import Objective, RoomUtility, Stay
from eesim.concepts.series import Series, calendar
from eesim.concepts.setpoints import Setpoints
from eesim.concepts.states import States
from eesim.concepts.thermal import Building, Dynamics, Planner, Transition
from eesim.concepts.timeline import Phase, Process, Timeline
from eesim.concepts.user import Cost, Delay, Hold, Override, Response, Utility
from eesim.concepts.view import View
from eesim.concepts.wording import Namer, Names, Wording
from eesim.concepts.world import (
    Lookahead,
    Outcome,
    Outlook,
    Plan,
    Scores,
    Sketch,
    Step,
    Valuation,
    Whereabouts,
    World,
    best_action,
    tied_best,
)
from eesim.concepts.zones import Zone
from eesim.errors import InputError, JournalError, PluginError, suggest
from eesim.journal import Journal, JournalRecord
from eesim.live.agent import LiveAgent
from eesim.reading import Scenario
from eesim.registry.hooks import hookimpl
from eesim.results import Results
from eesim.saving import write_file
from eesim.simulation.run import Run
from eesim.tuning.outcome import Tuned

__all__ = [
    "Agent",
    "Allowance",
    "Answer",
    "Asked",
    "Belief",
    "Building",
    "Column",
    "Component",
    "Context",
    "Controller",
    "Cost",
    "Delay",
    "Display",
    "Dynamics",
    "Estimate",
    "Event",
    "Experience",
    "Feature",
    "Forecast",
    "Hold",
    "InputError",
    "Journal",
    "JournalError",
    "JournalRecord",
    "LiveAgent",
    "Lookahead",
    "Measure",
    "Memory",
    "Namer",
    "Names",
    "Objective",
    "Observation",
    "Observer",
    "Options",
    "Outcome",
    "Outlook",
    "Override",
    "Phase",
    "Plan",
    "Planner",
    "PluginError",
    "Policy",
    "Population",
    "Preview",
    "Price",
    "Process",
    "Proposal",
    "Query",
    "QueryKind",
    "Question",
    "RecordedPrice",
    "Response",
    "Results",
    "RoomUtility",
    "Run",
    "Scenario",
    "Schedule",
    "Scores",
    "Series",
    "Setpoints",
    "Sketch",
    "Sky",
    "StartsFrom",
    "States",
    "Stay",
    "Step",
    "Timeline",
    "Timing",
    "Transition",
    "Tuned",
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
    "WorldModel",
    "Zone",
    "best_action",
    "calendar",
    "checked",
    "csv_text",
    "estimate",
    "hookimpl",
    "label",
    "load",
    "named",
    "open_agent",
    "read_scenario",
    "run",
    "start",
    "suggest",
    "tied_best",
    "tune",
    "write_file",
]
