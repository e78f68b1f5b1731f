"""A resolved scenario as one TOML file that runs the same study."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from eesim.scenario.keys import Key, join
from eesim.scenario.scenario import Scenario
from eesim.scenario.settings import Settings, as_tree
from eesim.scenario.values import convert


def to_toml(scenario: Scenario, copies: Mapping[Path, str]) -> str:
    """Presets and defaults are spelled out, and each point of a sweep is a variant.

    The top level has only what all variants share, so no variant has anything to undo. `copies`
    gives the path to write for each plugin and data file.
    """
    every = [variant.settings for variant in scenario.variants]
    spelled = [_spell(settings, copies) for settings in every]
    shared = {
        key: value
        for key, value in spelled[0].items()
        if all(key in each and each[key] == value for each in spelled) and _same_kinds(key, every)
    }
    document = as_tree(shared)
    agents = dict.fromkeys(name for variant in scenario.variants for name in variant.agents)
    tables = document.pop("agents", {})
    document["agents"] = {name: {"preset": False, **tables.get(name, {})} for name in agents}
    document["plugins"] = [copies[file.path] for file in scenario.registry.files]
    document["variants"] = {
        variant.name: {join(key): value for key, value in own.items() if key not in shared}
        | {join(("agents", name)): False for name in agents if name not in variant.agents}
        for variant, own in zip(scenario.variants, spelled, strict=True)
    }
    return tomli_w.dumps(document)


def _spell(settings: Settings, copies: Mapping[Path, str]) -> dict[Key, Any]:
    unrun = settings.get(("reference",)) not in settings.names(("agents",))
    return {
        key: convert(
            leaf.value, lambda draw: draw.distribution.as_table(), lambda f: copies[f.path]
        )
        for key, leaf in settings.leaves.items()
        if not leaf.inherited
        and (key[0], *key[2:]) != ("agents", "preset")
        and not (unrun and key == ("reference",))
    }


def _same_kinds(key: Key, every: Sequence[Settings]) -> bool:
    """Whether each component that holds a key is of one kind in all variants."""
    kinds = [(*key[:length], "kind") for length in range(1, len(key))]
    return all(each.get(kind) == every[0].get(kind) for kind in kinds for each in every)
