"""Refusing parts that cannot work together, before anything runs."""

from eesim.concepts.belief import Belief
from eesim.concepts.blame import label
from eesim.concepts.component import Component, components
from eesim.concepts.description import WorldInfo
from eesim.errors import blaming
from eesim.registry.registry import Registry
from eesim.scenario.keys import Key
from eesim.scenario.settings import Settings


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
    available = {*offered, *world.feature_names, *(belief.offers() if belief else ())}
    for path, component in components(parts, ""):
        where = (*key, *path.split("."))
        source = settings.source(where)
        for need in component.requires():
            if need not in available:
                raise source.error(where, _unmet(component, need, belief, registry))
        with source.locating(where), blaming(label(component)):
            component.check(world)


def _unmet(component: Component, need: str, belief: Belief | None, registry: Registry) -> str:
    if need not in ("belief", "preview"):
        return f"The {label(component)} needs '{need}', which no other part here offers."
    able = [
        name
        for name, entry in registry.families["belief"].items()
        if need == "belief" or entry.value.preview is not Belief.preview
    ]
    if belief is None:
        problem = f"The {label(component)} needs a belief, and this agent has none."
    else:
        problem = (
            f"The {label(component)} needs a belief that can preview an answer, "
            f"and the {label(belief)} cannot."
        )
    return f"{problem} Choose a belief from: {', '.join(able)}."
