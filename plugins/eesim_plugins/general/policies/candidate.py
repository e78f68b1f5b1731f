"""Perrault and Boutilier's candidate query."""

import numpy as np

import eesim

_TRIES = 20


def require_free_choice(world: eesim.WorldInfo) -> None:
    if world.only_listed_queries:
        raise eesim.InputError(
            "It makes up its own queries, and this world allows only those that it lists. "
            "Use evoi or cheapest."
        )


def candidate_query(view: eesim.View, rng: np.random.Generator) -> eesim.Query | None:
    """Compare where the best action may lead with where the second best may.

    Each is sampled on its own. None if they keep leading to one state, or to an open query.
    """
    values = view.action_values.copy()
    if len(values) < 2:
        return None
    best = eesim.best_action(values)
    values[best] = -np.inf
    second = eesim.best_action(values)
    for _ in range(_TRIES):
        a = view.lookahead.sample_next(best, rng)
        b = view.lookahead.sample_next(second, rng)
        if a != b and (query := eesim.Query.difference(a, b)) not in view.open_queries:
            return query
    return None
