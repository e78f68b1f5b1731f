"""Setting up a run's components, each with only what it may know."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eesim.agent.agent import Agent
from eesim.agent.metrics import MetricLogger, Metrics, MetricSink
from eesim.concepts.component import Component, Context, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.feeds import Forecast, Price, Schedule
from eesim.concepts.kinds import QueryKind
from eesim.concepts.plugin_checks import checked
from eesim.concepts.randomness import stream
from eesim.concepts.states import States
from eesim.concepts.user import Utility
from eesim.errors import InputError
from eesim.simulation.options import AgentOptions, RunOptions

_SHARED_WITH_THE_AGENT = (QueryKind, Forecast, Price, Schedule)


@dataclass(frozen=True, eq=False)
class TrueUtility:
    """A person's utility, with its results checked."""

    utility: Utility

    def __call__(self, states: States) -> np.ndarray:
        return checked(self.utility, self.utility(states), states.shape, "utilities")

    def __deepcopy__(self, memo: Any) -> "TrueUtility":
        return self


def set_up(
    run_options: RunOptions,
    options: AgentOptions,
    info: WorldInfo,
    replication: int,
    metrics: MetricSink,
) -> tuple[Agent, States | None]:
    """The world first, then the user and the observers, then the agent. Gives `context.states` too.

    The parts that the agent does not hold log to `metrics`.
    """
    world = run_options.world

    def introduce(path: str, part: Component, states: States | None) -> None:
        if type(part).setup is Component.setup:  # a stream takes long to start
            return
        held = path.startswith("agent.") or isinstance(part, _SHARED_WITH_THE_AGENT)
        logged = agents_metrics if held else metrics
        # The agent's copy of a user's model must come out the same, even if it draws in `setup`.
        rng = stream(run_options.seed, replication, path.replace("agent.assumes.", "user."))
        truth = TrueUtility(run_options.user.utility) if type(part).privileged else None
        try:
            part.setup(Context(rng, MetricLogger(part, logged), info, states, truth, shared))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    agents_metrics: Metrics = []
    shared = None
    for path, part in components(world, "world"):
        introduce(path, part, None)
    whole = world.all_states()
    shared = world.shared_model()
    public = whole and whole.only(info.feature_names)
    for path, part in [
        *components(run_options.user, "user"),
        *components(run_options.observers, "observers"),
    ]:
        introduce(path, part, whole if part is run_options.user.utility else public)
    for path, part in components(options, "agent"):
        introduce(path, part, public)
    model = type(world).agent_model(world, options.dynamics, options.planner)
    if options.dynamics is None and model.dynamics is not None:
        introduce("agent.dynamics", model.dynamics, public)
    agent = Agent(
        info,
        model,
        controller=options.controller,
        cost=options.assumes.cost,
        response=options.assumes.response,
        kinds=run_options.user.queries,
        belief=options.belief,
        policy=options.policy,
        budget=options.query_budget,
        metrics=agents_metrics,
    )
    return agent, public
