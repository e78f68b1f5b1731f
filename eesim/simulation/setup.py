"""Setting up a run's components, each with only what it may know."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eesim.agent.agent import Agent
from eesim.agent.metrics import MetricLogger, Metrics, MetricSink
from eesim.agent.room import Member, RoomAgent
from eesim.concepts.component import Component, Context, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.feeds import Forecast, Price, Schedule
from eesim.concepts.kinds import QueryKind
from eesim.concepts.observation import WorldModel
from eesim.concepts.plugin_checks import checked
from eesim.concepts.randomness import stream
from eesim.concepts.room import Objective, RoomUtility
from eesim.concepts.states import States
from eesim.concepts.user import Utility
from eesim.concepts.world import Valuation
from eesim.errors import InputError
from eesim.simulation.options import AgentOptions, PersonOptions, RunOptions

_SHARED_WITH_THE_AGENT = (QueryKind, Forecast, Price, Schedule, Objective)


@dataclass(frozen=True, eq=False)
class TrueUtility:
    """A person's utility, with its results checked."""

    utility: Utility

    def __call__(self, states: States) -> np.ndarray:
        return checked(self.utility, self.utility(states), states.shape, "utilities")

    def __deepcopy__(self, memo: Any) -> "TrueUtility":
        return self


def world_parts(run_options: RunOptions) -> list[tuple[str, Component]]:
    """With their paths, in the order of setting up. The world reads the occupants' schedules."""
    schedules = [
        part
        for name, each in run_options.occupants.items()
        for part in components(each.schedule, f"occupants.{name}.schedule")
    ]
    return [*schedules, *components(run_options.world, "world")]


def true_utility(run_options: RunOptions) -> Valuation:
    """The lone person's, or the room's."""
    if run_options.objective is None:
        return TrueUtility(run_options.user.utility)
    people = [TrueUtility(each.utility) for each in run_options.occupants.values()]
    return RoomUtility(people, run_options.objective)


def set_up(
    run_options: RunOptions,
    options: AgentOptions,
    info: WorldInfo,
    replication: int,
    metrics: MetricSink,
) -> tuple[Agent, States | None]:
    """The world first, then the people and the observers, then the agent.

    It gives `context.states` too. The parts that the agent does not hold log to `metrics`.
    """
    world = run_options.world
    stage = _Stage(run_options, info, replication, metrics, [], true_utility(run_options))
    for path, part in world_parts(run_options):
        stage.introduce(path, part)
    whole = world.all_states()
    stage = replace(
        stage, states=whole and whole.only(info.feature_names), shared=world.shared_model()
    )
    if info.shared_room:
        return _room_agent(stage, options), stage.states
    for path, part in components(run_options.user, "user"):
        secret = part is run_options.user.utility
        (replace(stage, states=whole) if secret else stage).introduce(path, part)
    stage.introduce_all(run_options.observers, "observers")
    stage.introduce_all(options, "agent")
    agent = Agent(
        info,
        stage.model(options),
        controller=options.controller,
        cost=options.assumes.cost,
        response=options.assumes.response,
        kinds=run_options.user.queries,
        belief=options.belief,
        policy=options.policy,
        budget=options.query_budget,
        metrics=stage.agents_metrics,
    )
    return agent, stage.states


@dataclass(frozen=True)
class _Stage:
    """What the parts that are set up next may know."""

    run_options: RunOptions
    info: WorldInfo
    replication: int
    metrics: MetricSink
    agents_metrics: Metrics
    truth: Valuation
    states: States | None = None
    shared: object = None
    whose: str | None = None
    """The occupant whose parts they are."""

    def introduce_all(self, parts: object, path: str) -> None:
        for inner_path, part in components(parts, path):
            self.introduce(inner_path, part)

    def introduce(self, path: str, part: Component) -> None:
        if type(part).setup is Component.setup:  # a stream takes long to start
            return
        held = path.startswith("agent.") or isinstance(part, _SHARED_WITH_THE_AGENT)
        sink = self.agents_metrics if held else self.metrics
        log = MetricLogger(part, sink, f"{self.whose}." if self.whose else "")
        # The agent's copy of a user's model must come out the same, even if it draws in `setup`.
        name = path.replace("agent.assumes.", "user.")
        if self.whose:
            name = f"occupants.{self.whose}.{name.removeprefix('user.')}"
        rng = stream(self.run_options.seed, self.replication, name)
        truth = self.truth if type(part).privileged else None
        try:
            part.setup(Context(rng, log, self.info, self.states, truth, self.shared))
        except InputError as error:
            raise InputError(f"{name if self.whose else path}: {error}") from None

    def model(self, options: AgentOptions) -> WorldModel:
        world = self.run_options.world
        model = type(world).agent_model(world, options.dynamics, options.planner)
        if options.dynamics is None and model.dynamics is not None:
            self.introduce("agent.dynamics", model.dynamics)
        return model


def _room_agent(stage: _Stage, options: AgentOptions) -> RoomAgent:
    run_options = stage.run_options
    assert run_options.objective is not None
    for_all = options.policy is not None and type(options.policy).serves_the_room
    stage.introduce_all(run_options.user.queries, "user.queries")
    stage.introduce_all(run_options.objective, "objective")
    members = {
        name: _member(stage, name, options.for_occupant(name), for_all)
        for name in run_options.occupants
    }
    stage.introduce_all(run_options.observers, "observers")
    for key in ("controller", "dynamics", "planner", *(["policy"] if for_all else [])):
        stage.introduce_all(getattr(options, key), f"agent.{key}")
    return RoomAgent(
        stage.info,
        stage.model(options),
        members,
        objective=run_options.objective,
        controller=options.controller,
        policy=options.policy if for_all else None,
        kinds=run_options.user.queries,
        budget=options.query_budget,
        metrics=stage.agents_metrics,
    )


def _member(stage: _Stage, name: str, options: AgentOptions, policy_for_all: bool) -> Member:
    """Set up one person, and the agent's parts for them."""
    person = stage.run_options.occupants[name]
    info = replace(stage.info, occupant=name, overrides_teach=person.known_when_overriding)
    stage = replace(stage, info=info, truth=TrueUtility(person.utility), whose=name)
    for key in PersonOptions.model_fields:
        stage.introduce_all(getattr(person, key), f"user.{key}")
    policy = None if policy_for_all else options.policy
    for key, part in {
        "belief": options.belief,
        "policy": policy,
        "assumes": options.assumes,
    }.items():
        stage.introduce_all(part, f"agent.{key}")
    stay = person.joins_h, person.leaves_h or math.inf
    timing = replace(info.timing, hours=min(info.timing.hours, stay[1]))
    assumed = options.assumes.cost, options.assumes.response
    return Member(replace(info, timing=timing), *stay, options.belief, policy, *assumed)
