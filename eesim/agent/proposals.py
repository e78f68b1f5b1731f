"""Refusing what cannot be asked."""

from collections.abc import Callable, Mapping

from eesim.concepts.agent import Policy
from eesim.concepts.description import WorldInfo
from eesim.concepts.kinds import QueryKind
from eesim.concepts.plugin_checks import checked, finite, label
from eesim.concepts.queries import Proposal, Query
from eesim.errors import PluginError, suggest


def check_proposal(
    policy: Policy, proposal: object, fault_in: Callable[[object], str | None]
) -> None:
    if not isinstance(proposal, Proposal):
        raise PluginError(
            f"The {label(policy)} returned a {type(proposal).__name__}, not a Proposal or None."
        )
    if fault := fault_in(proposal.query):
        raise PluginError(f"The {label(policy)} proposed {fault}")
    if proposal.evoi is not None:
        checked(policy, proposal.evoi, (), "an EVOI")


def fault_in(query: object, kinds: Mapping[str, QueryKind], world: WorldInfo) -> str | None:
    """What was given in place of a sound query, to end a sentence with."""
    if query is None:
        return "None in place of a Query. view.about gives that for a kind with two states."
    if not isinstance(query, Query):
        return f"a {type(query).__name__} in place of a Query."
    if query.shape:
        return f"a batch of queries with shape {query.shape}: choose one."
    if fault := fault_in_kind(query.kind, kinds, world):
        return fault
    names = world.feature_names
    if missing := [name for name in names if name not in query.states]:
        return f"a query whose states lack {', '.join(missing)}."
    if not (finite(query.matrix(names)) and finite(query.weights)):
        return "a query with NaN or infinity in it."
    if fault := kinds[query.kind].fault_in(query):
        return f"a query that is no '{query.kind}': {fault}."
    return None


def fault_in_kind(name: str, kinds: Mapping[str, QueryKind], world: WorldInfo) -> str | None:
    if name not in kinds:
        return f"a query of the unknown kind '{name}'. {suggest(name, kinds)}"
    if name not in (allowed := world.query_kinds or [name]):
        return f"a '{name}' query, and this scenario allows only: {', '.join(allowed)}."
    return None
