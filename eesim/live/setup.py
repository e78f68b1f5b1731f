"""Setting up an agent with no simulation round it."""

from dataclasses import replace

from eesim.agent.agent import Agent
from eesim.concepts.component import components
from eesim.concepts.plugin_checks import label
from eesim.errors import InputError
from eesim.simulation.options import AgentOptions, RunOptions
from eesim.simulation.setup import set_up


def set_up_alone(run_options: RunOptions, options: AgentOptions) -> Agent:
    for _, part in components([run_options.world, options], ""):
        if type(part).privileged:
            raise InputError(f"The {label(part)} needs the truth, which only a simulation has.")
    info = run_options.describe_world()
    if info.setpoints != "never":  # a real thermostat takes nothing else
        info = replace(info, setpoints="only")
    return set_up(run_options, options, info, 0, [])[0]
