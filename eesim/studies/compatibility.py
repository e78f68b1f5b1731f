"""Refusing parts that cannot work together, before anything runs."""

from typing import Any

from eesim.agent.proposals import fault_in_kind
from eesim.concepts.belief import Belief
from eesim.concepts.component import Component, components
from eesim.concepts.description import WorldInfo
from eesim.concepts.kinds import QueryKinds
from eesim.concepts.plugin_checks import label
from eesim.errors import InputError, PluginError, plugin_errors_as_input, suggest
from eesim.registry.registry import Registry
from eesim.scenario.keys import Key
from eesim.scenario.settings import Settings
from eesim.simulation.options import AgentOptions, UserOptions
from eesim.traces.schema import STEP, TOTALS

_SUMMARY = ("rank", "runs", "failed", "compared", "left_out", "worst_run", "made_of")
_SWEEP = ("swept", "held")


def check_description(world: WorldInfo) -> None:
    """Refuse now what would only fail, or rank the wrong way, once the study is over."""
    display = world.display
    ranked = [c.name for c in (*TOTALS, *world.run_columns) if c.better in ("higher", "lower")]
    if world.headline not in ranked:
        raise InputError(
            f"Its headline '{world.headline}' must be a column of runs with better='higher' or "
            f"'lower'. {suggest(world.headline, ranked)}"
        )
    measures = [c.name for c in (*TOTALS, *world.run_columns)] + ["regret", "discounted_regret"]
    taken = {
        *_SUMMARY,
        *_SWEEP,
        *(f"{name}_{part}" for name in measures for part in ("se", "low", "high", "compared")),
    }
    for column in world.run_columns:
        if column.name in taken:
            raise InputError(f"The summary has its own column '{column.name}'. Rename the world's.")
    numbers = [c.name for c in (*STEP, *world.step_columns) if c.type in ("float", "int", "bool")]
    drawn = [
        name for panel in display.timeline or () if tuple(panel) != ("action",) for name in panel
    ]
    columns = [display.context, *drawn, *(c.name for c in world.step_columns if c.better)]
    features = [display.probe_axis, *(display.naming or ()), *(display.plane or ())]
    for names, known in ((columns, numbers), (features, world.feature_names)):
        for name in names:
            if name is not None and name not in known:
                raise InputError(f"'{name}' cannot be drawn. {suggest(name, known)}")


def check_parts(
    parts: object,
    key: Key,
    belief: Belief | None,
    offered: tuple[str, ...],
    world: WorldInfo,
    settings: Settings,
    registry: Registry,
) -> None:
    """Check each component in a table against the world, and against the agent's belief."""
    by_path = list(components(parts, ""))
    own = (offer for _, part in by_path for offer in part.offers())
    available = {*offered, *world.feature_names, *own}
    for path, component in by_path:
        where = (*key, *path.split("."))
        source = settings.source(where)
        for need in component.requires():
            if need not in available:
                problem = _unmet(component, need, belief, available, registry)
                if belief is None and key[:1] == ("agents",):
                    presets = registry.presets(settings.get(("world", "kind")))
                    problem += f" Or start from a preset. {suggest(key[1], presets)}"
                raise source.error(where, problem)
        with source.locating(where), plugin_errors_as_input(label(component)):
            component.check(world)


def check_asking(
    agent: AgentOptions, name: str, user: UserOptions, world: WorldInfo, settings: Settings
) -> None:
    """Refuse a kind of query that the world, the user or the belief cannot deal with."""
    key = ("agents", name, "policy")
    policy = agent.policy
    if policy is None:
        return
    with settings.source(key).locating(key), plugin_errors_as_input(label(policy)):
        for kind in policy.kinds_asked():
            if fault := fault_in_kind(kind, user.queries, world):
                raise InputError(f"It would ask {fault}")
            try:
                QueryKinds(user.queries, agent.belief).cuts(kind)
            except PluginError as error:
                raise InputError(str(error)) from None


def _unmet(
    component: Component, need: str, belief: Belief | None, available: set[str], registry: Registry
) -> str:
    def fitting(family: str) -> dict[str, Any]:
        kinds = {name: entry.value for name, entry in registry.families[family].items()}
        return {name: cls for name, cls in kinds.items() if available.issuperset(cls.needs)}

    if need not in ("belief", "preview"):
        family = type(component).family
        others = [name for name, cls in fitting(family).items() if cls is not type(component)]
        hint = f" Kinds of {family} that may fit: {', '.join(others)}." if others else ""
        return f"The {label(component)} needs '{need}', which no other part here offers.{hint}"
    able = [
        name
        for name, cls in fitting("belief").items()
        if need == "belief" or cls.preview is not Belief.preview
    ]
    if belief is None:
        problem = f"The {label(component)} needs a belief, and this agent has none."
    else:
        problem = (
            f"The {label(component)} needs a belief that can preview an answer, "
            f"and the {label(belief)} cannot."
        )
    return f"{problem} Choose a belief from: {', '.join(able)}."
