"""Setting up a run's components, each with only what it may know."""

from collections.abc import Callable

import numpy as np

from eesim.concepts.blame import checked
from eesim.concepts.component import Component, Context, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.states import States
from eesim.concepts.world import Valuation
from eesim.errors import InputError
from eesim.simulation.cast import Agent, Stage


def set_up(
    stage: Stage,
    agent: Agent,
    info: WorldInfo,
    stream: Callable[[str], np.random.Generator],
    record: Callable[[str, float], None],
    utility: Valuation,
) -> States | None:
    """The world first, then the user and the observers, then the agent. Gives `context.states`."""

    def introduce(path: str, component: Component, states: States | None) -> None:
        def log(name: str, value: float) -> None:
            record(str(name), float(checked(component, value, (), f"the metric '{name}'")))

        # The agent's copy of a user's model must come out the same, even if it draws in `setup`.
        rng = stream(path.replace("agent.assumes.", "user."))
        # A function and not a method, so that copying a belief does not copy the whole run.
        truth = (lambda states: utility(states)) if type(component).privileged else None
        try:
            component.setup(Context(rng, log, info, states, truth, model))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    model = None
    for path, component in components(stage.world, "world"):
        introduce(path, component, None)
    whole, model = stage.world.all_states(), stage.world.shared_model()
    public = whole and States({name: whole[name] for name in info.feature_names})
    for path, table in {"user": stage.user, "observers": stage.observers, "agent": agent}.items():
        for inner, component in components(table, path):
            introduce(inner, component, whole if component is stage.user.utility else public)
    return public
