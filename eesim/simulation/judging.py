"""Setting an agent's belief and plan beside the truth."""

import numpy as np

from eesim.agent.agent import Agent
from eesim.agent.room import RoomAgent
from eesim.concepts.agent import Controller
from eesim.concepts.plugin_checks import checked, label
from eesim.concepts.room import RoomUtility
from eesim.concepts.states import States
from eesim.concepts.world import Valuation, World
from eesim.errors import PluginError


def true_expectation(agent: Agent, utility: Valuation, states: States) -> np.ndarray:
    """What the agent's `expected` would give if it knew everyone."""
    if isinstance(agent, RoomAgent) and isinstance(utility, RoomUtility):
        return agent.company_of(utility.people).value(states)
    return utility(states)


def policy_value(agent: Agent, world: World, utility: Valuation) -> float | None:
    """What the controller's plan would really earn. None if it has no plan."""
    controller = agent.controller
    if type(controller).plan is Controller.plan or not agent.view.has_lookahead:
        return None
    plan = controller.plan(agent.view)
    if plan is None:
        return None
    actions = np.append(plan.later, plan.first)
    count = len(agent.world.actions)
    if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= count:
        raise PluginError(f"The {label(controller)} planned an unknown action.")
    lookahead = agent.view.lookahead
    value = lookahead.value_of(plan, true_expectation(agent, utility, lookahead.states))
    return float(checked(world, value, (), "a plan's value"))
