"""A resolved scenario as one TOML file that runs the same study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from eesim.scenario.keys import Key, join
from eesim.scenario.merging import INHERITED
from eesim.scenario.scenario import Scenario, Variant
from eesim.scenario.settings import Leaf, Settings, as_tree
from eesim.scenario.values import convert


def to_toml(scenario: Scenario, copies: Mapping[Path, str]) -> str:
    """Presets and defaults are spelled out, and each point of a sweep is a variant.

    `copies` gives the path to write for each plugin and data file.
    """

    def plain(key: Key, leaf: Leaf) -> Any:
        if key[0] == "agents" and key[2:] == ("preset",):
            return False
        return convert(
            leaf.value,
            lambda draw: {draw.form: list(draw.parameters)},
            lambda file: copies.get(file.path, str(file.path)),
        )

    base = {
        key: leaf for key, leaf in scenario.base.leaves.items() if leaf.source.label != INHERITED
    }
    document = as_tree({key: plain(key, leaf) for key, leaf in base.items()})
    files = [source for source in scenario.registry.sources if isinstance(source, Path)]
    document["plugins"] = [copies[path] for path in dict.fromkeys(files)]
    document["variants"] = {
        variant.name: {
            **{
                join(key): plain(key, leaf)
                for key, leaf in _changes(variant, Settings(base)).items()
            },
            **{
                join(("agents", name)): False
                for name in scenario.base.names(("agents",))
                if name not in variant.agents
            },
        }
        for variant in scenario.variants
    }
    return tomli_w.dumps(document)


def _changes(variant: Variant, base: Settings) -> dict[Key, Leaf]:
    return {
        key: leaf
        for key, leaf in variant.settings.leaves.items()
        if (key in base.leaves or leaf.source.label != INHERITED)
        and (
            leaf.value != base.get(key)
            or key in variant.overridden
            or _replaced(key, variant, base)
        )
    }


def _replaced(key: Key, variant: Variant, base: Settings) -> bool:
    """Whether the variant gives another kind to a component that holds this key."""
    kinds = ((*key[:length], "kind") for length in range(1, len(key)))
    return any(
        variant.settings.get(kind) != base.get(kind) for kind in kinds if kind in base.leaves
    )
