"""Named variants, crossed with the points of a sweep."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from eesim.errors import InputError, suggest
from eesim.scenario.keys import Key, Source, by_key, join, nest, split
from eesim.scenario.merging import STUDY_KEYS, Layer


def expand_variants(
    layers: Sequence[Layer], only: Sequence[str] | None
) -> Iterator[tuple[str, list[Layer]]]:
    """The name of each variant at each point of the sweep, and the layers that make it."""
    named = _named(layers) or {"default": []}
    for name in only or ():
        if name not in named:
            raise InputError(f"--variants: There is no variant '{name}'. {suggest(name, named)}")
    axes = _axes(layers)
    for name in dict.fromkeys(only or named):
        for point in itertools.product(*axes):
            label = ",".join([name, *(label for label, _ in point)])
            yield label, [*named[name], *(layer for _, layer in point)]


def _named(layers: Sequence[Layer]) -> dict[str, list[Layer]]:
    named: dict[str, list[Layer]] = {}
    for layer in layers:
        tables = by_key(layer.given.get("variants", []), ("variants",), layer.source, names=True)
        for name, given in tables.items():
            if given[-1] is False:
                _drop(named, name, ("variants", name), layer.source)
            else:
                source = replace(layer.source, label=f"{layer.source.label}, variant {name}")
                named.setdefault(name, []).append(_override(given, source))
    return named


def _axes(layers: Sequence[Layer]) -> list[list[tuple[str, Layer]]]:
    axes: dict[str, list[tuple[str, Layer]]] = {}
    for layer in layers:
        source = replace(layer.source, label=f"{layer.source.label}, sweep")
        for key, values in _swept(layer.given.get("sweep", []), (), source):
            if values is False:
                _drop(axes, join(key), key, source)
                continue
            if not isinstance(values, list | tuple) or not values:
                raise source.error(key, "It must be a list with at least one value.")
            if any(value in values[:position] for position, value in enumerate(values)):
                raise source.error(key, "It lists a value twice.")
            axes[join(key)] = [
                (f"{join(key)}={_spell(value)}", _override([nest(key, value)], source))
                for value in values
            ]
    return list(axes.values())


def _swept(given: Sequence[Any], key: Key, source: Source) -> Iterator[tuple[Key, Any]]:
    if key and not all(isinstance(value, Mapping) for value in given):
        yield key, source.one(key, given)
        return
    for name, inner in by_key(given, key, source, names=key == ("agents",)).items():
        yield from _swept(inner, (*key, *(split(name) if not key else (name,))), source)


def _override(tables: Sequence[Any], source: Source) -> Layer:
    given = by_key(tables, (), source)
    for name in STUDY_KEYS:
        if name in given:
            raise source.error((name,), "It belongs to the whole study, and cannot vary.")
    return Layer(given, source, is_override=True, adds_agents=False)


def _drop(entries: dict[str, Any], name: str, key: Key, source: Source) -> None:
    if name not in entries:
        raise source.error(key, f"There is no such entry to remove. {suggest(name, entries)}")
    del entries[name]


def _spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + " ".join(f"{name}={_spell(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + " ".join(map(_spell, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)
