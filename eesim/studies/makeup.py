"""What each agent is made of, and whose each part is."""

from eesim.concepts.component import components
from eesim.concepts.plugin_checks import KIND
from eesim.registry.registry import BUNDLED, Registry
from eesim.scenario.settings import Settings
from eesim.scenario.values import atoms
from eesim.simulation.options import AgentOptions, UserOptions
from eesim.traces.manifest import Makeup, Part


def makeup_of(agent: AgentOptions, name: str, settings: Settings, registry: Registry) -> Makeup:
    """An assumption that is only a copy of the user's model is left out."""
    parts = []
    if isinstance(agent.preset, str):
        entry = registry.presets(settings.get(("world", "kind")))[agent.preset]
        parts.append(Part("preset", agent.preset.removeprefix(BUNDLED), entry.plugin.title))
    for path, component in components(agent, ""):
        leaf = settings.leaves.get(("agents", name, *path.split("."), "kind"))
        if leaf is not None and not leaf.inherited:
            kind = getattr(component, KIND)
            entry = registry.find(type(component).family, kind)
            parts.append(Part(path, kind.removeprefix(BUNDLED), entry.plugin.title))
    return Makeup(tuple(parts))


def check_query_kinds_meant(
    agent: AgentOptions, name: str, user: UserOptions, settings: Settings, registry: Registry
) -> None:
    """A run has one kind of query under each name, so its agents must all mean that one."""
    if agent.policy is None:
        return
    key = ("agents", name, "policy")
    for kind in agent.policy.kinds_asked():
        if BUNDLED + kind not in registry.families["query kind"]:
            continue
        naming = [leaf for leaf in settings.under(key).values() if kind in atoms(leaf.value)]
        means_bundled = registry.is_bundled(type(agent.policy))
        if naming:
            means_bundled = all(leaf.source.bundled for leaf in naming)
        stated = settings.leaves.get(("user", "queries", kind, "kind"))
        chosen_by_user = stated is not None and not stated.source.bundled
        if means_bundled != registry.is_bundled(type(user.queries[kind])) and not chosen_by_user:
            plugin = registry.find("query kind", kind).plugin.title
            raise settings.source(key).error(
                key,
                f"Both eesim and {plugin} have a kind of query called '{kind}', and this policy "
                "would get the one that it does not mean. Rename the plugin's; or choose for all "
                f'agents, with user.queries.{kind}.kind = "{kind}" or "{BUNDLED}{kind}".',
            )
