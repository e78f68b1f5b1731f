"""Every check of a scenario that needs no run."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import partial

from eesim.agent.proposals import fault_in_kind
from eesim.concepts.agent import Decider
from eesim.concepts.component import Context, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.plugin_checks import label
from eesim.concepts.randomness import stream
from eesim.concepts.world import World
from eesim.errors import InputError, plugin_errors_as_input
from eesim.registry.registry import Registry
from eesim.scenario.building import Builder
from eesim.scenario.scenario import Scenario, Variant, in_variant
from eesim.scenario.settings import Settings
from eesim.scenario.study_size import check_runs
from eesim.simulation.options import AgentOptions, RunOptions
from eesim.simulation.run import Run
from eesim.simulation.setup import world_parts
from eesim.studies import limits
from eesim.studies.compatibility import check_asking, check_description, check_parts
from eesim.studies.isolation import PluginCode
from eesim.studies.makeup import check_query_kinds_meant, makeup_of
from eesim.studies.time_limit import CheckLimitError, checking
from eesim.traces.manifest import VariantInfo

_MOST_TRIED = 10_000
"""Replications whose draws are checked ahead. A bad draw in a later one fails that run."""

_Limited = Callable[[], AbstractContextManager[None]]
"""Gives a step of the check its time limit."""


def validate(
    scenario: Scenario, tries_out: bool = True, replication: int | None = None
) -> dict[str, VariantInfo]:
    """Raise `InputError`, or describe each variant. `tries_out` adds the worlds' slow checks.

    If only one `replication` will be run, the draws of the others after the first go unchecked.
    """
    variants = {}
    plugins = PluginCode.all_in(scenario.registry)
    with plugins.isolated():
        _check_size(scenario, plugins)
        for variant in scenario.variants:
            with in_variant(variant.name):
                variants[variant.name] = _check(variant, scenario, plugins, tries_out, replication)
    return variants


def _limited(settings: Settings, plugins: PluginCode) -> _Limited:
    return partial(checking, settings.get(("run_limit_minutes",)), bool(plugins.classes))


def _check_size(scenario: Scenario, plugins: PluginCode) -> None:
    runs = 0
    for variant in scenario.variants:
        settings = variant.settings
        with in_variant(variant.name), _limited(settings, plugins)():
            for key, file in settings.files():
                with settings.source(key).locating(key):
                    limits.check_file(file.path)
            run_options = Builder(settings, scenario.registry, 0).run_options()
            key = ("steps",) if run_options.steps else ("hours",)
            with settings.source(key).locating(key):
                limits.check_length(run_options.timing)
        runs += run_options.replications * len(variant.agents)
    with settings.source(("replications",)).locating(("replications",)):
        check_runs(runs)


def _check(
    variant: Variant,
    scenario: Scenario,
    plugins: PluginCode,
    tries_out: bool,
    replication: int | None,
) -> VariantInfo:
    settings = variant.settings
    registry = scenario.registry
    builder = Builder(settings, registry, 0)
    limited = _limited(settings, plugins)
    with limited():
        run_options = builder.run_options()
        agents = {name: builder.agent(name) for name in variant.agents}
        world = _check_together(run_options, agents, settings, registry)
        offered = _offers(run_options)
    later = range(1, min(run_options.replications, _MOST_TRIED))
    wanted = later if replication is None else [replication]
    _check_draws(wanted, run_options, agents, world, offered, settings, registry, limited)
    used = {type(part) for _, part in components([run_options, agents], "")}
    PluginCode(plugins.code, used).state().require_restorable()

    notes: list[str] = []
    # A plugin that hangs here will in the runs too, and they record where.
    with suppress(CheckLimitError), limited():
        notes += _try_world(run_options, world, variant, tries_out)
    for name in agents:
        try:
            with limited():
                _try_start(builder, name, settings)
        except CheckLimitError as error:
            if ", in check_start\n" in str(error):  # which no run calls
                raise
    with limited():
        makeup = {name: makeup_of(each, name, settings, registry) for name, each in agents.items()}
    knowing = []
    for name, agent in agents.items():
        if any(type(part).privileged for _, part in components(agent, "")):
            knowing.append(name)
        if run_options.user.override and agent.belief and not agent.belief.learns_categories:
            notes.append(f"overrides: {name} learns only from numbers, so it is not told of them")
    return VariantInfo(
        replications=run_options.replications,
        agents=tuple(variant.agents),
        knowing=tuple(knowing),
        reference=run_options.reference or next(iter(knowing), None),
        policy_value_every_steps=run_options.policy_value_every_steps,
        world=world,
        notes=tuple(notes),
        makeup=makeup,
    )


def _check_together(
    run_options: RunOptions,
    agents: Mapping[str, AgentOptions],
    settings: Settings,
    registry: Registry,
) -> WorldInfo:
    """Refuse parts that do not fit each other."""
    with (
        settings.source(("world",)).locating(("world",)),
        plugin_errors_as_input(label(run_options.world)),
    ):
        world = run_options.describe_world()
        check_description(world)
    key: tuple[str, ...] = ("user", "allowed_queries")
    for kind in run_options.user.allowed_queries or ():
        unlimited = run_options.world.describe(run_options.timing)
        if fault := fault_in_kind(kind, run_options.user.queries, unlimited):
            raise settings.source(key).error(key, f"It allows {fault}")
    if run_options.prior is not None:
        with settings.source(("prior",)).locating(("prior",)):
            run_options.prior.check()
    key = ("record", "beliefs_every_steps")
    with settings.source(key).locating(key):
        limits.check_belief_records(world, run_options.record.beliefs_every_steps)
    offered = _offers(run_options)
    check_parts(run_options, (), None, offered, world, settings, registry)
    for name, agent in agents.items():
        check_parts(agent, ("agents", name), agent.belief, offered, world, settings, registry)
        check_query_kinds_meant(agent, name, run_options.user, settings, registry)
        check_asking(agent, name, run_options.user, world, settings)
    return world


def _check_draws(
    replications: Iterable[int],
    run_options: RunOptions,
    agents: Mapping[str, AgentOptions],
    world: WorldInfo,
    offered: tuple[str, ...],
    settings: Settings,
    registry: Registry,
    limited: _Limited,
) -> None:
    """The later replications. The agents are checked again only in a world of another size."""
    if not settings.draws():
        return
    world_is_drawn = any(draw.key[0] == "world" for draw in settings.draws())
    sizes = {limits.sizes_of(world)}
    for replication in replications:
        with limited():
            drawn = Builder(settings, registry, replication).run_options()
            check_parts(drawn, (), None, offered, world, settings, registry)
            with (
                settings.source(("world",)).locating(("world",)),
                plugin_errors_as_input(label(run_options.world)),
            ):
                other = drawn.describe_world() if world_is_drawn else world
            if limits.sizes_of(other) not in sizes:
                sizes.add(limits.sizes_of(other))
                for name, agent in agents.items():
                    key = ("agents", name)
                    check_parts(agent, key, agent.belief, offered, other, settings, registry)


def _offers(run_options: RunOptions) -> tuple[str, ...]:
    return tuple(offer for _, part in components(run_options, "") for offer in part.offers())


def _try_start(builder: Builder, name: str, settings: Settings) -> None:
    """Set one run up, if some of its parts can be checked only against each other."""
    run_options = builder.run_options()
    agent = builder.agent(name)
    deciders = {
        path: part
        for path, part in components(agent, "")
        if isinstance(part, Decider) and type(part).check_start is not Decider.check_start
    }
    if not deciders and type(run_options.world).shared_model is World.shared_model:
        return
    try:
        with settings.source(("agents", name)).locating(()):
            run = Run(run_options, agent, 0)
        run.close()
        view = run.view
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


def _try_world(
    run_options: RunOptions, world: WorldInfo, variant: Variant, tries_out: bool
) -> tuple[str, ...]:
    """Set the world up once, which reads its files."""
    try:
        for path, component in world_parts(run_options):
            key = tuple(path.split("."))
            with variant.settings.source(key).locating(key):
                component.setup(
                    Context(stream(run_options.seed, 0, path), lambda name, value: None, world)
                )
        notes = tuple(run_options.world.notes())
        return (*notes, *run_options.world.try_out()) if tries_out else notes
    except InputError:
        raise
    except (Exception, SystemExit):  # a plugin's fault, which the runs will record in full
        return ()
