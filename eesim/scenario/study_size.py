"""Refusing a study that is too large, before the work of merging each of its variants."""

from collections.abc import Sequence

from eesim.errors import InputError
from eesim.scenario.keys import Source, agent_tables
from eesim.scenario.merging import STUDY_KEYS, Layer
from eesim.scenario.sizes import Extent, check_entries

MOST_RUNS = 5_000_000
MOST_AGENTS = 500
MOST_CELLS = 200_000
"""Variants times agents."""
MOST_KEYS = 50_000
"""In one variant. Merging takes a time that grows with their square."""
MOST_KEYS_IN_ALL = 5_000_000
MOST_VALUES_IN_ALL = 50_000_000


def check_runs(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(
            f"The study would have {runs:,} runs, and the limit is {MOST_RUNS:,}. "
            "Take fewer replications, or split it."
        )


def check_study_size(
    shared: Sequence[Layer], variants: Sequence[Sequence[Layer]], only: Sequence[str] | None
) -> None:
    """Each variant has its own layers after the `shared` ones. `only` names the agents to keep."""
    everyone = _agents(shared, set())
    if len(everyone) > MOST_AGENTS:
        raise InputError(
            f"agents: There are {len(everyone):,}, and the limit is {MOST_AGENTS}. "
            "To try many settings of one agent, sweep them."
        )
    if (cells := len(everyone) * len(variants)) > MOST_CELLS:
        raise InputError(
            f"variants, sweep and agents: They come to {cells:,} pairs of a variant and an agent, "
            f"and the limit is {MOST_CELLS:,}. Split the study."
        )
    _check_settings(shared, variants)
    kept = everyone if only is None else everyone & set(only)
    runs = 0
    for own in variants:
        replications, source = _replications([*shared, *own])
        runs += replications * len(_agents(own, kept) & kept)
    with source.locating(("replications",)):
        check_runs(runs)


def _agents(layers: Sequence[Layer], before: set[str]) -> set[str]:
    names = set(before)
    for layer in layers:
        for name, given in agent_tables(layer.given.get("agents", []), layer.source).items():
            if given[-1] is False:
                names.discard(name)
            else:
                names.add(name)
    return names


def _replications(layers: Sequence[Layer]) -> tuple[int, Source]:
    """A value that is no whole number counts as 1 here, and is refused when it is merged."""
    for layer in reversed(layers):
        if given := layer.given.get("replications"):
            return (given[-1] if isinstance(given[-1], int) else 1), layer.source
    return 1, layers[0].source


def _check_settings(shared: Sequence[Layer], variants: Sequence[Sequence[Layer]]) -> None:
    distinct = {id(layer): layer for layers in (shared, *variants) for layer in layers}
    extents = {identity: _extent(layer) for identity, layer in distinct.items()}
    keys = values = 0
    for own in variants:
        merged = [extents[id(layer)] for layer in (*shared, *own)]
        if (count := sum(each.keys for each in merged)) > MOST_KEYS:
            raise InputError(
                f"The scenario sets {count:,} keys, and the limit is {MOST_KEYS:,}. "
                "Give large tables as lists, such as world.transition_array."
            )
        keys += count
        values += sum(each.values for each in merged)
        if keys > MOST_KEYS_IN_ALL or values > MOST_VALUES_IN_ALL:
            raise InputError(
                f"variants and sweep: Each of the {len(variants):,} variants has a copy of the "
                f"scenario, and the limit is {MOST_KEYS_IN_ALL:,} keys and "
                f"{MOST_VALUES_IN_ALL:,} values in all. Split the study."
            )


def _extent(layer: Layer) -> Extent:
    entries = [
        (key, value)
        for key, given in layer.given.items()
        for value in given
        if key not in STUDY_KEYS
    ]
    with layer.source.locating(()):
        return check_entries(entries)
