"""Setting a world and a run up once, for the faults that show only then."""

from eesim.agent.proposals import fault_in_kind
from eesim.concepts.agent import Decider
from eesim.concepts.component import Context, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.randomness import stream
from eesim.concepts.world import World
from eesim.errors import InputError
from eesim.scenario.building import Builder
from eesim.scenario.scenario import Variant
from eesim.scenario.settings import Settings
from eesim.simulation.options import RunOptions
from eesim.simulation.run import Run


def try_start(builder: Builder, name: str, settings: Settings) -> None:
    """Set one run up, if some of its parts can be checked only against each other."""
    run_options, agent = builder.run_options(), builder.agent(name)
    deciders = {
        path: part
        for path, part in components(agent, "")
        if isinstance(part, Decider) and type(part).check_start is not Decider.check_start
    }
    if not deciders and type(run_options.world).shared_model is World.shared_model:
        return
    try:
        with settings.source(("agents", name)).locating(()):
            view = Run(run_options, agent, 0).view
        kinds = run_options.user.queries
        for called, query in run_options.world.queries_offered():
            if fault := fault_in_kind(query.kind, kinds, view.world):
                raise settings.source(("world",)).error(("world",), f"'{called}' is {fault}")
            if fault := kinds[query.kind].fault_in(query):
                problem = f"The query '{called}' is no '{query.kind}': {fault}."
                raise settings.source(("world",)).error(("world",), problem)
        for path, part in deciders.items():
            key = ("agents", name, *path.split("."))
            with settings.source(key).locating(key):
                part.check_start(view)
    except InputError:
        raise
    except (Exception, SystemExit):  # a plugin's fault, which the runs will record in full
        return


def try_world(run_options: RunOptions, world: WorldInfo, variant: Variant) -> tuple[str, ...]:
    """Set the world up once, which reads its files."""
    try:
        for path, component in components(run_options.world, "world"):
            key = tuple(path.split("."))
            with variant.settings.source(key).locating(key):
                component.setup(
                    Context(stream(run_options.seed, 0, path), lambda name, value: None, world)
                )
        return tuple(run_options.world.notes())
    except InputError:
        raise
    except (Exception, SystemExit):  # a plugin's fault, which the runs will record in full
        return ()
