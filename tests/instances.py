"""Small tabular worlds, as arrays."""

import numpy as np

import eesim


def scenario(transitions, prior, costs=None, discount=0.8, **world):
    actions, states = ([f"{c}{i}" for i in range(np.shape(transitions)[c == "s"])] for c in "as")
    costs = {} if costs is None else dict(zip(actions, np.transpose(costs), strict=True))
    if not isinstance(prior, dict):
        prior = {"rewards": {f"p{i}": row for i, row in enumerate(prior)}}
    given = {"transition_array": transitions, "action_costs": costs, "discount": discount}
    named = {"kind": "tabular", "states": states, "actions": actions, "start": "s0"}
    return {"steps": 30, "world": named | given | {"prior": prior} | world}


def begin(scenario, agent, replication=0, **overrides):
    return eesim.start(scenario, agent, replication=replication, overrides=overrides)


def random_dynamics(rng, states=3, actions=2):
    return rng.dirichlet(np.full(states, 0.5), (actions, states)), rng.random((states, actions)) / 4


def best_values(transitions, gains, discount):
    """By value iteration: (states, actions)."""
    values = np.zeros_like(gains)
    for _ in range(400):
        values = gains + discount * (transitions @ values.max(axis=1)).T
    return values
